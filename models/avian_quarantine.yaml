# Quarantine, as in Kendrick (UMMISCO), at a made-up rate. Those in it neither infect nor travel,
# which takes R0 from 1.8 to 0.42 / (0.233 + 0.3) = 0.79.
name: avian_quarantine
description: Avian influenza, contained by isolating the infectious.
extends: avian_influenza.yaml
parameters:
  detection: 0.3
compartments:
  Q[species, patch]: 0
transitions:
  isolation[species, patch]: {from: I, to: Q, per_capita: detection}
  release[species, patch]: {from: Q, to: R, per_capita: gamma}

# Seasonal forcing, as in Kendrick (UMMISCO); the amplitude is made up. The rate changes between
# events, and the simulation follows it exactly.
name: measles_seasonal
description: Measles with transmission that peaks each winter.
extends: measles.yaml
parameters:
  amplitude: 0.1
define:
  force: beta * (1 + amplitude * cos(2 * pi * t / 365)) * I

# A copy of avian_species.yaml for each patch, with the rates of Kendrick (UMMISCO).
name: avian_influenza
description: Avian influenza that travels round a ring of five patches.
extends: avian_species.yaml
stratify: [patch]
dimensions:
  patch: 5
parameters:
  migration[species]: {human: 0.03, bird: 0.1}
compartments:
  I[species, patch]: if(species == "bird" and patch == 1, 50, 0)
transitions:
  travel[X in (S, E, I, R), species, patch]:
    from: X
    to: X[species, patch % size(patch) + 1]
    per_capita: migration

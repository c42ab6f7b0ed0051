# A copy of seirs.yaml for each host, with the rates of Kendrick (UMMISCO). Only birds infect.
name: avian_species
description: Avian influenza that spills over to people.
extends: seirs.yaml
stratify: [species]
dimensions:
  species: [human, bird]
parameters:
  beta[species]: {human: 0.21, bird: 0.42}
  sigma[species]: {human: 0.5, bird: 0.67}
  gamma[species]: {human: 0.25, bird: 0.233}
  population[species]: {human: 500, bird: 5000}
compartments:
  I[species]: {bird: 50}
define:
  force[species]: beta * I["bird"] / N["bird"]

# A vector and two hosts, as in Kendrick (UMMISCO). No species infects its own kind.
name: mosquito_reservoirs
description: An infection that mosquitoes carry between two reservoir species.
time: {end: 0.5, step: 0.005, unit: year}
dimensions:
  species: [mosquito, reservoir_1, reservoir_2]
parameters:
  beta[species, species]:    # to the row's species, from the column's
    - [0, 0.02, 0.02]
    - [0.02, 0, 0]
    - [0.02, 0, 0]
  gamma: 52
  mu[species]: [12.17, 0.05, 0.05]
  population[species]: [10000, 1000, 2000]
compartments:
  S[species]: population - I
  I[species]: {mosquito: 20}
  R[species]: 0
transitions:
  infection[species]:
    from: S
    to: I
    per_capita: sum(beta[species, s] * I[s] for s in species)
  recovery[species]: {from: I, to: R, per_capita: gamma}
  birth[species]: {to: S, rate: mu * (S + I + R)}
  death[X in (S, I, R), species]: {from: X, per_capita: mu}
outcomes:
  infections[species]: final(cumulative(infection))

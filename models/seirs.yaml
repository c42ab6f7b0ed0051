# The disease alone, with the rates for birds in Kendrick's avian influenza example (UMMISCO).
# avian_species.yaml adds the hosts to it, and avian_influenza.yaml the places.
name: seirs
description: Influenza in one flock, with immunity that wanes.
time: {end: 200, step: 1, unit: day}
parameters:
  beta: 0.42
  sigma: 0.67      # onset
  gamma: 0.233     # recovery
  omega: 0.00274   # waning, after a year
  population: 5000
compartments:
  S: population - I
  E: 0
  I: 50
  R: 0
define:
  N: S + E + I + R
  force: beta * I / N
transitions:
  infection: {from: S, to: E, per_capita: force}
  onset: {from: E, to: I, per_capita: sigma}
  recovery: {from: I, to: R, per_capita: gamma}
  waning: {from: R, to: S, per_capita: omega}
outcomes:
  infections: final(cumulative(infection))

# SIR with births and deaths, as in Kendrick (UMMISCO). Births balance deaths on average. The
# deterministic model has recurrent epidemics; in 5,000 people the infection dies out after the first.
name: sir_demography
description: An outbreak in a population that renews itself.
extends: sir_mass_action.yaml
time: {end: 1000, step: 2, unit: day}
parameters:
  mu: 5e-4         # births, and deaths, a day for each person
define:
  N: S + I + R
transitions:
  birth: {to: S, rate: mu * N}
  death[X in (S, I, R)]: {from: X, per_capita: mu}
outcomes:
  final_size: final(cumulative(infection))
  fade_out: first_time(I == 0)

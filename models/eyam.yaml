# Raggett's estimates (J. Appl. Stat. 9:212-226, 1982). Time is in months from 18 June 1666; four
# months later, 83 of the 254 susceptible villagers had escaped.
name: eyam
description: Plague in the village of Eyam, which cut itself off in 1666.
time: {end: 8, step: 0.1, unit: month}
parameters:
  beta: 0.0212
  gamma: 3.39
compartments:
  S: 254
  I: 7
  R: 0
transitions:
  infection: {from: S, to: I, rate: beta * S * I}
  removal: {from: I, to: R, per_capita: gamma}
outcomes:
  escaped: final(S)
  last_case: first_time(I == 0)

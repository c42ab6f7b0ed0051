# Measles with the rates of Kendrick's example (UMMISCO): R0 is about 15. It starts near the
# deterministic equilibrium, but a town this small cannot keep the infection going for long.
name: measles
description: Endemic measles in a town of 100,000, until it fades out.
time: {end: 3650, step: 5, unit: day}
parameters:
  beta: 2.14e-5
  sigma: 0.125     # onset, after 8 days
  gamma: 0.143     # recovery, after 7 days
  mu: 3.51e-5      # a life of 78 years
compartments:
  S: 6686
  E: 26
  I: 23
  R: 93265
define:
  N: S + E + I + R
  force: beta * I
transitions:
  infection: {from: S, to: E, per_capita: force}
  onset: {from: E, to: I, per_capita: sigma}
  recovery: {from: I, to: R, per_capita: gamma}
  birth: {to: S, rate: mu * N}
  death[X in (S, E, I, R)]: {from: X, per_capita: mu}
outputs:
  cases: count(onset)
outcomes:
  fade_out: first_time(E + I == 0)

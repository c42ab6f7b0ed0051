# The SIS example of Kendrick (UMMISCO). Prevalence settles at 1 - 1 / R0, with R0 = 10.
name: sis
description: An infection that leaves no immunity.
time: {end: 100, step: 0.5, unit: day}
parameters:
  beta: 1/5000
  gamma: 0.1
compartments:
  S: 4975
  I: 25
transitions:
  infection: {from: S, to: I, per_capita: beta * I}
  recovery: {from: I, to: S, per_capita: gamma}
outcomes:
  prevalence: final(I / (S + I))

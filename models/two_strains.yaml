# Two strains with full cross-immunity, as in Kendrick (UMMISCO). The slow one has the higher R0
# (2 against 1.8) and a head start, but the fast one can overtake it if it survives its first days.
name: two_strains
description: Two strains that compete for the same hosts.
time: {end: 200, step: 1, unit: day}
dimensions:
  strain: [slow, fast]
parameters:
  beta[strain]: [2e-5, 1.8e-4]
  gamma[strain]: [0.1, 1]
  mu: 5e-5
compartments:
  S: 9900
  I[strain]: [99, 1]
  R: 0
transitions:
  infection[strain]: {from: S, to: I, per_capita: beta * I}
  recovery[strain]: {from: I, to: R, per_capita: gamma}
  birth: {to: S, rate: mu * (S + total(I) + R)}
  death[X in (S, R)]: {from: X, per_capita: mu}
  infected_death[strain]: {from: I, per_capita: mu}
outcomes:
  infections[strain]: final(cumulative(infection))

# A sexually transmitted infection, as in Kendrick (UMMISCO). Partners are chosen in proportion to
# their activity, so the two small, active groups carry it.
name: risk_groups
description: SIS in five groups that differ in their number of partners.
time: {end: 30, step: 0.25, unit: year}
dimensions:
  group: [inactive, low, medium, high, highest]
parameters:
  beta: 16e-9
  gamma: 0.2
  partners[group]: [0, 3, 10, 60, 100]
  people[group]: [6000, 31000, 52000, 8000, 3000]
compartments:
  S[group]: people - I
  I[group]: {highest: 30}
define:
  pressure: beta * sum(partners[g] * I[g] for g in group)
transitions:
  infection[group]: {from: S, to: I, per_capita: partners * pressure}
  recovery[group]: {from: I, to: S, per_capita: gamma}
outcomes:
  prevalence[group]: final(I / people)

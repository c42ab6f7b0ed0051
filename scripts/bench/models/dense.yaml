# The `dense` workload: `age` with any number of strata, and contacts that have no structure.
name: dense
time: {end: 200, unit: day}
dimensions:
  age: strata
parameters:
  strata: 16
  contact[a in age, b in age]: if(a == b, 3, 7.5 / (strata - 1) * (1 + 0.5 * sin(a * b)))
compartments:
  S[age]: round(100000 / strata) - I
  E[age]: 0
  I[age]: if(age == 5, 10, 0)
  R[age]: 0
define:
  N[age]: S + E + I + R
  force[age]: 0.03 * sum(contact[age, b] * I[b] / N[b] for b in age)
transitions:
  infection[age]: {from: S, to: E, per_capita: force}
  onset[age]: {from: E, to: I, per_capita: 0.25}
  recovery[age]: {from: I, to: R, per_capita: 0.125}
outcomes:
  final_size: final(total(R))

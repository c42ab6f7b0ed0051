# The `network` workload: SIR on a torus of patches. The benchmark writes links.csv beside it.
name: network
time: {end: 365, unit: day}
dimensions:
  patch: patches
parameters:
  patches: 1000
  beta: 0.3
  gamma: 0.1
  link[patch, patch]: {file: links.csv, index: [from, to], value: rate, default: 0}
compartments:
  S[patch]: 1000 - I
  I[patch]: if(patch == 1, 10, 0)
  R[patch]: 0
define:
  N[patch]: S + I + R
transitions:
  infection[patch]: {from: S, to: I, rate: beta * S * I / N}
  recovery[patch]: {from: I, to: R, per_capita: gamma}
  travel[a in patch, b in patch]:
    from: I[a]
    to: I[b]
    per_capita: link[a, b]
outcomes:
  final_size: final(total(R))

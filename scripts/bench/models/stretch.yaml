# Ten days of network.yaml, from a state that the benchmark writes beside it.
name: stretch
extends: network.yaml
time: {end: 10, unit: day}
parameters:
  start[patch]: {file: state.csv, index: patch, value: N}
compartments:
  S[patch]: {file: state.csv, index: patch, value: S}
  I[patch]: {file: state.csv, index: patch, value: I}
  R[patch]: {file: state.csv, index: patch, value: R}
outcomes:
  spared: final(total(S))
  displaced: final(sum((N[p] - start[p])^2 for p in patch))

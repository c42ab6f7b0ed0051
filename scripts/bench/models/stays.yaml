# SEIR among a million people, with stays that no number of stages gives.
time: {end: 200}
parameters: {beta: 0.4, N: 1_000_000}
compartments: {S: N - 200, E: 200, I: 0, R: 0}
transitions:
  infection: {from: S, to: E, per_capita: beta * I / N}
  onset: {from: E, to: I, stay: "lognormal(1.6, 0.5)"}
  recovery: {from: I, to: R, stay: "gamma(5.4, 0.9)"}

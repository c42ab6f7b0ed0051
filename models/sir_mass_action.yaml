# The SIR example of Kendrick (UMMISCO). Transmission grows with the number of people, not their
# share: R0 = beta N / gamma = 10.
name: sir_mass_action
description: A closed outbreak with mass-action transmission.
time: {end: 100, step: 0.5, unit: day}
parameters:
  beta: 1/5000     # infections a day, for each pair of a susceptible and an infectious person
  gamma: 0.1       # recoveries a day, for each infectious person
compartments:
  S: 4975
  I: 25
  R: 0
transitions:
  infection: {from: S, to: I, per_capita: beta * I}
  recovery: {from: I, to: R, per_capita: gamma}
outcomes:
  final_size: final(I + R)
  peak_infected: peak(I)

# A closed outbreak in 10,000 people, with R0 = beta / gamma = 3.
name: sir
description: A closed outbreak.
time: {end: 160, step: 1, unit: day}
parameters:
  beta: 0.3
  gamma: 0.1
compartments:                          # initial counts
  S: 9990
  I: 10
  R: 0
infected: [I]                          # so that `episim check` can find R0
define:                                # named expressions, always current
  N: S + I + R
transitions:
  infection:
    from: S
    to: I
    rate: beta * S * I / N             # events per unit of time, in all
  recovery:
    from: I
    to: R
    per_capita: gamma                  # per individual in `from`
outputs:                               # more time series
  cases: count(infection)
outcomes:                              # one number per replica
  final_size: final(R)
  peak_infected: peak(I)

# Each kind of value that a study can vary, and each thing that must follow it.
time: {end: 30, step: 1.5}
dimensions:
  age: [young, old]
parameters:
  R0: 2.5
  stay: 4
  mixing: 0.5
  contact[age, age]: [[3, mixing], [mixing, 1]]
  beta: R0 / stay / spectral_radius(contact)
  closure: 8
  effect: 0.5
  activity: {times: [0, closure, 20], values: [1, effect, 1]}
  fatality[age]: [0, 0.1]
  ageing[age]: [0, 0]
  seeds: 4
  campaign: 12
  noise: 0.1
  luck: lognormal(0, noise)
  chance: uniform(0, 1)
compartments:
  S[age]: 150 - I
  I[age]: seeds
  R[age]: 0
transitions:
  ageing[age]: {from: 'S[age]', to: 'S[age + 1]', per_capita: ageing}
  infection[age]:
    from: S
    to: I
    per_capita: luck * activity * beta * sum(contact[age, b] * I[b] / 150 for b in age)
  removal[age]: {from: I, to: {R: 1 - fatality, none: fatality}, duration: stay, stages: 2}
events:
  vaccination[age]: {at: campaign, move: {from: S, to: R, fraction: 0.2}}
outputs:
  cases[age]: count(infection)
  pressure: beta * chance
outcomes:
  infected[age]: final(cumulative(infection))
  worst: peak(total(I))
  crowded: first_time(total(I) >= 12 * seeds)

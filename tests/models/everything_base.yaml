# The disease in everything.yaml, for one place. All the numbers are made up.
time: {start: 2020-03-01, end: 2020-04-10, step: 3, unit: day}
dimensions:
  age: {file: everything_ages.csv, column: group}
parameters:
  population[age]: {file: everything_ages.csv, value: people}
  contact[age, age]: {file: everything_contacts.csv}
  fatality[age]: {old: 0.2, default: 0.02}
  R0: 2 + uniform(0, 1)
  β: R0 / 5 / spectral_radius(contact)
  school: {times: [2020-03-01, 2020-03-16, 2020-03-30], values: [1, 0.7, 1]}
variables:
  mixing: 1
compartments:
  S[age]: population - I
  E[age]: 0
  I[age]: if(age == "young", 3, 1)
  R[age]: 0
define:
  N[age]: S + E + I + R
  season: 1 + 0.3 * cos(2 * pi * day_of_year() / 30)
  force[age]: β * mixing * school * season * sum(contact[age, b] * I[b] / N[b] for b in age)
transitions:
  infection[age]: {from: S, to: E, per_capita: force}
  onset[age]: {from: E, to: I, duration: 3, stages: 2}
  removal[age]:
    from: I
    to: {R: 1 - fatality, none: fatality}
    duration: 5

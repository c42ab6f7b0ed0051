# SEIR in 51 states and 16 ages. The tables come from the reference data: see test_stepped_methods.py.
time: {end: 365, unit: day}
dimensions:
  age: {file: uk_population_16.csv, column: age_group}
  state: {file: geodata_2019_statelevel.csv, column: subpop}
parameters:
  ages[age]: {file: uk_population_16.csv, index: [age_group], value: population}
  people[state]: {file: geodata_2019_statelevel.csv, index: [subpop], value: population}
  contact[age, age]: {file: uk_contacts_all.csv}
  trips[state, state]:
    {file: mobility_2011-2015_statelevel.csv, index: [ori, dest], value: amount, default: 0}
  away[a in state, b in state]: trips[a, b] / people[a] / 3
  beta: 2.5 * 0.2 / spectral_radius(contact)
compartments:
  S[age, state]: round(people * ages / total(ages)) - I
  E[age, state]: 0
  I[age, state]: if(age == 7 and state == "53000", 20, 0)
  R[age, state]: 0
define:
  prevalence[age, state]: I / (S + E + I + R)
  local[age, state]: beta * sum(contact[age, b] * prevalence[b, state] for b in age)
transitions:
  infection[age, state]:
    from: S
    to: E
    per_capita: local + sum(away[state, b] * local[age, b] for b in state)
  onset[age, state]: {from: E, to: I, per_capita: 0.25}
  recovery[age, state]: {from: I, to: R, per_capita: 0.2}
outputs:
  cases: count(onset)
outcomes:
  final_size: final(total(R))

# The Ross-Macdonald model. A mosquito has to outlive the parasite's incubation, whose ten stages
# come close to the classical fixed delay. R0 is about 2.9.
name: malaria
description: Endemic malaria in a village.
time: {end: 1825, step: 5, unit: day}
parameters:
  people: 2000
  m: 0.5           # mosquitoes a person
  a: 0.3           # bites a day, for each mosquito
  b: 0.55          # chance that a bite infects the person
  c: 0.15          # chance that a bite infects the mosquito
  mu: 0.1          # mosquito deaths
  incubation: 10
  r: 1/200         # recovery
compartments:
  S: people - I    # people
  I: 100
  U: round(m * people)    # mosquitoes: uninfected, incubating and infectious
  Y: 0
  Z: 0
transitions:
  infection: {from: S, to: I, per_capita: a * b * Z / people}
  recovery: {from: I, to: S, per_capita: r}
  uptake: {from: U, to: Y, per_capita: a * c * I / people}
  maturation: {from: Y, to: Z, duration: incubation, stages: 10}
  emergence: {to: U, rate: mu * m * people}
  death[X in (U, Y, Z)]: {from: X, per_capita: mu}
outcomes:
  prevalence: final(I / people)

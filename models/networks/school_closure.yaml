# Influenza in a town of 2,000 people, who meet at home, in their school class and elsewhere. In one
# scenario the school closes for four weeks when 10 children are ill, and contacts at home then rise.
#
#     episim run school_closure.yaml --replicas 200
#     episim export school_closure.h5 --group ever --var R
#
# town_people.csv is made up. It gives each person an age group, a household and, for a child, a
# class. The numbers illustrate, and are fitted to no outbreak.
name: school_closure
description: A school closure, on a network of households and classes.
time: {end: 200, unit: day}
dimensions:
  age: [child, adult]
parameters:
  at_home: 0.2                         # infections a day, if all the others there are susceptible
  in_class: 0.45
  elsewhere: 0.03                      # a day, for each of a person's other contacts
  ill_children: 10
  closed_days: 28
network:
  people: {file: town_people.csv, index: id, strata: [age]}
  layers:
    home: {generate: groups, column: household, size_exponent: 1}
    school: {generate: groups, column: class, size_exponent: 1}
    town: {generate: erdos_renyi, mean_degree: 6, seed: 1}
compartments:
  S[age]: size(network[age]) - I
  E[age]: 0
  I[age]: {child: 3, adult: 2}
  R[age]: 0
variables:
  reopens: 0                           # the day on which the school opens again
define:
  closed: t < reopens
transitions:
  infection[age]:
    from: S
    to: E
    per_capita: >
      at_home * if(closed, 1.3, 1) * neighbours(I, home)
      + in_class * (not closed) * neighbours(I, school)
      + elsewhere * neighbours(I, town)
  onset[age]: {from: E, to: I, duration: 1.5, stages: 2}
  recovery[age]: {from: I, to: R, duration: 3, stages: 2}
events:
  closure:
    when: I["child"] >= ill_children
    once: true
    set: {reopens: t + closed_days}
scenarios:
  open: {closed_days: 0}
  closure: {}
outcomes:
  attack_rate[age]: final(R) / size(network[age])
  peak_ill: peak(total(I))

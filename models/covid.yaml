# After the COVID-19 model of the London School of Hygiene & Tropical Medicine, whose stays and R0
# these are. The tables in data/, the stay in intensive care and the lockdown are made up.
name: covid
description: COVID-19 in 16 age groups, with school holidays and a lockdown that follows intensive care.
time: {start: 2020-02-01, end: 2020-12-31, step: 1, unit: day}
dimensions:
  age: {file: data/covid_ages.csv, column: age}
parameters:
  population[age]: {file: data/covid_ages.csv, value: population}
  clinical[age]: {file: data/covid_ages.csv, value: clinical}    # share with symptoms
  critical[age]: {file: data/covid_ages.csv, value: critical}    # share of those in intensive care
  school[age, age]: {file: data/covid_contacts_school.csv}       # contacts a day
  other[age, age]: {file: data/covid_contacts_other.csv}
  in_term: {file: data/covid_school_terms.csv, time: date, outside: hold}
  holiday_mixing: 0            # share of school contacts that go on in the holidays

  R0: normal(2.68, 0.57)       # drawn once for each replica
  latent: 4                    # days
  preclinical: 1.5
  symptomatic: 3.5
  subclinical: 5
  subclinical_weight: 0.5      # infectiousness without symptoms
  infectious_days[age]: >-
    clinical * (preclinical + symptomatic) + (1 - clinical) * subclinical_weight * subclinical
  exposure[a in age, b in age]: (school[a, b] + other[a, b]) * infectious_days[b]
  susceptibility: max(R0, 0) / spectral_radius(exposure)

  lockdown_at: 8               # patients in intensive care
  release_at: 2
  lockdown_mixing: 0.35
variables:
  locked: 0
compartments:
  S[age]: population - E
  E[age]: {25-29: 5, 40-44: 5}
  P[age]: 0                    # infectious, before symptoms
  C[age]: 0                    # with symptoms
  A[age]: 0                    # infectious, never with symptoms
  ICU[age]: 0
  R[age]: 0
define:
  infectious[age]: (P + C + subclinical_weight * A) / population
  school_mixing: if(locked, 0, max(in_term, holiday_mixing))
  other_mixing: if(locked, lockdown_mixing, 1)
  force[age]: >-
    susceptibility * (school_mixing * sum(school[age, b] * infectious[b] for b in age)
    + other_mixing * sum(other[age, b] * infectious[b] for b in age))
transitions:
  infection[age]: {from: S, to: E, per_capita: force}
  shedding[age]: {from: E, to: {P: clinical, A: 1 - clinical}, duration: latent, stages: 4}
  onset[age]: {from: P, to: C, duration: preclinical, stages: 4}
  outcome[age]: {from: C, to: {ICU: critical, R: 1 - critical}, duration: symptomatic, stages: 4}
  clearance[age]: {from: A, to: R, duration: subclinical, stages: 4}
  discharge[age]: {from: ICU, to: R, duration: 10}
events:
  lockdown:
    when: total(ICU) >= lockdown_at
    set: {locked: 1}
  release:
    when: total(ICU) <= release_at
    set: {locked: 0}
outputs:
  cases: count(onset)
  intensive_care: total(ICU)
  in_lockdown: locked
record: [cases, intensive_care, in_lockdown, S]
outcomes:
  attack_rate[age]: final(1 - S / population)
  peak_intensive_care: peak(total(ICU))
  lockdown_days: integral(locked)

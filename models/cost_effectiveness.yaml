# Is it worth vaccinating the babies of a town of 20,000 against an endemic infection? The numbers
# are made up. Costs and lost health are discounted at 3.5% a year, and each replica draws the
# uncertain inputs, so a run is a probabilistic sensitivity analysis. A programme is cost-effective
# if it lowers `net_loss`: see the change from `no_vaccine` in the summary.
name: cost_effectiveness
description: The discounted costs and QALYs of a vaccination programme.
time: {end: 20, step: 1, unit: year}
parameters:
  people: 20000
  life: 80                             # years
  R0: uniform(3.5, 4.5)
  illness: 14 / 365.25                 # its length, in years
  imports: 0.0005                      # infections from outside, for each susceptible in a year
  fatality: 0.001
  coverage: 0                          # of newborns
  catch_up: 0                          # the share of susceptibles whom one campaign reaches
  efficacy: beta(90, 10)
  dose_cost: 120
  case_cost: gamma(16, 25)             # a mean of 400
  disutility: beta(20, 80)             # the loss in quality of life while ill
  qalys_of_a_death: 22                 # discounted to the time of death
  threshold: 20000                     # what a QALY is worth
  discount_rate: 0.035
compartments:
  S: round(people / R0)
  I: 5
  R: people - S - I
  V: 0                                 # protected by the vaccine
define:
  discount: exp(-log(1 + discount_rate) * t)
transitions:
  birth: {to: S, rate: (1 - coverage) * people / life}
  vaccinated_birth: {to: {V: efficacy, S: 1 - efficacy}, rate: coverage * people / life}
  infection: {from: S, to: I, per_capita: R0 / illness * I / people + imports}
  recovery: {from: I, to: R, per_capita: (1 - fatality) / illness}
  fatal_case: {from: I, per_capita: fatality / illness}
  death[X in (S, I, R, V)]: {from: X, per_capita: 1 / life}
events:
  campaign: {at: 0, move: {from: S, to: V, fraction: catch_up * efficacy}}
outputs:
  cases: count(infection)
outcomes:
  # A campaign cannot tell who is susceptible, so it offers a dose to everyone.
  programme_cost: accrued(vaccinated_birth, dose_cost * discount) + catch_up * people * dose_cost
  cost: programme_cost + accrued(infection, case_cost * discount)
  qalys_lost: integral(disutility * I * discount) + accrued(fatal_case, qalys_of_a_death * discount)
  net_loss: cost + threshold * qalys_lost
scenarios:
  no_vaccine: {}
  babies: {coverage: 0.9}
  babies_and_catch_up: {coverage: 0.9, catch_up: 0.5}

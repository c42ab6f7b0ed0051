# Legrand et al. (2007), with the values that PyGOM gives for it, and no intervention. R0 is 2.7,
# most of it from funerals.
name: ebola
description: Ebola, spread in the community, in hospital and at funerals.
time: {end: 365, step: 1, unit: day}
parameters:
  N: 200_000
  beta_community: 0.588 / 7    # published per week
  beta_hospital: 0.794 / 7
  beta_funeral: 7.653 / 7
  incubation: 7
  to_hospital: 5               # these three are days from onset
  to_death: 9.6
  to_recovery: 10
  funeral: 2
  hospitalised: 0.80           # shares of all cases
  fatality: 0.81
  # The paper's competing exits, weighted to give those shares, come to these mean stays.
  illness: fatality * to_death + (1 - fatality) * to_recovery
  community_stay: hospitalised * to_hospital + (1 - hospitalised) * illness
compartments:
  S: N - 3
  E: 0
  I: 3      # ill in the community
  H: 0      # in hospital
  F: 0      # dead, and not yet buried
  R: 0
  D: 0
transitions:
  infection:
    from: S
    to: E
    per_capita: (beta_community * I + beta_hospital * H + beta_funeral * F) / N
  onset: {from: E, to: I, duration: incubation}
  leave_community:
    from: I
    to:
      H: hospitalised
      F: (1 - hospitalised) * fatality
      R: (1 - hospitalised) * (1 - fatality)
    duration: community_stay
  leave_hospital:
    from: H
    to: {F: fatality, R: 1 - fatality}
    duration: illness - to_hospital
  burial: {from: F, to: D, duration: funeral}
outputs:
  cases: count(onset)
outcomes:
  infections: final(N - S)
  admissions: final(cumulative(leave_community, H))
  deaths: final(F + D)

# An outbreak in which a few cases cause most of the infections. Cases who are detected go into
# isolation, and for about three days their contacts are sought. An infected contact who is found is
# isolated at once, and their own contacts are sought in turn.
#
#     episim run contact_tracing.yaml --replicas 200
#     episim export contact_tracing.h5 --group line_list --select transition=infection
#
# The column `offspring` of that table shows the superspreading. The numbers illustrate, and are
# fitted to no outbreak.
name: contact_tracing
description: Contact tracing, with superspreading.
time: {end: 200, unit: day}
parameters:
  beta: 0.03                           # a day, for each contact of an average case
  k: 0.3                               # the smaller it is, the more the cases differ
  detection: 0.1                       # a day
  tracing: 0.4                         # a day, for each contact of a case who has just been isolated
network:
  people: 10000
  edges: {generate: degrees, mean_degree: 15, dispersion: 4, seed: 1}
  traits:
    infectiousness: gamma(k, 1 / k)    # its mean is 1
compartments:
  S: size(network) - I
  E: 0
  I: 20
  Q: 0                                 # isolated, and their contacts are being sought
  R: 0
transitions:
  infection: {from: S, to: E, per_capita: beta * neighbours(infectiousness * I)}
  onset: {from: E, to: I, duration: 4, stages: 2}
  recovery: {from: I, to: R, duration: 6}
  detected: {from: I, to: Q, per_capita: detection}
  traced[X in (E, I)]: {from: X, to: Q, per_capita: tracing * neighbours(Q)}
  search_ends: {from: Q, to: R, duration: 3}
scenarios:
  isolation_only: {tracing: 0}
  with_tracing: {}
outcomes:
  cases: final(cumulative(infection))
  contained: final(cumulative(infection)) < 200

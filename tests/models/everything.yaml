# Every feature of the language in one small model. Its results mean nothing.
description: Two ages in two places, with all that can happen to them.
extends: everything_base.yaml
stratify: [place]
dimensions:
  place: [town, farm]
parameters:
  flow[place, place]: {file: everything_flows.csv, index: [from, to], value: rate, default: 0}
  doses: {file: everything_series.csv, time: date, value: doses, interpolate: none, outside: zero}
  visits:
    {file: everything_series.csv, time: date, value: visits, interpolate: linear, lag: 1.5, outside: hold}
  reporting[place]: beta(8, 2)
  mosaic: normal(0, 1) + lognormal(0, 0.5) + gamma(2, 3) + exponential(2)
variables:
  began: 1e6
compartments:
  V[place]: poisson(4)
transitions:
  vaccination[place]:
    from: S["old", place]
    to: V
    rate: doses
  visitor:
    to: I["young", "town"]
    rate: visits * tanh(t / 10) * exp(-t / 50)
  pairing[place]:
    from: 2 V
    to: V + R["old", place]
    rate: 1e-3 * V^1.5 * sqrt(1 + log(1 + V))
  travel[X in (E, I), age, a in place, b in place]:
    from: X[age, a]
    to: X[age, b]
    per_capita: flow[a, b]
events:
  lockdown:
    when: total(I) >= 25
    once: true
    set: {began: t, 'mixing["town"]': 0.4}
  reopening:
    when: t >= began + 7
    set: {'mixing["town"]': "uniform(0.8, 1)"}
  campaign[place]:
    at: [2020-03-10, 20.5]
    move:
      - {from: 'S["young", place]', to: V, fraction: 0.1}
      - {from: 'S["old", place]', to: V, count: 2}
  importation:
    every: 7
    until: 30
    move: {to: 'E["old", "farm"]', count: poisson(1)}
outputs:
  cases[place]: count(onset)
  reported[place]: binomial(cases, reporting)
  noisy: negative_binomial(1 + total(cases), 5)
  deaths: cumulative(removal, none)
  protected: count(campaign)
  prevalence[age]: sum(I[age, p] for p in place) / sum(N[age, p] for p in place)
  odds: max(sin(mosaic), log10(2 + t % 7)) + min(abs(mosaic), floor(t / 4), ceil(t / 5), round(t))
outcomes:
  attack[age]: final(sum(R[age, p] for p in place)) / population
  worst: peak(total(I))
  worst_time: peak_time(total(I))
  burden[place]: integral(I["old", place])
  at_easter: at(total(V), 2020-03-25)
  spread: first_time(I["old", "farm"] >= 5 or not between(total(E), 0, 30))
  most_reported: peak(total(reported))
record: [S, E, I, V, mixing, cases, reported, noisy, deaths, protected, prevalence, odds]

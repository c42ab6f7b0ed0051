# Everything that hosts as particles can do, in one small model.
name: hosts
time: {end: 6, step: 0.5}
dimensions:
  age: [young, old]
parameters:
  beta: lognormal(1, 0.2)
  wander[age]: {young: 0.4, old: 0.1}
  season: {times: [0, 2.25, 4], values: [1, 0.6, 1.2]}
compartments:
  S[age]: [130, 70]
  I[age]: [6, 3]
  R[age]: 0
variables:
  caution: 1
define:
  N[age]: S + I + R
  force: beta * season * caution * density(I["young"] + 0.5 * I["old"]) / density(total(N))
particles:
  domain: {min: [-5, 1], max: [5, 9]}
  sides: {x: periodic}
  radius: 1.3
  place:
    I: {sphere: {centre: [4.5, 5], radius: 1}}
    I["old"]: {cylinder: {from: [-2, 2], to: [0, 4], radius: 0.5}}
  diffusivity: {I: wander / 2, default: wander * caution}
  velocity: [0.3 * sin(y + t), -0.1]
  pressure: {S: 0.05}
transitions:
  infection[age]: {from: S, to: I, per_capita: force}
  outcome[age]: {from: I, to: {R: 0.8, none: 0.2}, duration: 2, stages: 2}
  ageing:
    from: S["young"]
    to: S["old"]
    rate: 0.01 * S["young"]
events:
  alarm:
    when: total(I) >= 30
    once: true
    set: {caution: 0.7}
  vaccinate[age]:
    at: [1.03, 3]
    move: {from: S, to: R, fraction: 0.1}
  cull:
    every: 2
    move:
      from: I["young"]
      count: poisson(2)
outputs:
  cases: count(infection)
  deaths: cumulative(outcome, none)
outcomes:
  peak: peak(total(I))
  burden: integral(total(I))
  early: at(total(S), 1.25)

# An outbreak that starts at one end of a long valley, and travels along it as a wave.
#
#     episim run wave.yaml --replicas 100
#
# /maps/I shows the pulse. The linearised mean field moves at 1.29 km a day; among so few animals,
# the front is slower. Raise `per_area` to see it catch up.
name: wave
description: A travelling wave among animals that wander.
time: {end: 60, step: 2, unit: day}
parameters:
  beta: 1
  gamma: 0.25
  wandering: 0.5                       # km^2 a day
  per_area: 3                          # animals a km^2
  length: 100
  width: 10
compartments:
  S: round(per_area * length * width) - I
  I: 10
  R: 0
define:
  N: S + I + R
particles:
  domain: {min: [0, 0], max: [length, width]}
  radius: 1.5
  place:
    I: {box: {min: [0, 0], max: [1, width]}}
  diffusivity: wandering
  maps: [100, 5]
transitions:
  infection:
    from: S
    to: I
    per_capita: beta * density(I) / density(N)
  recovery:
    from: I
    to: R
    per_capita: gamma
outputs:
  cases: count(infection)
outcomes:
  # In the middle of the run, the front infects this many km of animals a day.
  front_speed: (at(S, 20) - at(S, 50)) / 30 / (per_area * width)
  final_size: final(I + R)

# A concert. The audience presses towards the stage, at y = 0, and spreads out in the interval.
#
#     episim run venue.yaml --replicas 100
#     episim run venue.yaml --replicas 100 --set pull=0 -o calm.h5
#
# The risk follows the density of infectious people nearby, so crowding alone raises it. /maps/E
# shows where the newly infected are. The numbers illustrate, and are fitted to no outbreak.
name: venue
description: Close-range transmission in a crowd.
time: {end: 120, step: 5, unit: minute}
parameters:
  beta: 0.02                           # m^2 a minute
  pull: 0.3                            # m a minute, towards the stage
  milling: 0.3                         # m^2 a minute
  elbows: 0.6                          # m^4 a minute: the front row holds 3 to 4 people a m^2
compartments:
  S: 597
  E: 0
  I: 3
define:
  playing: not between(t, 50, 70)
particles:
  domain: {min: [0, 0], max: [30, 20]}
  radius: 2
  diffusivity: milling
  velocity: [0, -pull * playing]
  pressure: elbows
  maps: [30, 20]
transitions:
  infection:
    from: S
    to: E
    per_capita: beta * density(I)
outputs:
  cases: count(infection)
outcomes:
  infected: final(E)

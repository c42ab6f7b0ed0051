# The air of a classroom, seen from above. Fresh air comes in at the front left, and leaves at the
# back right. Each seat sheds one unit a second into a channel of its own, which gives the transfer
# matrix that classroom.yaml reads. The room and its seats are made up for the example.
name: classroom_air
description: Airflow and airborne transfer between the seats of a classroom.
time: {end: 3600, step: 30, unit: s}
parameters:
  spacing: 0.2       # metres
  air_changes: 6     # an hour
  mixing: 0.005      # the eddy viscosity and diffusivity, in square metres a second
  loss: 0.9          # inactivation and settling, an hour
  height: 3
  vent_speed: air_changes / 3600 * 8 * 6 / 1.2
fluid:
  spacing: spacing
  thickness: height
  density: 1.2
  viscosity: mixing
  max_speed: 1.2 * vent_speed
  domain: {min: [0, 0], max: [8, 6]}
  vents:
    - {side: x_min, min: [0, 4.2], max: [0, 5.4], inflow: vent_speed}
    - {side: x_max, min: [8, 0.6], max: [8, 1.8], outflow: true}
  snapshots: 13
tracers:
  virus:
    diffusivity: mixing
    decay: loss / 3600
    sources: {each: seats, radius: 0.5}
probes:
  seats:
    points: {file: classroom_seats.csv}

# The room of classroom_air.yaml in three dimensions, for a GPU. Air comes in high on the front wall
# and leaves through the ceiling at the back. For classroom.yaml, run it with -o classroom_air.h5.
extends: classroom_air.yaml
name: classroom_air_3d
description: Airflow and airborne transfer in a classroom, in three dimensions.
parameters:
  spacing: 0.2
  vent_speed: air_changes / 3600 * 8 * 6 * height / (2 * 0.6)
fluid:
  domain: {min: [0, 0, 0], max: [8, 6, height]}
  vents:
    - {side: x_min, min: [0, 3.4, 2], max: [0, 5.4, 2.6], inflow: vent_speed}
    - {side: z_max, min: [6.2, 0.6, height], max: [7.4, 1.6, height], outflow: true}
  snapshots: 5

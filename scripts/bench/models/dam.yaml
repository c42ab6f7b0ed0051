# 4 resolution^3 particles of water collapse in an open tank three times their length.
name: dam
time: {end: 0.02, step: 1, unit: s}
parameters: {resolution: 29}
fluid:
  spacing: 0.5 / resolution
  max_speed: 2 * sqrt(9.81 * 0.5)
  acceleration: [0, 0, -9.81]
  domain: {min: [0, 0, 0], max: [3, 1, 1]}
  sides: {z_max: open}
  fill:
    - box: {min: [0, 0, 0], max: [1, 1, 0.5]}
  snapshots: none

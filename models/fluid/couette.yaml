# The upper of two plates starts to slide, and drags the fluid towards a straight profile.
name: couette
description: Start-up of a sheared flow between plates.
time: {end: 10, step: 0.1, unit: s}
parameters:
  resolution: 40  # particles across the channel
  width: 1
  nu: 0.1
  speed: 1
fluid:
  spacing: width / resolution
  density: 1000
  viscosity: nu
  max_speed: speed
  domain: {min: [0, 0], max: [width / 2, width]}
  sides:
    x: periodic
    y_max: {velocity: [speed, 0]}
probes:
  profile:
    points:
      - [width / 4, 0.1 * width]
      - [width / 4, 0.25 * width]
      - [width / 4, 0.5 * width]
      - [width / 4, 0.75 * width]
      - [width / 4, 0.9 * width]

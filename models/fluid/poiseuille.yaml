# A body force drives fluid between two plates. From rest it tends to a parabola whose peak is
# g width^2 / (8 nu).
name: poiseuille
description: Start-up of a driven flow between plates.
time: {end: 10, step: 0.1, unit: s}
parameters:
  resolution: 40  # particles across the channel
  width: 1
  nu: 0.1
  g: 0.8
fluid:
  spacing: width / resolution
  density: 1000
  viscosity: nu
  max_speed: g * width^2 / (8 * nu)
  acceleration: [g, 0]
  domain: {min: [0, 0], max: [width / 2, width]}
  sides: {x: periodic, y: wall}
probes:
  profile:
    points:
      - [width / 4, 0.1 * width]
      - [width / 4, 0.25 * width]
      - [width / 4, 0.5 * width]
      - [width / 4, 0.75 * width]
      - [width / 4, 0.9 * width]

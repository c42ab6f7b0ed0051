# Water in an open tank should stay still, with a pressure of density * g * depth.
name: hydrostatic
description: A column of water at rest.
time: {end: 5, step: 0.1, unit: s}
parameters:
  resolution: 40  # particles from the floor to the surface
  depth: 1
  g: 9.81
fluid:
  spacing: depth / resolution
  density: 1000
  viscosity: 1e-6
  max_speed: sqrt(2 * g * depth)
  acceleration: [0, -g]
  domain: {min: [0, 0], max: [depth / 2, 1.2 * depth]}
  sides: {y_max: open}
  fill:
    - box: {min: [0, 0], max: [depth / 2, depth]}
probes:
  column:
    points:
      - [depth / 4, 0]
      - [depth / 4, 0.25 * depth]
      - [depth / 4, 0.5 * depth]
      - [depth / 4, 0.75 * depth]

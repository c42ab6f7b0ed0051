# Water is released at one end of a closed tank, and strikes a block on the floor.
name: dam_break_3d
description: A dam break on an obstacle in three dimensions.
time: {end: 1.5, step: 0.05, unit: s}
parameters:
  resolution: 20  # particles from the floor to the surface
  depth: 0.5
  g: 9.81
fluid:
  spacing: depth / resolution
  density: 1000
  viscosity: 1e-6
  max_speed: 2 * sqrt(g * depth)  # the front of an ideal fluid
  acceleration: [0, 0, -g]
  domain: {min: [0, 0, 0], max: [3, 1, 1]}
  sides: {x: slip, y: slip, z: slip}  # the boundary layers are far thinner than the spacing
  fill:
    - box: {min: [0, 0, 0], max: [1, 1, depth]}
  obstacles:
    - box: {min: [2.2, 0.3, 0], max: [2.4, 0.7, 0.2]}
probes:
  block:
    points:
      face: [2.2, 0.5, 0.05]
      top: [2.3, 0.5, 0.2]

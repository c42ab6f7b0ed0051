# A column of water, twice as high as it is wide, collapses onto a dry floor, as in the experiment
# of Martin and Moyce (1952). The front is totals/extent_max along x, and the height along y.
name: dam_break
description: Collapse of a water column in two dimensions.
time: {end: 0.6, step: 0.005, unit: s}
parameters:
  resolution: 30  # particles across the column
  width: 0.05715
  g: 9.81
fluid:
  spacing: width / resolution
  density: 1000
  viscosity: 1e-6
  max_speed: 2 * sqrt(2 * g * width)  # the front of an ideal fluid
  acceleration: [0, -g]
  domain: {min: [0, 0], max: [14 * width, 2.5 * width]}
  sides: {x_min: slip, y_max: open}
  fill:
    - box: {min: [0, 0], max: [width, 2 * width]}

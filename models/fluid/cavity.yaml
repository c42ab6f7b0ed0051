# A sliding lid turns the fluid in a square box. The probes are at the points of a 128 x 128 grid
# for which Ghia, Ghia and Shin (1982) give the steady velocities.
name: cavity
description: The lid-driven cavity.
time: {end: 15, step: 0.5, unit: s}
parameters:
  resolution: 50  # particles along a side
  reynolds: 100
fluid:
  spacing: 1 / resolution
  density: 1
  viscosity: 1 / reynolds
  max_speed: 1
  domain: {min: [0, 0], max: [1, 1]}
  sides:
    y_max: {velocity: [1, 0]}
probes:
  vertical:
    points: [
      [0.5, 7/128], [0.5, 8/128], [0.5, 9/128], [0.5, 13/128], [0.5, 22/128],
      [0.5, 36/128], [0.5, 58/128], [0.5, 64/128], [0.5, 79/128], [0.5, 94/128],
      [0.5, 109/128], [0.5, 122/128], [0.5, 123/128], [0.5, 124/128], [0.5, 125/128]]
  horizontal:
    points: [
      [8/128, 0.5], [9/128, 0.5], [10/128, 0.5], [12/128, 0.5], [20/128, 0.5],
      [29/128, 0.5], [30/128, 0.5], [64/128, 0.5], [103/128, 0.5], [110/128, 0.5],
      [116/128, 0.5], [121/128, 0.5], [122/128, 0.5], [123/128, 0.5], [124/128, 0.5]]

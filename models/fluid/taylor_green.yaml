# Four vortices in a periodic square keep their shape while their speed falls as
# exp(-8 pi^2 t / reynolds): to half at t = 0.88.
name: taylor_green
description: Decay of the Taylor-Green vortex.
time: {end: 0.9, step: 0.05, unit: s}
parameters:
  resolution: 50  # particles along a side
  reynolds: 100
fluid:
  spacing: 1 / resolution
  density: 1
  viscosity: 1 / reynolds
  max_speed: 1
  domain: {min: [0, 0], max: [1, 1]}
  sides: {x: periodic, y: periodic}
  fill:
    - box: {min: [0, 0], max: [1, 1]}
      velocity:
        - -cos(2 * pi * x) * sin(2 * pi * y)
        - sin(2 * pi * x) * cos(2 * pi * y)
      pressure: -(cos(4 * pi * x) + cos(4 * pi * y)) / 4

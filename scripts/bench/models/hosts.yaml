# An endemic infection among `hosts` that wander on a torus, each with 28 others within the radius.
# It stays near its equilibrium, so every step costs the same.
name: hosts
time: {end: 10, step: 10}
parameters: {hosts: 1e4, beta: 0.4, gamma: 0.2, diffusivity: 0.5}
compartments:
  S: hosts - I
  I: round(hosts / 2)
particles:
  domain: {min: [0, 0], max: [sqrt(hosts), sqrt(hosts)]}
  sides: {x: periodic, y: periodic}
  radius: 3
  diffusivity: diffusivity
  snapshots: none
transitions:
  infection: {from: S, to: I, per_capita: beta * density(I) / density(S + I)}
  recovery: {from: I, to: S, per_capita: gamma}
outcomes:
  prevalence: final(I) / hosts

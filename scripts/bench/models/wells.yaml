# Farms with a well each, for the cost of continuous states. --set farms=... changes the size.
time: {end: 60, step: 10}
dimensions: {farm: farms}
parameters: {farms: 1000, beta: 2e-4, shedding: 4, decay: 0.3}
compartments:
  S[farm]: 200
  I[farm]: 2
  R[farm]: 0
continuous:
  W[farm]: {change: shedding * I - decay * W}
transitions:
  infection[farm]: {from: S, to: I, per_capita: beta * W}
  recovery[farm]: {from: I, to: R, duration: 10}
outcomes:
  size: final(total(R)) / farms
record: []

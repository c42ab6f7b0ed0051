# An endemic infection within holdings, which only the recorded movements couple.
time: {end: 1000, step: 100}
dimensions: {farm: 1600}
parameters: {speed: 1}
compartments: {"S[farm]": 80, "I[farm]": 20}
transitions:
  infection[farm]: {from: S, to: I, per_capita: speed * 0.025 * I / (S + I)}
  recovery[farm]: {from: I, to: S, per_capita: speed * 0.02}
events:
  trade[a in farm, b in farm]:
    rows: {file: moves.csv, time: day, index: [source, destination], value: animals}
    move: {from: ["S[a]", "I[a]"], to: ["S[b]", "I[b]"], count: value}
outputs: {infected: total(I)}
record: [infected]

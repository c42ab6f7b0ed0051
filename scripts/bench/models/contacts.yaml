# SIR on an Erdős–Rényi graph, with about 1.7 events for each person.
time: {end: 100}
parameters: {people: 100000, degree: 10, beta: 0.06, gamma: 0.2}
network:
  people: people
  edges: {generate: erdos_renyi, mean_degree: degree}
  line_list: false
compartments: {S: people - I, I: people / 1000, R: 0}
transitions:
  infection: {from: S, to: I, per_capita: beta * neighbours(I)}
  recovery: {from: I, to: R, per_capita: gamma}
outcomes: {final_size: final(R)}

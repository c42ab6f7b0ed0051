sir <- example_model("sir")

# Labels that are out of alphabetical order, and that a careless CSV file would spoil.
towns <- c("Z\u00fcrich", "Ayr, \"old\"", "01000")

# People leave I at random, so its mean is known. The output `delivered` shows `doses`.
towns_model <- model("
time: {start: 2021-03-01, end: 2021-03-15, step: 1, unit: week}
dimensions:
  town: {file: towns.csv, column: town}
  age: [young, old]
parameters:
  rate: 0.5
  weight[town, age]: 1
  doses: {times: [0, 1], values: [1, 2]}
compartments:
  I[town]: {file: towns.csv}
transitions:
  recovery[town]: {from: I, per_capita: rate}
outputs:
  recovered: count(recovery)
  delivered: doses * total(weight) / 6
outcomes:
  left[town]: final(I)
", tables = list("towns.csv" = data.frame(town = towns, people = c(100, 200, 300))))

run_towns <- function(...) run(towns_model, replicas = 50, ...)

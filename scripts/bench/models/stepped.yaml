# The `stepped` workload: `age` with ten million people, for --method binomial --dt 0.25.
extends: age.yaml
name: stepped
parameters:
  group: 625000
outcomes:
  final_size: final(total(R))

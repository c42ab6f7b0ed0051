# The series of `sir`, as widely spread, but with no events: all that is left to do is to record,
# reduce and write them.
extends: ../../../models/sir.yaml
parameters:
  beta: 0
  gamma: 0
compartments:
  S: round(uniform(600, 4600))
  I: round(uniform(0, 1400))
  R: round(uniform(0, 4000))

# The `sir` workload with transmission that varies by 30% over a year.
extends: ../../../models/sir.yaml
transitions:
  infection:
    from: S
    to: I
    rate: beta * (1 + 0.3 * cos(2 * pi * t / 365)) * S * I / N

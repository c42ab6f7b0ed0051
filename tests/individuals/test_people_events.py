"""Events and continuous states on a network."""

import numpy as np
import pytest

from ensembles import run
from laws import MOST_ERRORS
from network_cases import line_list, write_rows

pytestmark = pytest.mark.slow

EVENTS = """
    events:
      ageing:
        at: 1
        move:
          - {from: A, to: B, fraction: 1}
          - {from: B, to: C, fraction: 1}
          - {from: C, to: A, fraction: 1}
      relay: {at: 2, move: [{from: A, to: B, count: 5}, {from: B, to: C, count: 13}]}
      doses:
        rows: {file: doses.csv, time: day, value: doses}
        move: {from: [S, I], to: [V, V], count: value}
"""
MODEL = """
    time: {{end: 4, step: 1}}
    parameters: {{beta: 0.05, dose: 0.01}}
    compartments: {{S: 28, I: 2, V: 0, A: 10, B: 10, C: 10}}
    continuous: {{W: {{initial: 0, change: I - 2 * W}}}}
    transitions:
      infection: {{from: S, to: I, per_capita: beta * {contacts} + dose * W}}
      recovery: {{from: I, to: S, per_capita: 0.5, noise: 0.3}}
    dt: 0.5
    outputs: {{water: W, lately: 'recent(infection, 2)'}}
"""
NETWORK = "    network: {people: 60, edges: {generate: erdos_renyi, mean_degree: 59}}\n"


def test_events_and_a_reservoir_act_as_they_do_on_counts():
    write_rows("doses.csv", ["day", "doses"], [(0.5, 3), (2.5, 4), (2.5, 1)])
    options = {"replicas": 20_000, "trajectories": 3}
    mixed = run(MODEL.format(contacts="I") + EVENTS, output="mixed.h5", **options)
    result = run(MODEL.format(contacts="neighbours(I)") + NETWORK + EVENTS, **options)
    for name in ("S", "I", "V", "A", "B", "C", "water", "lately"):
        error = np.hypot(mixed[f"sd/{name}"], result[f"sd/{name}"]) / np.sqrt(20_000)
        assert (abs(mixed[f"mean/{name}"] - result[f"mean/{name}"]) <= MOST_ERRORS * error).all()
        assert error[-1] <= 0.01 * result[f"mean/{name}"][-1]

    rows = line_list(result)
    for replica in range(3):
        moved = (rows["replica"] == replica) & (rows["transition"] == "")
        aged, relayed = (rows["person"][moved & (rows["time"] == time)] for time in (1, 2))
        assert len(aged) == len(set(aged)) == 30
        assert (len(relayed), len(set(relayed))) == (18, 15)
        assert len(set(rows["person"][moved & (rows["to"] == "V")])) == 8

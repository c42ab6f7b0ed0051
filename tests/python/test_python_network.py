"""People on a network, through the package."""

import numpy as np
import pandas as pd
import pytest

import episim

PAIRS = """
time: {end: 3}
parameters: {beta: 0}
network:
  people: {file: people.csv, state: state}
  edges: {file: edges.csv, index: [i, j]}
compartments: {S: 0, I: 0, E: 0}
transitions:
  infection: {from: S, to: E, per_capita: 1 - exp(-beta * neighbours(I))}
"""
COUNT, REPLICAS = 100, 100


@pytest.mark.slow
def test_people_are_weighed_anew_when_a_parameter_changes():
    people = pd.DataFrame({"id": range(2 * COUNT), "state": ["I", "S"] * COUNT})
    edges = pd.DataFrame({"i": range(0, 2 * COUNT, 2), "j": range(1, 2 * COUNT, 2)})
    model = episim.Model(PAIRS, tables={"people.csv": people, "edges.csv": edges})
    simulation = model.simulate(replicas=REPLICAS, quiet=True)
    simulation.advance(1)
    assert (simulation["E"] == 0).all()
    simulation.set(beta=np.log(2))
    simulation.advance(3)
    escaped = np.exp(-1)
    error = np.sqrt(escaped * (1 - escaped) / COUNT / REPLICAS)
    assert float(simulation["S"].mean()) / COUNT == pytest.approx(escaped, abs=4.5 * error)

    result = model.run(replicas=1, set={"beta": 1}, quiet=True)
    assert result.line_list.equals(result.to_dataframe("line_list"))
    infections = result.line_list.dropna(subset="source")
    assert len(infections) > 0
    assert (infections["source"].astype(int) == infections["person"].astype(int) - 1).all()

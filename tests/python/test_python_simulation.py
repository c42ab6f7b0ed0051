"""Stepping a simulation. People leave independently, so every count has a binomial law."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import episim

TEXT = """
time: {start: 2021-01-04, end: 2021-03-15, unit: week}
dimensions: {age: [young, old]}
parameters: {"uptake[age]": 0, "mixing[age, age]": [[1, 0], [0, 1]], pace: 1}
compartments: {"S[age]": 1000, "V[age]": 0, E: 0, R: 0, Idle: 0, H: 0}
variables: {open: 1, alarms: 0}
continuous: {W: {initial: 0, change: -W}}
define: {N: total(S) + total(V) + Idle}
transitions:
  vaccination[a in age]:
    from: S
    to: V
    per_capita: open * sum(mixing[a, b] * uptake[b] for b in age) * 2000 / N
  progression: {from: E, to: R, duration: 3 / pace, stages: 3}
  discharge: {from: H, to: R, stay: "uniform(0, 4)"}
events:
  alarm: {when: Idle > 0, set: {alarms: alarms + 1}}
outputs: {"doses[age]": count(vaccination)}
record: [S, doses]
"""
REPLICAS = 400


@pytest.fixture(scope="module")
def model():
    return episim.Model(TEXT)


def assert_binomial(counts, trials, chance):
    error = np.sqrt(trials * chance * (1 - chance) / REPLICAS)
    assert (abs(counts.mean("replica").values - trials * chance) <= 4.5 * error + 0.01).all()


@pytest.mark.parametrize("method", ["ssa", "tau", "ode"])
def test_what_is_written_and_set_decides_what_follows(model, method):
    steps = {"dt": 1 / 256} if method == "tau" else {}
    simulation = model.simulate(replicas=REPLICAS, method=method, quiet=True, **steps)
    simulation.advance("2021-01-11")
    assert (simulation.time, simulation.date) == (1, np.datetime64("2021-01-11"))
    assert (simulation["V"] == 0).all()

    simulation.set(uptake=pd.Series({"old": 0.5, "young": 0}))
    simulation["S"] = xr.DataArray([600, 400], {"age": ["old", "young"]})
    simulation["Idle"] = 3000  # no transition changes the total, which halves the rate
    simulation["E"] = simulation["H"] = simulation["W"] = 1000
    simulation.advance(2)
    assert_binomial(simulation["V"], np.array([400, 600]), 1 - np.exp([0, -0.25]))
    np.testing.assert_allclose(simulation["doses"], simulation["V"])
    assert (simulation["alarms"] == 1).all()
    surviving = [np.exp(-t) * (1 + t + t * t / 2) for t in range(4)]  # of three stages of a week
    assert_binomial(simulation["E"], 1000, surviving[1])
    assert_binomial(simulation["H"], 1000, 3 / 4)
    np.testing.assert_allclose(simulation["W"], 1000 / np.e, rtol=1e-4)

    before = simulation["V"]
    simulation["open"] = 0
    simulation["E"] = simulation["H"] = 500  # whatever the time that they have spent there
    simulation.advance(4)
    assert (simulation["V"] == before).all()
    assert_binomial(simulation["E"], 500, surviving[3] / surviving[1])
    assert_binomial(simulation["H"], 500, 1 / 3)


def test_looking_changes_nothing_and_a_snapshot_repeats_what_followed(model):
    def start():
        return model.simulate(replicas=8, set={"uptake": [0.2, 0.4]}, quiet=True)

    plain, watched = start(), start()
    assert watched["S"].dims == ("replica", "age") and (watched["S"] == 1000).all()
    for simulation in (plain, watched):
        simulation.advance(1)
    watched.advance(1)
    watched["S"] = watched["S"]
    snapshot = watched.snapshot()
    watched.advance(3)
    watched.restore(snapshot)
    for simulation in (plain, watched):
        simulation.advance(2)
    assert watched["S"].equals(plain["S"]) and len(np.unique(plain["S"])) > 8
    watched.resample(np.arange(8)[::-1])
    assert (watched["V"].values == plain["V"].values[::-1]).all()


def test_what_is_written_or_set_for_each_replica_is_joined_by_label(model):
    simulation = model.simulate(replicas=2, quiet=True)
    frame = pd.DataFrame({"old": [4, 2], "young": [3, 1]}, index=[1, 0])
    for value, expected in [
        (frame, [[1, 2], [3, 4]]),
        (frame.loc[0], [[1, 2], [1, 2]]),
        (frame.T, [[1, 2], [3, 4]]),
        (frame["old"], [[2, 2], [4, 4]]),
        (frame.stack(), [[1, 2], [3, 4]]),
        ({"old": 6, "young": 5}, [[5, 6], [5, 6]]),
        (pd.DataFrame([[7, 8], [9, 10]]), [[7, 8], [9, 10]]),
    ]:
        simulation["S"] = value
        assert simulation["S"].values.tolist() == expected
    for each in (pd.Series([20, 10], [1, 0]), xr.DataArray([20, 10], {"replica": [1, 0]})):
        simulation.restart()
        simulation.set_each(Idle=each)
        assert simulation["Idle"].values.tolist() == [10, 20]


def test_a_change_that_is_refused_changes_nothing(model):
    simulation = model.simulate(replicas=2, quiet=True)
    simulation.advance(1)
    snapshot = simulation.snapshot()
    for name, value, message in [
        ("S", [[1, 1], [1, -1]], r'S\["old"\] must be at least 0, but is given -1 in replica 1'),
        ("S", 0.5, "a whole number"),
        ("open", np.nan, "a finite number"),
        ("doses", 1, "no compartment or variable 'doses'"),
        ("S", xr.DataArray([1, 2], {"age": ["young", "adult"]}), "labels along 'age'"),
    ]:
        with pytest.raises(episim.InputError, match=message):
            simulation[name] = value
    for change in ({"mixing": np.ones((2, 2))}, {"S": [1, 2]}, {"pace": "uniform(1, 2)"}):
        with pytest.raises(episim.InputError, match="under way"):
            simulation.set(change)
    with pytest.raises(episim.InputError, match="numbers of replicas"):
        simulation.resample([0, -1])
    assert simulation.snapshot() == snapshot
    simulation.set(mixing=[[0, 0], [0, 2]], uptake=[100, 100])
    simulation.advance(2)
    assert simulation["S"].values.tolist() == [[1000, 0], [1000, 0]]

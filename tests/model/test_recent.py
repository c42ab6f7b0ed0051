"""recent(): the firings in the last whole units of time."""

import numpy as np
import pytest
from scipy import stats

from ensembles import refusal, run
from laws import assert_law, assert_mean

WEEKLY = """
    time: {end: 12, step: 0.5}
    dimensions: {town: [a, b]}
    parameters: {"arriving[town]": [2, 5], recent: 3}
    variables: {began: -1}
    compartments: {"A[town]": 0, "B[town]": 0, echo: 0}
    define: {pressure: "recent(onset, 2)"}
    transitions:
      answer: {to: echo, rate: pressure}
      onset[town]: {to: {A: 0.25, B: 0.75}, rate: arriving}
    events:
      lockdown: {when: "recent(onset, 7) >= 50", once: true, set: {began: t}}
    outputs:
      ever[town]: cumulative(onset)
      lately[town]: recent(onset, recent)
      severe: recent(onset, A, 4)
    outcomes:
      worst: peak(recent(onset, 7))
    record: [A, echo, began, ever, lately, severe]
"""


def in_window(totals, times, units):
    """From totals at every half unit."""
    whole = np.floor(times).astype(int)
    return totals[:, 2 * whole] - totals[:, 2 * np.maximum(whole - units, 0)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        pytest.param({"method": "tau"}, marks=pytest.mark.slow),
    ],
    ids=["ssa", "tau"],
)
def test_outputs_rates_and_events_read_the_last_whole_units(options):
    result = run(WEEKLY, replicas=3000, **options)
    ever, times = result["trajectories/ever"], result.time
    assert (result["trajectories/lately"] == in_window(ever, times, 3)).all()
    severe = in_window(result["trajectories/A"].sum(2), times, 4)
    assert (result["trajectories/severe"] == severe).all()
    assert_law(severe[:, -1], stats.poisson(7), stats.poisson(8))
    week = in_window(ever.sum(2), times, 7)
    began = np.where((week >= 50).any(1), times[(week >= 50).argmax(1)], -1)
    assert (result["trajectories/began"][:, -1] == began).all() and len(set(began)) > 4
    assert (result["outcomes/worst"] == week.max(1)).all()
    # The rate is 0 on the first day, 7 on the second, and then 14.
    assert_mean(result["trajectories/echo"][:, -1], 7 + 10 * 14)


@pytest.mark.slow
def test_the_output_step_changes_nothing():
    fine = run(WEEKLY, replicas=50, output="fine.h5")
    coarse = run(WEEKLY, replicas=50, settings={"time.step": 4})
    for name in ("lately", "echo", "began"):
        assert (coarse[f"trajectories/{name}"] == fine[f"trajectories/{name}"][:, ::8]).all()


@pytest.mark.slow
def test_a_forecast_remembers_the_days_before_it():
    past = run(WEEKLY, "--keep-state", settings={"time.end": 5.5}, replicas=50, output="past.h5")
    result = run(WEEKLY, "--from=past.h5", replicas=50)
    ever = np.concatenate([past["trajectories/ever"], result["trajectories/ever"][:, 1:]], 1)
    assert (result["trajectories/lately"] == in_window(ever, result.time, 3)).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("recent: 3", "recent: 2.5", "is 2.5, but must be a whole number from 1 to 10,000"),
        ("recent: 3", "recent: poisson(3)", "cannot be drawn or fitted"),
        ("recent: 3", 'recent: "recent(onset, 1)"', "changes during a run"),
        ("recent(onset, 2)", "recent(onsets, 2)", "did you mean 'onset'?"),
        ("recent(onset, 2)", "recent(onset)", "recent(transition[, branch], units of time)"),
    ],
)
def test_mistakes_are_named(old, new, message):
    assert message in refusal(WEEKLY.replace(old, new))

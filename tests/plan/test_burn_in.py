"""A run that settles before its start, and initial counts that are spread over their stages."""

import numpy as np
import pytest
from scipy import integrate, stats

from ensembles import check, refusal, run
from laws import assert_mean

# X has arrivals at a rate that is 50 at the start and 80 from 6 March, and each stays for 10 days.
SETTLING = """
    time: {start: 2024-03-01, end: 2024-03-11, burn_in: 20}
    parameters:
      arrivals: {times: [2024-02-25, 2024-03-01, 2024-03-06, 2024-03-12], values: [0, 50, 80, 80],
                 interpolate: step}
    compartments: {X: 0, Early: 3000, Doses: 0, Alarms: 0, Staged: 1002}
    transitions:
      arrival: {to: X, rate: arrivals}
      departure: {from: X, duration: 10}
      decay: {from: Early, duration: 10}
      progress: {from: Staged, duration: 25, stages: 4, initial_stages: spread}
    events:
      dose: {every: 4, move: {to: Doses, count: 1}}
      booster: {at: [2024-03-01], move: {to: Doses, count: 10}}
      alarm: {when: X > 100, once: true, move: {to: Alarms, count: 1}}
    outputs:
      daily: count(arrival)
      total: cumulative(arrival)
      weekly: recent(arrival, 7)
      day: day_of_year()
    outcomes:
      highest: peak(Early)
      highest_at: peak_time(Early)
      low_at: first_time(Early < 2000)
      days: integral(Early)
      waves: integral(Early * sin(t))
      cost: accrued(arrival, 1 + Early / 1000)
      alarms: accrued(alarm, 1)
      before: at(X, 2024-02-28)
"""


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ssa", "tau", "ode"])
def test_a_burn_in_settles_the_counts_and_leaves_no_other_trace(method):
    result = run(SETTLING, "--keep-state", method=method, replicas=1 if method == "ode" else 400)
    close = {"rel": 1e-5, "abs": 1e-6} if method == "ode" else {"rel": 0.035}
    t = result.time
    assert t.tolist() == list(range(11))
    later = np.maximum(t - 5, 0)
    x = 500 * (1 - np.exp(-(t + 20) / 10)) + 300 * (1 - np.exp(-later / 10))
    assert result["mean/X"] == pytest.approx(x, **close)
    assert result["mean/total"] == pytest.approx(50 * t + 30 * later, **close)
    assert result["mean/daily"][1:] == pytest.approx([50] * 5 + [80] * 5, **close)
    assert not result["mean/daily"][0] > 0
    assert result["mean/weekly"] == pytest.approx(350 + 30 * later, **close)
    assert result["mean/Doses"].tolist() == (10 + t // 4).tolist()
    assert result["mean/Alarms"][0] == 1
    assert result["mean/day"][1] - result["mean/day"][0] == pytest.approx(1)
    assert 59 <= result["mean/day"][0] <= 61
    staged = sum(stats.gamma(k, scale=6.25).sf(t + 20) for k in (1, 2, 3, 4)) * 1002 / 4
    assert result["mean/Staged"] == pytest.approx(staged, **close)

    def total(weight):
        area = integrate.quad(lambda s: 3000 * np.exp(-2 - s / 10) * weight(s), 0, 10, points=[5])
        return area[0]

    outcomes = {name: values.mean() for name, values in result.within(["outcomes"]).items()}
    assert outcomes["outcomes/highest"] == pytest.approx(3000 * np.exp(-2), **close)
    assert outcomes["outcomes/highest_at"] == pytest.approx(0, abs=1e-9)
    assert outcomes["outcomes/low_at"] == pytest.approx(0, abs=1e-9)
    assert outcomes["outcomes/days"] == pytest.approx(total(lambda _: 1), **close)
    assert outcomes["outcomes/waves"] == pytest.approx(total(np.sin), **close)
    cost = 650 + total(lambda s: 0.05 if s < 5 else 0.08)
    assert outcomes["outcomes/cost"] == pytest.approx(cost, **close)
    assert outcomes["outcomes/alarms"] == 0
    assert np.isnan(outcomes["outcomes/before"])


@pytest.mark.slow
def test_a_forecast_has_no_second_burn_in():
    whole = run(SETTLING, "--keep-state", method="ode")
    run(SETTLING, "--keep-state", method="ode", settings={"time.end": 3}, output="first.h5")
    rest = run(SETTLING, "--from=first.h5", method="ode")
    for name in ("X", "total", "weekly", "Doses", "Staged"):
        assert rest[f"mean/{name}"] == pytest.approx(whole[f"mean/{name}"][3:], rel=1e-6)


STAGED = """
    time: {end: 6, step: 2}
    compartments: {I: 1}
    transitions:
      recovery: {from: I, duration: 6, stages: 3, initial_stages: %s}
"""


def test_one_individual_starts_in_any_stage():
    result = run(STAGED % "spread", replicas=40000)
    present = result["trajectories/I"]
    remaining = np.mean([stats.gamma(k, scale=2).sf([2, 4]) for k in (1, 2, 3)], axis=0)
    assert_mean(present[:, 1:3], remaining)


def test_check_says_how_the_run_starts():
    assert "in 3 stages, starting in the first" in check(STAGED % "first").stdout
    described = check(STAGED % "spread", settings={"time.burn_in": 50}).stdout
    assert "in 3 stages, starting spread over them" in described
    assert "From 0 to 6" in described and "after a burn-in of 50" in described


def test_a_burn_in_cannot_be_negative():
    assert "'burn_in' cannot be negative" in refusal(
        STAGED % "first", settings={"time.burn_in": -1}
    )

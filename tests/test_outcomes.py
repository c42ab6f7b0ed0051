"""Outputs and outcomes."""

import functools

import numpy as np
import pytest
from scipy import stats

from ensembles import SIR, run
from laws import assert_law, assert_mean


def test_outcomes_of_a_path_that_is_known():
    """X is 2, then 7 from 1.5, 1 from 1.75, 7 from 4.25 and 3 from 6."""
    expected = {
        "final(X)": 3,
        "final(t + X)": 11,
        "peak(X)": 7,
        "peak(-X)": -1,
        "peak_time(X)": 1.5,
        "peak_time(-X)": 1.75,
        "integral(X)": 3 + 1.75 + 2.5 + 12.25 + 6,
        "integral(X > 2)": 0.25 + 3.75,
        "integral(X * between(t, 1, 5.5))": 1 + 1.75 + 2.5 + 8.75,
        "integral(dose)": 3 * 2.5 + 5.5,
        "at(X, 0)": 2,
        "at(X, 1.5)": 7,
        "at(X, 1.6)": 7,
        "at(X, 8)": 3,
        "at(X, 8.5)": np.nan,
        "at(X, -1)": np.nan,
        "first_time(X == 2)": 0,
        "first_time(X < 2)": 1.75,
        "first_time(X > 5 and t > 4.7)": 4.7,
        "first_time(X > 7)": np.nan,
        "first_time(X > 7) + 1": np.nan,
        "peak(X) / final(X) + scale": 7 / 3 + 10,
        "peak(doubled)": 14,
        "peak(X * t)": 24,
        "peak_time(sin(t))": 8,
        "integral(t)": 32,
        "peak(count(rise))": 6,
        "first_time(count(rise) > 0)": 2,
        "first_time(cumulative(rise) > 5)": 4.25,
        "final(cumulative(rise))": 11,
    }
    outcomes = ", ".join(f'y{i}: "{text}"' for i, text in enumerate(expected))
    result = run(
        f"""
        time: {{end: 8, step: 2}}
        parameters: {{scale: 10, dose: {{times: [0, 2.5], values: [3, 1]}}}}
        compartments: {{X: 2}}
        transitions: {{}}
        events:
          rise: {{at: [1.5, 4.25], move: {{to: X, count: 7 - X}}}}
          fall: {{at: [1.75, 6], set: {{X: "if(t < 2, 1, 3)"}}}}
        outputs: {{doubled: 2 * X}}
        outcomes: {{{outcomes}}}
        """,
        replicas=1,
    )
    found = {text: result[f"outcomes/y{i}"][0] for i, text in enumerate(expected)}
    assert found == pytest.approx(expected, nan_ok=True)


@functools.cache
def outbreaks(step):
    return run(
        f"""
        extends: {SIR}
        time: {{end: 100, step: {step}}}
        compartments: {{S: 30, I: 2}}
        outputs: {{ever: cumulative(infection), twice: 2 * cases}}
        outcomes:
          peak_day: peak_time(I)
          burden: integral(I)
          day_ten: at(I, 10)
          half: first_time(S <= 15)
          worst_count: peak(cases)
        """,
        replicas=40,
        quantiles="none",
    )


def test_outcomes_follow_every_event_whatever_the_grid():
    step = 2**-8
    coarse, fine = outbreaks(50), outbreaks(step)
    infected, halved = fine["trajectories/I"], fine["trajectories/S"] <= 15
    assert coarse["outcomes/peak_infected"].tolist() == infected.max(1).tolist()
    assert coarse["outcomes/day_ten"].tolist() == infected[:, int(10 / step)].tolist()
    assert coarse["outcomes/peak_day"] == pytest.approx(infected.argmax(1) * step, abs=step)
    assert coarse["outcomes/burden"] == pytest.approx(infected.sum(1) * step, abs=20 * step)
    half = np.where(halved.any(1), halved.argmax(1) * step, np.nan)
    assert 0 < np.isnan(half).sum() < 40
    assert coarse["outcomes/half"] == pytest.approx(half, abs=step, nan_ok=True)


def test_counts_are_the_firings_between_outputs():
    result = outbreaks(7)
    infected = 30 - result["trajectories/S"]
    assert result.time.tolist() == [*range(0, 100, 7), 100]
    assert np.array_equal(result["trajectories/ever"], infected)
    assert np.array_equal(result["trajectories/cases"], np.diff(infected, prepend=0))
    assert np.array_equal(result["trajectories/twice"], 2 * result["trajectories/cases"])
    assert np.array_equal(result["outcomes/worst_count"], result["trajectories/cases"].max(1))


def test_outcomes_have_their_exact_laws():
    result = run(
        """
        time: {end: 100, step: 100}
        compartments: {X: 5, Y: 1}
        transitions:
          death: {from: X, per_capita: 0.5}
          birth: {from: Y, to: 2 Y, per_capita: 1}
          loss: {from: Y, per_capita: 2}
        events:
          idle: {every: 0.7, move: {to: X, count: 0}}
        outcomes:
          lived: integral(X)
          first: first_time(X < 5)
          later: at(X, 1.2)
          most: peak(Y)
        record: []
        """,
        replicas=40_000,
    )
    assert_law(result["outcomes/lived"], stats.gamma(5, scale=2), stats.gamma(5, scale=2.04))
    assert_law(result["outcomes/first"], stats.expon(scale=0.4), stats.expon(scale=0.42))
    assert_law(result["outcomes/later"], *(stats.binom(5, np.exp(-x)) for x in (0.6, 0.62)))
    # The gambler's ruin: from 1, the chance of reaching k is 1 / (2^k - 1).
    assert_mean(result["outcomes/most"][:, None] >= [2, 3, 4], [1 / 3, 1 / 7, 1 / 15], power=0.07)
    assert not result.within(["mean", "trajectories"])

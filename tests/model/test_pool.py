"""--pool: each replica takes one row of a table, and all make one set of statistics."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from ensembles import assert_same_bits, check, failure, refusal, run, write
from support import episim
from workers import run_on

# Deaths are binomial, and the mean field decays exponentially.
MODEL = """
    time: {end: 2}
    dimensions: {age: [young, old]}
    parameters:
      hazard[age]: 1
      scale: 1
      unused_here: 2 * scale
    compartments:
      X[age]: 50
    transitions:
      death[age]: {from: X, per_capita: scale * hazard}
    outputs: {twice: unused_here}
    outcomes:
      left[age]: final(X)
    scenarios:
      as_is: {}
      halved: {scale: scale / 2}
"""
ROWS = np.array([[0.1, 0.9, 1, 40], [0.5, 0.2, 2, 60], [0, 1.5, 0.5, 10]])
HAZARDS, SCALES, COUNTS = ROWS[:, :2], ROWS[:, 2], ROWS[:, 3]
SURVIVAL = np.exp(-2 * np.array([1, 0.5])[:, None, None] * SCALES[:, None] * HAZARDS)


@pytest.fixture(autouse=True)
def _pool(_work_in_scratch_folder):
    lines = [f"1,{','.join(map(str, row))}\n" for row in ROWS]
    Path("pool.csv").write_text("chain,hazard[young],hazard[old],scale,X\n" + "".join(lines))


@pytest.mark.parametrize("method", ["ssa", pytest.param("tau", marks=pytest.mark.slow)])
def test_the_band_is_that_of_a_mixture_of_binomials(method):
    result = run(MODEL, pool="pool.csv", method=method, replicas=9000, first_replica=3)
    assert "'chain'" in result.messages
    np.testing.assert_array_equal(result["parameters/hazard"], np.tile(HAZARDS, (3000, 1)))
    np.testing.assert_array_equal(result["parameters/scale"][1], np.tile(SCALES / 2, 3000))
    expected = COUNTS[:, None] * SURVIVAL
    error = np.sqrt(expected * (1 - SURVIVAL) / 3000)
    means = result["outcomes/left"].reshape(2, 3000, 3, 2).mean(axis=1)
    np.testing.assert_array_less(abs(means - expected), 4.5 * error + 0.01 * expected + 1e-9)
    mixture = stats.binom.cdf(np.arange(61)[:, None], COUNTS, SURVIVAL[0, :, 1]).mean(axis=1)
    quantiles = np.searchsorted(mixture, [0.025, 0.25, 0.5, 0.75, 0.975])
    np.testing.assert_allclose(result["quantiles/X"][0, :, -1, 1], quantiles, atol=1)


@pytest.mark.slow
def test_ode_solves_each_row_once():
    result = run(MODEL, pool="pool.csv", method="ode")
    np.testing.assert_allclose(result["outcomes/left"], COUNTS[:, None] * SURVIVAL, rtol=1e-5)
    assert len(result["trajectories/X"][0]) == 3


def test_every_row_has_the_same_weight_unless_told_otherwise():
    result = run(MODEL, pool="pool.csv")
    assert result.attrs["replicas"] == 1002 == result["trajectories/X"].shape[1]
    assert result.summary["pool"] == {"file": "pool.csv", "rows": 3}
    assert "pooled over the 3 rows of pool.csv" in episim("show", "result.h5").stdout
    assert "--replicas 6 would" in run(MODEL, pool="pool.csv", replicas=4).messages


@pytest.mark.slow
def test_the_row_follows_the_replica_in_any_division():
    options = {"pool": "pool.csv", "replicas": 301, "trajectories": 301}
    whole = run(MODEL, output="whole.h5", **options)
    assert_same_bits(run_on("twins", MODEL, **options), whole)
    assert_same_bits(run(MODEL, env={"EPISIM_FORM": "tabled"}, **options), whole)
    alone = run(MODEL, pool="pool.csv", replicas=1, first_replica=200)
    np.testing.assert_array_equal(alone["trajectories/X"][:, 0], whole["trajectories/X"][:, 200])


@pytest.mark.slow
def test_a_forecast_keeps_each_state_with_its_row():
    first = run(MODEL, "--keep-state", pool="pool.csv", replicas=4, output="first.h5")
    later = {"from": "first.h5", "settings": {"time.end": 3}, "replicas": 8}
    forecast = run(MODEL, **later)
    states = np.arange(8) % 4
    np.testing.assert_array_equal(
        forecast["parameters/scale"], first["parameters/scale"][:, states]
    )
    starts = forecast["trajectories/X"][:, :, 0]
    np.testing.assert_array_equal(starts, first["outcomes/left"][:, states])
    assert "leave --pool out" in failure(MODEL, status=2, pool="pool.csv", **later)


def test_check_shows_it():
    text = check(MODEL, pool="pool.csv").stdout
    assert "A pool of 3 parameter sets" in text and "scale as the pool gives it" in text


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        ("scael\n1\n", {}, "did you mean 'scale'"),
        ("scale,X\n1,\n", {}, "no value for 'X'"),
        ("scale\n", {}, "a row for each set"),
        ("hazard[old]\n1\n", {}, "no column is named 'hazard[young]'"),
        ("scale\n1\n", {"sweep": "scale=1,2"}, "given twice"),
        ("scale\n1\n", {"samples": "bad.csv"}, "given twice"),
        ("draw,scale,unused_here\n0,1,2\n", {}, "cannot reach 'unused_here'"),
    ],
)
def test_columns_follow_the_rules_of_samples(table, options, words):
    assert words in refusal(MODEL, pool=write(table, "bad.csv"), **options)


def test_a_bad_value_names_its_replica():
    text = Path("pool.csv").read_text().replace("60.0", "60.5")
    message = failure(MODEL, pool=write(text, "bad.csv"))
    assert "replica 1" in message and "60.5" in message

"""--method tau against exact results."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.integrate import solve_ivp

from ensembles import SIR, in_both_precisions, run, write
from laws import MOST_ERRORS, assert_independent, assert_law, assert_mean
from sbml_cases import DSMTS, import_case
from support import REFERENCE_DATA, needs_reference_data


def dsmts_error(case, **options):
    """The worst relative error of a mean or an sd, beyond what sampling explains."""
    exact = pd.read_csv(REFERENCE_DATA / "dsmts" / case / f"{case}-results.csv")
    result = run(import_case(case), method="tau", replicas=4000, quantiles="none", **options)
    worst = 0
    for name in (column.removesuffix("-mean") for column in exact if column.endswith("-mean")):
        mean, sd = exact[f"{name}-mean"].to_numpy(), exact[f"{name}-sd"].to_numpy()
        sample = result[f"trajectories/{name}"].astype(float)
        assert np.all(sample[:, sd == 0] == mean[sd == 0])
        sample, mean, sd = sample[:, sd > 0], mean[sd > 0], sd[sd > 0]
        noise = MOST_ERRORS / np.sqrt(len(sample))
        squares = ((sample - mean) / sd) ** 2
        of_mean = (np.abs(sample.mean(0) - mean) - noise * sd) / mean
        of_sd = np.abs(sample.std(0) / sd - 1) - noise * squares.std(0) / 2
        worst = max([worst, *of_mean, *of_sd])
    return worst


@needs_reference_data
@pytest.mark.slow
@pytest.mark.parametrize("case", DSMTS)
def test_dsmts_within_two_percent(case):
    assert dsmts_error(case) < 0.02


@needs_reference_data
def test_dsmts_rejects_a_rate_two_percent_out():
    assert dsmts_error("00001", settings={"Mu": 0.1122}) > 0.02


@pytest.mark.parametrize(("beta", "seeds"), [(0.15, 1), (0.15, 3), (0.3, 1)])
def test_the_chance_of_a_minor_outbreak(beta, seeds):
    settings = {"S": 1e7, "I": seeds, "beta": beta, "time.end": 6 / (beta - 0.1), "time.step": 500}
    result = run(SIR, method="tau", replicas=40000, settings=settings)
    assert abs((result["trajectories/I"][:, -1] == 0).mean() - (0.1 / beta) ** seeds) < 0.01


@pytest.mark.slow
def test_minor_outbreaks_among_many_small_counts_and_beside_busy_large_ones():
    """One patch is stepped beside leaps of the others' turnover; 400 leap all together."""
    model = """
        time: {end: 6, step: 6}
        dimensions: {patch: PATCHES}
        compartments:
          S[patch]: 1e7
          I[patch]: 1
        transitions:
          infection[patch]: {from: S, to: I, rate: 2 * S * I / 1e7}
          removal[patch]: {from: I, per_capita: 1}
          birth[patch]: {to: S, rate: 1e4}
          death[patch]: {from: S, per_capita: 1e-3}
        record: [I]
    """
    extinct = np.expm1(6) / (2 * np.exp(6) - 1)
    for patches in (1, 400):
        # Some patch always has about 30 cases, whose noise must not keep all the leaps short.
        options = {"replicas": 80000 // patches} | ({"max_events": 1000} if patches > 1 else {})
        result = run(model.replace("PATCHES", str(patches)), method="tau", **options)
        cases = result["trajectories/I"][:, 1]
        assert abs((cases == 0).mean() - extinct) < 0.01
        assert cases.mean() == pytest.approx(np.exp(6), rel=0.025)
        assert cases.std() == pytest.approx(np.sqrt(3 * np.exp(6) * np.expm1(6)), rel=0.035)


@in_both_precisions
def test_a_large_epidemic_follows_the_mean_field(precision):
    def slope(_, x):
        return [-0.3 * x[0] * x[1] / 1e7, 0.3 * x[0] * x[1] / 1e7 - 0.1 * x[1]]

    exact = solve_ivp(slope, (0, 160), [9.99e6, 1e4], t_eval=range(161), rtol=1e-10).y[1]
    settings = {"S": 9.99e6, "I": 1e4}
    # It fails if a replica needs more steps than that, out of 19 million events.
    result = run(SIR, method="tau", settings=settings, precision=precision, max_events=3000)
    assert np.abs(result["mean/I"] / exact - 1).max() < 0.01


@in_both_precisions
def test_rates_that_change_with_time(precision):
    result = run(
        """
        time: {end: 4, step: 2}
        parameters: {scale: 1}
        compartments: {Ramp: 0, Pulse: 0, Stay: 2000}
        transitions:
          ramp: {to: Ramp, rate: scale * t}
          pulse: {to: Pulse, rate: scale * 100 * exp(-((t - 2.71) / 0.02)^2)}
          leave: {from: Stay, per_capita: (scale > 1) * 0.2 * (1 + sin(2 * pi * t))}
        """,
        method="tau",
        replicas=5000,
        precision=precision,
    )
    ramp, pulse = result["trajectories/Ramp"], result["trajectories/Pulse"]
    assert_law(ramp[:, 2], stats.poisson(8), stats.poisson(8.4))
    assert_law(pulse[:, 2], stats.poisson(2 * np.pi**0.5), stats.poisson(2.1 * np.pi**0.5))

    busy = run("model.yaml", method="tau", precision=precision, settings={"scale": 1000})
    assert_mean(busy["trajectories/Ramp"][:, 1:], [2000, 8000], power=0.005)
    assert_mean(busy["trajectories/Pulse"][:, 2], 2000 * np.pi**0.5, power=0.005)
    assert_mean(busy["trajectories/Stay"][:, 1:], 2000 * np.exp([-0.4, -0.8]), power=0.01)


def test_outputs_inside_a_leap_are_one_path_of_the_right_law():
    model = """
        time: {start: 0, at: TIMES}
        compartments: {X: 1e9}
        transitions:
          arrival: {to: X, rate: 200 * (t > 1000)}
        outputs: {new: count(arrival)}
    """
    options = {"method": "tau", "replicas": 10000, "max_events": 2}  # a wait, and a single leap
    times = [1000 + tenth / 10 for tenth in range(11)]
    result = run(model.replace("TIMES", str(times)), **options)
    new = result["trajectories/new"]
    for column in (1, 4, 10):
        assert_law(new[:, column], stats.poisson(20), stats.poisson(20.4))
    assert_independent(new[:, 3], new[:, 4])
    shorter = run(model.replace("TIMES", str(times[:10:3])), **options)
    assert np.array_equal(shorter["trajectories/X"], result["trajectories/X"][:, :10:3])
    assert shorter.attrs["events"] == new[:, :10].sum()


@pytest.mark.slow
def test_steep_feedback_keeps_the_spread_of_a_balance():
    """The last count has a switch whose exponential overflows."""
    model = write("""
        time: {end: 2, step: 2}
        dimensions: {kind: 3}
        compartments:
          X[kind]: 100000
        define:
          x[kind]: X / 1e5
        transitions:
          birth[kind]:
            to: X
            rate: 1e5 * if(kind == 1, exp(20) * exp(-20 * x), if(kind == 2, 1 / x^4, 1))
          death[kind]:
            from: X
            rate: if(kind == 2, 1e5 * x^4, X) + if(kind == 3, 1 / (1 + exp(X)), 0)
    """)
    # At a balance, the variance is the rate of births over the slope of deaths less births.
    expected = np.sqrt(1e5 / np.array([21, 8, 1]) * [1, 1, 1 - np.exp(-4)])
    spread = run(model, method="tau", replicas=20_000)["trajectories/X"][:, -1].std(axis=0)
    assert spread == pytest.approx(expected, rel=0.04)

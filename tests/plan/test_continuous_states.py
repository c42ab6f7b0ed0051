"""Continuous states, against closed forms and SciPy's solver."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.stats import kstest, norm

import binding
from checkpoints import interrupt, resume
from ensembles import assert_same_bits, check, failure, refusal, run, write
from fits import infer
from manual import blocks
from support import episim_precompiled

# Nothing random reaches the states, so every method must give the solution of their equations.
EQUATIONS = """
    time: {end: 6, step: 0.5}
    parameters:
      decay: 50
      supply: {times: [0, 2.25], values: [3, 1]}
    variables: {passed: -1}
    compartments: {X: 5}
    continuous:
      fast: {initial: 2, change: supply - decay * fast}
      fading: {initial: 1, change: -5 * fading}
      logistic: {initial: 0.01, change: 2 * logistic * (1 - logistic)}
      x: {initial: 1, change: v}
      v: {change: -x}
      pulse: {change: 100 * exp(-((t - 4.2) / 0.01)^2)}
      tank: {change: 1}
    transitions:
      death: {from: X, per_capita: 0.3}
    events:
      half: {when: logistic > 0.5, set: {passed: t}}
      emptying: {when: tank >= 1.7, set: {tank: 0}}
    outcomes:
      moment: final(passed)
      lowest: -peak(-x)
      area: integral(logistic)
      crossing: first_time(x < 0)
      between: at(fading, 0.7)
"""


def assert_equations_solved(result, tolerance):
    t = result.time
    switched = 0.06 + 1.94 * math.exp(-50 * 2.25)
    expected = {
        "fast": np.where(
            t < 2.25,
            0.06 + 1.94 * np.exp(-50 * t),
            0.02 + (switched - 0.02) * np.exp(-50 * abs(t - 2.25)),
        ),
        "fading": np.exp(-5 * t),
        "logistic": 1 / (1 + 99 * np.exp(-2 * t)),
        "pulse": math.sqrt(math.pi) * (t > 4.2),
    }
    for name, values in expected.items():
        assert result[f"mean/{name}"] == pytest.approx(values, rel=tolerance, abs=1e-18), name
    assert result["mean/x"] == pytest.approx(np.cos(t), abs=tolerance)
    assert result["mean/tank"] == pytest.approx(t % 1.7, abs=tolerance)
    outcomes = {
        "moment": math.log(99) / 2,
        "lowest": -1,
        "area": math.log((math.exp(12) + 99) / 100) / 2,
        "crossing": math.pi / 2,
        "between": math.exp(-3.5),
    }
    for name, value in outcomes.items():
        assert result[f"outcomes/{name}"] == pytest.approx(value, rel=tolerance), name


@pytest.mark.parametrize(
    "method",
    ["ssa", *(pytest.param(m, marks=pytest.mark.slow) for m in ("binomial", "ode"))],
)
def test_equations_are_solved_to_the_tolerance_of_ode(method):
    steps = {"dt": 0.05} if method == "binomial" else {}
    assert_equations_solved(run(EQUATIONS, method=method, replicas=4, **steps), 1e-7)


# One case sheds until it recovers, and what it has shed infects. Time can be given any unit.
SHEDDING = """
    time: {end: 8 * day, step: day}
    parameters: {day: 1, decay: 0.5, cases: 1}
    compartments: {I: cases, S: 1, T: 1}
    continuous:
      W: {change: (decay * I - decay * W) / day}
      downstream: {change: (W - downstream^2) / day}
    transitions:
      recovery: {from: I, per_capita: 0.4 / day}
      infection: {from: S, per_capita: 0.6 * W / day}
      far_infection: {from: T, per_capita: 0.5 * downstream / day}
    outcomes:
      shed: integral(W) / day
      ill: integral(I) / day
      left: final(W)
"""
LINEAR = SHEDDING.replace("      downstream: {change: (W - downstream^2) / day}\n", "").replace(
    "0.5 * downstream", "0.5"
)


def escapes(decay):
    """The chances that S and T are not infected in 8 days, over the day of the recovery."""

    def given(recovery):
        state = [0, 0, 0, 0]
        for shedding, span in ((1, (0, recovery)), (0, (recovery, 8))):
            state = solve_ivp(
                lambda _, y, i=shedding: [decay * (i - y[0]), y[0] - y[1] ** 2, y[0], y[1]],
                span,
                state,
                "LSODA",
                rtol=1e-7,
                atol=1e-10,
            ).y[:, -1]
        return np.exp([-0.6 * state[2], -0.5 * state[3]])

    days, weights = np.polynomial.legendre.leggauss(12)
    days = 4 * (days + 1)
    within = sum(
        4 * w * 0.4 * math.exp(-0.4 * day) * given(day)
        for day, w in zip(days, weights, strict=True)
    )
    return within + math.exp(-3.2) * given(8)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "decay", "day", "replicas"),
    [
        (LINEAR, 0.5, 1, 50_000),
        (LINEAR, 50, 1 / 365, 20_000),
        (LINEAR, 1e6, 86400, 20_000),
        (SHEDDING, 0.5, 1, 10_000),
        (SHEDDING, 50, 1 / 365, 1000),
    ],
    ids=["formula", "stiff in years", "very stiff in seconds", "steps", "stiff steps"],
)
def test_rates_that_read_a_state_have_the_exact_law(model, decay, day, replicas):
    result = run(model, replicas=replicas, trajectories=0, settings={"decay": decay, "day": day})
    for name, chance in zip("ST" if model == SHEDDING else "S", escapes(decay), strict=False):
        error = math.sqrt(chance * (1 - chance) / replicas)
        assert result[f"mean/{name}"][-1] == pytest.approx(chance, abs=4 * error)
    # All that was shed has decayed or is left, in every replica.
    shed, ill, left = (result[f"outcomes/{name}"] for name in ("shed", "ill", "left"))
    assert shed + left / decay == pytest.approx(ill, rel=1e-6, abs=1e-8)


@pytest.mark.slow
def test_outputs_change_no_path():
    daily = run(SHEDDING, replicas=50, settings={"cases": 20})
    finer = run(SHEDDING, replicas=50, settings={"cases": 20, "time.step": 0.125, "time.end": 9})
    for name in ("I", "S", "W", "downstream"):
        assert np.array_equal(
            daily[f"trajectories/{name}"], finer[f"trajectories/{name}"][:, :65:8]
        )


@pytest.mark.slow
def test_a_run_survives_a_checkpoint():
    model, options = write(SHEDDING), {"replicas": 2000, "trajectories": 10}
    interrupt(1, model, **options)
    assert_same_bits(resume(1, model, **options), run(model, output="whole.h5", **options))


# The farms' wells are apart from each other, and the two stretches of the river are not.
FARMS = """
    time: {end: 30, step: 3}
    dimensions: {farm: 3}
    parameters: {size: 60}
    compartments:
      S[farm]: size
      I[farm]: round(size / 20) * (farm == 1)
    continuous:
      W[farm]: {change: 2 * I - 1.5 * W}
      upper: {change: total(I) - upper * (1 + upper / size)}
      lower: {change: upper - lower}
    variables: {care: 1}
    transitions:
      infection[farm]:
        from: S
        to: I
        per_capita: care * (0.3 * W / (size + W) + 0.02 * total(W) / size + 0.03 * lower / size)
      recovery[farm]: {from: I, per_capita: 0.2}
    events:
      warning: {when: lower > 0.05 * size + total(I) / 10, once: true, set: {care: 0.8}}
    outcomes:
      middle: at(total(W), 10)
"""


@pytest.mark.slow
def test_both_forms_give_the_same_bits():
    plain = run(FARMS, replicas=40)
    assert plain["mean/lower"].max() > 3
    assert_same_bits(plain, run(FARMS, replicas=40, env={"EPISIM_FORM": "tabled"}))


def farms_mean_field(size, times):
    def slopes(_, y, care):
        s, i, w, (upper, lower) = y[:3], y[3:6], y[6:9], y[9:]
        new = care * s * (0.3 * w / (size + w) + (0.02 * w.sum() + 0.03 * lower) / size)
        river = [i.sum() - upper * (1 + upper / size), upper - lower]
        return [*-new, *(new - 0.2 * i), *(2 * i - 1.5 * w), *river]

    def warning(_, y, care):
        return y[10] - 0.05 * size - sum(y[3:6]) / 10

    warning.terminal = True
    options = {"rtol": 1e-11, "atol": 1e-9, "dense_output": True}
    start = [size] * 3 + [size / 20] + [0] * 7
    early = solve_ivp(slopes, (0, 30), start, args=(1,), events=warning, **options)
    late = solve_ivp(slopes, (early.t[-1], 30), early.y[:, -1], args=(0.8,), **options)
    return np.array([(early if t < early.t[-1] else late).sol(t) for t in times])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "size", "bias"), [("ode", 60, 1e-6), ("ssa", 10_000, 0.001), ("tau", 1e7, 0.005)]
)
def test_large_farms_follow_their_mean_field(method, size, bias):
    replicas = 1 if method == "ode" else 12
    result = run(FARMS, method=method, replicas=replicas, settings={"size": size})
    exact = farms_mean_field(size, result.time)
    for name, values in {"I": exact[:, 3:6], "W": exact[:, 6:9], "lower": exact[:, 10]}.items():
        error = 5 * np.nan_to_num(result[f"sd/{name}"]) / math.sqrt(replicas)
        assert (abs(result[f"mean/{name}"] - values) <= error + bias * values.max()).all(), name


@pytest.mark.slow
def test_leaps_keep_up_with_a_state_that_decays_within_each():
    model = """
        time: {end: 60, step: 2}
        compartments: {S: 1e8, I: 1e4}
        continuous:
          W: {change: 50 * (I - W)}
        transitions:
          infection: {from: S, to: I, per_capita: 0.5e-8 * W}
          recovery: {from: I, per_capita: 0.2}
    """
    result = run(model, method="tau", replicas=8)

    def slopes(_, y):
        new = 0.5e-8 * y[0] * y[2]
        return -new, new - 0.2 * y[1], 50 * (y[1] - y[2])

    exact = solve_ivp(slopes, (0, 60), [1e8, 1e4, 0], "LSODA", result.time, rtol=1e-8).y
    for name, values in zip("SIW", exact, strict=True):
        assert result[f"mean/{name}"] == pytest.approx(values, abs=0.01 * values.max()), name


NOISY = """
    time: {end: 4}
    dt: 0.5
    compartments: {X: 1}
    continuous:
      walk: {initial: 1, change: 0.25, noise: 0.5}
      pulled: {change: 6 * (2 - pulled), noise: 3}
      level: {noise: 1}
    transitions:
      death: {from: X, per_capita: 0.4 * (level > 0)}
    observations:
      seen:
        law: normal(walk, 0.3)
        data: {file: seen.csv, time: t, value: seen}
"""
SEEN = [1.1, 2.0, 1.7, 2.9]


@pytest.fixture
def seen():
    Path("seen.csv").write_text("t,seen\n" + "".join(f"{i + 1},{y}\n" for i, y in enumerate(SEEN)))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ssa", "ode"])
def test_noise_has_the_law_of_brownian_motion(method, seen):
    result = run(NOISY, method=method, replicas=4000)
    walk, pulled, level = (result[f"trajectories/{name}"] for name in ("walk", "pulled", "level"))
    assert kstest(walk[:, 4], norm(2, 1).cdf).pvalue > 1e-3
    assert kstest(np.diff(walk).ravel(), norm(0.25, 0.5).cdf).pvalue > 1e-3
    # The step is three times as long as it takes to be pulled back.
    assert kstest(pulled[:, 4], norm(2, 3 / math.sqrt(12)).cdf).pvalue > 1e-3
    assert abs(np.corrcoef(walk[:, 4], level[:, 4])[0, 1]) < 0.06
    # Of its first 7 values, a symmetric walk has k above 0 with the chances of the arcsine law.
    chances = [math.comb(2 * k, k) * math.comb(14 - 2 * k, 7 - k) / 4**7 for k in range(8)]
    survival = sum(chance * math.exp(-0.2 * k) for k, chance in enumerate(chances))
    assert result["mean/X"][-1] == pytest.approx(survival, abs=0.03)


@pytest.mark.slow
def test_a_filter_agrees_with_kalmans(seen):
    mean, variance, exact = 1, 0, 0
    for datum in SEEN:
        mean, variance = mean + 0.25, variance + 0.25
        exact += norm(mean, math.sqrt(variance + 0.09)).logpdf(datum)
        gain = variance / (variance + 0.09)
        mean, variance = mean + gain * (datum - mean), (1 - gain) * variance
    words = ["filter", write(NOISY), "--particles", 1000, "--json"]
    summary = json.loads(episim_precompiled(*words).stdout)
    assert summary["log_likelihood"] == pytest.approx(exact, abs=4 * summary["standard_error"])
    assert summary["standard_error"] < 0.05


@pytest.mark.slow
@pytest.mark.unsanitized
def test_a_caller_can_change_a_state_and_its_parameters_between_advances():
    model = "time: {end: 3}\nparameters: {k: 1}\ncontinuous:\n  W: {initial: 1, change: -k * W}\n"
    simulation = binding.Simulation("decay.yaml", model, replicas=2).advance(1)
    values = np.array([5.0, 7.0])
    binding.call("simulation_write", simulation.handle, "W", values.ctypes.data, 2)
    assert simulation.advance(2)["W"] == pytest.approx(values * math.exp(-1), rel=1e-12)
    assert simulation.set(k=3).advance(3)["W"] == pytest.approx(values * math.exp(-4), rel=1e-12)


@pytest.mark.slow
def test_a_fit_finds_the_drift(seen):
    """Without noise, the data are a line with normal errors, which least squares fits."""
    model = NOISY.replace("change: 0.25, noise: 0.5", "change: drift")
    model = model.replace("dt: 0.5", "dt: 0.5\n    parameters: {drift: 'normal(0, 10)'}")
    draws = infer("fit", model, particles=4)["posterior/drift"]
    slope = np.dot([1, 2, 3, 4], np.array(SEEN) - 1) / 30
    assert (draws.mean(), draws.std()) == pytest.approx((slope, 0.3 / math.sqrt(30)), abs=0.015)


@pytest.mark.slow
def test_a_forecast_goes_on_from_the_states(seen):
    first = run(NOISY, "--keep-state", replicas=4000, output="first.h5")
    later = run(NOISY, "--from", "first.h5", replicas=4000, settings={"time.end": 8})
    walk = later["trajectories/walk"]
    assert np.array_equal(walk[:, 0], first["trajectories/walk"][:, -1])
    assert kstest(walk[:, -1] - walk[:, 0], norm(1, 1).cdf).pvalue > 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ssa", "ode"])
def test_a_state_that_blows_up_is_named(method):
    model = "time: {end: 2}\ncontinuous:\n  boom: {initial: 1, change: boom^2}\n"
    message = failure(model, method=method, replicas=1)
    assert "boom" in message
    assert float(re.search(r"at t = ([\d.]+)", message)[1]) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("3", "continuous state 'W' needs an equation"),
        ("{initial: 1}", "'change'"),
        ("{change: 1, nois: 1}", "noise"),
        ("{change: 'normal(0, 1)'}", "random draw, which cannot stand here"),
        ("{change: -V}", "unknown name 'V'"),
        ("{noise: 1}", "the model has no 'dt'"),
        ("{initial: 1 / 0, change: 1}", "the initial value of W is inf"),
    ],
)
def test_mistakes(entry, message):
    assert message in refusal(f"time: {{end: 1}}\ncontinuous:\n  W: {entry}\n")


def test_the_manuals_examples_are_sound():
    for model in blocks("reference/continuous-states.md", "yaml"):
        assert "warning" not in check(model).stderr


def test_check_shows_the_equation_and_the_value_that_is_set():
    printed = check(LINEAR, settings={"W": 7})
    assert "W = 7 at the start, and changes at the rate (decay * I" in printed.stdout
    assert "warning" not in printed.stderr

"""--method ode against SciPy and closed forms."""

import json
from math import acos, comb, exp, log, nan, pi, sqrt

import numpy as np
import pytest

import mean_fields
from ensembles import (
    EVERYTHING,
    SIR,
    Result,
    assert_same_bits,
    failure,
    flags,
    in_both_precisions,
    run,
    write,
)
from support import EPISIM, MODELS, episim, execute, needs_oclgrind

SHIPPED = sorted(path.stem for path in MODELS.glob("*.yaml"))
DRAWN = {
    "covid": ["R0"],
    "cost_effectiveness": ["R0", "efficacy", "case_cost", "disutility"],
    "eyam_counts": ["beta", "gamma"],
    "boarding_school": ["beta", "days_infectious", "days_in_bed"],
}


def solve(model, **options):
    return run(model, method="ode", **options)


def assert_agrees(result, expected, tolerance=1e-6):
    """Each value must be within the tolerance, as a share of its variable's peak."""
    for path, values in expected.items():
        actual = result[path][0] if path.startswith("outcomes") else result[path]
        peak = np.max(np.nan_to_num(np.abs(values)))
        np.testing.assert_allclose(actual, values, rtol=0, atol=tolerance * peak, err_msg=path)


def outcomes(**values):
    return {f"outcomes/{name}": value for name, value in values.items()}


def shipped_error_is_within(name, tolerance, **options):
    result = solve(MODELS / f"{name}.yaml", replicas=1, **options)
    drawn = {key.lower(): result[f"parameters/{key}"][0] for key in DRAWN.get(name, [])}
    expected = getattr(mean_fields, name)(result.time, **drawn)
    # The boys who are counted are a random draw around the mean field.
    assert set(result.within(["mean"])) - {"mean/in_bed"} <= set(expected)
    assert_agrees(result, expected, tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model_agrees_with_scipy(name):
    shipped_error_is_within(name, 1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sir", "measles_seasonal", "covid"])
def test_single_precision_agrees_more_loosely(name):
    shipped_error_is_within(name, 1e-3, precision="single")


def test_the_comparison_sees_a_slightly_wrong_rate():
    with pytest.raises(AssertionError, match="Not equal"):
        shipped_error_is_within("sir", 1e-6, settings={"beta": 0.300001})


@pytest.mark.slow
def test_a_large_network_agrees_with_scipy():
    result = solve("""
        time: {end: 100, step: 5}
        dimensions: {patch: 1000}
        compartments:
          S[patch]: 1000
          I[patch]: if(patch == 1, 0.5, 0)
        transitions:
          infection[patch]: {from: S, to: I, per_capita: I / 1000}
          recovery[patch]: {from: I, per_capita: 0.1}
          travel[patch]: {from: I, to: "I[patch % 1000 + 1]", per_capita: 0.5}
        outcomes: {summit: "peak(I[20])"}
    """)
    start = np.zeros((2, 1000))
    start[0], start[1, 0] = 1000, 0.5
    solution = mean_fields.solve(
        lambda _, s, i: (-s * i / 1000, (s / 1000 - 0.6) * i + 0.5 * np.roll(i, 1)),
        start,
        result.time,
        atol=1e-40,
        first_step=1e-6,
        events=lambda _, y: (y[19] / 1000 - 0.6) * y[1019] + 0.5 * y[1018],
    )
    summit = solution.y_events[0][:, 1019].max()
    assert_agrees(result, mean_fields.series("SI", solution.y) | outcomes(summit=summit))


CHAIN = """
    time: {end: 10, step: 10}
    compartments: {A: 100.5, B: 0}
    transitions:
      first: {from: A, to: B, per_capita: 2}
      second: {from: B, per_capita: 1}
"""


def test_outcomes_follow_the_path_between_outputs_and_steps():
    """B is 201 (u - u^2), where u is exp(-t)."""
    result = solve(
        CHAIN
        + """
    outcomes:
      height: peak(B)
      moment: peak_time(B)
      area: integral(B)
      reading: at(B, pi)
      last: at(A, 10) * exp(20)
      beyond: at(B, 11)
      half: first_time(A <= 50.25)
      band: first_time(between(A, 10, 10.0001))
      never: first_time(B > 51)
      above: integral(B > 40)
      window: integral(if(between(t, 1, 1.00001), B, 0))
      flow: final(cumulative(second))
    """
    )
    gap = sqrt(1 - 4 * 40 / 201)
    area = 201 * (0.5 - exp(-10) + exp(-20) / 2)
    expected = outcomes(
        height=201 / 4,
        moment=log(2),
        area=area,
        reading=201 * (exp(-pi) - exp(-2 * pi)),
        last=100.5,
        beyond=nan,
        half=log(2) / 2,
        band=log(100.5 / 10.0001) / 2,
        never=nan,
        above=log((1 + gap) / (1 - gap)),
        window=201e-5 * (exp(-1.000005) - exp(-2.00001)),
        flow=area,
    )
    assert_agrees(result, expected, 1e-7)

    plain = solve(CHAIN, settings={"time.end": 17.3, "time.step": 0.25})
    for name in "AB":
        assert plain[f"mean/{name}"][40] == result[f"mean/{name}"][1]


def test_events_are_met_exactly_and_their_draws_take_their_means():
    result = solve("""
        time: {end: 3, step: 0.3}
        variables: {began: -1, banded: -1, ended: -1}
        compartments: {X: 100, V: 0, Clock: 0}
        transitions:
          death: {from: X, per_capita: 1}
          tick: {to: Clock, rate: 1}
        events:
          campaign: {at: 0.9, move: {from: X, to: V, fraction: "beta(1, 3)"}}
          imports: {every: 1.5, move: {to: V, count: poisson(0.25)}}
          low: {when: X < 10, set: {began: t}}
          later: {when: began > 0 and t >= began + 0.5, set: {ended: Clock}}
          band: {when: "between(Clock, 2.7, 2.7001)", set: {banded: t}}
        outputs: {moved: count(campaign)}
        outcomes:
          {low_at: final(began), later_at: final(ended), band_at: final(banded), most: peak(V)}
    """)
    t, after = result.time, np.arange(11) >= 3
    moved = 25 * exp(-0.9)
    expected = {
        "mean/X": 100 * np.exp(-t) * np.where(after, 0.75, 1),
        "mean/V": moved * after + 0.25 * (np.arange(11) // 5),
        "mean/moved": moved * (np.arange(11) == 3),
    }
    expected |= outcomes(low_at=log(7.5), later_at=log(7.5) + 0.5, band_at=2.7, most=moved + 0.5)
    assert_agrees(result, expected, 1e-8)


def test_short_pulses_are_not_stepped_over():
    result = solve("""
        time: {end: 700, step: 700}
        parameters:
          spike: {times: [500, 500.001, 500.002], values: [0, 1000, 0], interpolate: linear}
        compartments: {A: 0, B: 0, C: 0, D: 0, E: 0}
        transitions:
          a: {to: A, rate: "if(between(t, 300, 300.001), 1000, 0)"}
          b: {to: B, rate: spike}
          c: {to: C, rate: "if(between(t % 7, 3, 3.001), 10, 0)"}
          d: {to: D, rate: exp(-(t - 650)^2) / sqrt(pi)}
          e: {to: E, rate: "if(A > 0.5 and E < 1, 0.1, 0)"}
    """)
    assert_agrees(result, {f"mean/{name}": [0, 1] for name in "ABCD"}, 1e-8)
    assert_agrees(result, {"mean/E": [0, 1]})


@in_both_precisions
def test_an_empty_compartment_passes_on_only_what_flows_in(precision):
    """Doses empty S at t = 10, and get nobody but the newborn until these outnumber them."""
    result = solve(
        """
        time: {end: 40, step: 0.5}
        compartments: {W: 0, V: 0, S: 50, Q: 12, Staged: 30, Out: 0}
        transitions:
          birth: {to: S, rate: "if(t < 20, 5, t - 15)"}
          dose: {from: S, to: V, rate: 10}
          booster: {from: V, to: W, rate: 30}
          queue: {from: Q, to: Out, per_capita: 3 / Q}
          stay: {from: Staged, to: Out, duration: 1e15, stages: 3}
          clear: {from: Staged, to: Out, rate: 2}
        outcomes: {emptied: first_time(S == 0)}
        """,
        precision=precision,
    )
    t = result.time
    born = 5 * t + np.maximum(t - 20, 0) ** 2 / 2
    s = np.maximum(50 - 5 * t, 0) + np.maximum(t - 25, 0) ** 2 / 2
    q, staged = np.maximum(12 - 3 * t, 0), np.maximum(30 - 2 * t, 0)
    expected = mean_fields.series(
        ["S", "W", "Q", "Staged", "Out"], [s, 50 + born - s, q, staged, 42 - q - staged]
    )
    assert_agrees(result, expected | outcomes(emptied=10), 1e-7 if precision == "double" else 1e-3)
    assert not result["mean/V"].any()
    assert min(values.min() for values in result.within(["mean"]).values()) == 0


def test_a_staged_compartment_can_be_held_empty_too():
    model = """
        time: {end: 200, step: 100}
        parameters: {k: 1}
        compartments: {E: 5, R: 0}
        transitions:
          arrival: {to: E, rate: k}
          stay: {from: E, to: R, duration: 5, stages: 3}
          dose: {from: E, to: R, rate: 2}
    """
    inflows = np.array([0, 0.5, 1.5, 1.9])
    result = solve(model, sweep="k=0,0.5,1.5,1.9")
    assert not result["mean/E"][:, 1:].any()
    np.testing.assert_allclose(result["mean/R"][:, -1], 5 + 200 * inflows, rtol=1e-10)


def test_an_infection_returns_on_time_from_a_deep_trough():
    result = solve("""
        time: {end: 70, step: 35}
        compartments: {I: 1}
        transitions:
          death: {from: I, per_capita: t < 35}
          birth: {to: I, rate: I * (t >= 35)}
    """)
    np.testing.assert_allclose(result["mean/I"], [1, exp(-35), 1], rtol=1e-6)


ONE_RATE = """
    time: {end: 100}
    parameters: {K: 1000}
    compartments: {X: 10, Y: 0}
    transitions:
      growth: {to: X, rate: "%s"}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rate", "k", "end"),
    [
        ("5 * X * (1 - X / K)", 1000, 1000),
        ("K - t", 100, 5010),
        ("sqrt(K - t)", 100, 10 + 2000 / 3),
    ],
)
def test_a_rate_may_come_down_to_zero(rate, k, end):
    result = solve(ONE_RATE % rate, settings={"K": k})
    assert result["mean/X"][-1] == pytest.approx(end, rel=1e-8)


@pytest.mark.parametrize(
    ("rate", "words"),
    [
        ("K - t", ["'growth' has a negative rate", "replica 0 at t = 99.5"]),
        ("sqrt(K - t)", ["'growth' has an undefined rate", "t = 99.5", "K = 99.5"]),
        ("1 / Y", ["'growth' has an infinite rate", "t = 0", "Y = 0"]),
        ("X", ["X overflows", "t = 34.4"]),
        ("X^2", ["t = 0.1", "without a limit"]),
    ],
)
def test_a_bad_rate_stops_the_run(rate, words):
    message = failure(ONE_RATE % rate, method="ode", settings={"K": 99.5})
    assert all(word in message for word in words), message


EXCHANGE = """
    time: {end: 100}
    parameters: {speed: 1e3}
    compartments: {A: 100, B: 0}
    transitions:
      slow: {from: A, per_capita: 0.01}
      there: {from: A, to: B, per_capita: speed}
      back: {from: B, to: A, per_capita: 3 * speed}
"""


def test_a_stiff_model_is_solved_or_said_to_be_too_stiff():
    assert solve(EXCHANGE)["mean/A"][-1] == pytest.approx(75 * exp(-0.75), rel=1e-5)
    for speed, fastest in ((1e7, "back"), (1e30, "there")):
        message = failure(EXCHANGE, method="ode", settings={"speed": speed})
        assert "too stiff" in message
        assert f"'{fastest}'" in message
        assert "--method binomial" in message


def test_a_model_with_nothing_random_is_solved_once():
    result = solve(SIR)
    assert (result.summary["replicas"], result.messages) == (1, "")
    assert "1 replica, method ode" in episim("show", result.path).stdout
    asked = solve(SIR, replicas=3, output="three.h5")
    assert "nothing random" in asked.messages
    assert (asked["trajectories/I"] == result["mean/I"]).all()

    other = solve(SIR, settings={"beta": 0.301}, output="other.h5")
    verdict = episim("compare", result.path, other.path, "--json", status=1).stdout
    assert json.loads(verdict)["verdict"] == "different"


def test_drawn_parameters_make_replicas_differ():
    result = solve("""
        time: {end: 2}
        parameters: {k: "uniform(0.5, 2)"}
        compartments: {X: 7.5}
        transitions: {death: {from: X, per_capita: k}}
    """)
    k = result["parameters/k"]
    assert len(set(k)) == 1000
    np.testing.assert_allclose(
        result["trajectories/X"], 7.5 * np.exp(-np.outer(k, result.time)), 1e-8
    )


def test_outputs_still_draw_and_a_fractional_number_of_trials_keeps_its_mean():
    result = solve("""
        time: {end: 100}
        compartments: {X: 0}
        transitions: {birth: {to: X, rate: 0.3}}
        outputs: {seen: "binomial(count(birth), 0.5)"}
    """)
    seen = result["trajectories/seen"][:, 1:]
    assert set(seen.flat) == {0, 1}
    assert seen.mean() == pytest.approx(0.15, abs=4 * sqrt(0.15 * 0.85 / seen.size))


@pytest.mark.slow
@in_both_precisions
def test_the_layout_of_the_work_changes_no_bit(precision):
    options = {"replicas": 12, "precision": precision}
    plain = solve(EVERYTHING, env={"EPISIM_FORM": "unrolled"}, **options)
    assert_same_bits(plain, solve(EVERYTHING, env={"EPISIM_FORM": "tabled"}, **options))
    assert_same_bits(plain, solve(EVERYTHING, device="cpu", memory="200K", **options))


@pytest.mark.slow
@needs_oclgrind
def test_a_team_has_no_races_under_oclgrind_and_gives_the_same_bits(monkeypatch):
    model = write("""
        time: {end: 0.4, step: 0.2}
        dimensions: {patch: 2}
        compartments:
          S[patch]: uniform(1, 2)
          I[patch]: patch
        transitions:
          infection[patch]: {from: S, to: I, rate: 0.5 - t}
          recovery[patch]: {from: I, per_capita: 0.2 * patch}
        events:
          cull: {when: total(I) < 2.99, move: {from: "S[1]", fraction: 1}}
        outputs: {cases: count(infection)}
        outcomes:
          highest[patch]: peak(I)
          burden: integral(total(I))
          cost: at(accrued(recovery, t), 0.3)
    """)
    plain = solve(model, replicas=1, env={"EPISIM_FORM": "tabled"})
    monkeypatch.delenv("EPISIM_DEVICE", raising=False)
    team = {"EPISIM_FORM": "tabled", "EPISIM_TEAMS": "always", "EPISIM_GROUP": 4}
    words = flags(method="ode", replicas=1, output="team.h5")
    checked = execute("oclgrind", "--data-races", EPISIM, "run", model, "-q", *words, env=team)
    assert checked.stderr == ""
    assert_same_bits(plain, Result("team.h5"))


PULSES = """
    time: {end: 10 * unit, step: 10 * unit}
    parameters: {unit: 1}
    compartments: {A: 0, B: 0, C: 0, D: 0, E: 0, F: 0, G: 0, H: 0}
    define: {u: t / unit}
    transitions:
      crests: {to: A, rate: "if(sin(2 * pi * u) > 0.99, 100, 0) / unit"}
      bell: {to: B, rate: (1 + exp(-((u - 6.5) / 1e-4)^2) / 1e-4) / unit}
      plateau: {to: C, rate: (tanh(1e5 * (u - 3)) - tanh(1e5 * (u - 3.001))) / unit}
      tent: {to: D, rate: "max(0, 1e-3 - abs(u - 7.7)) * 1e6 / unit"}
      spikes: {to: E, rate: cos(pi * u)^10000 / unit}
      saw: {to: F, rate: (u % 0.3) / unit}
      touch: {to: G, rate: (u * (10 - u) < 25) / unit}
      late: {to: H, rate: "if(u > 9, u - 9, 0) / unit"}
"""


@pytest.mark.parametrize("unit", [1, 1e-9, 86400 * 365])
def test_smooth_pulses_are_found_in_any_unit_of_time(unit):
    result = solve(PULSES, settings={"unit": unit})
    expected = {
        "A": 1000 * acos(0.99) / pi,
        "B": 10 + sqrt(pi),
        "C": 2e-3,
        "D": 1,
        "E": 10 * comb(10000, 5000) / 2**10000,
        "F": 33 * 0.045 + 0.005,
        "G": 10,
        "H": 0.5,
    }
    assert {name: result[f"mean/{name}"][-1] for name in expected} == pytest.approx(expected, 2e-7)


@in_both_precisions
def test_the_path_slides_along_a_threshold_that_switches_a_rate(precision):
    """Each count arrives at its limit in a straight line, and then follows it while it can."""
    result = solve(
        """
        time: {end: 30, step: 1}
        variables: {full: -1}
        compartments:
          {H: 0, Home: 0, Away: 0, Ward: 0, Unit: 0, P: 0, Q: 0, Stock: 5, Used: 0, Full: 0,
           Born: 6, Dosed: 0}
        transitions:
          admit: {to: H, rate: "if(H < 20 and t < 25, 10, 0)"}
          divert: {to: Away, rate: 10 * (H >= 20)}
          leave: {from: H, to: Home, rate: 2}
          ward: {to: Ward, rate: "if(Ward < 10, 5, 0)"}
          unit: {from: Ward, to: Unit, rate: "if(Unit < 1 + t / 2, 3, 0)"}
          curved: {to: P, rate: "if(P^2 <= 4 + t, 9, 0)"}
          both: {to: Q, rate: "if(Q < 3 and 2 * Q < 6, 4, 0)"}
          spill: {from: Q, rate: 1}
          exact: {to: Full, rate: "if(Full == 7, 0, 2)"}
          birth: {to: Born, rate: 1}
          shared: {from: Born, to: Dosed, per_capita: 4 / Born}
          supply: {to: Stock, rate: 1}
          use: {from: Stock, to: Used, rate: "if(Stock > 0, 2, 0)"}
        events:
          fill: {when: H >= 20, set: {full: "if(full < 0, t, 99)"}}
        outcomes: {filled: final(full), most: peak(H)}
        """,
        precision=precision,
    )
    t = result.time
    expected = {
        "H": np.minimum(8 * t, 20) - 2 * np.maximum(t - 25, 0),
        "Away": 8 * (np.clip(t, 2.5, 25) - 2.5),
        "Unit": np.minimum(3 * t, 1 + t / 2),
        "Ward": np.minimum(5 * t - np.minimum(3 * t, 1 + t / 2), 10),
        "P": np.minimum(9 * t, np.sqrt(4 + t)),
        "Q": np.minimum(3 * t, 3),
        "Full": np.minimum(2 * t, 6.5),
        "Dosed": np.minimum(4 * t, 6 + t),
        "Used": np.minimum(2 * t, 5 + t),
    }
    expected = {f"mean/{name}": values for name, values in expected.items()}
    tolerance = 1e-7 if precision == "double" else 1e-3
    assert_agrees(result, expected | outcomes(filled=2.5, most=20), tolerance)


CAPACITY = """
    time: {end: 200, step: 200}
    parameters: {beds: 2000, by_events: 0}
    variables: {open: 1}
    compartments: {S: 999900, I: 100, W: 0, H: 0, R: 0, D: 0}
    transitions:
      infection: {from: S, to: I, rate: 0.3 * S * I / 1e6}
      progress: {from: I, to: {W: 0.05, R: 0.95}, duration: 7}
      admit: {from: W, to: H, per_capita: "if(by_events, open, H < beds)"}
      die_waiting: {from: W, to: D, per_capita: 0.05}
      discharge: {from: H, to: R, duration: 10}
    events:
      close: {when: H >= beds, set: {open: 0}}
      reopen: {when: H < beds, set: {open: 1}}
    outcomes: {peak_H: peak(H), deaths: final(D)}
"""


def test_a_full_hospital_agrees_with_the_exact_method():
    exact = run(CAPACITY, replicas=16)["outcomes/deaths"]
    sliding = solve(CAPACITY)
    assert sliding["outcomes/peak_H"] == pytest.approx(2000, rel=1e-8)
    assert sliding["outcomes/deaths"] == pytest.approx(exact.mean(), abs=exact.std())
    switching = solve(CAPACITY, settings={"by_events": 1})
    assert switching["outcomes/peak_H"] == pytest.approx(2000, abs=2)
    assert switching["outcomes/deaths"] == pytest.approx(sliding["outcomes/deaths"], rel=1e-3)


@in_both_precisions
def test_equalities_hold_as_they_are_passed_and_grazed_thresholds_are_met(precision):
    """V is 48 exp(-2 t), and B is 402 (u - u^2), where u is exp(-t), with a peak of 100.5."""
    below = 1e-6 if precision == "double" else 1e-2
    result = solve(
        f"""
        time: {{end: 4, step: 4}}
        variables: {{hit: -1, hits: 0, jumped: 0, gone: -1, top: -1}}
        compartments: {{V: 48, J: 20, A: 201, B: 0, Dead: 0}}
        transitions:
          decay: {{from: V, to: Dead, per_capita: 2}}
          slow: {{from: J, per_capita: 0.001}}
          first: {{from: A, to: B, per_capita: 2}}
          second: {{from: B, per_capita: 1}}
        events:
          mark: {{when: V == 12, set: {{hit: t, hits: hits + 1, J: 5}}}}
          over: {{when: J == 12, set: {{jumped: 1}}}}
          out: {{when: V == 0, set: {{gone: t}}}}
          graze: {{when: B > 100.5 - {below}, set: {{top: t}}}}
        outcomes:
          moment: final(hit)
          times: final(hits)
          jump: final(jumped)
          extinct: final(gone)
          grazed: final(top)
          passed: first_time(V == 6)
          too_early: first_time(V == 6 and t > 1.05)
          skipped: first_time(J == 12)
          none_left: first_time(V == 0)
          first_death: first_time(Dead > 0)
          touched: first_time(B > 100.5 - {below})
        """,
        precision=precision,
    )
    grazed = -log(0.5 + sqrt(below / 402))
    expected = {
        "moment": log(2),
        "times": 1,
        "jump": 0,
        "extinct": log(96) / 2,
        "passed": log(8) / 2,
        "too_early": nan,
        "skipped": nan,
        "none_left": log(96) / 2,
        "first_death": log(48 / 47.5) / 2,
    }
    assert_agrees(result, outcomes(**expected), 1e-7 if precision == "double" else 1e-3)
    assert_agrees(result, outcomes(grazed=grazed, touched=grazed), sqrt(below) / 20)


def test_a_threshold_on_a_rounded_count_holds_too():
    result = solve("""
        time: {end: 3, step: 3}
        compartments: {X: 0, Out: 0}
        transitions:
          arrival: {to: X, rate: "if(floor(X) < 5, 3, 0)"}
          exit: {from: X, to: Out, rate: 1}
    """)
    assert_agrees(result, {"mean/X": [0, 5], "mean/Out": [0, 3]}, 1e-4)

"""Reproduction numbers and growth rates, against closed forms and NumPy's eigenvalues."""

import json
import math
import re

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad
from scipy.optimize import brentq

from ensembles import SIR, assert_same_bits, check, refusal, run, write
from manual import blocks
from support import MODELS


def spread(model, **settings):
    return json.loads(check(model, "--json", settings=settings).stdout)["spread"]


def model_of(compartments, infected, *transitions, more=""):
    lines = "".join(f"  step_{i}: {{{text}}}\n" for i, text in enumerate(transitions))
    return (
        f"time: {{end: 1}}\ncompartments: {{{compartments}}}\ninfected: [{infected}]\n"
        f"transitions:\n{lines}{more}\n"
    )


def test_sir():
    found = spread(SIR)
    assert found.pop("problem") is None
    assert found == pytest.approx(
        {
            "R0": 3,
            "reproduction_number": 2.997,
            "growth_rate": 0.1997,
            "doubling_time": math.log(2) / 0.1997,
            "generation_time": 10,
        },
        rel=1e-5,
    )
    assert "R at the start = 2.997\n" in check(SIR).stdout
    assert "halving time = 13.85" in check(SIR, settings={"beta": 0.05}).stdout


def test_the_manuals_example():
    page = "reference/reproduction-numbers.md"
    model = blocks(page, "yaml")[0]
    assert blocks(page, "text")[0] in check(model).stdout
    growth = brentq(lambda r: 1.998 / ((1 + 1.5 * r) ** 2 * (1 + 4 * r)) - 1, 0, 1)
    assert spread(model)["growth_rate"] == pytest.approx(growth, rel=1e-9)


RECOVERY = "from: I, to: R, per_capita: 0.25"
CASES = {
    "both on each side": (
        model_of("S: 90, I: 10, R: 0", "I", "from: S + I, to: 2 I, rate: 0.01 * S * I", RECOVERY),
        (4, 3.6, 0.65, 4),
    ),
    "no compartment of the susceptible": (
        model_of("I: 10, R: 0", "I", "to: I, rate: I * (100 - I) / 100", RECOVERY),
        (4, 3.6, 0.65, 4),
    ),
    "importation": (
        model_of(
            "S: 99, I: 1, R: 0", "I", "from: S, to: I, per_capita: (2 + I) / (S + I)", RECOVERY
        ),
        (4, 3.96, 0.74, 4),
    ),
    "vertical transmission": (
        model_of(
            "S: 100, I: 0, R: 0",
            "I",
            "from: S, to: I, per_capita: I / 200",
            "to: I, rate: 0.1 * I",
            RECOVERY,
        ),
        (2.4, 2.4, 0.35, 4),
    ),
    "a total rate out of empty stages": (
        model_of(
            "S: 100, I: 0, R: 0",
            "I",
            "from: S, to: I, per_capita: I / 100",
            "from: I, to: R, duration: 2, stages: 2",
            "from: I, rate: 1 * I",
        ),
        (0.75, 0.75, (math.sqrt(5) - 3) / 2, 2 / 3),
    ),
    "offspring at the end of stages": (
        model_of("I: 1", "I", "from: I, to: 3 I, duration: 2, stages: 2"),
        (3, 3, math.sqrt(3) - 1, 2),
    ),
    "clusters": (
        model_of("I: 1, R: 0", "I", "from: I, to: I + poisson(3) I, per_capita: 0.5", RECOVERY),
        (6, 6, 1.25, 4),
    ),
    "free virus": (
        model_of(
            "T: 1000, I: 0, V: 0",
            "I, V",
            "from: T + V, to: I, rate: 0.001 * T * V",
            "from: I, to: 8 V, per_capita: 1",
            "from: V, per_capita: 1",
        ),
        (4, 4, (math.sqrt(33) - 3) / 2, 1.5),
    ),
    "water": (
        model_of(
            "S: 100, I: 0, R: 0",
            "I, W",
            "from: S, to: I, per_capita: 0.01 * W / (2 + W)",
            RECOVERY,
            more="continuous:\n  W: {change: 3 * I - 2 * W}",
        ),
        (3, 3, (math.sqrt(1.75**2 + 6) - 2.25) / 2, 4.5),
    ),
    "rates that switch where nobody is infected": (
        model_of(
            "S: 100, I: 0, R: 0",
            "I, W",
            "from: S, to: I, per_capita: '0.001 * max(0, W) + 0.001 * min(W, 9)'",
            "from: S, to: I, per_capita: 'if(W == 0, 0, 0.001 * W) + (I + W > 0) * 0.002 * W'",
            RECOVERY,
            more="continuous:\n  W:\n    change: 3 * if(I, 1, 0) * I - if(W > 0, 2 * W, 0)",
        ),
        (3, 3, (math.sqrt(1.75**2 + 6) - 2.25) / 2, 4.5),
    ),
    "a stay that starts again": (
        model_of("I: 1, R: 0", "I", "to: I, rate: I / 2", "from: I, to: {R: 0.5, I: 0.5}, stay: 4"),
        (4, 4, brentq(lambda r: r * (2 - math.exp(-4 * r)) - 1 + math.exp(-4 * r), 0.1, 1), 6),
    ),
    "offspring at the end of a stay": (
        model_of("I: 1", "I", "from: I, to: 3 I, stay: 4"),
        (3, 3, math.log(3) / 4, 4),
    ),
    "a stay of no length": (
        model_of(
            "S: 100, E: 0, I: 0, R: 0",
            "E, I",
            "from: S, to: E, per_capita: (E + I) / 100",
            "from: E, to: I, stay: 0",
            RECOVERY,
        ),
        (4, 4, 0.75, 4),
    ),
    "a drawn parameter, in seconds": (
        model_of(
            "S: 100, I: 0",
            "I",
            "from: S, to: I, per_capita: b * I",
            "from: I, duration: 1e6",
            more="parameters:\n  b: uniform(1e-8, 3e-8)",
        ),
        (2, 2, 1e-6, 1e6),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_what_counts_as_a_new_infection(name):
    model, expected = CASES[name]
    found = spread(model)
    keys = ("R0", "reproduction_number", "growth_rate", "generation_time")
    assert [found[key] for key in keys] == pytest.approx(expected, rel=1e-5)


def extended(name, infected):
    return f"extends: {MODELS / name}.yaml\ninfected: [{infected}]\n"


def test_a_vector_makes_it_the_square_root_of_macdonalds():
    classical = 0.5 * 0.3**2 * 0.55 * 0.15 * 1.1**-10 / (0.1 / 200)
    found = spread(extended("malaria", "I, Y, Z"))
    assert found["R0"] == pytest.approx(math.sqrt(classical), rel=1e-12)
    assert found["generation_time"] == pytest.approx((200 + 10 / 1.1 + 10) / 2, rel=1e-5)


def test_two_strains():
    both = spread(extended("two_strains", "I"))
    assert both["R0"] == pytest.approx(0.2 / 0.10005, rel=1e-12)
    assert both["growth_rate"] == pytest.approx(1.8e-4 * 9900 - 1.00005, rel=1e-12)
    fast = spread(extended("two_strains", "'I[\"fast\"]'"))
    assert fast["reproduction_number"] == pytest.approx(1.8e-4 * 9900 / 1.00005, rel=1e-12)


def test_a_long_ring_of_patches():
    model = """
        time: {end: 1}
        dimensions: {patch: 600}
        compartments: {"S[patch]": 100, "I[patch]": 0}
        infected: I
        transitions:
          infection[patch]: {from: S, to: I, per_capita: (1 + sin(patch)^2) * I / 100}
          recovery[patch]: {from: I, per_capita: 1}
          travel[patch]: {from: I, to: "I[patch % 600 + 1]", per_capita: 0.5}
    """
    new = np.diag(1 + np.sin(np.arange(1, 601)) ** 2)
    rest = 1.5 * np.eye(600) - 0.5 * np.roll(np.eye(600), 1, axis=0)
    # The eigenvalues of such a ring are too sensitive for NumPy, but its determinant is a product.
    growth = brentq(lambda r: np.log(2 * (r + np.diag(rest - new))).sum(), 0.5, 2)
    number = brentq(lambda r: np.log(2 * np.diag(rest - new / r)).sum(), 4 / 3, 3)
    found = spread(model)
    assert (found["R0"], found["growth_rate"]) == pytest.approx((number, growth), rel=1e-10)


STAYS = {
    "gamma(5.4, 0.9)": stats.gamma(5.4, scale=0.9),
    "lognormal(1.6, 0.5)": stats.lognorm(0.5, scale=math.exp(1.6)),
    "weibull(1.7, 6)": stats.weibull_min(1.7, scale=6),
    "uniform(2, 9)": stats.uniform(2, 7),
    "4": stats.uniform(4 - 1e-9, 2e-9),
}


@pytest.mark.parametrize("stay", STAYS)
def test_stays_with_a_competing_exit(stay):
    """After a fixed 2 days, of which 70% go on, each infects at the rate 0.6 during the stay."""
    model = model_of(
        "S: 100, E: 0, I: 0, R: 0",
        "E, I",
        "from: S, to: E, per_capita: 0.006 * I",
        "from: E, to: {I: 0.7, R: 0.3}, stay: 2",
        f"from: I, to: R, stay: '{stay}'",
        "from: I, per_capita: 0.1",
    )

    def discounted(rate, weight=lambda _: 1):
        def infections(t):
            return 0.42 * STAYS[stay].sf(t) * math.exp(-0.1 * t - rate * (2 + t)) * weight(2 + t)

        return quad(infections, 0, 100, points=[2, 4, 9])[0]

    found = spread(model)
    assert found["R0"] == pytest.approx(discounted(0), rel=1e-6)
    assert discounted(found["growth_rate"]) == pytest.approx(1, rel=1e-6)
    assert found["generation_time"] == pytest.approx(discounted(0, float) / discounted(0), rel=1e-5)


AGES = """
    time: {end: 60, step: 5}
    dimensions: {age: 3}
    parameters:
      contact[age, age]: [[9, 3, 1], [2, 6, 2], [0, 3, 4]]
      N[age]: [300, 500, 200]
      R0: uniform(0.04, 0.06)
    compartments:
      S[age]: N - I
      E[age]: 0
      I[age]: 3
    infected: [E, I]
    define:
      Rt: reproduction_number()
    transitions:
      infection[age]:
        from: S
        to: E
        per_capita: R0 * if(t < 28, 1, 0.9) * sum(contact[age, b] * I[b] / N[b] for b in age)
      onset[age]: {from: E, to: I, duration: 3, stages: 2}
      recovery[age]: {from: I, duration: 4 + age}
    outputs:
      reproduction_number: Rt
      growth_rate: growth_rate()
    outcomes:
      at_start: at(Rt, 0)
      below_one: first_time(Rt < 1)
      shrinking: first_time(growth_rate() < 0)
"""


def by_numpy(scale, susceptible):
    contact = np.array([[9, 3, 1], [2, 6, 2], [0, 3, 4]])
    new, rest = np.zeros((2, 9, 9))
    new[:3, 6:] = scale * susceptible[:, None] * contact / [300, 500, 200]
    rest += np.diag([2 / 3] * 6 + [1 / 5, 1 / 6, 1 / 7]) - 2 / 3 * np.eye(9, k=-3)
    radius = abs(np.linalg.eigvals(new @ np.linalg.inv(rest))).max()
    return radius, np.linalg.eigvals(new - rest).real.max()


@pytest.mark.parametrize("method", ["ssa", pytest.param("ode", marks=pytest.mark.slow)])
def test_each_replica_has_the_eigenvalues_of_its_own_state(method):
    result = run(AGES, method=method, replicas=5)
    numbers, rates = (
        result[f"trajectories/{name}"] for name in ("reproduction_number", "growth_rate")
    )
    for replica, scale in enumerate(result["parameters/R0"]):
        for output, t in enumerate(result.time):
            exact = by_numpy(
                scale * (1 if t < 28 else 0.9), result["trajectories/S"][replica, output]
            )
            found = numbers[replica, output], rates[replica, output]
            assert found == pytest.approx(exact, rel=1e-11, abs=1e-13)
    assert np.array_equal(result["outcomes/at_start"], numbers[:, 0])
    assert result["outcomes/below_one"] == pytest.approx(result["outcomes/shrinking"], rel=1e-7)
    assert np.array_equal(numbers < 1, result.time >= result["outcomes/below_one"][:, None])


@pytest.mark.slow
def test_both_forms_give_the_same_bits():
    assert_same_bits(run(AGES, replicas=5), run(AGES, replicas=5, env={"EPISIM_FORM": "tabled"}))


SI = ("S: 9, E: 0, I: 1", "from: S, to: E, per_capita: I", "from: E, to: I, duration: 1")
USE = "outputs: {x: reproduction_number()}"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (model_of(SI[0], "E, I", *SI[1:], more=USE), "nothing ever leaves I"),
        (model_of(SI[0], "I", *SI[1:], more=USE), "no transition makes a new infection"),
        (model_of(SI[0], "Q", *SI[1:]), "unknown name 'Q'"),
        (model_of(SI[0], "2 * I", *SI[1:]), "is not a compartment or a continuous state"),
        (model_of(SI[0], "", *SI[1:]), "'infected' lists no compartment"),
        (model_of(SI[0], "I", "to: I, rate: growth_rate()"), "the model itself cannot read it"),
        (model_of(SI[0], "I", *SI[1:], more=USE).replace("infected: [I]", ""), "needs to know"),
        (
            model_of(SI[0], "E, I", *SI[1:], more="outcomes: {x: growth_rate()}"),
            "changes during a run, but an outcome is one number",
        ),
    ],
)
def test_what_cannot_be_defined(model, message):
    assert message in refusal(model)


@pytest.mark.parametrize(
    ("force", "omitted"),
    [("I + D", "D"), ("I + A", "A"), ("I + W", "W"), ("I * exp(-D - W) / (S + I + A + D)", None)],
)
def test_a_way_of_transmission_that_is_not_listed(force, omitted):
    model = model_of(
        "S: 9, I: 1, A: 0, D: 0",
        "I",
        f"from: S, to: {{I: 0.5, A: 0.5}}, per_capita: {force}",
        "from: I, to: D, duration: 1",
        more=f"continuous: {{W: {{change: I - W}}}}\n{USE}",
    )
    warned = re.findall(r"warning: (\w+) seems to pass the infection on", check(model).stderr)
    assert warned == ([omitted] if omitted else [])


@pytest.mark.parametrize(
    ("way", "change", "omitted"),
    [
        ("from: A, to: I, duration: 9, stages: 2", "I - W", "A"),
        ("from: A, to: I, stay: 9", "I - W", "A"),
        ("to: I, rate: A", "I - W", "A"),
        ("from: A, duration: 1", "1 + I + A - W", "A"),
        ("from: A, to: I, per_capita: W", "I / (S + I + A) - W", None),
        ("from: S, to: I, per_capita: 0.01", "I - W", None),
    ],
)
def test_an_unlisted_state_that_leads_to_a_listed_one(way, change, omitted):
    model = model_of(
        "S: 9, I: 1, A: 0",
        "I, W",
        way,
        "from: S, to: I, per_capita: W",
        "from: I, to: {S: 0.5, A: 0.5}, duration: 1",
        more=f"continuous: {{W: {{change: {change}}}}}",
    )
    assert re.findall(r"These leave out (\w+)", check(model).stdout) == (
        [omitted] if omitted else []
    )


def test_check_says_why_there_is_no_r0():
    printed = check(write(model_of(SI[0], "E, I", *SI[1:]))).stdout
    assert "R0 is not known: nothing ever leaves I" in printed
    assert f"growth rate = {(math.sqrt(37) - 1) / 2:.4g}" in printed

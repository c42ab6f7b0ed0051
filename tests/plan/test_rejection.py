"""The exact method on models with many counts, which it simulates by rejection."""

import json
import re

import numpy as np
import pytest
from scipy import integrate, linalg, stats

from ensembles import (
    assert_recorded,
    assert_same_bits,
    check,
    failure,
    in_both_precisions,
    reference,
    run,
    write,
)
from fits import infer
from laws import LEVEL, assert_law, assert_mean, chi_square
from random_models import TIMES, MasterEquation, RandomModel, combine
from support import MODELS

COVID = MODELS / "covid.yaml"
EARLY = {"settings": {"time.end": "2020-04-20"}, "replicas": 37}
PEOPLE = 60

# Everyone has a stratum of their own, and reads only totals. So the number infected is a chain of
# births and deaths. Nobody stays in W for long enough to matter.
LUMPED = f"""
    time: {{end: 4, step: 2}}
    dimensions: {{place: {PEOPLE}}}
    parameters: {{beta: 1, fear: 0, season: 0, care: 0, excess: 0, unit: 1}}
    variables: {{idle: 0}}
    compartments:
      S[place]: 1 - I
      I[place]: place <= 6
      W[place]: 0
    define:
      ill: total(I)
      force: >-
        beta * (0.1 + ill / {PEOPLE}) * exp(-fear * ill) * (1 + season * sin(3 * t))
        - excess * (ill > 8)
    transitions:
      infection[place]: {{from: S, to: I, per_capita: force * unit}}
      recovery[place]: {{from: I, to: {{S: 0.25, W: 0.75}}, per_capita: (0.5 + care / ill) * unit}}
      rush[place]: {{from: W, to: S, per_capita: 1e9 * unit}}
    events:
      nothing: {{every: 0.3, set: {{idle: idle + 1}}}}
    outputs: {{infected: ill}}
    record: [infected]
"""
STEADY = LUMPED.replace("every: 0.3", "at: 0").replace("sin(3 * t)", "1")
SETTINGS = {"beta": 1, "fear": 1e-9, "season": 1e-9, "care": 1e-9, "excess": 1e-30}


def lumped_law(beta, fear, season, care, excess, speed=1):
    """The chances of each number infected at the end."""
    ill = np.arange(PEOPLE + 1)

    def slope(t, law):
        force = beta * (0.1 + ill / PEOPLE) * np.exp(-fear * ill) * (1 + season * np.sin(3 * t))
        up, down = force * (PEOPLE - ill) * law, (0.5 * ill + care * (ill > 0)) * law
        return speed * (np.roll(up, 1) + np.roll(down, -1) - up - down)

    solved = integrate.solve_ivp(slope, (0, 4), 1.0 * (ill == 6), "LSODA", rtol=1e-8, atol=1e-12)
    return np.maximum(solved.y[:, -1], 0)


def is_by_rejection(model):
    return "#define BY_REJECTION 1" in check(model, "--kernel").stdout


def test_it_serves_dense_coupling_and_many_stages_but_not_sparse_patches():
    patches = """
        time: {{end: 1}}
        dimensions: {{patch: 200}}
        compartments: {{"S[patch]": 9, "I[patch]": 1}}
        transitions:
          infection[patch]: {{from: S, to: I, per_capita: {force}}}
          recovery[patch]: {{from: I, to: S, duration: 2, stages: {stages}}}
    """
    assert not is_by_rejection(patches.format(force="I", stages=2))
    assert is_by_rejection(patches.format(force="total(I)", stages=2))
    assert is_by_rejection(patches.format(force="I", stages=20))
    assert is_by_rejection(COVID) and is_by_rejection(LUMPED)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "precision"),
    [
        ({}, "double"),
        ({"season": 0.95}, "double"),
        ({"beta": 3e8, "fear": 2}, "double"),  # a bound over an interval is far above the rate
        ({"beta": 0.4, "care": 3}, "double"),  # and here it is infinite, when nobody is ill
        ({"season": 0.95, "care": 3}, "single"),
    ],
)
def test_the_law_is_that_of_the_master_equation(changes, precision):
    settings = SETTINGS | changes
    result = run(LUMPED, settings=settings, replicas=6000, precision=precision)
    other = settings | {"beta": settings["beta"] * (1.5 if "fear" in changes else 1.08)}
    ill = result["trajectories/infected"][:, -1]
    assert_law(ill, lumped_law(**settings), lumped_law(**other))


@pytest.mark.slow
@pytest.mark.parametrize("unit", [1e-25, 1e25])
def test_rates_of_any_size_are_simulated(unit):
    model = STEADY.replace("end: 4, step: 2", f"at: [{4 / unit}]")
    result = run(model, settings=SETTINGS | {"unit": unit}, replicas=3000)
    ill = result["trajectories/infected"][:, -1]
    assert_law(ill, lumped_law(**SETTINGS), lumped_law(**SETTINGS, speed=1.3))


def test_a_negative_rate_is_found_under_its_bound():
    message = failure(LUMPED, settings=SETTINGS | {"excess": 2}, replicas=50)
    assert re.search(r"'infection\[\d+\]' has a negative rate, -1\.\d+,", message)


@pytest.mark.slow
def test_a_negative_rate_is_found_though_it_is_too_small_to_be_proposed():
    model = STEADY.replace("place <= 6", "place <= 9")
    message = failure(model, settings=SETTINGS | {"beta": 1e-40, "excess": 1e-20}, replicas=5)
    assert re.search(r"'infection\[\d+\]' has a negative rate, -1e-20,", message)


@pytest.mark.slow
def test_a_filter_gives_the_likelihood():
    seen = "{data: {times: [4], values: [21]}, law: poisson(ill)}"
    model = f"{LUMPED}    observations:\n      seen: {seen}\n"
    result = infer("filter", write(model), settings=SETTINGS, particles=4000)
    exact = lumped_law(**SETTINGS) @ stats.poisson.pmf(21, np.arange(PEOPLE + 1))
    assert result.summary["log_likelihood"] == pytest.approx(np.log(exact), abs=0.04)


@pytest.mark.slow
def test_a_dense_branching_process_has_the_mean_of_its_matrix():
    size = 40
    model = f"""
        time: {{end: 3, step: 3}}
        dimensions: {{age: {size}}}
        parameters:
          contact[a in age, b in age]: (1 + sin(a * b + a)) * a / {size**2}
          near[a in age, b in age]: (b == a + 2) + 2 * (b == a - 3)
        variables: {{term: 0.4}}
        events: {{holiday: {{at: 1, set: {{term: 0.1}}}}}}
        define:
          home[age]: sum(contact[age, b] * I[b] for b in age)
          school[age]: sum(near[age, b] * I[b] for b in age)
        compartments: {{"E[age]": 0, "I[age]": "if(age <= 2, 9, 0)"}}
        transitions:
          infection[age]: {{to: E, rate: 0.05 + 2 * home + term * school / 2}}
          onset[age]: {{from: E, to: I, duration: 0.5, stages: 2}}
          recovery[age]: {{from: I, per_capita: 0.3}}
    """
    assert is_by_rejection(model)
    a = np.arange(1.0, size + 1)[:, None]
    contact = (1 + np.sin(a * a.T + a)) * a / size**2
    one, none = np.eye(size), np.zeros((size, size))
    near = np.eye(size, k=2) + 2 * np.eye(size, k=-3)
    mean = np.concatenate([np.zeros(2 * size), 9.0 * (a[:, 0] <= 2), np.ones(size)])
    for days, term in ((1, 0.4), (2, 0.1)):
        slopes = [
            [-4 * one, none, 2 * contact + term * near / 2, 0.05 * one],
            [4 * one, -4 * one, none, none],
            [none, 4 * one, -0.3 * one, none],
            [none, none, none, none],
        ]
        mean = linalg.expm(days * np.block(slopes)) @ mean
    mean = mean[2 * size : 3 * size]
    assert_mean(run(model, replicas=20_000)["trajectories/I"][:, -1], mean, power=0.04)


@pytest.mark.slow
def test_random_models_side_by_side_meet_their_master_equations():
    random, replicas = np.random.default_rng(17), 20_011
    models = [RandomModel(random, str(i), i % 4 > 0, i % 2 == 0, i % 5 == 0) for i in range(14)]
    file = write(json.dumps(combine(models), indent=1))
    assert is_by_rejection(file)
    result = run(file, replicas=replicas, quantiles="none")
    for model in models:
        equation = MasterEquation(model)
        paths = [result[f"trajectories/{name}"] for name in model.names]
        counts = np.concatenate([path.reshape(replicas, len(TIMES), -1) for path in paths], -1)
        last = equation.number(counts[:, -1])
        assert chi_square(last, equation.solve()[-1]) > LEVEL / len(models), model.tag


@in_both_precisions
def test_every_device_gives_the_recorded_bits(precision):
    checksum = reference(COVID, precision=precision, **EARLY).checksum()
    assert_recorded(f"covid/{precision}", checksum)


@pytest.mark.slow
def test_slabs_assistants_and_other_replicas_change_no_bit():
    usual = reference(COVID, precision="double", **EARLY)
    assert_same_bits(run(COVID, memory="900K", **EARLY), usual)
    for teams in ("always", "never"):
        assert_same_bits(run(COVID, env={"EPISIM_TEAMS": teams}, **EARLY), usual)
    alone = run(COVID, first_replica=13, replicas=1, settings=EARLY["settings"])
    assert np.array_equal(alone["trajectories/S"][0], usual["trajectories/S"][13])


@pytest.mark.slow
def test_outputs_idle_events_and_other_points_change_no_path():
    usual = run(LUMPED, settings=SETTINGS, replicas=40)["trajectories/infected"]
    busier = LUMPED.replace("every: 0.3", "every: 0.07").replace("step: 2", "step: 0.25")
    others = {name: value for name, value in SETTINGS.items() if name != "beta"}
    swept = run(busier, settings=others, sweep="beta=0.5,1", replicas=40)["trajectories/infected"]
    assert np.array_equal(swept[1][:, ::8], usual)

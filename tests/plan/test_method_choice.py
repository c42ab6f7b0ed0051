"""When tau takes exact steps, and what --method auto picks."""

import pytest

from ensembles import SIR, assert_same_bits, check, reference, run, write
from support import MODELS

LARGE = {"S": 1e7}


@pytest.fixture(autouse=True)
def _as_users_run_it(monkeypatch):
    monkeypatch.delenv("EPISIM_ALWAYS_LEAP")


def leaps(model, *arguments, **options):
    return "LEAP_EPSILON" in check(model, "--kernel", *arguments, **options).stdout


@pytest.mark.parametrize("method", ["tau", "binomial"])
def test_a_small_model_takes_the_steps_of_the_exact_method(method):
    result = run(SIR, method=method, replicas=50)
    assert_same_bits(result, reference(SIR, replicas=50))
    assert (result.summary["method"], result.summary["step_tolerance"]) == (method, 0)


def test_leaps_are_weighed_against_exact_steps():
    assert leaps(SIR, method="tau", settings=LARGE)
    assert leaps(SIR, method="tau", dt=1)
    for name in ("covid", "malaria", "measles", "eyam"):
        assert not leaps(MODELS / f"{name}.yaml", method="tau")


def test_an_event_costs_more_among_hundreds_of_strata_that_all_meet():
    model = write("""
        time: {end: 60}
        dimensions: {group: 250}
        parameters:
          people: 1000
          contact[a in group, b in group]: (1.5 + sin(a * b)) / 250 / people
        compartments:
          S[group]: people
          I[group]: people / 100
        transitions:
          infection[group]:
            {from: S, to: I, per_capita: "0.2 * sum(contact[group, b] * I[b] for b in group)"}
          recovery[group]: {from: I, per_capita: 0.1}
    """)
    assert leaps(model, method="tau")
    assert not leaps(model, method="tau", settings={"people": 100})


@pytest.mark.parametrize("hours", [1, 24 * 365])
def test_the_unit_of_time_does_not_matter(hours):
    units = {"beta": 0.3 * hours / 24, "gamma": 0.1 * hours / 24}
    units |= {"time.end": 160 * 24 / hours, "time.step": 24 / hours}
    assert not leaps(SIR, method="tau", settings=units)
    assert leaps(SIR, method="tau", settings=units | LARGE)


def test_an_epidemic_that_only_some_points_or_replicas_have_is_foreseen():
    assert not leaps(SIR, method="tau", settings=LARGE | {"beta": 0.09})
    assert leaps(SIR, method="tau", settings=LARGE, sweep="beta=0.01,0.09,0.3")
    assert leaps(SIR, method="tau", settings=LARGE | {"beta": "lognormal(log(0.09), 0.3)"})


def test_an_epidemic_that_the_mean_field_misses_is_not_ruled_out():
    assert leaps(SIR, method="tau", settings=LARGE | {"I": "10 * (poisson(0.2) > 0)"})
    assert leaps(SIR, "--sweep", "gamma=0.06:0.36:12", method="tau", settings=LARGE,
                 sweep="beta=0.05:0.3:12")  # fmt: skip
    spillover = f"""
        extends: {SIR}
        compartments: {{S: 1e7, I: 0, W: 0}}
        transitions: {{spill: {{to: W, rate: 0.005}}}}
        events: {{jump: {{when: W >= 1, move: {{from: S, to: I, count: 10}}}}}}
    """
    assert leaps(spillover, method="tau")


def test_growth_from_a_few_people_is_foreseen_beyond_the_first_row_and_the_mean_draw():
    branching = """
        time: {end: 60}
        parameters: {R: 0.9}
        compartments: {I: 10}
        transitions: {infection: {to: I, rate: R * I}, recovery: {from: I, per_capita: 1}}
    """
    write("R\n0.9\n0.8\n1.5\n", "pool.csv")
    assert not leaps(branching, method="tau")
    assert leaps(branching, "--pool", "pool.csv", method="tau")
    assert leaps(branching, method="tau", settings={"R": "0.9 * exp(normal(0, 0.2))"})


def test_an_epidemic_that_records_seed_is_not_overlooked():
    write("time,count\n3,10\n", "seeds.csv")
    model = f"""
        extends: {SIR}
        compartments: {{S: 1e7, I: 0}}
        events:
          seeding:
            rows: {{file: seeds.csv, time: time, value: count}}
            move: {{from: S, to: I, count: value}}
    """
    assert leaps(model, method="tau")


def test_auto_takes_leaps_only_for_a_long_run_and_says_which():
    options = {"method": "auto", "settings": {"S": 1e6}, "trajectories": 0}
    few, many = run(SIR, replicas=2, **options), run(SIR, replicas=2000, **options)
    assert (few.summary["method"], many.summary["method"]) == ("ssa", "tau")
    assert "--method auto chose ssa" in few.messages and "chose tau" in many.messages
    assert run(SIR, method="auto", replicas=20_000, trajectories=0).summary["method"] == "ssa"

"""Scenarios, sweeps and samples. The reference for a point is a plain run made with --set."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from ensembles import (
    SIMULATED,
    SIR,
    assert_same_bits,
    check,
    differences,
    failure,
    in_both_precisions,
    run,
    write,
)
from support import EPISIM, ROOT, episim, episim_precompiled
from workers import SEVERAL, run_on

STUDY = ROOT / "tests" / "models" / "study.yaml"
CHOICES = re.search(r"--method (\S+)", episim("run", "--help").stdout)[1].split("|")
METHODS = [method for method in CHOICES if method != "auto"]  # which takes one of the others
SCENARIOS = {
    "baseline": {},
    "same": {"R0": "2.5", "fatality": "[0, 0.1]"},
    "lists": {"fatality": "{young: 0.05, default: 0.3}", "ageing": "[0.01, 0]", "I": "[1, 0]"},
    "formulas": {"mixing": "R0 / 2", "noise": "0.4", "campaign": "stay + 1"},
}


def with_scenarios(base, scenarios):
    entries = "".join(
        f"  {name}: {{{', '.join(f'{key}: {value}' for key, value in changes.items())}}}\n"
        for name, changes in scenarios.items()
    )
    return write(f"extends: {base}\nscenarios:\n{entries}", "scenarios.yaml")


def at_point(result, *index):
    return {path: values[index] for path, values in result.within(SIMULATED).items()}


def assert_point_equals(study, index, model, settings, **options):
    plain = run(model, settings=settings, output="plain.h5", **options)
    assert differences(at_point(study, *index), plain.within(SIMULATED)) == [], settings
    return plain


def first_of_row(row):
    """As the manual has it."""
    return int(f"{row:032b}"[::-1], 2)


def group(result, name):
    return xr.load_dataset(result.path, group=name)


def run_large_study(replicas=21, **options):
    write("closure,effect,seeds\n8,0.5,4\n3.25,0,1\n", "sets.csv")
    model = with_scenarios(STUDY, SCENARIOS)
    return run(model, "--sweep=stay=4,2.5,7", samples="sets.csv", replicas=replicas, **options)


@in_both_precisions
@pytest.mark.parametrize("method", METHODS)
def test_each_point_equals_its_own_run(method, precision):
    options = {"method": method, "precision": precision, "first_replica": 5}
    study = run_large_study(**options)
    assert differences(at_point(study, 0), at_point(study, 1)) == []
    samples = [{}, {"closure": 3.25, "effect": 0, "seeds": 1}]
    points = [(0, 0, 0), (0, 1, 1), (3, 1, 1), (2, 2, 0)]
    for index in points if precision == "double" else points[2:3]:
        scenario = list(SCENARIOS.values())[index[0]]
        settings = {"stay": [4, 2.5, 7][index[1]], **samples[index[2]], **scenario}
        options["first_replica"] = 5 + first_of_row(index[2])
        assert_point_equals(study, index, STUDY, settings, replicas=21, **options)
    assert len(np.unique(study["outcomes/worst"].mean(axis=-1))) == 3 * 3 * 2


def run_from_one_case(rows, *arguments, **options):
    write("beta\n" + "".join(f"{0.3 + row * 1e-9}\n" for row in range(rows)), "sets.csv")
    options = {"settings": {"S": 999, "I": 1, "time.step": 40}, "replicas": 1, **options}
    return run(SIR, *arguments, samples="sets.csv", **options)


def test_the_rows_of_samples_are_independent():
    # An outbreak from one case dies out with the chance gamma / beta.
    result = run_from_one_case(600)
    minor = result["trajectories/R"][:, 0, -1] < 50
    assert stats.binomtest(int(minor.sum()), 600, 1 / 3).pvalue > 1e-3
    assert result.attrs["sample_numbers"] == result.summary["sample_numbers"] == "independent"
    assert_same_bits(result, run_from_one_case(600, memory="150K"))
    more = run_from_one_case(700, replicas=3)
    assert np.array_equal(more["trajectories/R"][:600, :1], result["trajectories/R"])


def test_common_numbers_pair_the_rows():
    result = run_from_one_case(50, "--common-numbers", replicas=20)
    minor = result["trajectories/R"][:, :, -1] < 50
    assert (minor == minor[0]).all() and 0 < minor[0].sum() < 20
    assert result.attrs["sample_numbers"] == "common"
    assert "common numbers" in episim("show", result.path).stdout


def test_rows_and_replicas_cannot_overlap():
    write("beta\n0.1\n0.2\n0.3\n", "sets.csv")
    message = failure(SIR, status=2, samples="sets.csv", replicas=2, first_replica=2**30 - 1)
    assert "at most 1,073,741,824" in message


def test_a_row_of_hosts_can_be_run_alone():
    model = write("""
        time: {end: 2, step: 1}
        parameters: {beta: 1}
        compartments: {S: 30, I: 10}
        transitions:
          recovery: {from: I, to: S, per_capita: beta}
        particles: {domain: {min: [0, 0], max: [1, 1]}, radius: 0.2}
        """)
    write("beta\n0.5\n0.5\n0.5\n0.7\n", "sets.csv")
    study = run(model, samples="sets.csv", replicas=6)
    assert len(np.unique(study["trajectories/I"].reshape(4, -1), axis=0)) == 4
    options = {"replicas": 6, "first_replica": first_of_row(3)}
    assert_point_equals(study, (3,), model, {"beta": 0.7}, **options)


@pytest.mark.parametrize("method", METHODS)
def test_the_layout_of_a_study_changes_no_bit(method):
    whole = run_large_study(method=method)
    tabled = run_large_study(method=method, env={"EPISIM_FORM": "tabled"})
    assert_same_bits(whole, tabled)


@pytest.mark.parametrize("memory", ["3M", "1M", "400K", "150K"])
def test_batches_of_points_change_no_bit(memory):
    options = {"replicas": 700, "trajectories": 3, "settings": {"S": 60, "time.step": 8}}
    sweeps = ["--sweep=beta=0.1:0.5:5", "--sweep=gamma=0.1,0.2,0.3"]
    assert_same_bits(run(SIR, *sweeps, **options), run(SIR, *sweeps, memory=memory, **options))


def test_a_point_too_large_for_memory_is_streamed():
    options = {"replicas": 6000, "trajectories": 3, "settings": {"S": 20, "time.step": 40}}
    sweep = "--sweep=beta=0.1,0.3"
    assert_same_bits(run(SIR, sweep, **options), run(SIR, sweep, memory="200K", **options))


@pytest.mark.parametrize("workers", SEVERAL)
def test_devices_and_ranks_share_a_study(workers):
    options = {"replicas": 101, "trajectories": 60, "settings": {"S": 60, "time.step": 8}}
    sweeps = ["--sweep=beta=0.1:0.5:5", "--sweep=gamma=0.1,0.2,0.3"]
    alone = run(SIR, *sweeps, **options)
    assert_same_bits(alone, run_on(workers, SIR, *sweeps, memory="400K", **options))


def test_each_of_many_scenarios_has_its_own_values():
    scenarios = {f"s{i}": {"beta": f"{i} * gamma"} if i % 3 else {} for i in range(40)}
    study = run(with_scenarios(SIR, scenarios), "--sweep=gamma=0.125,0.25", replicas=2)
    expected = [[i * gamma if i % 3 else 0.3 for gamma in (0.125, 0.25)] for i in range(40)]
    assert study["parameters/beta"].tolist() == expected


def test_events_are_counted_over_all_points():
    study = run(SIR, "--sweep=beta=0.1,0.3", replicas=10)
    runs = [run(SIR, settings={"beta": beta}, replicas=10) for beta in (0.1, 0.3)]
    assert study.attrs["events"] == sum(plain.attrs["events"] for plain in runs)


def test_values_and_their_number_are_data_for_the_kernel():
    few = check(SIR, "--kernel", "--sweep=beta=0.1,0.2").stdout
    assert few == check(SIR, "--kernel", "--sweep=beta=0.3:0.9:1000").stdout


def test_the_result_is_labelled_and_parameters_have_only_their_own_axes():
    study = run_large_study(trajectories=2)
    axes = ("scenario", "stay", "sample")
    assert group(study, "mean").S.dims == (*axes, "time", "age")
    assert group(study, "quantiles").S.dims == (*axes, "quantile", "time", "age")
    assert group(study, "trajectories").S.dims == (*axes, "replica", "time", "age")
    outcomes = group(study, "outcomes")
    assert outcomes.infected.dims == (*axes, "replica", "age")
    assert list(outcomes.scenario.values) == list(SCENARIOS)
    assert list(outcomes["sample"].values) == [0, 1]

    used = group(study, "parameters")
    assert {name: used[name].dims for name in used.variables if name not in used.dims} == {
        "R0": (),
        "mixing": ("scenario",),
        "contact": ("scenario", "age", "age_2"),
        "beta": ("scenario", "stay"),
        "closure": ("sample",),
        "effect": ("sample",),
        "activity": ("sample", "time"),
        "fatality": ("scenario", "age"),
        "ageing": ("scenario", "age"),
        "seeds": ("sample",),
        "campaign": ("scenario", "stay"),
        "noise": ("scenario",),
        "luck": ("scenario", "sample", "replica"),
        "chance": ("sample", "replica"),
    }
    assert list(used.stay.values) == [4, 2.5, 7]
    radii = np.abs(np.linalg.eigvals(used.contact.values)).max(axis=1)
    np.testing.assert_allclose(used.beta, 2.5 / np.outer(radii, used.stay), rtol=1e-12)
    closed = (used.time >= used.closure) & (used.time < 20)
    assert (used.activity == xr.where(closed, used.effect, 1)).all()
    np.testing.assert_allclose(np.log(used.luck[3]), 4 * np.log(used.luck[0]), rtol=1e-9)
    assert (group(study, "trajectories").pressure == used.beta * used.chance).all()
    assert xr.open_dataset(study.path, group="inputs")["sets.csv"].attrs["path"] == "sets.csv"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("0.1:0.5:5", [0.1, 0.2, 0.3, 0.4, 0.5]),
        ("0.3:-0.1:5", [0.3, 0.2, 0.1, 0, -0.1]),
        ("0:1:4", [0, 0.333333333333333, 0.666666666666667, 1]),
        ("2:9:1", [2]),
        ("1/4, 1e-3,2 * gamma,0.25", [0.25, 0.001, 0.2, 0.25]),
    ],
)
def test_swept_values_are_as_one_would_type_them(values, expected):
    model = write(f"extends: {SIR}\nparameters: {{idle: 0}}")
    result = run(model, f"--sweep=idle={values}", replicas=1)
    assert list(group(result, "mean").idle.values) == expected
    assert list(group(result, "parameters").data_vars) == ["beta", "gamma"]


def test_dates_and_initial_counts_can_be_swept():
    model = """
        time: {start: 2020-03-01, end: 2020-03-11}
        parameters: {day: 0}
        compartments: {A: 0, B: 0}
        transitions: {never: {from: A, to: B, per_capita: 0}}
        events: {shift: {at: day, move: {from: A, to: B, fraction: 1}}}
        outcomes: {waited: integral(A)}
    """
    result = run(model, "--sweep=day=2020-03-03:2020-03-09:3", "--sweep=A=1,10", replicas=1)
    np.testing.assert_allclose(result["outcomes/waited"][..., 0], np.outer([2, 5, 8], [1, 10]))


def test_a_scenario_reads_the_models_value_and_wins_over_set_and_sweep():
    model = with_scenarios(SIR, {"open": {}, "masks": {"beta": "beta / 2"}, "ban": {"beta": 0}})
    swept = group(run(model, "--sweep=beta=0.2,0.4", replicas=1), "parameters")
    assert swept.beta_.values.tolist() == [[0.2, 0.4], [0.1, 0.2], [0, 0]]
    changed = run(model, settings={"beta": 0.6}, replicas=1)
    assert changed["parameters/beta"].tolist() == [0.6, 0.3, 0]


def test_a_scenario_may_turn_a_derivation_round():
    base = write(f"extends: {SIR}\nparameters: {{R0: beta / gamma}}", "base.yaml")
    model = with_scenarios(base, {"a": {}, "b": {"R0": 2, "beta": "R0 * gamma"}})
    result = run(model, replicas=1)
    assert result["parameters/beta"].tolist() == [0.3, 0.2]
    assert result["parameters/R0"].tolist() == [0.3 / 0.1, 2]


def test_scenarios_may_give_draws_and_series():
    write("t,value\n0,0.3\n20,0.1\n200,0.1\n", "beta.csv")
    scenarios = {
        "constant": {},
        "drawn": {"gamma": '"uniform(0.05, 0.2)"', "I": "poisson(5)"},
        "inline": {"beta": "{times: [0, 30], values: [0.4, 0.15]}"},
        "file": {"beta": "{file: beta.csv, time: t, value: value}"},
    }
    study = run(with_scenarios(SIR, scenarios), replicas=8)
    for index, changes in enumerate(scenarios.values()):
        settings = {name: value.strip('"') for name, value in changes.items()}
        assert_point_equals(study, (index,), SIR, settings, replicas=8)
    assert group(study, "parameters").gamma.dims == ("scenario", "replica")
    assert study["parameters/beta"][:, 25].tolist() == [0.3, 0.3, 0.4, 0.1]


def test_a_smooth_series_follows_a_sweep_of_its_knots_and_lag():
    model = write(f"""
        extends: {SIR}
        parameters:
          turn: 10
          delay: 0
          beta: {{times: [0, turn, 60], values: [0.5, 0.1, 0.3], interpolate: linear, lag: delay}}
    """)
    study = run(model, "--sweep=turn=10,35.5", "--sweep=delay=1,4", replicas=6)
    for (i, turn), (k, delay) in itertools.product(enumerate([10, 35.5]), enumerate([1, 4])):
        assert_point_equals(study, (i, k), model, {"turn": turn, "delay": delay}, replicas=6)
        expected = np.interp(study.time - delay, [0, turn, 60], [0.5, 0.1, 0.3])
        np.testing.assert_allclose(study["parameters/beta"][i, k], expected, rtol=1e-12)


def test_sparse_tables_stay_sparse_across_scenarios():
    places = 20_000  # a dense table would be refused
    write("from,to,rate\n1,2,0.5\n2,3,0.25\n", "roads.csv")
    write(f"from,to,rate\n1,{places},2\n", "flights.csv")
    table = "{file: %s, index: [from, to], value: rate, default: 0}"
    base = write(f"""
        time: {{end: 2}}
        dimensions: {{place: {places}}}
        parameters:
          flow[place, place]: {table % "roads.csv"}
        compartments:
          A[place]: {{1: 50}}
        transitions:
          travel[a in place, b in place]: {{from: 'A[a]', to: 'A[b]', per_capita: 'flow[a, b]'}}
    """)
    model = with_scenarios(base, {"roads": {}, "flights": {"flow": table % "flights.csv"}})
    assert "(3 instances)" in check(model).stdout
    episim_precompiled("run", model, "--replicas=3", "--output=sparse.h5")
    with xr.open_dataset("sparse.h5", group="parameters") as used:
        assert used.flow[:, 0, [1, places - 1]].values.tolist() == [[0.5, 0], [0, 2]]
    with xr.open_dataset("sparse.h5", group="mean") as mean:
        reached = mean.A[:, -1].values > 0
    assert [np.flatnonzero(row[1:]).tolist() for row in reached] == [[0, 1], [places - 2]]


@pytest.mark.parametrize(
    "save",
    [
        lambda x: np.savetxt("sets.csv", x, delimiter=",", header="beta,gamma"),
        lambda x: np.savetxt("sets.csv", x, header="beta gamma", comments=""),
        lambda x: pd.DataFrame(x, columns=["beta", "gamma"]).to_csv("sets.csv"),
    ],
)
def test_samples_keep_every_digit(save):
    sets = np.random.default_rng(1).uniform(0.01, 0.1, (7, 2))
    save(sets)
    result = run(SIR, samples="sets.csv", replicas=1)
    assert np.array_equal(np.c_[result["parameters/beta"], result["parameters/gamma"]], sets)


@pytest.mark.parametrize("replicas", [2, 7, 8, 300])
def test_paired_differences_equal_scipys(replicas):
    result = run_large_study(replicas=replicas)
    rows = result.summary["differences"]
    assert (result.summary["reference"], result.summary["points"]) == ("baseline", 24)
    assert len(rows) == 3 * 6 * 4
    assert rows["worst[same, stay=4, sample=0]"]["mean_upper"] == 0

    infected = result["outcomes/infected"][:, 1, 0, :, 1]
    row = rows["infected[formulas, stay=2.5, sample=0, old]"]
    change = infected[3] - infected[0]
    interval = stats.ttest_rel(infected[3], infected[0]).confidence_interval()
    assert row["mean"] == pytest.approx(change.mean())
    assert row["relative"] == pytest.approx(change.mean() / infected[0].mean())
    margins = [row["mean"] - row["mean_lower"], row["mean_upper"] - row["mean"]]
    assert margins == pytest.approx([interval.high - change.mean()] * 2, rel=1e-4)
    assert [row["lower"], row["upper"]] == pytest.approx(np.quantile(change, [0.025, 0.975]))

    crowded = result["outcomes/crowded"][:, 0, 0]
    undefined = np.isnan(crowded[2] - crowded[0]).sum()
    assert rows["crowded[lists, stay=4, sample=0]"]["nan"] == undefined > 0


def test_the_summary_shows_every_scenario_and_its_change():
    model = with_scenarios(SIR, {"baseline": {}, "masks": {"beta": "0.5 * beta"}})
    change = np.diff(
        run(model, "--sweep=gamma=0.05:0.1:20", replicas=9)["outcomes/final_size"], axis=0
    )
    text = episim("show", "result.h5").stdout
    assert "9 replicas at each of 40 points (scenario: 2, gamma: 20)" in text
    outcomes, changes = text.split("change from baseline")
    assert "final_size[masks, gamma=0.05]" in outcomes
    row = next(line for line in changes.splitlines() if "final_size[masks, gamma=0.05]" in line)
    assert float(row.split()[2].replace(",", "")) == pytest.approx(change[0, 0].mean(), rel=1e-3)
    assert "differences" not in run(SIR, "--sweep=gamma=0.1,0.2", replicas=2).summary


@pytest.mark.parametrize("memory", ["1G", "150K"])
def test_a_failure_names_the_lowest_point_and_replica(memory):
    model = write("""
        time: {end: 20}
        parameters: {limit: 100}
        compartments: {A: 0}
        transitions: {arrival: {to: A, rate: limit - 2 * A}}
    """)
    plain = failure(model, settings={"limit": 41}, replicas=900)
    message = failure(model, "--sweep=limit=40,20,41,1", replicas=900, memory=memory)
    assert "limit = 41" in plain
    assert message == plain.replace("error: ", "error: with limit = 41: ")


def test_check_shows_the_study():
    text = check(with_scenarios(STUDY, SCENARIOS), "--sweep=stay=1:9:9").stdout
    for line in [
        "  baseline: changes nothing",
        "  formulas: mixing = R0 / 2, noise = 0.4, campaign = stay + 1",
        "  mixing = 0.5  (varies in the study)",
        "  R0 = 2.5",
        "A study of 36 points",
        "  stay: 9 (1, 2, 3, 4, 5, ... 9)",
    ]:
        assert line in text.splitlines()


def test_the_manuals_sobol_recipe_finds_known_indices():
    """The model is Ishigami's function, whose indices are known in closed form."""
    manual = (ROOT / "docs" / "how-to" / "studies.md").read_text(encoding="utf-8")
    recipe = re.search(r"## Find Sobol.*?```python\n(.*?)```", manual, re.DOTALL)[1]
    write(
        """
        time: {end: 1}
        parameters:
          beta: 0
          gamma: 0
          seeds: 0
          x: 2 * pi * ((beta - 0.2) / 0.3 - 0.5)
          y: 2 * pi * ((gamma - 0.05) / 0.1 - 0.5)
          z: 2 * pi * ((seeds - 5) / 45 - 0.5)
        compartments: {A: 0}
        transitions: {arrival: {to: A, rate: 1}}
        outcomes: {peak_infected: 'sin(x) + 7 * sin(y)^2 + 0.1 * z^4 * sin(x) + final(A)'}
    """,
        "sir.yaml",
    )
    scope = {}
    exec(recipe.replace('"episim"', repr(str(EPISIM))), scope)
    np.testing.assert_allclose(scope["indices"]["S1"], [0.3139, 0.4424, 0], atol=0.03)
    np.testing.assert_allclose(scope["indices"]["ST"], [0.5576, 0.4424, 0.2437], atol=0.03)


def test_a_point_of_hosts_equals_its_own_run():
    hosts = ROOT / "tests" / "models" / "hosts.yaml"
    changes = {"wander": "[0.1, 0.9]", "season": "{times: [0, 1.3], values: [2, 0.5]}"}
    model = with_scenarios(hosts, {"baseline": {}, "restless": changes})
    study = run(model, "--sweep=caution=1,0.5", replicas=3)
    plain = assert_point_equals(study, (1, 1), hosts, {**changes, "caution": 0.5}, replicas=3)
    assert np.array_equal(group(study, "maps").I[1, 1], group(plain, "maps").I)

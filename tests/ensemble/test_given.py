"""--given, against NumPy's statistics of the same replicas in a run that stores them all."""

import json
import signal
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from checkpoints import Life
from ensembles import (
    Result,
    as_file,
    assert_same_bits,
    failure,
    flags,
    reference,
    refusal,
    run,
    write,
)
from host_cases import maps, snapshots
from support import EPISIM, episim, execute, needs_oclgrind
from workers import needs_mpi, run_on

MODEL = """
    time: {end: 20, step: 2}
    parameters: {beta: "uniform(0.9, 1.5)", gamma: 0.4, least: 10}
    compartments: {S: 29, I: 1, R: 0}
    transitions:
      infection: {from: S, to: I, per_capita: beta * I / 30}
      recovery: {from: I, to: R, per_capita: gamma}
    outputs: {force: beta * I / 30}
    outcomes: {size: final(R), major: size >= least}
    scenarios:
      none: {}
      treatment: {gamma: 1.5}
      impossible: {least: 99}
"""
LEVELS = [0.025, 0.25, 0.5, 0.75, 0.975]
CROWD = {"replicas": 40_000, "trajectories": 9000, "given": "major"}
TIGHT = "5M"  # too little for all their states


def stored(result, path):
    with h5py.File(result.path) as file:
        return file[path][()]


def assert_conditional(given, whole, most):
    met = whole["outcomes/major"] == 1
    np.testing.assert_array_equal(stored(given, "given/met"), met)
    np.testing.assert_array_equal(stored(given, "given/replicas"), met.sum(axis=1))
    assert given.attrs["events"] == whole.attrs["events"]
    for path in ("outcomes/size", "parameters/beta"):
        np.testing.assert_array_equal(given[path], np.where(met, whole[path], np.nan))
    kept = np.flatnonzero(met.any(axis=0))[:most]
    numbers = stored(given, "trajectories/replica")
    np.testing.assert_array_equal(numbers, kept + given.attrs["first_replica"])
    for name in ("I", "force"):
        paths = np.where(met[..., None], whole[f"trajectories/{name}"], np.nan)
        np.testing.assert_array_equal(given[f"trajectories/{name}"], paths[:, kept])
        for point, chosen in enumerate(met):
            found = {key: given[f"{key}/{name}"][point] for key in ("mean", "sd", "min", "max")}
            quantiles = given[f"quantiles/{name}"][point]
            if not chosen.any():
                assert np.isnan([*found.values(), *quantiles]).all()
                continue
            values = paths[point, chosen]
            np.testing.assert_allclose(found["mean"], values.mean(axis=0), rtol=1e-12)
            if len(values) > 1:
                np.testing.assert_allclose(found["sd"], values.std(axis=0, ddof=1), rtol=1e-9)
            np.testing.assert_array_equal(found["min"], values.min(axis=0))
            np.testing.assert_array_equal(found["max"], values.max(axis=0))
            np.testing.assert_array_equal(quantiles, np.quantile(values, LEVELS, axis=0))


@pytest.mark.parametrize("replicas", [2, 7, 500])
def test_statistics_are_those_of_the_replicas_that_meet_it(replicas):
    options = {"replicas": replicas, "first_replica": 5}
    given = run(MODEL, given="major", trajectories=20, **options)
    assert_conditional(given, reference(MODEL, **options), 20)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{"method": "binomial", "precision": "single"}, {"method": "ode"}],
    ids=lambda options: options["method"],
)
def test_other_methods(options):
    given = run(MODEL, given="major", replicas=200, **options)
    assert_conditional(given, reference(MODEL, replicas=200, **options), 200)


@pytest.mark.slow
@pytest.mark.parametrize("memory", ["1G", "24M", TIGHT])
@pytest.mark.parametrize("workers", [1, "twins", pytest.param(3, marks=needs_mpi)])
def test_any_division_gives_the_same_bits(workers, memory):
    whole = reference(MODEL, replicas=CROWD["replicas"])
    divided = run_on(workers, MODEL, memory=memory, **CROWD)
    assert_conditional(divided, whole, CROWD["trajectories"])
    assert_same_bits(divided, reference(MODEL, **CROWD))


@pytest.mark.slow
def test_workers_that_take_whole_points():
    options = {"given": "major", "replicas": 30, "trajectories": 4, "sweep": "I=1,2,3,4"}
    assert_same_bits(run_on("twins", MODEL, **options), reference(MODEL, **options))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("turns", "saves"),
    [([(1, "1G"), ("twins", "1G")], 1), ([(1, "500K")], 10), ([(1, "500K"), ("twins", "1G")], 2)],
    ids=["resident", "streamed", "both"],
)
def test_it_is_resumed_in_either_stage(turns, saves):
    """Each life is a little longer than the last, so the run is stopped all along its way."""
    options = {"replicas": 2000, "trajectories": 900, "given": "major"}
    lives = 0
    while not Path("result.h5").exists():
        workers, memory = turns[lives % len(turns)]
        life = Life(workers, MODEL, memory=memory, **options)
        assert life.await_saves(saves + lives).stop(signal.SIGTERM) in (0, 130), life.messages
        lives += 1
    assert lives > 1
    assert_same_bits(Result("result.h5"), reference(MODEL, **options))
    episim("compare", "--exact", "result.h5", reference(MODEL, **options).path)


@needs_oclgrind
@pytest.mark.slow
def test_the_kernels_of_a_gpu():
    """Oclgrind takes the paths of a GPU, where teams pack and sort, and checks every access."""
    options = {"given": "major", "replicas": 20, "settings": {"time.end": 6, "least": 3}}
    words = [as_file(MODEL), *flags(trajectories="all", output="result.h5", **options)]
    done = execute("oclgrind", "--data-races", EPISIM, "run", *words)
    assert "Invalid" not in done.stderr and "race" not in done.stderr
    result = Result("result.h5")
    assert "Oclgrind" in result.attrs["device"]
    assert len(set(stored(result, "given/replicas"))) == 3
    assert_same_bits(result, reference(MODEL, **options))


def test_the_summary_gives_the_shares_and_the_pairs():
    result = reference(MODEL, given="major", replicas=500)
    met = stored(result, "given/met") == 1
    given = result.summary["given"]
    assert (given["condition"], given["replicas"]) == ("major", met.sum())
    for label, chosen in zip(("none", "treatment", "impossible"), met, strict=True):
        wilson = stats.binomtest(int(chosen.sum()), 500).proportion_ci(method="wilson")
        row = given["points"][f"met[{label}]"]
        assert [row["share"], row["lower"], row["upper"]] == pytest.approx([chosen.mean(), *wilson])
    size = result.summary["outcomes"]["size[none]"]
    assert (size["mean"], size["nan"]) == (pytest.approx(np.nanmean(result["outcomes/size"][0])), 0)
    text = episim("show", result.path).stdout
    assert f"given major, which {met.sum()} of 1,500 met" in text and "skipped" not in text
    assert f"{(met[0] & met[1]).sum()} pairs" in text


def test_the_other_commands_read_it():
    result = reference(MODEL, given="major", replicas=500)
    picture = episim("plot", result.path, "--var=I,size,met", "-o", "-").stdout
    assert "Given major" in picture and "never" not in picture
    episim("export", result.path, "--group=trajectories", "--var=I", "-o", "paths.csv")
    numbers = pd.read_csv("paths.csv").replica.unique()
    paths = xr.load_dataset(result.path, group="trajectories")
    np.testing.assert_array_equal(numbers, paths.replica)
    sizes = xr.load_dataset(result.path, group="outcomes")["size"].sel(replica=paths.replica)
    np.testing.assert_array_equal(sizes, paths.R.isel(time=-1))


def test_compare_knows_how_few_replicas_there_are():
    """Tests that took each quantile to be of 3,000 replicas would tell these apart."""
    rare = {"given": "major", "replicas": 3000, "settings": {"least": 21}}
    first, second = (reference(MODEL, seed=seed, **rare) for seed in (1, 2))
    assert 2 < stored(first, "given/replicas")[1] < 100
    assert "consistent" in episim("compare", first.path, second.path).stdout
    whole = reference(MODEL, replicas=3000, settings={"least": 21})
    assert "same --given" in episim("compare", first.path, whole.path, status=1).stdout


def test_nobody_meets_it():
    result = run(MODEL, given="major", replicas=50, settings={"least": 99})
    assert np.isnan(result["mean/I"]).all() and not result.within(["trajectories"])
    assert result.summary["given"]["share"] == 0
    assert "so there are no statistics" in episim("show", "result.h5").stdout
    assert "no replica" in episim("plot", "result.h5", status=2).stderr
    assert json.loads(episim("compare", "result.h5", "result.h5", "--json").stdout)["verdict"] == (
        "identical"
    )


@pytest.mark.slow
def test_a_forecast_starts_from_the_replicas_that_met_it():
    plain = write(MODEL.split("    scenarios")[0], "plain.yaml")
    first = run(plain, "--keep-state", given="major", replicas=60, output="first.h5")
    later = {"from": "first.h5", "settings": {"time.end": 30}, "replicas": 200}
    forecast = run(plain, given="final(I) == 0", **later)
    met = stored(first, "given/met") == 1
    rows = np.arange(200) % met.sum()
    ended = stored(forecast, "given/met") == 1
    assert forecast.attrs["from_states"] == met.sum() and ended.any()
    for found, expected in [
        (forecast["trajectories/R"][:, 0], first["outcomes/size"]),
        (forecast["parameters/beta"][ended], first["parameters/beta"]),
    ]:
        np.testing.assert_array_equal(found, expected[met][rows][ended])
    run(plain, "--keep-state", given="major", replicas=5, settings={"least": 99}, output="first.h5")
    assert "no replica met" in failure(plain, status=2, **later)


@pytest.mark.slow
def test_maps_and_snapshots_of_hosts():
    model = """
        time: {end: 2}
        parameters: {least: 6}
        compartments: {I: 12, R: 0}
        transitions: {recovery: {from: I, to: R, per_capita: 0.3}}
        outcomes: {left: final(I)}
        particles:
          domain: {min: [0, 0], max: [2, 2]}
          radius: 0.5
          maps: [2, 2]
    """
    given = run(model, given="left <= least", replicas=40, settings={"least": 5})
    first = int(stored(given, "trajectories/replica")[0])
    assert first > 0 and 1 < stored(given, "given/replicas") < 40
    np.testing.assert_allclose(maps(given)["I"].sum(axis=(1, 2)), given["mean/I"], rtol=1e-12)
    options = {"settings": {"least": 5}, "first_replica": first, "output": "alone.h5"}
    alone = run(model, given="left <= least", replicas=1, **options)
    for shown, expected in zip(snapshots(given), snapshots(alone), strict=True):
        np.testing.assert_array_equal(shown.at, expected.at)
        np.testing.assert_array_equal(shown.compartments, expected.compartments)


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("sise > 5", ["--given:1:1", "did you mean 'size'"]),
        ("I > 5", ["--given:1:1", "inside final()"]),
        ("size >", ["--given:1:"]),
        ("", ["--given"]),
    ],
)
def test_mistakes_in_the_condition(condition, words):
    message = refusal(MODEL, "--given", condition)
    assert all(word in message for word in words), message


def test_a_condition_is_not_told_to_take_an_index():
    model = MODEL.replace("least: 10}", 'least: 10, "w[age]": 1}') + "    dimensions: {age: 2}\n"
    message = refusal(model, "--given", "w > 3")
    assert "total(w)" in message and "entry" not in message

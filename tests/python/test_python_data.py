"""From Python's data to a result and back. The command, given files, is the reference."""

import datetime
import pickle
import warnings
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml

import episim
import small_fit
from support import MODELS
from support import episim as command

PLACES = ["NA", "01000", '=a, "b"']  # CSV's readers would change each of these
TEXT = """
time: {start: 1666-06-18, end: 1666-06-22}
dimensions:
  age: [young, old]
  place: {file: places.csv, column: place}
parameters:
  people[place]: {file: places.csv, value: people}
  risk[age, place]: 0.1
  mixing[a in age, b in age]: 1
  arrivals[age]: {times: [0, 2], values: [1, 1], interpolate: step, outside: hold}
compartments: {"S[age, place]": people, "I[age, place]": 0, "V[age]": 0}
transitions:
  infection[age, place]: {from: S, to: I, per_capita: "risk * sum(mixing[age, b] for b in age)"}
  arrival[age]: {to: V, rate: arrivals}
outputs:
  cases: sum(count(infection[a, p]) for a in age, p in place)
"""
FRAME = pd.DataFrame({"place": PLACES, "people": [100, 200, 300]})
RISK = xr.DataArray(
    np.arange(1, 7).reshape(2, 3) / 7, {"age": ["young", "old"], "place": PLACES}, name="risk"
)
SHUFFLED = RISK.isel(age=[1, 0], place=[2, 0, 1])


@pytest.fixture(scope="module")
def model():
    return episim.Model(TEXT, tables={"places.csv": FRAME})


@pytest.fixture(scope="module")
def sir():
    return episim.Model(MODELS / "sir.yaml")


def assert_stored(result, path):
    with h5py.File(path) as file:
        for name in result.variables:
            np.testing.assert_array_equal(result[name].values, file[name][()], name)


def test_a_frame_in_place_of_a_file_gives_the_commands_result(model):
    Path("model.yaml").write_text(TEXT)
    FRAME.to_csv("places.csv", index=False)
    command("run", "model.yaml", "-n", 20, "--seed", 2**63 + 1, "--quantiles", "0.1,0.9")
    options = {"replicas": 20, "seed": 2**63 + 1, "quantiles": [0.1, 0.9]}
    result = model.run(**options)
    assert_stored(result, "model.h5")
    result.save("saved.h5")
    command("compare", "model.h5", "saved.h5", "--exact")

    as_dict = yaml.safe_load(TEXT)
    as_dict["dimensions"]["place"]["file"] = as_dict["parameters"]["people[place]"]["file"] = FRAME
    as_dict["parameters"]["risk[age, place]"] = np.full((2, 3), 0.1)
    others = [
        episim.Model("model.yaml"),
        episim.Model(as_dict),
        episim.Model(TEXT, tables={"places.csv": FRAME.set_index("place")["people"]}),
        episim.Model(TEXT, tables={"places.csv": FRAME.set_axis([7, 3, 5])}),
        pickle.loads(pickle.dumps(model)),
    ]
    for other in others:
        assert_stored(other.run(**options), "model.h5")
    assert_stored(pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result)))), "model.h5")
    assert episim.compare(result, episim.load("model.h5"), json=True)["verdict"] == "identical"


def test_a_table_for_one_run_replaces_the_models_in_that_run_only(model):
    def people(**options):
        return model.run(replicas=1, **options).mean["S"][0, 0].values.tolist()

    for factor in (2, 3):
        more = FRAME.assign(people=factor * FRAME["people"])
        assert people(tables={"places.csv": more}) == [100 * factor, 200 * factor, 300 * factor]
    assert people() == [100, 200, 300]
    with pytest.raises(episim.InputError, match="(?s)nothing reads.*did you mean 'places.csv'"):
        people(tables={"place.csv": FRAME})


def test_arrays_and_frames_have_the_models_labels_and_dates(model):
    result = model.run(replicas=5)
    dates = np.arange("1666-06-18", "1666-06-23", dtype="datetime64[D]")
    assert (result.mean["time"].values == dates).all()
    assert result.mean["S"].sel(time="1666-06-18", age="old", place="01000").item() == 200

    frame = result.to_dataframe("trajectories")
    assert list(frame["place"].cat.categories) == PLACES
    assert list(frame["age"].cat.categories) == ["young", "old"]
    assert frame["replica"].dtype == np.int64
    tidy = frame[frame["variable"] == "I"].set_index(["replica", "date", "age", "place"])["value"]
    expected = result.trajectories["I"].to_series()
    assert list(tidy.items()) == list(expected.items())
    counts = frame[(frame["variable"] == "cases") & (frame["replica"] == 0)]
    assert counts["age"].isna().all()
    assert (counts["period_start"].values[1:] == dates[:-1]).all()

    chosen = result.to_dataframe(var="S", select={"place": PLACES[:0:-1], "time": 0, "age": "old"})
    assert chosen["value"].tolist() == [300, 200]

    last_days = slice(datetime.date(1666, 6, 21), None)
    wide = result.to_dataframe(var=["S", "I"], wide=True, select={"age": "old", "time": last_days})
    assert (wide["S"] + wide["I"]).tolist() == pytest.approx(2 * [100, 200, 300])


@pytest.mark.parametrize(
    "value",
    [
        RISK.values,
        np.asfortranarray(RISK.values),
        RISK.values.tolist(),
        SHUFFLED.T,
        SHUFFLED.to_pandas(),
        SHUFFLED.T.to_pandas(),
        SHUFFLED.to_pandas().rename_axis(index=None, columns=None),
        SHUFFLED.T.to_series(),
        SHUFFLED.to_pandas().to_dict("index"),
        pd.DataFrame(RISK.values),
        RISK.drop_vars("age").T,
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_array_is_joined_by_label_and_keeps_every_digit(model, value):
    result = model.run(replicas=1, set={"risk": value})
    assert (result.parameters["risk"].values == RISK.values).all()


def test_the_names_of_a_matrixs_indices_say_which_way_round_it_is(model):
    mixing = xr.DataArray([[1.0, 3.0], [2.0, 4.0]], dims=["b", "a"])
    stored = model.run(replicas=1, set={"mixing": mixing}).parameters["mixing"]
    assert stored.values.tolist() == [[1, 2], [3, 4]]


def test_a_square_matrix_is_never_transposed_or_shuffled_by_a_guess(model):
    def mixing(value):
        return model.check(set={"mixing": value}, json=True)["parameters"]["mixing"]["value"]

    ages, expected = ["young", "old"], [[1, 2], [3, 4]]
    frame = pd.DataFrame(expected, ages, ages)
    assert mixing(frame.rename_axis(columns="age")) == expected
    assert mixing(frame.rename_axis(index="age", columns="age_2").T) == expected
    assert mixing(frame.reset_index(drop=True)) == expected
    with pytest.raises(episim.InputError, match="either could be its first 'age'"):
        mixing(frame.rename_axis(index="participant", columns="age"))
    backwards = frame.iloc[::-1, ::-1].reset_index(drop=True)
    with pytest.raises(episim.InputError, match="labels along one 'age' only"):
        mixing(backwards)
    backwards.to_csv("mixing.csv", index=False)
    with pytest.raises(episim.InputError, match="rows of 'mixing.csv' have no labels"):
        mixing({"file": "mixing.csv"})


def test_durations_and_missing_values_are_not_taken_for_numbers(model, sir):
    days = pd.to_timedelta([1, 2, 3], unit="D").as_unit("ns")
    for value in (pd.Series(days, PLACES), days.values, list(days.values), days.values[0], days):
        with pytest.raises(TypeError, match="duration"):
            model.check(set={"people": value})
    for value in (np.ma.masked_equal([1, 2, 3], 2), np.nan):
        with pytest.raises(episim.InputError, match="missing"):
            model.check(set={"people": value})
    with pytest.raises(episim.InputError, match="'beta'|NA"):
        sir.run(pool=pd.DataFrame({"beta": [0.2, np.nan, 0.3]}))


def test_pandas_weeks_are_read_as_those_weeks():
    text = """
    time: {start: 2024-12-23, end: 2025-01-06}
    parameters: {doses: {file: doses.csv, time: week}}
    compartments: {V: 0}
    transitions: {vaccination: {to: V, rate: doses}}
    """
    frame = pd.DataFrame({"week": pd.period_range("2024-12-23", periods=2, freq="W"), "n": [5, 8]})
    expected = episim.Model(text, tables={"doses.csv": "week,n\n2024-W52,5\n2025-W01,8\n"}).check()
    for table in (frame, frame.set_index("week")):
        assert episim.Model(text, tables={"doses.csv": table}).check() == expected


def test_a_frame_with_dates_is_a_series_that_is_read_as_the_models_own(model):
    days = [datetime.date(1666, 6, 18), datetime.date(1666, 6, 20)]
    arrivals = pd.DataFrame({"old": [0, 1000], "young": [500, 0]}, index=days)
    arrived = model.run(replicas=100, set={"arrivals": arrivals}).mean["V"].values
    expected = [[0, 0], [500, 0], [1000, 0], [1000, 1000], [1000, 2000]]
    np.testing.assert_allclose(arrived, expected, rtol=0.02)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (RISK.assign_coords(age=["young", "olde"]), 'no label "olde"'),
        (RISK.isel(place=[0, 1]), "has no value for"),
        (RISK.where(RISK > 0.2), 'has no value for "NA"'),
        (RISK.isel(age=[0, 0, 1]), "repeated|twice"),
        (RISK.values.T, "has 3 values, but dimension 'age' has 2"),
        (RISK.values * np.nan, "a missing value"),
        (RISK.values * np.inf, "an infinite value"),
        (RISK.values[0], "has 2 dimensions, but the array .* has 1"),
    ],
)
def test_an_array_that_does_not_fit_is_refused(model, value, message):
    with pytest.raises(episim.InputError, match=message):
        model.check(set={"risk": value})


def test_studies_take_dicts_and_frames(sir):
    draws = pd.DataFrame({"beta": [1 / 3, 0.25], "gamma": [0.1, 1 / 7]})
    draws.to_csv("draws.csv", index=False)
    for option in ("samples", "pool"):
        command("run", MODELS / "sir.yaml", "-n", 4, f"--{option}", "draws.csv", "-o", "out.h5")
        for value in (draws, draws.to_dict("list"), Path("draws.csv")):
            assert_stored(sir.run(replicas=4, **{option: value}), "out.h5")

    sweeps = ["--sweep=beta=0.2,0.3", "--sweep=gamma=0.1,0.15"]
    command("run", MODELS / "sir.yaml", "-n", 4, *sweeps, "-o", "out.h5")
    axes = {"beta": np.array([0.2, 0.3]), "gamma": [0.1, 0.15]}
    grid = pd.MultiIndex.from_product(axes.values(), names=list(axes)).to_frame(index=False)
    for value in (axes, grid):
        assert_stored(sir.run(replicas=4, sweep=value), "out.h5")
    with pytest.raises(episim.InputError, match="give it as `samples`"):
        sir.run(sweep=draws)


def test_filtering_fitting_and_forecasting_give_the_commands_results():
    path = small_fit.model()
    cases = pd.read_csv(path.parent / "cases.csv")
    model = episim.Model(small_fit.MODEL, tables={"cases.csv": cases})
    fixed = {"method": "binomial", "dt": 0.25, "particles": 200, "quiet": True}
    model.filter(**fixed, set={"reported": 0.4, "beta": 2})  # the next takes over its loaded model
    filtered = model.filter(**fixed, set={"reported": 0.4, "beta": 2.2})
    assert_stored(filtered, small_fit.fitted("filter")[0])
    assert filtered.log_likelihood == filtered.summary(json=True)["log_likelihood"] < 0

    with pytest.warns(episim.EpisimWarning, match="has not converged"):
        fit = model.fit(draws=16)
    command("fit", path, "--draws", 16, "-o", "fit.h5", status=4)
    assert_stored(fit, "fit.h5")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # ArviZ announces its next version
        posterior = fit.to_arviz().posterior
    assert posterior["reported"].sizes == {"chain": 4, "draw": 4, "age": 2}
    assert list(posterior["age"].values) == small_fit.AGES

    command("run", path, "--from", "fit.h5", "--set", "time.end=14", "-n", 16, "-o", "later.h5")
    assert_stored(
        model.run(start_from=fit, set={"time.end": 14}, replicas=16, quiet=True), "later.h5"
    )


def test_a_model_reads_a_dataset_of_a_result_in_memory(model):
    result = model.run(replicas=1, set={"risk": RISK})
    text = TEXT.replace("place]: 0.1", "place]: {file: first.h5, dataset: parameters/risk}")
    second = episim.Model(text, tables={"places.csv": FRAME, "first.h5": result})
    del result
    assert (second.run(replicas=1).parameters["risk"].values == RISK.values).all()


def test_text_and_pictures_are_those_of_the_commands(sir):
    result = sir.run(replicas=10, output="sir.h5")
    assert result.summary() == repr(result) == command("show", "sir.h5").stdout
    assert result._repr_html_().startswith("<pre>sir: A closed outbreak.")
    picture = sir.run(replicas=10).plot(var=["S", "I"], paths=0, log=True)
    drawn = command("plot", "sir.h5", "--var=S,I", "--paths=0", "--log", "-o", "-").stdout
    assert picture._repr_svg_() == drawn
    assert sir.check(set={"I": 3}) == command("check", MODELS / "sir.yaml", "--set=I=3").stdout
    assert sir.check(json=True)["model"] == "sir"


@pytest.mark.parametrize("name", ["run", "filter", "fit", "check", "plot", "export"])
def test_every_option_of_a_command_is_a_keyword(name):
    lines = command(name, "--help").stdout.splitlines()
    listed = {line[8:].split()[0] for line in lines if line[6:8] == "--"}
    keywords = {
        word.replace("_", "-").replace("start-from", "from") for word in episim.options(name)
    }
    assert keywords <= listed and listed - keywords <= {"help", "quiet", "json", "output"}


def test_every_example_loads_without_files():
    needs_result = []
    for name in episim.examples():
        try:
            episim.example(name)
        except episim.InputError as error:
            assert ".h5" in error.message
            needs_result.append(name)
    assert needs_result == ["classroom", "classroom_layouts"]
    assert not list(Path().iterdir())


def test_a_networks_edges_and_people_can_be_frames():
    text = """
    time: {end: 1}
    network: {people: {file: people.csv}, edges: {file: edges.csv, index: [i, j]}}
    compartments: {S: size(network) - 1, I: 1}
    transitions: {infection: {from: S, to: I, per_capita: neighbours(I)}}
    """
    tables = {
        "people.csv": pd.DataFrame({"id": ["Ana", "Ben Ode", "Cleo", "Dev"]}),
        "edges.csv": pd.DataFrame({"i": ["Ana", "Ben Ode"], "j": ["Ben Ode", "Cleo"]}),
    }
    described = episim.Model(text, tables=tables).check()
    Path("model.yaml").write_text(text)
    for name, frame in tables.items():
        frame.to_csv(name, index=False)
    assert described.splitlines()[1:] == command("check", "model.yaml").stdout.splitlines()[1:]
    with pytest.raises(episim.InputError, match="did you mean 'edges.csv'"):
        episim.Model("model.yaml", tables={"edge.csv": tables["edges.csv"]})

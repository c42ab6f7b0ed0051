"""Steps of the calendar, against Python's own calendar; and the table that forecast hubs take."""

import datetime
import io
import json

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ensembles import SIR, check, reference, refusal, run
from support import episim

# Arrivals come at a steady rate, so a count under `ode` measures the length of its period.
MODEL = """
    time: {start: 2020-12-16, end: 2021-02-07, step: epiweek}
    dimensions: {state: ["06", "36"]}
    parameters:
      rate[state]: [1, 3]
      boost: 1
    compartments:
      X[state]: 0
    transitions:
      arrival[state]: {to: X, rate: boost * rate}
    outputs:
      cases[state]: count(arrival)
      everyone: total(X)
    scenarios:
      low: {}
      high: {boost: 2}
"""
DAY = datetime.timedelta(1)


def epiweek(day):
    """By the CDC's rule: week 1 ends on the first Saturday that is 4 January or later."""
    for year in (day.year + 1, day.year, day.year - 1):
        fourth = datetime.date(year, 1, 4)
        sunday = fourth + DAY * ((5 - fourth.weekday()) % 7 - 6)
        if sunday <= day:
            return f"{year}-EW{(day - sunday).days // 7 + 1:02}"
    raise AssertionError


LABELS = {
    "month": lambda day: day.strftime("%Y-%m"),
    "isoweek": lambda day: day.strftime("%G-W%V"),
    "epiweek": epiweek,
}


def table(result, *words):
    done = episim("export", result.path, *words)
    return pd.read_csv(io.StringIO(done.stdout), dtype={"state": str, "location": str})


@pytest.mark.parametrize("step", LABELS)
def test_each_count_covers_one_period_and_has_its_label(step):
    days = pd.Series(pd.date_range("1964-02-12", "2033-01-19").date)
    lengths = days.groupby(days.map(LABELS[step]), sort=False).size()
    settings = {"time.start": "1964-02-12", "time.end": "2033-01-20", "time.step": step}
    model = MODEL.replace("2020-12-16", settings.pop("time.start"))
    result = run(model, method="ode", settings=settings)
    np.testing.assert_allclose(result["mean/cases"][0, :, 0], [0, *lengths], rtol=1e-9)
    labels = xr.load_dataset(result.path)[step]
    assert labels.dims == ("time",) and list(labels.values) == ["", *lengths.index]
    rows = table(result, "--var=cases", "--select=scenario=low", "--select=state=06")
    assert list(rows[step].fillna("")) == ["", *lengths.index]
    a, b, c = lengths.index[[0, 2, -1]]
    rows = table(result, "--var=cases", "--select=scenario=low", f"--select={step}={a}..{b},{c}")
    assert list(rows[rows.state == "06"][step]) == [*lengths.index[:3], c]


@pytest.mark.parametrize(("unit", "days"), [("week", 7), ("year", 365.25)])
def test_other_units(unit, days):
    model = MODEL.replace("step: epiweek", f"step: month, unit: {unit}")
    outputs = json.loads(check(model, "--json").stdout)["time"]["outputs"]
    np.testing.assert_allclose(np.array(outputs) * days, [0, 16, 47, 53])


def test_mistakes_and_names():
    assert "need a 'start' that is a date" in refusal(SIR, settings={"time.step": "month"})
    warning = check(MODEL, settings={"time.step": "month", "time.end": "2021-12-31"}).stderr
    assert "2021-12 lacks its last day" in warning and "end: 2022-01-01" in warning
    own = MODEL.replace("epiweek", "month").replace("boost: 1", "boost: 1\n      month: 30")
    assert json.loads(check(own, "--json").stdout)["time"]["outputs"] == [0, 30, 53]


def forecast(**options):
    return reference(MODEL, replicas=200, trajectories=3, quantiles="hub", **options)


def test_the_table_of_a_hub():
    result = forecast()
    words = ["--hub", "--target=cases=wk inc, flu", "--var=everyone", "--rename=state=location"]
    words += ["--column=location=US", "--reference-date=2021-01-02"]
    rows = table(result, *words)
    assert list(rows) == [
        *("reference_date", "target", "horizon", "target_end_date", "scenario_id", "location"),
        *("output_type", "output_type_id", "value"),
    ]
    assert not rows.drop(columns="value").duplicated().any()
    ends = pd.to_datetime(rows.target_end_date)
    assert set(ends.dt.day_name()) == {"Saturday"}
    assert (ends == pd.to_datetime(rows.reference_date) + 7 * DAY * rows.horizon).all()
    assert set(rows[rows.target == "everyone"].location) == {"US"}
    # The first week has only four days, so it has a total but no count.
    assert rows.groupby("target").horizon.min().to_dict() == {"everyone": -2, "wk inc, flu": -1}
    assert "part of a step" in episim("export", result.path, "--hub").stderr

    cases = rows[rows.target == "wk inc, flu"]
    for kind, group, ids in [("quantile", "quantiles", 23), ("sample", "trajectories", 3)]:
        own = cases[cases.output_type == kind]
        assert own.output_type_id.nunique() == ids
        np.testing.assert_allclose(
            own.value, result[f"{group}/cases"][:, :, 2:].ravel(), rtol=1e-15
        )
    medians = cases.query("output_type == 'quantile' and output_type_id == 0.5")
    high = medians.query("scenario_id == 'high' and location == '36'")
    np.testing.assert_allclose(high.value, 2 * 3 * 7, atol=2)


@pytest.mark.parametrize(
    ("step", "ends", "horizons"),
    [
        ("month", ["2021-01-31"], [1]),
        (1, [str(day) for day in pd.date_range("2020-12-16", "2021-02-06").date], range(1, 54)),
        (14, ["2020-12-29", "2021-01-12", "2021-01-26"], [1, 2, 3]),
    ],
)
def test_horizons_count_whole_steps(step, ends, horizons):
    result = forecast(settings={"time.step": step})
    rows = table(result, "--hub", "--var=cases", "--group=quantiles")
    assert set(rows.reference_date) == {"2020-12-15"} and set(rows.output_type) == {"quantile"}
    found = rows[["target_end_date", "horizon"]].drop_duplicates()
    assert (list(found.target_end_date), list(found.horizon)) == (ends, list(horizons))


def test_the_times_of_an_observation_are_no_steps_of_other_series():
    observed = "seen: {data: {times: [2020-12-22, 2020-12-29], values: [1, 2]}, law: poisson(9)}"
    model = MODEL.replace("scenarios:", f"observations:\n      {observed}\n    scenarios:")
    rows = table(run(model, replicas=2), "--hub", "--reference-date=2020-12-19")
    steps = rows[rows.target == "everyone"][["target_end_date", "horizon"]].drop_duplicates()
    assert list(steps.target_end_date) == list(
        map(str, pd.date_range("2020-12-19", periods=8, freq="7D").date)
    )
    assert list(steps.horizon) == list(range(8))
    assert rows[rows.target == "seen"].target_end_date.min() == "2020-12-21"


@pytest.mark.slow
def test_a_forecast_counts_from_its_own_start():
    run(MODEL, "--keep-state", settings={"time.end": "2021-01-10"}, output="first.h5")
    result = run(MODEL, replicas=5, **{"from": "first.h5"})
    with h5py.File(result.path) as file:
        assert list(file["epiweek"].asstr()) == ["", *(f"2021-EW0{k}" for k in range(2, 6))]
    rows = table(result, "--hub", "--var=cases", "--rename=target_end_date=")
    assert set(rows.reference_date) == {"2021-01-09"} and set(rows.horizon) == {1, 2, 3, 4}
    assert "target_end_date" not in rows


@pytest.mark.parametrize(
    ("options", "words", "message"),
    [
        ({}, ["--target=cases"], "with = between"),
        ({}, ["--target=case=x"], "did you mean 'cases'"),
        ({}, ["--rename=stat=location"], "did you mean 'state'"),
        ({}, ["--rename=state=value"], "two columns 'value'"),
        ({}, ["--rename=scenario_id="], "without a column for 'scenario'"),
        ({}, ["--rename=horizon=", "--rename=target_end_date="], "without a column for 'time'"),
        ({}, ["--target=cases=a", "--target=X=a"], "'cases' and 'X' cannot be told apart"),
        ({}, ["--column=horizon=1"], "has a column 'horizon' already"),
        ({}, ["--reference-date=2021-02-30"], "takes a date"),
        ({}, ["--wide"], "cannot go with --wide"),
        ({}, ["--select=age=1"], "no dimension 'age'"),
        ({"settings": {"time.step": 0.5}}, [], "whole days"),
    ],
)
def test_what_a_hub_cannot_take(options, words, message):
    assert message in episim("export", forecast(**options).path, "--hub", *words, status=2).stderr


def test_a_hub_needs_dates():
    path = reference(SIR, replicas=2).path
    assert "needs dates" in episim("export", path, "--hub", status=2).stderr
    assert "only for --hub" in episim("export", path, "--column=a=b", status=2).stderr

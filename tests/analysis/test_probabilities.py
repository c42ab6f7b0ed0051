"""Outcomes that are a yes or a no, and the stored differences between scenarios, against SciPy."""

import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from ensembles import reference
from support import episim

MODEL = """
    time: {end: 1}
    dimensions: {age: [young, old]}
    parameters:
      hazard[age]: [0.5, 1]
      scale: 1
      size: 3
    compartments:
      X[age]: size
    variables: {flag: 0}
    transitions:
      death[age]: {from: X, per_capita: scale * hazard}
    events:
      alarm: {when: total(X) < 4, set: {flag: 1}}
    outcomes:
      left[age]: final(X)
      gone[age]: final(X == 0)
      never: peak(total(X)) > 1000
      raised: final(flag)
      nothing: final(total(X)) - left["young"] - left["old"]
      share: final(total(X)) / (2 * size)
      if_any: if(left["old"] > 0, left["old"], nan())
    scenarios:
      before: {}
      double: {scale: 2}
      half: {scale: 0.5}
"""


def test_probabilities_have_wilsons_interval():
    result = reference(MODEL, replicas=2000)
    rows = result.summary["outcomes"]
    kinds = {name.split("[")[0] for name, row in rows.items() if row["is_probability"]}
    assert kinds == {"gone", "never", "raised"}
    for name, values in [
        ("gone[double, old]", result["outcomes/gone"][1, :, 1]),
        ("never[half]", result["outcomes/never"][2]),
        ("raised[before]", result["outcomes/raised"][0]),
    ]:
        wilson = stats.binomtest(int(values.sum()), 2000).proportion_ci(method="wilson")
        assert [rows[name]["mean_lower"], rows[name]["mean_upper"]] == pytest.approx([*wilson])
    assert rows["gone[double, old]"]["mean"] == pytest.approx((1 - np.exp(-2)) ** 3, abs=0.04)
    lines = [" ".join(line.split()) for line in episim("show", result.path).stdout.splitlines()]
    assert "outcome probability 95% interval replicas" in lines
    assert "never[half] 0 0 to 0.001917 0 of 2,000" in lines


@pytest.mark.parametrize(
    "options",
    [
        {"replicas": 2000},
        {"replicas": 2, "sweep": "size=1:30:30"},
        pytest.param({"replicas": 140_000, "trajectories": 0}, marks=pytest.mark.slow),
        pytest.param({"replicas": 9000, "sweep": "size=1:17:17"}, marks=pytest.mark.slow),
    ],
    ids=["plain", "sweep", "blocks of replicas", "blocks of points"],
)
def test_differences_are_stored(options):
    path = reference(MODEL, **{"trajectories": 0, **options}).path
    outcomes, paired, means = (
        xr.load_dataset(path, group=group)
        for group in ("outcomes", "differences", "mean_differences")
    )
    assert list(paired.scenario.values) == ["double", "half"]
    for name in ("left", "share", "if_any"):
        before = outcomes[name].sel(scenario="before", drop=True)
        expected = outcomes[name].isel(scenario=[1, 2]) - before
        xr.testing.assert_equal(paired[name], expected)
        assert paired[name].attrs["reference"] == "before"
        pairs, mean = expected.count("replica"), expected.mean("replica")
        sd = np.sqrt(((expected - mean) ** 2).sum("replica") / (pairs - 1).where(pairs > 1))
        margin = stats.t.ppf(0.975, pairs - 1) * sd / np.sqrt(pairs)
        statistics = {"pairs": pairs, "mean": mean, "sd": sd, "mean_upper": mean + margin}
        for statistic, values in statistics.items():
            found = means[name].sel(statistic=statistic)
            np.testing.assert_allclose(found, values, rtol=1e-4, atol=1e-4)


def test_the_export_of_differences_agrees_with_the_summary():
    result = reference(MODEL, replicas=2000)
    text = episim("export", result.path, "--group=mean_differences", "--var=left").stdout
    rows = pd.read_csv(io.StringIO(text)).query("scenario == 'half' and age == 'old'")
    found = dict(zip(rows.statistic, rows.value, strict=True))
    summary = result.summary["differences"]["left[half, old]"]
    assert found.pop("pairs") == 2000
    assert found == pytest.approx({name: summary[name] for name in found}, rel=1e-12)
    assert found["mean_lower"] - 0.02 < 3 * (np.exp(-0.5) - np.exp(-1)) < found["mean_upper"] + 0.02

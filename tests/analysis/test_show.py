"""`episim show` on results that NumPy made."""

import json
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import stats

from stored_results import write_ensemble
from support import DRIVERS, EPISIM, episim, execute


def show(path="a.h5"):
    return json.loads(episim("show", path, "--json").stdout)


def expected_outcome(values):
    """Of an outcome that is no probability. Student's t is good to four digits."""
    lower, median, upper = np.nanquantile(values, [0.025, 0.5, 0.975])
    mean, sd, count = np.nanmean(values), np.nanstd(values, ddof=1), (~np.isnan(values)).sum()
    margin = stats.t.ppf(0.975, count - 1) * sd / np.sqrt(count)
    exact = {"mean": mean, "sd": sd, "median": median, "lower": lower, "upper": upper}
    error = 1e-4 * margin + 1e-10 * abs(mean)
    return {
        **{name: pytest.approx(value, rel=1e-10) for name, value in exact.items()},
        "nan": np.isnan(values).sum(),
        "is_probability": False,
        "mean_lower": pytest.approx(mean - margin, abs=error),
        "mean_upper": pytest.approx(mean + margin, abs=error),
    }


def test_the_summary_reads_at_a_glance():
    hump = np.array([0, 1000, 7000, 3000, 0.5])
    write_ensemble(
        "a.h5",
        {"I": np.tile(hump, (5, 1)), "R": np.ones((5, 5, 2))},
        {"size": np.arange(5) * 1000, "first": np.array([1, np.nan, 3, np.nan, 2])},
        strata={"age": ["young", "old"]},
        description="A small\noutbreak.\n",
        events=3_000_000,
        simulate_seconds=0.5,
        seed=np.uint64(2**64 - 1),
    )
    assert episim("show", "a.h5").stdout.splitlines() == [
        "sample: A small outbreak.",
        "5 replicas, method ssa, double precision, seed 18446744073709551615",
        "3,000,000 events in 0.50 s (6 million a second) on abacus",
        "",
        "outcome   mean  median  95% of replicas",
        "size     2,000   2,000  100 to 3,900",
        "first        2       2  1.05 to 2.95     2 NaN skipped",
        "",
        "mean  day 0 to 4  start   peak  at  end",
        "I     ▁▂█▄▁           0  7,000   2  0.5",
        "R     █████           2      2   0    2  sum of 2",
        "",
        "made 2026-01-02T03:04:05Z by episim 0.1.0",
        "  episim run sample.yaml",
    ]


def test_one_replica_has_values_and_no_intervals():
    write_ensemble(
        "a.h5", {}, {"size": np.array([12.5]), "first": np.array([np.nan])}, method="ode"
    )
    assert episim("show", "a.h5").stdout.splitlines()[2:7] == [
        "solved on abacus",
        "",
        "outcome  value",
        "size      12.5",
        "first      NaN",
    ]


@pytest.mark.parametrize("replicas", [2, 41, 1000, 2_200_000])
def test_outcomes_equal_numpys(replicas):
    random = np.random.default_rng(replicas)
    outcomes = {
        "counts": random.poisson(3, replicas).astype(float),
        "signed": random.standard_cauchy(replicas),
        "huge": 8e9 + random.integers(0, 9, replicas),
        "gaps": np.where(np.arange(replicas) % 3 == 2, np.nan, random.lognormal(0, 9, replicas)),
    }
    write_ensemble("a.h5", {}, {**outcomes, "never": np.full(replicas, np.nan)})
    shown = show()["outcomes"]
    for name, values in outcomes.items():
        assert shown[name] == expected_outcome(values), name
    undefined = ["mean", "sd", "median", "lower", "upper", "mean_lower", "mean_upper"]
    assert shown["never"] == dict.fromkeys(undefined) | {"is_probability": False, "nan": replicas}


def test_shares_are_shown_apart_or_by_their_range():
    values = np.random.default_rng(1).random((2, 4, 6, 2, 5))
    write_ensemble(
        "a.h5",
        {"few": values[..., 0], "many": values},
        leading={"beta": [0.2, 0.3]},
        strata={"age": ["a", "b"], "patch": list("vwxyz")},
        shares=["few", "many"],
    )
    shown, mean = show()["series"], values[1].mean(0)
    assert len(shown) == 8
    for name, over, series in [
        ("few[beta=0.3, b]", None, mean[:, 1, 0]),
        ("min(many[beta=0.3])", "least", mean.min((1, 2))),
        ("max(many[beta=0.3])", "greatest", mean.max((1, 2))),
    ]:
        row = shown[name]
        assert row["over_strata"] == over
        assert [row["start"], row["peak"], row["end"]] == [series[0], series.max(), series[-1]]
    assert "greatest of 10" in episim("show", "a.h5").stdout


def test_sweeps_get_rows_of_their_own_and_strata_are_summed():
    values = np.random.default_rng(1).random((2, 9, 50, 3, 600))
    write_ensemble(
        "a.h5",
        {"I": values},
        {"last": values[:, :, -1]},
        leading={"beta": [0.2, 0.3]},
        strata={"age": ["a", "b", "c"], "patch": [f"p{i}" for i in range(600)]},
        unit="days since 2020-03-01",
    )
    shown = show()
    total = values[1].mean(0).sum((1, 2))
    assert shown["series"]["I[beta=0.3]"] == pytest.approx(
        {
            "strata": 1800,
            "over_strata": "sum",
            "start": total[0],
            "peak": total.max(),
            "peak_time": total.argmax(),
            "end": total[-1],
        }
    )
    assert shown["outcomes"]["last[beta=0.2, b, p7]"] == expected_outcome(values[0, :, -1, 1, 7])
    assert len(shown["outcomes"]) + shown["outcomes_left_out"] == 3600
    text = episim("show", "a.h5").stdout
    assert "2020-03-01 to 2020-04-19" in text
    assert "... and 3,597 more in the file" in text
    assert len(text.splitlines()) < 20


def test_stored_text_cannot_drive_the_terminal():
    evil = "a\x1b[2J\x9b\x07"
    values = np.ones((2, 2, 1))
    write_ensemble("a.h5", {evil: values}, {"Y": values[:, 0]}, strata={"k": [evil]}, model=evil)
    assert episim("show", "a.h5").stdout.replace("\n", "").isprintable()
    assert show()["model"] == evil


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"format": "other"}, "not an episim result"),
        ({"format_version": 3, "episim_version": "7.0"}, "use episim 7.0 or later"),
        ({"format_version": "one"}, "is damaged at 'format_version'"),
        ({"kind": "weather"}, "unknown kind, 'weather'"),
    ],
)
def test_foreign_and_later_files_are_refused(attributes, message):
    write_ensemble("a.h5", {"I": np.ones((2, 2))}, **attributes)
    done = episim("show", "a.h5", "--json", status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_a_series_without_times_is_damage():
    with h5py.File(write_ensemble("a.h5", {"I": np.ones((2, 2))}), "r+") as file:
        file["mean/stray"] = [1.0]
    assert "is damaged at 'mean/stray'" in episim("show", "a.h5", status=2).stderr


def test_damaged_files_give_one_clear_error(monkeypatch):
    # HDF5 itself leaks a header whose checksum is wrong.
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0:exitcode=99")
    execute(DRIVERS / "result_writer", "ensemble", "a.h5")
    whole = Path("a.h5").read_bytes()
    Path("a.h5").write_bytes(whole[: len(whole) // 2])
    assert "'a.h5' is damaged: truncated file" in episim("show", "a.h5", status=2).stderr
    refused = 0
    headers = [at for at in range(len(whole)) if whole.startswith(b"OHDR", at)]
    for at in headers:
        Path("a.h5").write_bytes(whole[: at + 20] + b"\xff" * 8 + whole[at + 28 :])
        done = subprocess.run([EPISIM, "show", "a.h5"], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            assert done.returncode == 2
            assert done.stderr.startswith("episim: error: 'a.h5' is damaged")
            assert len(done.stderr.split("\n  hint: ")[0].splitlines()) == 1
            refused += 1
    assert refused >= 10

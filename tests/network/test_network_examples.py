"""The shipped models and the manual's page, against what theory says of them."""

import io
import shlex

import numpy as np
import pandas as pd
import pytest

from ensembles import run
from manual import blocks, save_files
from network_cases import ever
from support import MODELS, episim, episim_precompiled

pytestmark = pytest.mark.slow


def line_list(result):
    return pd.read_csv(io.StringIO(episim("export", result.path, "--group=line_list").stdout))


def test_school_closure():
    result = run(MODELS / "networks" / "school_closure.yaml", replicas=30)
    assert "warning" not in result.messages
    people = pd.read_csv(MODELS / "networks" / "town_people.csv", index_col="id")
    table = line_list(result)
    for layer, column in [("home", "household"), ("school", "class")]:
        rows = table[table["layer"] == layer]
        assert np.array_equal(*(people.loc[rows[end], column] for end in ("person", "source")))
    closures = 0
    for _, rows in table[table["scenario"] == "closure"].groupby("replica"):
        rows = rows[rows["person"].map(people["age"]) == "child"]
        ill = ((rows["to"] == "I").astype(int) - (rows["from"] == "I")).cumsum()
        closed = rows.loc[ill >= 10, "time"].min()
        closures += closed > 0
        at_school = rows.loc[rows["layer"] == "school", "time"]
        assert not at_school.between(closed, closed + 28, inclusive="neither").any()
    assert closures > 20
    kept_open, closed = result["outcomes/attack_rate"].mean(axis=1)
    assert (closed < kept_open).all()


def test_contact_tracing():
    result = run(MODELS / "networks" / "contact_tracing.yaml", replicas=60, trajectories=60,
                 settings={"time.end": 25})  # fmt: skip
    assert "warning" not in result.messages
    first = line_list(result).query("scenario == 'isolation_only' and generation == 0")
    # Each of a first case's 15 contacts is infected if that comes before recovery or detection.
    hazard = 0.03 * np.random.default_rng(1).gamma(0.3, 1 / 0.3, 10**6)
    expected = 15 * np.mean(hazard / (hazard + 1 / 6 + 0.1))
    offspring = first["offspring"]
    assert abs(offspring.mean() - expected) < 4 * offspring.sem()
    assert offspring.nlargest(len(first) // 5).sum() > 0.75 * offspring.sum()
    isolation, tracing = result["outcomes/cases"].mean(axis=1)
    assert tracing < 0.8 * isolation


def test_the_manual():
    page = "reference/networks.md"
    save_files(page)
    printed = ""
    for line in "".join(blocks(page, "sh")).splitlines():
        done = episim_precompiled(*shlex.split(line)[1:])
        assert "warning" not in done.stderr
        printed += done.stdout
    assert "A network of 5 people" in printed and "3 unbroken contacts" in printed
    result = run("village.yaml", replicas=10)
    assert ever(result, "I")[[0, 3]].tolist() == [1, 0]

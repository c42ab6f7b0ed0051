"""What `export` and the summary make of the people of a network."""

import io
import re
import zlib
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from checkpoints import interrupt
from ensembles import reference, run, write
from support import episim

# Infection is followed by a latent stage, comes again after waning, and is also imported. Tracing
# has sources too, and sends the susceptible to a compartment of their own.
TRACED = """
    time: {start: 2021-03-01, end: 30}
    parameters: {beta: 0.3, tracing: 0.3}
    network:
      people: 60
      layers:
        home: {generate: groups, size: 3}
        town: {generate: erdos_renyi, mean_degree: 3}
    compartments: {S: 55, E: 0, I: 3, Q: 0, R: 2}
    transitions:
      infection: {from: S, to: E, per_capita: beta * neighbours(I)}
      imported: {from: S, to: E, per_capita: 0.005}
      becomes_infectious: {from: E, to: I, per_capita: 1}
      isolation: {from: I, to: R, per_capita: 0.3}
      traced: {from: S, to: Q, per_capita: tracing * neighbours(R)}
      release: {from: Q, to: S, per_capita: 1}
      waning: {from: R, to: S, per_capita: 0.3}
    scenarios: {slow: {beta: 0.2}, fast: {beta: 0.4}}
"""


def traced():
    return reference(TRACED, replicas=20, first_replica=7, trajectories=5)


def exported(result, *options, group="line_list"):
    done = episim("export", result.path, "--group", group, *options)
    table = pd.read_csv(io.StringIO(done.stdout))
    return table, done.stderr


def test_the_rows_add_up_to_the_stored_trajectories():
    table, _ = exported(traced())
    assert list(table) == [
        *["scenario", "replica", "time", "date", "person", "from", "to", "transition"],
        *["source", "layer", "generation", "generation_time", "offspring"],
    ]
    days = (pd.to_datetime(table["date"]) - pd.Timestamp("2021-03-01")).dt.days
    assert np.array_equal(days, np.floor(table["time"]))
    assert set(table["layer"].dropna()) == {"home", "town"}
    for (scenario, replica), rows in table.groupby(["scenario", "replica"]):
        stored = traced()["trajectories/I"][["slow", "fast"].index(scenario), replica - 7]
        change = (rows["to"] == "I").astype(int) - (rows["from"] == "I")
        assert [change[rows["time"] <= day].sum() for day in range(31)] == stored.tolist()


def test_each_case_has_its_generation_and_its_offspring():
    table, note = exported(traced())
    assert "follow only infection," in note
    is_case = (table["to"] == "E") | ((table["to"] == "I") & table["from"].isna())
    assert table.loc[~is_case, ["generation", "generation_time", "offspring"]].isna().all(axis=None)
    cases = table[is_case].reset_index()
    parents = pd.merge_asof(
        cases.dropna(subset="source").astype({"source": int}).sort_values("time"),
        cases.assign(born=cases["time"]).sort_values("time"),
        on="time",
        left_by=["scenario", "replica", "source"],
        right_by=["scenario", "replica", "person"],
        suffixes=("", "_parent"),
    )
    assert np.array_equal(parents["generation_time"], parents["time"] - parents["born"])
    assert np.array_equal(parents["generation"], parents["generation_parent"] + 1)
    children = parents["index_parent"].value_counts().reindex(cases["index"], fill_value=0)
    assert np.array_equal(cases["offspring"], children)
    assert (cases.loc[cases["source"].isna(), "generation"] == 0).all()
    assert cases.duplicated(["scenario", "replica", "person"]).any()
    assert "imported" in set(parents["transition_parent"])


def test_rows_can_be_chosen_and_infections_named():
    whole, _ = exported(traced())
    chosen = ["scenario=fast", "replica=8..9", "transition=infection", "layer=home"]
    part, _ = exported(traced(), *(f"--select={choice}" for choice in chosen))
    query = "scenario == 'fast' and 8 <= replica <= 9 and transition == 'infection'"
    expected = whole.query(f"{query} and layer == 'home'").reset_index(drop=True)
    pd.testing.assert_frame_equal(part, expected, check_dtype=False)
    other, note = exported(traced(), "--infections=traced")
    assert not note and other.loc[other["transition"] == "infection", "offspring"].isna().all()
    said = episim("export", traced().path, "--group=line_list", "--infections=trace", status=2)
    assert "did you mean 'traced'?" in said.stderr


@pytest.mark.slow
def test_cases_are_found_however_the_model_is_written():
    """The first compartment is infectious, the vaccinated are infected under another name, tracing
    is named like an infection, and those who start in R have no case until they relapse."""
    model = """
        time: {start: 2, end: 20}
        network: {people: 30, edges: {generate: erdos_renyi, mean_degree: 8}}
        compartments: {I: 2, S: 14, V: 8, R: 6, Q: 0}
        transitions:
          infection: {from: S, to: I, per_capita: 0.2 * neighbours(I)}
          breakthrough: {from: V, to: I, per_capita: 0.1 * neighbours(I)}
          relapse: {from: R, to: I, per_capita: 0.1}
          isolate_infected: {from: I, to: Q, per_capita: 0.1 + 0.1 * neighbours(Q)}
          ring: {from: S, to: V, per_capita: 0.2 * neighbours(Q)}
    """
    table, note = exported(run(model, replicas=10))
    assert "follow only infection, breakthrough," in note
    assert np.array_equal(table["generation"].notna(), table["to"] == "I")
    for _, rows in table.groupby("replica"):
        start = rows[rows["from"].isna()]
        assert start["person"].tolist() == list(range(1, 31)) and (start["time"] == 2).all()
        assert start["to"].value_counts().to_dict() == {"I": 2, "S": 14, "V": 8, "R": 6}
        cases = rows[rows["to"] == "I"].set_index("person")
        parents = cases["generation"].reindex(cases["source"], fill_value=-1)
        assert np.array_equal(cases["generation"], parents + 1)
        children = cases["source"].value_counts().reindex(cases.index, fill_value=0)
        assert np.array_equal(cases["offspring"], children)


def test_the_summary_and_the_export_give_each_persons_chances():
    with h5py.File(traced().path) as file:
        chances = file["ever/E"][1]
    table, _ = exported(traced(), "--var=E", "--select=scenario=fast", group="ever")
    assert np.array_equal(table["person"], np.arange(1, 61))
    assert np.array_equal(table["value"], chances)
    assert traced().summary["ever"]["E[fast]"] == {
        "mean": pytest.approx(chances.mean()),
        "lowest": chances.min(),
        "highest": chances.max(),
        "highest_person": str(chances.argmax() + 1),
    }
    row = re.findall(r"E\[fast\] +(\S+)", episim("show", traced().path).stdout)[-1]
    assert float(row) == pytest.approx(chances.mean(), rel=1e-3)


LISTED = """
    time: {end: 10}
    parameters: {beta: 1, gamma: 0.2}
    network: {edges: {file: edges.csv}}
    compartments: {S: size(network) - 1, I: 1, R: 0}
    transitions:
      infection: {from: S, to: I, per_capita: beta * neighbours(I)}
      recovery: {from: I, to: R, per_capita: gamma}
"""


@pytest.mark.slow
def test_identifiers_stay_text():
    write('from,to\n=1+1,"Li, Wei"\n"Li, Wei",007\n', "edges.csv")
    result = run(LISTED, replicas=20)
    done = episim("export", result.path, "--group=line_list")
    table = pd.read_csv(io.StringIO(done.stdout), dtype=str)
    assert set(table["person"]) == {"'=1+1", "Li, Wei", "007"} and "layer" not in table
    assert "read its column as text" in done.stderr


@pytest.mark.slow
def test_a_large_table_is_stored_as_its_checksum_and_a_change_to_it_is_noticed():
    text = "i,j\n" + "".join(f"{i},{i + 1}\n" for i in range(100_000))
    write(text, "edges.csv")
    with h5py.File(run(LISTED, replicas=1).path) as file:
        stored = file["inputs/edges.csv"].asstr()[()]
    assert f"{len(text)} bytes with the CRC-32 {zlib.crc32(text.encode()):08x}" in stored
    Path("result.h5").unlink()
    interrupt(1, LISTED, saves=1, replicas=100_000)
    write(text.replace("\n5,6\n", "\n5,7\n"), "edges.csv")
    refused = episim("run", "model.yaml", "--resume", "-n", 100_000, "-o", "result.h5", status=2)
    assert "another model" in refused.stderr

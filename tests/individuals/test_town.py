"""One model with strata, stages, traits, events and scenarios: its people, and its bits."""

import h5py
import numpy as np
import pytest

from checkpoints import interrupt, resume
from ensembles import assert_recorded, assert_same_bits, differences, in_both_precisions, run, write
from laws import assert_mean
from network_cases import ever, line_list, write_rows
from workers import needs_mpi, run_on

pytestmark = pytest.mark.slow

PEOPLE = 300
TOWN = """
    time: {start: 2024-01-01, end: 2024-02-10, unit: day}
    dimensions: {age: [child, adult]}
    parameters:
      beta: 0.12
      closing: 25
      shedding[age]: [1.5, 1]
      cases[age]: [3, 0]
    network:
      people: {file: people.csv, index: id, strata: age}
      traits: {vigour: 'gamma(2, 0.5)'}
      layers:
        home: {file: home.csv, index: [i, j]}
        school: {file: school.csv, index: [i, j], time: t, duration: hours, unit: h, period: 24}
    compartments:
      S[age]: size(network[age]) - cases
      E[age]: 0
      I[age]: cases
      R[age]: 0
    variables: {open: 1}
    transitions:
      infection[age]:
        from: S
        to: E
        per_capita: >
          beta * (neighbours(shedding * vigour * I, home) + 3 * open * neighbours(I, school))
      onset[age]: {from: E, to: I, duration: 2, stages: 2, initial_stages: spread}
      recovery[age]: {from: I, to: {R: 0.9, none: 0.1}, stay: 'gamma(4, 1)'}
    events:
      close: {when: total(I) >= closing, set: {open: 0}}
      vaccinate: {at: 0, move: {from: 'S["adult"]', to: 'R["adult"]', count: 20}}
      birthday: {at: 10, move: {from: 'I["child"]', to: 'I["adult"]', fraction: 0.5}}
    scenarios:
      closed: {}
      open: {closing: 1000}
    outcomes: {size: sum(final(cumulative(infection)) for age in age), worst: peak(total(I))}
"""
IS_CHILD = np.arange(PEOPLE) % 3 == 0
HOME = [(i, i + k) for i in range(PEOPLE) for k in (1, 2) if (i + k) // 3 == i // 3]
SCHOOL = [(i, (i + 3 * k * k) % PEOPLE) for i in range(0, PEOPLE, 3) for k in (1, 2, 3)]
OPTIONS = {"replicas": 200, "trajectories": 6}


def town():
    ages = np.where(IS_CHILD, "child", "adult")
    write_rows("people.csv", ["id", "age"], [(f"p{k}", age) for k, age in enumerate(ages)])
    write_rows("home.csv", ["i", "j"], [(f"p{i}", f"p{j}") for i, j in HOME])
    lessons = [(f"p{i}", f"p{j}", 9, 6) for i, j in SCHOOL]
    write_rows("school.csv", ["i", "j", "t", "hours"], lessons)
    return write(TOWN)


def of_people(result):
    return {**line_list(result), **{f"ever {name}": ever(result, name) for name in "SEIR"}}


def assert_same_people(a, b):
    assert_same_bits(a, b)
    assert differences(of_people(a), of_people(b)) == []


def replay(rows, times):
    """Checks each row against the states that those before it left. Returns the counts by time."""
    states, counts = np.full(PEOPLE, "S", object), []
    edges = {"home": set(HOME), "school": set(SCHOOL)}
    for time, person, old, new, transition, source, layer in rows:
        while len(counts) < np.searchsorted(times, time):
            counts.append([np.sum(states == name) for name in "SEIR"])
        assert states[person] == (old or "S")
        assert (source >= 0) == (transition == "infection")
        if source >= 0:
            assert states[source] == "I"
            assert {(source, person), (person, source)} & edges[layer]
            assert layer == "home" or 9 <= time % 1 * 24 < 15
        states[person] = new
    last = [np.sum(states == name) for name in "SEIR"]
    return np.array(counts + [last] * (len(times) - len(counts)))


def test_the_line_list_gives_the_trajectories_and_the_chances():
    result = run(town(), replicas=12, first_replica=5)
    columns = line_list(result)
    names = ("time", "person", "from", "to", "transition", "source", "layer")
    assert set(columns["layer"]) == {"", "home", "school"}
    for point in range(2):
        for replica in range(12):
            own = (columns["point"] == point) & (columns["replica"] == 5 + replica)
            counts = replay(zip(*(columns[name][own] for name in names), strict=True), result.time)
            for k, name in enumerate("SEIR"):
                stored = result[f"trajectories/{name}"][point, replica].sum(-1)
                assert counts[:, k].tolist() == stored.tolist()
        for name in "EIR":
            own = (columns["point"] == point) & (columns["to"] == name) & (columns["from"] != name)
            entries = np.bincount(columns["person"][own], minlength=PEOPLE)
            assert (ever(result, name)[point] == entries / 12).all()
    with h5py.File(result.path) as file:
        assert file["line_list/time"].attrs["units"] == file["time"].attrs["units"]


def test_first_cases_and_events_pick_people_evenly_within_their_strata():
    result = run(
        town(), replicas=20_000, trajectories=0, settings={"time.end": "2024-01-02", "beta": 1e-9}
    )
    seeded, vaccinated = ever(result, "I")[0], ever(result, "R")[0][~IS_CHILD]
    assert not seeded[~IS_CHILD].any()
    for chances, share in ((seeded[IS_CHILD], 3 / 100), (vaccinated, 20 / 200)):
        assert chances.mean() == pytest.approx(share)
        assert_mean((chances - share) ** 2, share * (1 - share) / 20_000, power=1.5)


@in_both_precisions
def test_recorded_bits(precision):
    assert_recorded(f"network-{precision}", run(town(), precision=precision, **OPTIONS).checksum())


def test_the_form_the_groups_and_the_memory_change_no_bit():
    plain = run(town(), output="plain.h5", **OPTIONS)
    assert_same_people(
        plain, run(town(), env={"EPISIM_FORM": "tabled", "EPISIM_GROUP": 4}, **OPTIONS)
    )
    assert_same_people(plain, run(town(), memory="2M", **OPTIONS))
    assert_same_bits(
        plain, run(write(TOWN.replace("traits:", "line_list: false\n      traits:")), **OPTIONS)
    )


@pytest.mark.parametrize("workers", ["twins", pytest.param(2, marks=needs_mpi)])
def test_several_workers_give_the_same_people(workers):
    options = {"replicas": 40, "trajectories": 30}
    assert_same_people(
        run_on(1, town(), output="alone.h5", **options), run_on(workers, town(), **options)
    )


def test_a_resumed_run_gives_the_same_people():
    options = {"replicas": 1000, "trajectories": 3}
    whole = run_on(1, town(), output="whole.h5", **options)
    interrupt(1, town(), saves=5, **options)
    assert_same_people(whole, resume(1, town(), **options))


def test_a_condition_chooses_whose_chances_and_rows_are_kept():
    whole = run(town(), replicas=40, output="whole.h5")
    chosen = run(town(), replicas=40, trajectories=4, given="size >= 30")
    columns, kept = line_list(whole), line_list(chosen)
    meets = whole["outcomes/size"] >= 30
    own = meets[columns["point"], columns["replica"]]
    first = np.isin(columns["replica"], np.flatnonzero(meets.any(0))[:4])
    assert differences({name: values[own & first] for name, values in columns.items()}, kept) == []
    for point in range(2):
        infected = columns["person"][own & (columns["point"] == point) & (columns["to"] == "E")]
        entries = np.bincount(infected, minlength=PEOPLE)
        assert (ever(chosen, "E")[point] == entries / meets[point].sum()).all()

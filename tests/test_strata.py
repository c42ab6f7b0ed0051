"""Dimensions, sums, composition, and networks."""

import csv
import functools

import h5py
import numpy as np
import pytest
from scipy import linalg, stats

from ensembles import assert_same_bits, check, peak_memory, run, write
from laws import assert_law, assert_mean
from support import REFERENCE_DATA, needs_reference_data

X = np.array([[1, 2], [30, 40], [500, 600]])
M = np.array([[0.5, 2, 0], [-1, 0.25, 3], [4, 0, 1.5]])
INDEXED = {
    "bare[age, patch]: X": X,
    "turned[patch, age]: X": X.T,
    "named[a in age]: X[a, 2]": X[:, 1],
    'labelled[patch]: X["5-9", patch]': X[1],
    "position[age, patch]: 10 * age + patch": [[11, 12], [21, 22], [31, 32]],
    'chosen[age]: age == "5-9"': [0, 1, 0],
    'elders[age]: age >= "5-9"': [0, 1, 1],
    "ring[age]: X[age % size(age) + 1, 1]": np.roll(X[:, 0], -1),
    "guarded[age]: if(age > 1, X[age - 1, 1], -1)": [-1, 1, 30],
    "lookup[age]: X[age, home]": [2, 30, 600],
    "rows[age]: sum(X for patch in patch)": X.sum(1),
    "everyone: total(X)": X.sum(),
    "share[age, patch]: X / total(X)": X / X.sum(),
    "product[age, patch]: sum(M[age, b] * X[b, patch] for b in age)": M @ X,
    "transposed[age]: sum(M[b, age] * X[b, 1] / X[b, 2] for b in age)": M.T @ (X[:, 0] / X[:, 1]),
    "square[a in age, b in age]: sum(M[a, k] * M[k, b] for k in age)": M @ M,
    "twice[age, age]: M": M,
    "others: sum(M[a, b] for a in age, b in age if a != b)": M.sum() - M.trace(),
    "big: sum(X[a, p] for a in age, p in patch if X[a, p] > 35)": 1140,
    "nested[patch]: sum(sum(X[b, patch] for b in age if b <= a) for a in age)": X.cumsum(0).sum(0),
    "both[age]: sum(C[age, 1] for C in (X, Y))": X[:, 0] + [7, 0, 0],
    "radius: spectral_radius(M)": max(abs(linalg.eigvals(M))),
    "computed: spectral_radius(scaled)": max(abs(linalg.eigvals(M * [1, 2, 3]))),
    "given[age, patch]: Y + mapped": [[7.5, 7.5], [0.5, 0.5], [2, 11]],
    "running[age]: if(age == 1, 0, running[age - 1]) + X[age, 1]": X[:, 0].cumsum(),
}


@functools.cache
def indexed():
    outputs = "".join(f"\n          {line}" for line in INDEXED)
    return run(
        f"""
        time: {{end: 1}}
        dimensions: {{age: [0-4, 5-9, 10+], patch: 2}}
        parameters:
          M[age, age]: {M.tolist()}
          scaled[a in age, b in age]: M[a, b] * b
          home[age]: [2, 1, 2]
          mapped[age, patch]: {{10+: [2, 3], default: 0.5}}
        compartments:
          X[age, patch]: {X.tolist()}
          Y[age, patch]: {{0-4: 7, 10+: {{2: 8}}}}
        transitions: {{}}
        outputs:{outputs}
        """,
        replicas=1,
    )


@pytest.mark.parametrize("line", INDEXED)
def test_indices_and_sums_against_numpy(line):
    name = line.split(":")[0].split("[")[0]
    assert indexed()[f"mean/{name}"][1] == pytest.approx(np.array(INDEXED[line]), rel=1e-12)


def test_flows_between_strata_and_their_counts():
    result = run(
        """
        time: {end: 2, step: 2}
        dimensions: {age: 2, patch: 3}
        parameters:
          flow[patch, patch]: [[0, 0.5, 0.1], [0, 0, 0.3], [0.2, 0, 0]]
        compartments:
          S[age, patch]: [[20, 5, 0], 0]
          I[age, patch]: [[0, 9, 0], 0]
        transitions:
          aging[X in (S, I), age, patch]: {from: X, to: "X[age + 1, patch]", per_capita: 0.4}
          travel[X in (S, I), age, a in patch, b in patch]:
            from: X[age, a]
            to: X[age, b]
            per_capita: flow[a, b]
        outputs:
          aged[patch]: cumulative(aging)
          trips: count(travel)
          routes[a in patch, b in patch]: count(travel)
          arrivals[b in patch]: count(travel)
          departures[a in patch]: count(travel)
          sick_trips: sum(count(travel[I, k, a, b]) for k in age, a in patch, b in patch)
          well_trips: sum(count(travel[S, k, a, b]) for k in age, a in patch, b in patch)
        """,
        replicas=10_000,
    )
    last = {path.split("/")[1]: x[:, 1] for path, x in result.within(["trajectories"]).items()}
    flow = result["parameters/flow"]
    spread = linalg.expm(2 * (flow - np.diag(flow.sum(1))))
    ages = [np.exp(-0.8), 1 - np.exp(-0.8)]
    assert_mean(last["S"], np.outer(ages, [20, 5, 0] @ spread))
    assert_mean(last["I"], np.outer(ages, [0, 9, 0] @ spread))
    people = last["S"] + last["I"]
    assert np.array_equal(last["aged"].sum(1), people[:, 1].sum(1))
    assert np.array_equal(last["routes"].sum(1), last["arrivals"])
    assert np.array_equal(last["routes"].sum(2), last["departures"])
    assert np.array_equal(last["arrivals"] - last["departures"] + [20, 14, 0], people.sum(1))
    assert np.array_equal(last["trips"], last["routes"].sum((1, 2)))
    assert np.array_equal(last["trips"], last["sick_trips"] + last["well_trips"])


BASE = """
    time: {end: 30, step: 10}
    dimensions: {age: 2}
    parameters: {beta: 0.3, gamma: 0.1}
    variables: {mixing: 1}
    compartments: {"S[age]": [30, 20], "I[age]": [2, 0]}
    define: {force: beta * mixing * total(I) / 50}
    transitions:
      infection[age]: {from: S, to: I, per_capita: force}
      recovery[age]: {from: I, per_capita: gamma}
    events:
      alarm: {when: "I[2] >= 4", set: {mixing: 0.5}}
    outputs: {cases: count(infection)}
    outcomes: {worst: peak(total(I))}
"""


def test_a_stratified_extension_is_the_model_written_out():
    write(BASE, "parts/base.yaml")
    write("extends: base.yaml\nparameters: {gamma: 0.15}\ntime: {end: 40}\n", "parts/slow.yaml")
    composed = run(
        """
        extends: parts/slow.yaml
        stratify: [town]
        dimensions: {town: 3}
        parameters:
          beta[town]: [0.3, 0.4, 0.5]
        events:
          reset[town]: {at: 20, set: {mixing: 1}}
        """,
        replicas=100,
    )
    spelled = run(
        """
        time: {end: 40, step: 10}
        dimensions: {age: 2, town: 3}
        parameters: {"beta[town]": [0.3, 0.4, 0.5], gamma: 0.15}
        variables: {"mixing[town]": 1}
        compartments: {"S[age, town]": [30, 20], "I[age, town]": [2, 0]}
        define:
          force[town]: beta * mixing * sum(I for age in age) / 50
        transitions:
          infection[age, town]: {from: S, to: I, per_capita: force}
          recovery[age, town]: {from: I, per_capita: gamma}
        events:
          alarm[town]: {when: "I[2, town] >= 4", set: {mixing: 0.5}}
          reset[town]: {at: 20, set: {mixing: 1}}
        outputs: {"cases[town]": count(infection)}
        outcomes: {"worst[town]": peak(sum(I for age in age))}
        """,
        replicas=100,
    )
    assert_same_bits(composed, spelled)


def test_stratifying_twice_multiplies_the_totals():
    write(BASE, "base.yaml")
    write("extends: base.yaml\nstratify: [sex]\ndimensions: {sex: 2}\n", "sexes.yaml")
    described = check("extends: sexes.yaml\nstratify: [a, b]\ndimensions: {a: 3, b: 5}\n").stdout
    assert "S[age, sex, a, b] = 1500 in all" in described


def test_tables_from_hdf5():
    with h5py.File("data.h5", "w") as file:
        file["group/rates"] = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]
        file["doses"] = [[1.0, 10.0], [2.0, 20.0], [3.0, 30.0]]
        file["time"] = [0.0, 1.0, 3.0]
        file["time"].make_scale("time")
        file["doses"].dims[0].attach_scale(file["time"])
    result = run(
        """
        time: {end: 3}
        dimensions: {row: 2, column: 3}
        parameters:
          rates[row, column]: {file: data.h5, dataset: group/rates}
          doses[row]: {file: data.h5, dataset: doses}
        compartments: {"X[row]": 0}
        transitions:
          birth[row]: {to: X, rate: "doses * rates[row, 1]"}
        """,
        replicas=4000,
    )
    assert result["parameters/rates"].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert_mean(result["trajectories/X"][:, -1], [5, 200])


@needs_reference_data
@pytest.mark.slow
def test_uk_contacts_give_the_attack_rates_of_the_final_size_equation():
    folder = REFERENCE_DATA / "contacts"
    result = run(
        f"""
        time: {{end: 600, step: 600}}
        dimensions:
          age: {{file: {folder}/uk_population_16.csv, column: age_group}}
        parameters:
          census[age]: {{file: {folder}/uk_population_16.csv}}
          contact[age, age]: {{file: {folder}/uk_contacts_all.csv}}
          N[age]: round(census / 300)
          beta: 1.8 * 0.2 / spectral_radius(contact)
        compartments: {{"S[age]": N - I, "I[age]": 10}}
        transitions:
          infection[age]:
            from: S
            to: I
            per_capita: beta * sum(contact[age, b] * I[b] / N[b] for b in age)
          recovery[age]: {{from: I, per_capita: 0.2}}
        outcomes: {{"attack[age]": 1 - final(S) / N}}
        """,
        replicas=64,
    )
    read = functools.partial(np.loadtxt, delimiter=",", skiprows=1)
    contact = read(folder / "uk_contacts_all.csv", usecols=range(1, 17))
    people = np.round(read(folder / "uk_population_16.csv", usecols=1) / 300)
    attack = np.ones(16)
    for _ in range(500):
        force = 1.8 / max(abs(linalg.eigvals(contact))) * contact @ attack
        attack = 1 - (1 - 10 / people) * np.exp(-force)
    assert_mean(result["outcomes/attack"], attack, power=0.005)


@needs_reference_data
def test_the_51_states_load_as_they_are():
    census = REFERENCE_DATA / "mobility" / "geodata_2019_statelevel.csv"
    trips = REFERENCE_DATA / "mobility" / "mobility_2011-2015_statelevel.csv"
    result = run(
        f"""
        time: {{end: 2, step: 2}}
        dimensions:
          state: {{file: {census}, column: subpop}}
        parameters:
          population[state]: {{file: {census}}}
          trips[state, state]: {{file: {trips}, index: [ori, dest], default: 0}}
        compartments: {{"X[state]": {{"11000": 500, "06000": 500}}}}
        transitions:
          travel[a in state, b in state]:
            from: X[a]
            to: X[b]
            per_capita: trips[a, b] / population[a]
        """,
        replicas=4000,
    )
    _, states, people = zip(*list(csv.reader(census.read_text().splitlines()))[1:], strict=True)
    rates = np.zeros((51, 51))
    for a, b, amount in list(csv.reader(trips.read_text().splitlines()))[1:]:
        rates[states.index(a), states.index(b)] = float(amount) / float(people[states.index(a)])
    assert result["parameters/population"].sum() == 324_697_795
    assert result["parameters/trips"].sum() == 10_661_932
    expected = result["mean/X"][0] @ linalg.expm(2 * (rates - np.diag(rates.sum(1))))
    clear = expected > 0.05
    assert_mean(result["trajectories/X"][:, 1, clear], expected[clear], power=0.01)


@pytest.mark.unsanitized
def test_ten_thousand_patches_stay_sparse():
    """A dense matrix of them would take 800 MB. Walkers on the ring move by a Skellam law."""
    size = 10_000
    links = [f"{a + 1},{(a + 1) % size + 1},2\n{a + 1},{(a - 1) % size + 1},1" for a in range(size)]
    write("\n".join(["from,to,rate", *links]), "links.csv")
    model = write(f"""
        time: {{end: 3, step: 3}}
        dimensions: {{patch: {size}}}
        parameters:
          link[patch, patch]: {{file: links.csv, default: 0}}
        compartments: {{"X[patch]": {{1: 1000}}, "seen[patch]": 0}}
        transitions:
          walk[a in patch, b in patch]: {{from: "X[a]", to: "X[b]", per_capita: "link[a, b]"}}
          sighting[patch]: {{to: seen, rate: "sum(link[b, patch] * X[b] for b in patch) / 10"}}
        outcomes: {{sightings: final(total(seen))}}
        record: [X]
    """)
    assert peak_memory(model, replicas=20, trajectories="all") < 700e6
    with h5py.File("model.h5") as file:
        walkers = np.roll(file["trajectories/X"][:, 1].sum(0), 30)
        sightings = file["outcomes/sightings"][()]
        assert file.id.get_filesize() < 20e6
    laws = [stats.skellam(right, 3, loc=30) for right in (6, 6.2)]
    assert_law(np.repeat(np.arange(size), walkers), *laws)
    assert_mean(sightings, 900, power=0.08)

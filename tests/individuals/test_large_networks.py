"""Epidemics on larger networks, against the well-mixed model and percolation theory."""

import itertools

import numpy as np
import pytest
from scipy import optimize, stats

from ensembles import run
from laws import assert_law, assert_mean
from network_cases import ever, line_list, write_rows

pytestmark = pytest.mark.slow

SIR = """
    time: {{end: 400, step: 100}}
    parameters: {{beta: {beta}, gamma: 1}}
    network:
      people: {{file: people.csv, index: id}}
      edges: {{file: edges.csv, index: [i, j]}}
    compartments: {{S: size(network) - I, I: {cases}, R: 0}}
    transitions:
      infection: {{from: S, to: I, per_capita: beta * neighbours(I)}}
      recovery: {{from: I, to: R, per_capita: gamma}}
    outcomes: {{I_end: final(I), R_end: final(R)}}
"""


def write_network(people, edges):
    write_rows("people.csv", ["id"], [[k] for k in range(people)])
    write_rows("edges.csv", ["i", "j"], edges)


def well_mixed_sizes(people, beta):
    """The law of the final size from one case, by the chain of jumps."""
    sizes, reached = np.zeros(people + 1), np.zeros((people, people + 2))
    reached[people - 1, 1] = 1
    for s in range(people - 1, -1, -1):
        infects = beta * s / (beta * s + 1)
        for i in range(people - s, 0, -1):
            reached[s - 1, i + 1] += reached[s, i] * infects
            reached[s, i - 1] += reached[s, i] * (1 - infects)
        sizes[people - s] = reached[s, 0]
    return sizes


def test_a_complete_graph_is_the_well_mixed_model():
    write_network(60, itertools.combinations(range(60), 2))
    result = run(SIR.format(beta=0.03, cases=1), replicas=30_000, trajectories=0)
    assert_law(result["outcomes/R_end"], well_mixed_sizes(60, 0.03), well_mixed_sizes(60, 0.031))


def test_the_final_size_on_a_configuration_model_is_that_of_percolation():
    """Newman (2002), with a share of first cases. It holds for each degree apart."""
    people, cases, beta = 20_000, 100, 0.4
    generator = np.random.default_rng(1)
    wanted = generator.choice([1, 2, 4, 8, 30], people, p=[0.2, 0.3, 0.3, 0.17, 0.03])
    ends = generator.permutation(np.repeat(np.arange(people), wanted))
    pairs = np.unique(np.sort(ends[: len(ends) // 2 * 2].reshape(-1, 2)), axis=0)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    write_network(people, pairs)
    degrees = np.bincount(pairs.ravel(), minlength=people)
    result = run(SIR.format(beta=beta, cases=cases), replicas=100, trajectories=0)
    unseeded, transmits = 1 - cases / people, beta / (beta + 1)

    def escape(theta):
        far_end_escapes = unseeded * np.sum(degrees * theta ** (degrees - 1.0)) / degrees.sum()
        return 1 - transmits * (1 - far_end_escapes)

    chances = 1 - unseeded * optimize.fixed_point(escape, 0.5) ** degrees
    assert_mean(result["outcomes/R_end"], chances.sum(), power=0.02)
    for degree in (1, 2, 4, 8, 30):
        own = degrees == degree
        assert ever(result, "R")[own].mean() == pytest.approx(chances[own].mean(), rel=0.015)


STAR = """
    time: {end: 1, step: 1}
    parameters: {k: 0.3, beta: 0.01, tracing: 1e12}
    network:
      people: {file: people.csv, index: id, state: state}
      edges: {file: edges.csv, index: [i, j]}
      traits: {shedding: 'gamma(k, 1 / k)'}
    compartments: {S: 0, I: 0, E: 0, Q: 0}
    transitions:
      infection: {from: S, to: E, per_capita: beta * neighbours(shedding * I)}
      traced: {from: E, to: Q, per_capita: tracing * neighbours(I)}
    outcomes: {offspring: final(Q), waiting: final(E)}
"""


def test_a_trait_makes_superspreaders_and_instant_tracing_ends():
    """The hub of a star infects each of the others with the chance 1 - exp(-beta * shedding)."""
    write_rows("people.csv", ["id", "state"], enumerate("I" + "S" * 200))
    write_rows("edges.csv", ["i", "j"], [(0, k) for k in range(1, 201)])
    result = run(STAR, replicas=20_000, trajectories=50)

    def offspring(k):
        shedding = stats.gamma(k, scale=1 / k).ppf((np.arange(20_000) + 0.5) / 20_000)
        return stats.binom.pmf(np.arange(60)[:, None], 200, -np.expm1(-0.01 * shedding)).mean(1)

    assert_law(result["outcomes/offspring"], offspring(0.3), offspring(0.33))
    assert result["outcomes/waiting"].max() == 0
    rows = line_list(result)
    assert set(rows["source"][rows["transition"] != ""]) == {0}

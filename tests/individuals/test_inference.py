"""Filters and fits on a network, against the likelihood that its master equation gives."""

import itertools

import numpy as np
import pytest
from scipy import stats

from fits import infer
from laws import MOST_ERRORS
from network_cases import Chain, write_rows

pytestmark = pytest.mark.slow

SEEN = [1, 3, 3, 0]
MODEL = f"""
    time: {{end: 4}}
    parameters: {{beta: 'uniform(0.1, 4)', gamma: 0.4}}
    network:
      people: {{file: people.csv, index: id, state: state}}
      edges: {{file: edges.csv, index: [i, j]}}
      traits: {{spreads: 'binomial(1, 0.6)'}}
    compartments: {{S: 0, I: 0, R: 0}}
    transitions:
      infection: {{from: S, to: I, per_capita: 1 - exp(-beta * neighbours(spreads * I))}}
      recovery: {{from: I, to: R, per_capita: gamma}}
    observations:
      seen: {{data: {{times: [1, 2, 3, 4], values: {SEEN}}}, law: poisson(I + 0.05)}}
"""
EDGES = [(0, 1), (1, 2), (0, 2), (2, 3)]


def likelihood(beta):
    """The forward algorithm, for each way in which the traits may have fallen."""
    weights = np.zeros((4, 4))
    weights[tuple(zip(*EDGES, strict=True))] = 1
    total = 0
    for spreads in itertools.product([0, 1], repeat=4):

        def hazards(masks, t, inside, spreads=spreads):
            yield "S", "I", -np.expm1(-beta * (masks["I"] * spreads) @ (weights + weights.T))
            yield "I", "R", 0.4

        chain = Chain("SIR", 4, hazards)
        chances = chain.start("ISSS")
        for time, seen in enumerate(SEEN):
            chances = chain.advance(chances, [time, time + 1])
            chances = chances * stats.poisson.pmf(seen, chain.masks["I"].sum(1) + 0.05)
        total += chances.sum() * np.prod(np.where(spreads, 0.6, 0.4))
    return total


@pytest.fixture(autouse=True)
def network():
    write_rows("people.csv", ["id", "state"], enumerate("ISSS"))
    write_rows("edges.csv", ["i", "j"], EDGES)


def test_a_filter_gives_the_likelihood():
    """A particle's traits go with it when it is copied."""
    found = infer("filter", MODEL, settings={"beta": 1.5}, particles=20_000, repeats=10).summary
    assert found["standard_error"] < 0.005
    allowed = MOST_ERRORS * found["standard_error"]
    assert found["log_likelihood"] == pytest.approx(np.log(likelihood(1.5)), abs=allowed)


def test_a_fit_gives_the_posterior():
    found = infer("fit", MODEL).summary
    nodes, weights = np.polynomial.legendre.leggauss(6)
    betas = 2.05 + 1.95 * nodes
    masses = weights / 2 * [likelihood(beta) for beta in betas]
    beta = found["parameters"]["beta"]
    allowed = MOST_ERRORS * beta["sd"] / np.sqrt(beta["ess"])
    assert beta["mean"] == pytest.approx(betas @ masses / masses.sum(), abs=allowed)
    allowed = MOST_ERRORS * found["log_evidence_error"]
    assert found["log_evidence"] == pytest.approx(np.log(masses.sum()), abs=allowed)

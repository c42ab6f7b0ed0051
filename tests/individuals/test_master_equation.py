"""Epidemics on networks of a few people, against their master equations."""

import numpy as np
import pytest

from ensembles import run
from laws import assert_mean
from network_cases import Chain, assert_master_equation, write_rows

REPLICAS = 100_000
SIR = """
    time: {{end: 4, step: 1}}
    parameters: {{beta: {beta}, gamma: 0.4}}
    network:
      people: {{file: people.csv, index: id{people}}}
      edges: {{file: edges.csv, index: [i, j]{edges}}}
    compartments: {{S: size(network) - I, I: {cases}, R: 0}}
    transitions:
      infection: {{from: S, to: I, per_capita: beta * neighbours(I)}}
      recovery: {{from: I, to: R, per_capita: gamma}}
    outcomes: {{I_end: final(I), R_end: final(R)}}
"""
SIR_MARKS = {"I": "IR", "R": "R"}
EDGES = [(0, 1, 2), (0, 2, 0.5), (1, 2, 1), (2, 3, 3), (3, 4, 0.25), (4, 5, 1.5), (5, 3, 1)]
EDGES += [(5, 6, 0.7), (6, 7, 2), (7, 2, 0.1), (2, 5, 0.6)]


def matrix(people, edges, directed=False):
    """[from][to]"""
    weights = np.zeros((people, people))
    for i, j, weight in edges:
        weights[i, j] = weight
    return weights if directed else weights + weights.T


def present(spells, t, period=np.inf):
    return [(i, j, w) for i, j, w, start, length in spells if start <= t % period < start + length]


def switches(spells, end, period):
    ends = [time for *_, start, length in spells for time in (start, start + length)]
    return [0, end, *(t for k in range(99) for time in ends if (t := k * period + time) < end)]


def sir(people, beta, weights_at):
    def hazards(masks, t, inside):
        yield "S", "I", beta * (masks["I"] @ weights_at(inside))
        yield "I", "R", 0.4

    return Chain("SIR", people, hazards)


@pytest.mark.parametrize(
    ("weighted", "directed", "precision"),
    [
        (False, False, "double"),
        pytest.param(True, False, "double", marks=pytest.mark.slow),
        pytest.param(True, True, "single", marks=pytest.mark.slow),
    ],
)
def test_sir_from_a_random_case(weighted, directed, precision):
    write_rows("people.csv", ["id"], [[k] for k in range(8)])
    write_rows("edges.csv", ["i", "j", "w"], EDGES)
    edges = ", value: w" * weighted + ", directed: true" * directed
    model = SIR.format(beta=0.6, people="", edges=edges, cases=1)
    result = run(model, replicas=REPLICAS, trajectories=0, precision=precision)
    weights = matrix(8, [(i, j, w if weighted else 1) for i, j, w in EDGES], directed)

    def solve(scale):
        chain = sir(8, 0.6 * scale, lambda t: weights)
        starts = ["S" * k + "I" + "S" * (7 - k) for k in range(8)]
        return chain, chain.advance(chain.start(*starts), [0, 4])

    assert_master_equation(result, solve, "IR", SIR_MARKS)


SPELLS = [(0, 1, 2, 0, 0.5), (0, 1, 1, 0.75, 0.25), (1, 2, 1, 0.25, 0.75), (0, 3, 0.5, 1, 0.5)]
SPELLS += [(2, 3, 3, 0.5, 0.25), (3, 4, 1, 0, 1.5), (2, 4, 2, 1.25, 0.25), (4, 0, 1, 0.1, 0.3)]


@pytest.mark.slow
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("brevity", "period"), [(1, None), (1, 1.5), (32, None), (32, 1.5)])
def test_sir_on_temporal_edges(brevity, period, directed):
    """Proposals are rejected along long spells, and a replica stops for brief ones."""
    spells = [(i, j, w, start, length / brevity) for i, j, w, start, length in SPELLS]
    write_rows("people.csv", ["id", "state"], enumerate("ISSSS"))
    write_rows("edges.csv", ["i", "j", "w", "t", "length"], spells)
    edges = ", value: w, time: t, duration: length" + ", directed: true" * directed
    edges += f", period: {period}" if period else ""
    model = SIR.format(beta=brevity, people=", state: state", edges=edges, cases=0)
    result = run(model, replicas=REPLICAS, trajectories=0)

    def solve(scale):
        cycle = period or 99
        chain = sir(5, brevity * scale, lambda t: matrix(5, present(spells, t, cycle), directed))
        return chain, chain.advance(chain.start("ISSSS"), switches(spells, 4, cycle))

    assert_master_equation(result, solve, "IR", SIR_MARKS)


@pytest.mark.slow
def test_brief_edges_are_there_for_a_case_that_comes_late():
    """Until then nothing can happen, so the replica passes over the changes of the edges."""
    write_rows("edges.csv", ["i", "j", "t", "length"], [(1, 2, t, 0.01) for t in (0.1, 0.4, 0.7)])
    model = """
        time: {end: 7.5, step: 0.5}
        network:
          edges: {file: edges.csv, index: [i, j], time: t, duration: length, period: 1}
          line_list: false
        compartments: {S: 2, I: 0}
        transitions:
          infection: {from: S, to: I, per_capita: 20 * neighbours(I)}
        events:
          arrival: {at: 5.405, move: {from: S, to: I, count: 1}}
    """
    result = run(model, replicas=20_000)
    contact = np.array([0.005, 0.015, 0.035, 0.045, 0.065])
    assert_mean(result["trajectories/S"][:, -5:], np.exp(-20 * contact), power=0.02)


@pytest.mark.slow
def test_a_brief_contact_keeps_its_length_in_single_precision():
    """After day 2048 the clock's last digit is 21 seconds, and the contacts last 20 and 5."""
    rows = [(1, 2, 30_000, 20), (1, 2, 500_003, 5)]
    write_rows("edges.csv", ["i", "j", "t", "length"], rows)
    model = """
        time: {end: 3000, step: 1000, unit: day}
        network:
          edges: {file: edges.csv, time: t, duration: length, unit: s, period: 10 * 86400}
          line_list: false
        compartments: {S: 1, I: 1}
        transitions:
          infection: {from: S, to: I, per_capita: 86400 / 2500 * neighbours(I)}
    """
    result = run(model, replicas=20_000, precision="single")
    assert_mean(result["trajectories/S"][:, 1:], np.exp([-1, -2, -3]), power=0.08)


EVERY_RATE = """
    time: {end: 3, step: 1}
    parameters:
      beta: 1.2
      season: {times: [0, 1.25], values: [1, 0.5], interpolate: step}
    network:
      people: {file: people.csv, index: id, state: state, attributes: [risk, mood]}
      traits: {shedding: 0.5 + risk * risk}
      layers:
        home: {file: home.csv, index: [i, j], value: w, directed: true}
        work: {file: work.csv, index: [i, j], value: w, time: t, duration: length, period: 1.5}
    compartments: {S: 0, I: 0, Q: 0, R: 0}
    variables: {effort: 0.25}
    define: {N: S + I + R}
    transitions:
      at_home:
        from: S
        to: I
        per_capita: >
          beta * season * exp(-effort * risk) * neighbours(shedding * I + 0.25 * Q, home)
          * (1 + 0.8 * sin(4 * t))
      at_work:
        from: S
        to: I
        per_capita: beta * neighbours(I, work) / neighbours(N, work) / (1 + risk * R)
      crowded:
        from: S
        to: I
        rate: if(neighbours(I) > 1 + t / 2, beta, 0) * S
      sought:
        from: I
        to: Q
        per_capita: 0.7 + 0.3 * mood + (effort - 0.3) * neighbours(Q, home)
      recovery: {from: I, to: {R: risk / 2, Q: 1 - risk / 2}, rate: 0.3}
      release: {from: Q, to: R, per_capita: 0.5}
    events:
      campaign: {at: 0.75, set: {effort: 1}}
    outcomes: {I_end: final(I), Q_end: final(Q), R_end: final(R)}
"""
RISK, MOOD = np.array([1, 0.2, 2, 0, 0.7]), np.array([-1, 0.5, 0, 1, -0.5])
HOME = [(0, 1, 1), (1, 0, 0.5), (1, 2, 2), (2, 3, 1), (0, 4, 0.3), (3, 4, 1), (4, 2, 1.5)]


def write_every_rate():
    rows = zip(range(5), "ISSSS", RISK, MOOD, strict=True)
    write_rows("people.csv", ["id", "state", "risk", "mood"], rows)
    write_rows("home.csv", ["i", "j", "w"], HOME)
    write_rows("work.csv", ["i", "j", "w", "t", "length"], SPELLS)
    return EVERY_RATE


@pytest.mark.slow
def test_rates_of_every_kind():
    result = run(write_every_rate(), replicas=REPLICAS, trajectories=0)
    home = matrix(5, HOME, directed=True)

    def solve(scale):
        beta = 1.2 * scale

        def hazards(masks, t, inside):
            s, i, q, r = (masks[letter] for letter in "SIQR")
            effort, season = 0.25 if inside < 0.75 else 1, 1 if inside < 1.25 else 0.5
            work = matrix(5, present(SPELLS, inside, 1.5))
            shed = ((0.5 + RISK**2) * i + 0.25 * q) @ home
            yield (
                "S",
                "I",
                beta * season * np.exp(-effort * RISK) * shed * (1 + 0.8 * np.sin(4 * t)),
            )
            share = (i @ work) / np.maximum((s | i | r) @ work, 1e-9)
            yield "S", "I", beta * share / (1 + RISK * r.sum(1, keepdims=True))
            yield "S", "I", beta * (i @ (home + work) > 1 + inside / 2)
            yield "I", "Q", 0.7 + 0.3 * MOOD + (effort - 0.3) * (q @ home)
            each = 0.3 / np.maximum(i.sum(1, keepdims=True), 1)
            yield "I", "R", each * RISK / 2
            yield "I", "Q", each * (1 - RISK / 2)
            yield "Q", "R", 0.5

        chain = Chain("SIQR", 5, hazards)
        # The sums of weights are multiples of 0.1, and so cross 1 + t / 2 at multiples of 0.2.
        times = [0.75, 1.25, *np.arange(15) / 5, *switches(SPELLS, 3, 1.5)]
        return chain, chain.advance(chain.start("ISSSS"), np.round(times, 9))

    assert_master_equation(result, solve, "IQR", {"I": "IQR", "R": "R"})

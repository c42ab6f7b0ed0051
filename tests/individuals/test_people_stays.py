"""Stays, stages and a burn-in on a network, against closed forms."""

import numpy as np
import pytest
from scipy import stats

from ensembles import run
from laws import assert_law, assert_mean
from network_cases import ever, line_list, write_rows

pytestmark = pytest.mark.slow

# Each of the first people has one partner. Apart from them, some are in X, and some in Y.
PAIRS = """
    time: {end: 30, step: 0.5, burn_in: 0.5}
    dimensions: {place: [here, there]}
    parameters: {beta: 0.3}
    network:
      people: {file: people.csv, index: id, state: state, strata: place, attributes: frailty}
      edges: {file: edges.csv, index: [i, j]}
    compartments: {'S[place]': 0, 'I[place]': 0, 'E[place]': 0, 'R[place]': 0, 'D[place]': 0,
                   'X[place]': 0, 'Y[place]': 0, 'Z[place]': 0}
    transitions:
      infection[place]: {from: S, to: E, per_capita: beta * neighbours(I)}
      onset[place]: {from: E, to: R, stay: 2}
      ending[place]: {from: I, to: {R: 1 - frailty, D: frailty}, stay: 'weibull(3, 4)'}
      travel: {from: 'I["here"]', to: 'I["there"]', per_capita: 0.5}
      staged[place]: {from: X, to: Z, duration: 6, stages: 3, initial_stages: spread}
      begun[place]: {from: Y, to: Z, stay: 5, initial_stages: spread}
"""
COUNT = 50


def test_each_person_has_a_stay_of_their_own():
    states = "I" * COUNT + "S" * COUNT + "X" * 30 + "Y" * 30
    frailty = np.arange(len(states)) % 2 * 0.5
    rows = zip(range(len(states)), states, ["here"] * len(states), frailty, strict=True)
    write_rows("people.csv", ["id", "state", "place", "frailty"], rows)
    write_rows("edges.csv", ["i", "j"], [(k, COUNT + k) for k in range(COUNT)])
    result = run(PAIRS, replicas=1000)
    rows, stay, burn_in = line_list(result), stats.weibull_min(3, scale=4), 0.5
    assert rows["time"].min() == 0

    ended = rows["time"][rows["transition"] == "ending"] + burn_in
    assert_law(
        (stay.cdf(ended) - stay.cdf(burn_in)) / stay.sf(burn_in),
        stats.uniform(),
        stats.beta(1.05, 1),
    )
    infected = ever(result, "E")[COUNT : 2 * COUNT]
    assert_mean(infected, 1 - stay.expect(lambda length: np.exp(-0.3 * length)))
    assert not ever(result, "D")[:COUNT:2].any()
    assert_mean(ever(result, "D")[1:COUNT:2], 0.5, power=0.05)

    def times_of(transition):
        own = rows["transition"] == transition
        return dict(
            zip(rows["replica"][own] * 1000 + rows["person"][own], rows["time"][own], strict=True)
        )

    onsets = times_of("onset")
    assert [onsets[key] - time for key, time in times_of("infection").items()] == pytest.approx(
        [2] * len(times_of("infection"))
    )

    times = result.time[:8] + burn_in
    staged = np.mean([stats.gamma(k, scale=2).sf(times) for k in (1, 2, 3)], axis=0)
    assert_mean(result["trajectories/X"][:, :8, 0], 30 * staged)
    assert_mean(result["trajectories/Y"][:, :8, 0], 30 * (1 - times / 5))
    assert_mean(ever(result, "Y")[-30:], 1 - burn_in / 5)

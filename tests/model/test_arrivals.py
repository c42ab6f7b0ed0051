"""Counts in `to` that come from parameters or draws."""

import numpy as np
import pytest
from scipy import stats

from ensembles import assert_same_bits, check, failure, refusal, run
from laws import assert_independent, assert_law, assert_mean

BURSTS = """
    time: {end: 2, step: 0.37}
    parameters: {burst: 7, own: poisson(4), share: 1, mean: 3}
    compartments: {C: 2000, P: 0, D: 300, O: 0, E: 0, F: 0, G: 0, H: 0, N: 0, J: 40, K: 0,
                   L: 1, W: 0}
    transitions:
      lysis: {from: C, to: burst P, duration: 2, stages: 2}
      drawn: {from: D, to: (share * own) * O, per_capita: 1}
      cluster: {to: poisson(mean) E + (1 + poisson(2)) F, rate: 1.5}
      capped: {to: "min(poisson(2), 1) G + negative_binomial(2, 0.5) H", rate: 400}
      split: {from: J, to: {"binomial(2, 0.5) K": 0.5, none: 0.5}, duration: 0.01, stages: 2}
      last: {from: L, to: (5 * L) W, per_capita: 100}
    outputs:
      clusters: cumulative(cluster)
    outcomes:
      gap: first_time(L + W == 0)
    record: [C, P, D, O, E, F, G, H, K, W, clusters]
"""


def compound_poisson(rate, sizes):
    """The chances of 0, 1, 2... as the sum of a Poisson number of counts with these chances."""
    return np.fft.ifft(np.exp(rate * (np.fft.fft(sizes, 1 << 13) - 1))).real.clip(0)


@pytest.mark.parametrize(
    "options",
    [
        {},
        pytest.param({"method": "tau"}, marks=pytest.mark.slow),
        pytest.param({"method": "binomial", "dt": 0.01}, marks=pytest.mark.slow),
    ],
    ids=["ssa", "tau", "binomial"],
)
def test_counts_follow_their_laws(options):
    result = run(BURSTS, replicas=1500, **options)
    path = {name: result[f"trajectories/{name}"] for name in "CPDOEFGHKW"}
    end, k = result.time[-1], np.arange(200)
    # These hold at every output, also at one inside a leap.
    assert (path["P"] == 7 * (2000 - path["C"])).all()
    assert (path["O"] == result["parameters/own"][:, None] * (300 - path["D"])).all()
    assert (path["F"] >= result["trajectories/clusters"]).all()
    assert (np.diff(path["H"]) >= 0).all()
    assert (path["W"][:, -1] == 5).all() and np.isnan(result["outcomes/gap"]).all()
    assert_mean(path["C"][:, -1], 2000 * stats.gamma(2).sf(end))

    clusters = compound_poisson(1.5 * end, stats.poisson(3).pmf(k))
    assert_law(path["E"][:, -1], clusters, stats.poisson(4.5 * end))
    shifted = compound_poisson(1.5 * end, stats.poisson(2).pmf(k - 1))
    assert_law(path["F"][:, -1], shifted, compound_poisson(1.5 * end, k == 3))
    some = 400 * end * (1 - np.exp(-2))
    assert_law(path["G"][:, -1], stats.poisson(some), stats.poisson(1.02 * some))
    spread = compound_poisson(400 * end, stats.nbinom(0.5, 0.2).pmf(k))
    assert_law(path["H"][:, -1], spread, compound_poisson(400 * end, stats.poisson(2).pmf(k)))
    each = np.fft.fft([0.625, 0.25, 0.125], 128)
    assert_law(path["K"][:, -1], np.fft.ifft(each**40).real.clip(0), stats.binom(80, 0.27))
    assert_independent(path["E"][:, -1], path["H"][:, -1])


@pytest.mark.slow
def test_the_mean_field_takes_the_means():
    result = run(BURSTS, method="ode", replicas=2, settings={"burst": 2.5})
    end = result.time[-1]
    last = [result[f"trajectories/{name}"][0, -1] for name in "PEFHK"]
    assert np.allclose(last, [5000 * stats.gamma(2).cdf(end), 4.5 * end, 4.5 * end, 800 * end, 20])


@pytest.mark.slow
def test_every_layout_gives_the_same_bits():
    tabled = run(BURSTS, replicas=40, env={"EPISIM_FORM": "tabled"}, output="tabled.h5")
    assert_same_bits(run(BURSTS, replicas=40), tabled)


@pytest.mark.slow
def test_a_branching_process_in_many_patches_dies_out_as_often_as_it_should():
    """Each case has a Poisson number of offspring, so that q = exp(1.5 (q - 1))."""
    result = run(
        """
        time: {end: 40, step: 40}
        dimensions: {patch: 100}
        compartments: {"I[patch]": 1}
        transitions:
          spread[patch]: {from: I, to: poisson(1.5) I, per_capita: I < 25}
        outcomes: {"lost[patch]": first_time(I == 0), "highest[patch]": peak(I)}
        """,
        replicas=200,
    )
    last = result["trajectories/I"][:, -1]
    assert_mean((last == 0).ravel(), 0.41719, power=0.08)
    assert (np.isnan(result["outcomes/lost"]) == (last > 0)).all()
    assert (result["outcomes/highest"] >= last).all()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ssa", "tau"])
def test_an_impossible_count_stops_the_run(method):
    message = failure(BURSTS, method=method, settings={"share": 0.5})
    assert "the count in 'to' of drawn is " in message and ".5, not a whole number" in message


def test_check_shows_them():
    assert "dP/dt = lysis (times its count)" in check(BURSTS).stdout
    assert 'label="burst"' in check(BURSTS, "--dot").stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("burst: 7", "burst: 2.5", "the count in 'to' of lysis is 2.5, not a whole number"),
        ("to: burst P", "to: C P", "expected '+', but found 'P'"),
        ("to: burst P", "to: brust P", "did you mean 'burst'?"),
        ("to: burst P", "to: poisson(3)", "expected a compartment"),
        ("from: C,", "from: burst C,", "a count in 'from' must be a plain number"),
        ("mean: 3", "mean: -3", "poisson(mean) has impossible arguments"),
    ],
)
def test_mistakes_are_named(old, new, message):
    assert message in refusal(BURSTS.replace(old, new))

"""Generated networks, against what theory says of each kind."""

import re

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csgraph

from ensembles import assert_recorded
from networks import Network, described


def generated(keys, people=20000, **options):
    return Network(f"{{people: {people}, edges: {{generate: {keys}}}}}", **options)


def assert_follows(values, chances):
    """`chances` are those of 0, 1, ..., and the rare ones are pooled."""
    counts = np.bincount(values, minlength=len(chances))[: len(chances)]
    expected = len(values) * chances
    assert not counts[expected == 0].any()
    common = expected > 10
    gaps = (counts - expected)[common] ** 2 / expected[common]
    assert stats.chi2.sf(gaps.sum(), common.sum()) > 1e-4


def clustering(network):
    joined, degrees = network.matrix(), network.degrees()
    return (joined @ joined * joined).sum() / (degrees * (degrees - 1)).sum()


K = np.arange(400)


def test_erdos_renyi_has_binomial_degrees_everywhere():
    network = generated("erdos_renyi, mean_degree: 7.5")
    for part in np.split(network.degrees(), 4):
        assert_follows(part, stats.binom.pmf(K, 19999, 7.5 / 19999))
    assert clustering(network) < 1e-3
    assert (generated("erdos_renyi, mean_degree: size(network) - 1", 30).degrees() == 29).all()
    assert not generated("erdos_renyi, mean_degree: 0", 1).degrees().any()


@pytest.mark.parametrize(
    ("keys", "shares"),
    [
        ("degree: 4", K == 4),
        ("degree: {0: 1, 2: 3, 20: 1}", (K == 0) + 3 * (K == 2) + (K == 20)),
        ("degree: {file: d.csv, index: k, value: n}", 3 * (K == 2) + (K == 8)),
        ("mean_degree: 3", stats.poisson.pmf(K, 3)),
        ("mean_degree: 6, dispersion: 0.5", stats.nbinom.pmf(K, 0.5, 0.5 / 6.5)),
        ("exponent: 2.5, min_degree: 2, max_degree: 100", (K > 1) * (K < 101) / K.clip(1) ** 2.5),
    ],
)
def test_the_configuration_model_keeps_its_degrees(keys, shares):
    network = generated(f"degrees, {keys}", d="k,n\n2,30\n8,10\nTotal,40\n")
    degrees, pairs = network.degrees(), network.matrix().tocoo()
    assert_follows(degrees, shares / shares.sum())
    # The two ends of an edge are independent.
    product = np.mean(degrees[pairs.row] * degrees[pairs.col])
    assert product == pytest.approx(np.mean(degrees[pairs.row]) ** 2, rel=0.03)


def test_loops_and_double_edges_are_mended_or_reported():
    assert (generated("degrees, degree: 10", 30).degrees() == 10).all()
    said = described("{people: 20, edges: {generate: degrees, degree: {1: 1, 19: 1}}}")
    assert "edges are left out" in said


@pytest.mark.parametrize("rewiring", [0, 0.1, 1])
def test_a_small_world_loses_its_triangles_as_barrat_and_weigt_found(rewiring):
    network = generated(f"small_world, mean_degree: 6, rewiring: {rewiring}")
    assert network.degrees().mean() == 6
    assert clustering(network) == pytest.approx(0.6 * (1 - rewiring) ** 3, abs=0.012)


@pytest.mark.parametrize("keys", ["small_world, rewiring: 1", "preferential_attachment"])
def test_the_mean_degree_is_exact_up_to_a_complete_graph(keys):
    for people in [7, 8, 9]:
        assert generated(f"{keys}, mean_degree: 6", people).degrees().mean() == 6


def test_preferential_attachment_has_its_power_law():
    degrees = generated("preferential_attachment, mean_degree: 6").degrees()
    k = K.clip(1)
    assert_follows(degrees, (K >= 3) * 24 / (k * (k + 1) * (k + 2)))


def test_groups_are_complete_and_have_their_sizes():
    network = generated("groups, size: {1: 3, 2: 4, 5: 3}, size_exponent: 1")
    group = csgraph.connected_components(network.matrix())[1]
    sizes = np.bincount(group)
    assert np.array_equal(network.degrees(), sizes[group] - 1)
    assert np.array_equal(network.matrix().sum(axis=1), sizes[group] > 1)
    whole = np.isin(sizes, [1, 2, 5])
    assert (~whole).sum() <= 1
    assert_follows(sizes[whole], np.array([0, 0.3, 0.4, 0, 0, 0.3]))


def test_large_groups_can_be_sparse_and_some_people_have_none():
    rows = "".join(f"{i},{['a', 'b', 'NA', ''][i % 4]}\n" for i in range(4000))
    network = generated("groups, column: job, mean_degree: 5", "{file: p.csv}", p="id,job\n" + rows)
    pairs = network.matrix().tocoo()
    assert (pairs.row % 4 == pairs.col % 4).all() and (pairs.row % 4 < 2).all()
    assert_follows(network.degrees()[np.arange(4000) % 4 < 2], stats.binom.pmf(K, 999, 5 / 999))


def test_groups_match_as_identifiers_do():
    rows = "id,home\na,7\nb,7.0\nc,007\nd,1.1\ne,1.10\nf,100000\ng,1e+05\n"
    network = generated("groups, column: home", "{file: p.csv}", p=rows)
    assert set(network.entries()) == {("a", "b"), ("b", "a"), ("f", "g"), ("g", "f")}


def test_the_seed_and_the_layer_choose_the_graph():
    one = "{generate: erdos_renyi, mean_degree: 4, seed: %d}"
    first = Network(f"{{people: 99, layers: {{a: {one % 1}, b: {one % 1}}}}}")
    second = Network(f"{{people: 99, layers: {{b: {one % 1}, a: {one % 2}}}}}")
    assert first.entries("b") == second.entries("b")
    assert first.entries("b") != first.entries("a") != second.entries("a")


def test_every_machine_generates_the_recorded_graphs():
    said = described("""{people: 3000, layers: {
        a: {generate: erdos_renyi, mean_degree: 5},
        b: {generate: degrees, mean_degree: 5, dispersion: 0.3},
        c: {generate: degrees, exponent: 2.2},
        d: {generate: small_world, mean_degree: 4, rewiring: 0.2},
        e: {generate: preferential_attachment, mean_degree: 4},
        f: {generate: groups, size: {3: 1, 30: 1}, mean_degree: 6, size_exponent: 0.7}}}""")
    assert_recorded("generated_networks", re.search(r"checksum (\w+)", said)[1])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("erdos_reyni, mean_degree: 3", "did you mean 'erdos_renyi'?"),
        ("erdos_renyi", "mean_degree"),
        ("erdos_renyi, mean_degree: 1e6", "must be at most 999999"),
        ("erdos_renyi, mean_degree: 5000", "a layer can have at most"),
        ("erdos_renyi, mean_degree: 3, seed: 0.5", "must be a whole number"),
        ("small_world, mean_degree: 3, rewiring: 0", "even whole number"),
        ("degrees, degree: 3, exponent: 2", "one distribution"),
        ("degrees, degree: {two: 1}", "found 'two'"),
        ("degrees, degree: {2: 0}", "add up to 0"),
        ("degrees, degree: {file: d.csv}", "index"),
        ("groups, size: 0", "must be at least 1"),
        ("groups, column: home", "needs a table of people"),
    ],
)
def test_a_bad_generator_is_refused(keys, message):
    said = described(f"{{people: 1e6, edges: {{generate: {keys}}}}}", status=2)
    assert said.startswith("model.yaml:2:") and message in said

"""The samplers on the device, against SciPy's laws."""

import itertools

import mpmath
import numpy as np
import pytest
from scipy import stats

from maths_probe import HOST, REAL, Probes, as_reals, assert_same_bits, both_precisions

DRAWS = 400_000
OTHER_WIDTHS = {"double": [HOST, 1, 16], "single": [1, 16]}
COUNT_LIMIT = {"double": 2.0**53, "single": 2.0**24}
INF, NAN = np.inf, np.nan


@pytest.fixture(scope="module")
def probe():
    with Probes("samplers") as probes:
        yield probes


def hypergeometric_law(good, bad, draws):
    """SciPy's own takes time in proportion to the counts, so large ones go by a recurrence."""
    share, total = good / (good + bad), good + bad
    mean, variance = draws * share, draws * share * (1 - share) * (total - draws) / (total - 1)
    if variance > 1e11:
        return stats.norm(mean - 0.5, variance**0.5)
    reach = 10 * variance**0.5 + 10
    k = np.arange(max(0, draws - bad, int(mean - reach)), min(good, draws, int(mean + reach)) + 1.0)
    ratios = ((good - k) * (draws - k) / ((k + 1) * (bad - draws + k + 1)))[:-1]
    weights = np.exp(np.concatenate([[0], np.cumsum(np.log(ratios))]))
    return stats.rv_discrete(values=(k, weights / weights.sum()))


def or_normal(law):
    """With a variance this large, the normal law is closer than any test here could tell."""
    return law if law.var() < 1e11 else stats.norm(law.mean() - 0.5, law.std())


LAWS = {
    "uniform": lambda low, high: stats.uniform(low, high - low),
    "normal": stats.norm,
    "lognormal": lambda mean, sd: stats.lognorm(sd, scale=np.exp(mean)),
    "gamma": lambda shape, scale: stats.gamma(shape, scale=scale),
    "beta": stats.beta,
    "exponential": lambda mean: stats.expon(scale=mean),
    "poisson": lambda mean: or_normal(stats.poisson(mean)),
    "binomial": lambda n, p: or_normal(stats.binom(n, p)),
    "negative_binomial": lambda mean, size: stats.nbinom(size, size / (size + mean)),
    "hypergeometric": hypergeometric_law,
}
DISCRETE = ("poisson", "binomial", "negative_binomial", "hypergeometric")

# The sampler, its arguments, and those of a slightly wrong law.
CASES = [
    ("uniform", (-2, 5), (-1.98, 5)),
    ("normal", (3, 2), (3, 2.03)),
    ("lognormal", (1, 0.5), (1.01, 0.5)),
    ("exponential", (7,), (7.15,)),
    ("gamma", (0.1, 3), (0.102, 3)),
    ("gamma", (0.999, 1), (1.02, 1)),
    ("gamma", (1, 1), (1.02, 1)),
    ("gamma", (4.5, 0.1), (4.55, 0.1)),
    ("gamma", (1e6, 1), (1e6 + 20, 1)),
    ("beta", (0.1, 0.4), (0.102, 0.4)),
    ("beta", (2, 5), (2.03, 5)),
    ("beta", (3000, 0.9), (3000, 0.92)),
    ("poisson", (1e-3,), (1.5e-3,)),
    ("poisson", (0.3,), (0.31,)),
    ("poisson", (5,), (5.04,)),
    ("poisson", (31.9,), (32,)),
    ("poisson", (32,), (31.9,)),
    ("poisson", (100.5,), (100.7,)),
    ("poisson", (12345.6,), (12348,)),
    ("poisson", (1.6e7,), (1.6e7 + 80,)),
    ("binomial", (1, 0.3), (1, 0.306)),
    ("binomial", (7, 0.5), (7, 0.504)),
    ("binomial", (63, 0.5), (63, 0.5015)),
    ("binomial", (64, 0.5), (64, 0.5015)),
    ("binomial", (150, 0.7), (150, 0.701)),
    ("binomial", (1000, 0.02), (1000, 0.0201)),
    ("binomial", (625_000, 0.06), (625_000, 0.060006)),
    ("binomial", (2**24, 1e-7), (2**24, 1.02e-7)),
    ("binomial", (2**24, 1 - 2**-22), (2**24, 1 - 1.01 * 2**-22)),
    ("binomial", (2**24, 0.5), (2**24, 0.500003)),
    ("negative_binomial", (3, 0.2), (3, 0.206)),
    ("negative_binomial", (500, 10), (504, 10)),
    ("hypergeometric", (3, 4, 5), (30, 40, 5)),
    ("hypergeometric", (100, 900, 990), (101, 899, 990)),
    ("hypergeometric", (5000, 3000, 2000), (5001, 2999, 2000)),
    ("hypergeometric", (8e6, 8e6, 1), (8.1e6, 7.9e6, 1)),
]
DOUBLE_CASES = [
    ("gamma", (1e16, 1), (1e16 + 2e6, 1)),
    ("poisson", (1e10,), (1e10 + 2e3,)),
    ("poisson", (9e15,), (9e15 + 2e6,)),
    ("binomial", (8e9, 0.25), (8e9, 0.2500001)),
    ("binomial", (2**53, 1e-15), (2**53, 1.007e-15)),
    ("binomial", (2**53, 1e-14), (2**53, 1.002e-14)),
    ("binomial", (2**53, 0.5), (2**53, 0.5 + 1e-10)),
    ("binomial", (2**53, 0.9), (2**53, 0.9 + 1e-10)),
    ("hypergeometric", (2**52, 2**52, 2**51), (2**52, 2**52, 2**51 + 1e6)),
]


def fit(sample, law, edges):
    """The p-value of a chi-square test on the bins (edge, next edge]."""
    observed = np.bincount(np.searchsorted(edges, sample), minlength=edges.size + 1)
    expected = np.diff(law.cdf(edges), prepend=0, append=1) * sample.size
    return stats.chi2.sf(np.sum((observed - expected) ** 2 / (expected + 1e-9)), edges.size)


def edges_of(law, name, precision):
    """Thirty bins of equal chance and finer ones in the tails, on numbers that can be drawn."""
    tail = np.array([1e-4, 1e-3, 1e-2])
    edges = law.ppf(np.concatenate([tail, np.arange(1, 30) / 30, 1 - tail]))
    if name in DISCRETE:
        edges = np.floor(np.append(edges, edges.max() - 1))
    edges = np.unique(edges.astype(REAL[precision])).astype(float)
    if name not in DISCRETE:
        edges = edges[edges > 1e-30] if law.support()[0] == 0 else edges
        edges = edges[edges < 1 - 1e-5] if name == "beta" else edges
    return edges[(law.cdf(edges) > 5e-5) & (law.sf(edges) > 5e-5)]


@pytest.mark.parametrize(
    ("precision", "name", "arguments", "wrong"),
    [(precision, *case) for precision in REAL for case in CASES]
    + [("double", *case) for case in DOUBLE_CASES],
    ids=str,
)
def test_law(probe, precision, name, arguments, wrong):
    sample = probe(name, *arguments, precision=precision, count=DRAWS).astype(float)
    law = LAWS[name](*arguments)
    edges = edges_of(law, name, precision)
    assert law.support()[0] <= sample.min() and sample.max() <= law.support()[1]
    assert name not in DISCRETE or np.array_equal(sample, np.floor(sample))
    assert fit(sample, law, edges) > 1e-4
    assert fit(sample, LAWS[name](*wrong), edges) < 1e-6


@both_precisions
def test_huge_counts_skip_no_numbers(probe, precision):
    limit = COUNT_LIMIT[precision]
    for name, *arguments in [("poisson", 0.99 * limit), ("binomial", limit, 0.6)]:
        sample = probe(name, *arguments, precision=precision, count=DRAWS)
        assert stats.chisquare(np.bincount((sample % 256).astype(int), minlength=256))[1] > 1e-4


@both_precisions
def test_beta_with_tiny_shapes_is_a_coin(probe, precision):
    sample = probe("beta", 1e-6, 3e-6, precision=precision, count=DRAWS)
    assert abs(sample.mean() - 0.25) < 4 * np.sqrt(0.25 * 0.75 / DRAWS)


@both_precisions
def test_draws_on_one_stream_are_independent(probe, precision):
    first = probe("poisson", 40, precision=precision, count=DRAWS)
    second = probe("second_poisson", 40, 40, precision=precision, count=DRAWS)
    assert abs(np.corrcoef(first, second)[0, 1]) < 4 / np.sqrt(DRAWS)
    after_nothing = probe("second_poisson", 40, 0, precision=precision, count=DRAWS)
    assert np.array_equal(after_nothing, first)


@both_precisions
def test_inversion_is_exact_down_to_tiny_means(probe, precision):
    """A uniform just under P(X > k) gives more than k, and one just over it does not."""
    slack = 30 * np.finfo(REAL[precision]).eps
    for mean, n in itertools.product([1e-12, 1e-5, 0.5, 12, 31.5], [INF, 64, 2**24]):
        p = mean / n
        law = stats.poisson(mean) if n == INF else stats.binom(n, p)
        k = np.arange(200)
        k = k[law.pmf(k + 1) > 100 * slack * law.sf(0)]
        k = k[(k == 0) & (mean < 1) | (law.pmf(k) > 100 * slack)]
        assert k.size
        for side, expected in [(-1, k + 1), (1, k)]:
            uniform = law.sf(k) + side * slack * law.sf(0)
            found = probe("inversion", mean, p, uniform, precision=precision)
            assert np.array_equal(found, expected), (mean, n)


@both_precisions
def test_inversion_resolves_and_survives_the_smallest_uniform(probe, precision):
    words = as_reals([0, 0], precision), as_reals([0, 2**19], precision)
    smallest, small = probe("fine_uniform", *words, precision=precision)
    assert 0 < smallest <= 2**-53 and smallest < small < 2**-32
    means = np.linspace(0.01, 31.9, 1000)
    counts = probe("inversion", means, 0, smallest, precision=precision)
    assert (counts >= stats.poisson.isf(1e-5, means)).all()
    assert (stats.poisson.logpmf(counts, means) > np.log(1e-30)).all()


def rejection_laws(precision):
    """n, p and the mean, densest where the bounds are tightest."""
    rng = np.random.default_rng(1)
    top = COUNT_LIMIT[precision] / 4
    for mean in [32, *rng.uniform(32, 45, 25), *np.geomspace(45, top, 25)]:
        yield INF, 0, float(REAL[precision](mean))
        for p in (0.5, np.float32(rng.uniform(0.25, 0.5)), np.float32(rng.uniform(0, 0.25))):
            n = min(np.ceil(mean / float(p)), COUNT_LIMIT[precision])
            yield n, float(p), float(REAL[precision](n * float(p)))


@both_precisions
def test_the_hat_holds(probe, precision):
    ends = 0.5 - np.geomspace(1e-4, 0.05, 2000)
    u = np.concatenate([np.linspace(-0.45, 0.45, 10_000), ends, -ends])
    for n, p, mean in rejection_laws(precision):
        count = probe("proposal", n, p, mean, u, precision=precision)
        chance = probe("acceptance", n, p, mean, u, precision=precision)
        assert (chance <= 1).all() and not chance[(count < 0) | (count > n)].any(), (n, p, mean)


@pytest.mark.slow
def test_a_quick_attempt_is_right_or_unsure(probe):
    """A word stands for a range of u, and the uniforms are a hair from the chance of acceptance."""
    rng = np.random.default_rng(3)
    ends = np.geomspace(1, 2**28, 2000).astype(int)
    words = np.concatenate([rng.integers(0, 2**32, 20_000), ends - 1, 2**32 - ends])
    for n, p, mean in rejection_laws("double"):
        law = p, mean, as_reals(words, "double")
        for u in (words / 2**32 - 0.5, (words + 1 - 2**-20) / 2**32 - 0.5):
            count, chance = (probe(part, n, p, mean, u) for part in ("proposal", "acceptance"))
            over = probe("quick_attempt", *law, np.maximum(chance - 2**-31, 0))
            under = probe("quick_attempt", *law, chance)
            assert not np.isfinite(over).any() and not np.isinf(under[chance > 2**-53]).any()
            found = probe("quick_attempt", *law, rng.random(words.size))
            assert np.array_equal(found[np.isfinite(found)], count[np.isfinite(found)]), (n, p)
        assert mean > 1e6 or np.isnan(found[:20_000]).mean() < 0.012, (n, p, mean)


def test_a_quick_inversion_is_unsure_at_every_step(probe):
    rng = np.random.default_rng(4)
    mean = np.concatenate([np.geomspace(1e-9, 1, 2000), rng.uniform(0, 32, 50_000)])
    n = np.ceil(2 * mean * rng.choice([1, 1.3, 3, 30, 1e6], mean.size))
    k = np.maximum(np.floor(rng.normal(mean, 2 * mean**0.5)), 0)
    for p, tail in [(0, stats.poisson.sf(k, mean)), (mean / n, stats.binom.sf(k, n, mean / n))]:
        # Half of the margin is left for a less exact division.
        for uniform in (
            tail,
            tail + 0.7e-6 * (1 + mean),
            np.maximum(tail - 0.7e-6 * (1 + mean), 0),
        ):
            assert np.isnan(probe("quick_inversion", mean, p, uniform)).all()
        assert np.isnan(probe("quick_inversion", mean, p, rng.random(mean.size))).mean() < 0.005


def test_the_quick_form_makes_the_draws_of_the_exact_one(probe):
    rng = np.random.default_rng(5)
    mean = np.exp(rng.normal(3, 5, 2 * DRAWS))
    assert np.array_equal(probe("poisson", mean), probe("count_exactly", INF, 0, mean))
    p = rng.random(mean.size) ** 2 / 2
    n = np.minimum(np.ceil(mean / p), 2**53)
    assert np.array_equal(probe("binomial", n, p), probe("count_exactly", n, p, n * p))


def log_chance(k, n, p, mean):
    if n == INF:
        return k * mpmath.log(mean) - mpmath.loggamma(k + 1)
    p = mpmath.mpf(mean) / n
    return k * mpmath.log(p / (1 - p)) - mpmath.loggamma(k + 1) - mpmath.loggamma(n - k + 1)


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-13), ("single", 2e-6)])
def test_rejection_aims_at_the_true_chances(probe, precision, tolerance):
    """Errors are relative to the chance of the mode."""
    u = np.array([0, *np.linspace(-0.495, 0.495, 15)], REAL[precision]).astype(float)
    for n, p, mean in rejection_laws(precision):
        b = 2.53 * (mean * (1 - p)) ** 0.5 + 1.15
        a = 0.0248 * b + 0.01 * p - 0.0873
        slope = b + a / (0.5 - np.abs(u)) ** 2
        counts = probe("proposal", n, p, mean, u, precision=precision).astype(float)
        chances = probe("acceptance", n, p, mean, u, precision=precision) / slope
        possible = (counts >= 0) & (counts <= n)
        with mpmath.workprec(160):
            logs = [log_chance(mpmath.mpf(k), n, p, mean) for k in counts[possible]]
            expected = [float(mpmath.exp(value - logs[0])) for value in logs]
        np.testing.assert_allclose(chances[possible] / chances[0], expected, rtol=0, atol=tolerance)


CERTAIN = {
    "uniform": [(2, 2, 2), (3, 2, NAN), (0, INF, NAN)],
    "normal": [(5, 0, 5), (0, -1, NAN), (INF, 1, NAN), (0, INF, NAN)],
    "lognormal": [(0, 0, 1), (0, -1, NAN)],
    "gamma": [(0, 1, 0), (2, 0, 0), (-1, 1, NAN), (1, -1, NAN), (INF, 1, NAN)],
    "beta": [(0, 1, NAN), (1, -1, NAN), (INF, 1, NAN)],
    "exponential": [(0, 0), (-1, NAN), (INF, NAN)],
    "poisson": [(0, 0), (-1, NAN), (INF, NAN)],
    "binomial": [(0, 0.5, 0), (99, 0, 0), (2**24, 1, 2**24), (-1, 0.5, NAN), (2.5, 0.5, NAN)]
    + [(9, -0.1, NAN), (9, 1.1, NAN), (INF, 0.5, NAN)],
    "negative_binomial": [(0, 2, 0), (0, INF, 0), (-1, 2, NAN), (1, 0, NAN), (1, -1, NAN)],
    "hypergeometric": [(5, 7, 0, 0), (5, 7, 12, 5), (0, 7, 3, 0), (5, 0, 3, 3), (0, 0, 0, 0)]
    + [(5, 7, 13, NAN), (-1, 7, 3, NAN), (5, 7, 0.5, NAN)],
}


@both_precisions
@pytest.mark.parametrize("name", CERTAIN)
def test_degenerate_and_invalid_arguments(probe, name, precision):
    *arguments, expected = np.array(CERTAIN[name]).T
    np.testing.assert_array_equal(probe(name, *arguments, precision=precision), expected)


@both_precisions
@pytest.mark.parametrize("name", [*LAWS, "second_poisson"])
def test_width_host_and_neighbours_change_no_bit(probe, name, precision):
    """Neighbouring lanes are in different regimes, and some have wild arguments."""
    rng, count = np.random.default_rng(2), 50_000
    x = np.exp(rng.normal(2, 4, (3, count)))
    if name in ("binomial", "hypergeometric"):
        x = np.floor(x)
    if name == "binomial":
        x[1] = rng.random(count) ** 3
    largest = np.finfo(REAL[precision]).max
    wild = [0, -1, 1, 1e-30, 1e30, COUNT_LIMIT[precision], largest, INF, NAN]
    x = np.where(rng.random(x.shape) < 0.1, rng.choice(wild, x.shape), x)
    expected = probe(name, *x, precision=precision)
    assert np.isnan(expected[np.isnan(x[0])]).all() and np.isfinite(expected).mean() > 0.3
    for width in OTHER_WIDTHS[precision]:
        assert_same_bits(probe(name, *x, precision=precision, width=width), expected, *x)

"""Philox, the draws of an exact event and the elementary functions, on the device."""

import itertools

import mpmath
import numpy as np
import pytest
from scipy import stats

from maths_probe import HOST, REAL, WORD, Probes, as_reals, assert_same_bits, both_precisions
from support import REFERENCE_DATA, needs_reference_data

OTHER_WIDTHS = {"double": [HOST, 1, 2, 4, 16], "single": [1, 2, 4, 16]}
SINE_LIMIT = {"double": 2.0**46, "single": 2.0**20}
# The most error allowed, in units of the last place, and the true function.
FUNCTIONS = {
    "log": (1.5, mpmath.log),
    "log10": (0.51, mpmath.log10),
    "log1p": (1.5, mpmath.log1p),
    "exp": (0.8, mpmath.exp),
    "expm1": (1.6, mpmath.expm1),
    "sin": (1.1, mpmath.sin),
    "cos": (1.1, mpmath.cos),
    "tanh": (2.0, mpmath.tanh),
    "pow": (1.2, mpmath.power),
}
POINTS = 1500


@pytest.fixture(scope="module")
def probe():
    with Probes("functions") as probes:
        yield probes


def spread(rng, low, high):
    return np.exp(rng.uniform(np.log(float(low)), np.log(float(high)), POINTS))


def arguments_of(name, precision):
    """Points all over the function's domain, and close to where it is hard."""
    rng, info = np.random.default_rng(1), np.finfo(REAL[precision])
    sign, top = rng.choice([-1, 1], POINTS), float(np.log(info.max)) - 0.01
    small, anywhere = sign * spread(rng, info.eps, 1), spread(rng, info.tiny, info.max / 2)
    if name == "pow":
        x = np.concatenate([anywhere, 1 + small / 2, rng.uniform(0.5, 2, POINTS)])
        x = x.astype(REAL[precision])
        x = x[x != 1]
        return x, (rng.uniform(2 - top, top, x.size) / np.log(x)).astype(x.dtype)
    if name in ("log", "log10"):
        parts = [anywhere, 1 + small / 2, rng.uniform(0.25, 4, POINTS)]
    elif name == "log1p":
        parts = [anywhere, small * 0.999, rng.uniform(-1, 2, POINTS)]
    elif name in ("sin", "cos"):
        far = sign * spread(rng, 1, SINE_LIMIT[precision] - 2)
        parts = [small, far, np.rint(far / (np.pi / 2)) * (np.pi / 2)]
    else:
        parts = [small, rng.uniform(2 - top, top, POINTS), rng.uniform(-3, 3, POINTS)]
    return (np.concatenate(parts).astype(REAL[precision]),)


def special_values(precision):
    info = np.finfo(REAL[precision])
    sizes = [0, 0.5, 1, 2, 2.5, 3, 1e3, 2.0**60, info.tiny, info.max, np.inf, np.nan]
    if precision == "double":
        sizes.append(info.smallest_subnormal)
    return np.array(sizes + [-size for size in sizes], REAL[precision])


def special_pairs(precision):
    return np.array(list(itertools.product(special_values(precision), repeat=2))).T


def any_bits(precision, seed, count=20_000):
    """Reals of every size, with NaNs among them."""
    real = REAL[precision]
    values = np.frombuffer(np.random.default_rng(seed).bytes(count * real().itemsize), real)
    return values.copy()


def with_one_nan(values):
    return np.where(np.isnan(values), values.dtype.type(np.nan), values)


def worst_error(probe, name, precision):
    arguments = arguments_of(name, precision)
    found = probe(name, *arguments, precision=precision)
    with mpmath.workprec(160):
        truth = [FUNCTIONS[name][1](*map(float, point)) for point in zip(*arguments, strict=True)]
        errors = [abs(true - float(value)) for true, value in zip(truth, found, strict=True)]
        units = np.spacing(np.abs(np.array(truth, float).astype(found.dtype)))
        return np.max([float(e / float(unit)) for e, unit in zip(errors, units, strict=True)])


@both_precisions
@pytest.mark.parametrize("name", FUNCTIONS)
def test_accuracy(probe, name, precision):
    assert worst_error(probe, name, precision) <= FUNCTIONS[name][0]


@both_precisions
@pytest.mark.parametrize("name", FUNCTIONS)
def test_special_values_follow_c(probe, name, precision):
    arguments = special_pairs(precision) if name == "pow" else [special_values(precision)]
    with np.errstate(all="ignore"):
        expected = np.array(getattr(np, name)(*(a.astype(np.longdouble) for a in arguments)))
        expected = expected.astype(REAL[precision])
    if name in ("sin", "cos"):
        expected[np.abs(arguments[0]) > SINE_LIMIT[precision]] = np.nan
    if precision == "single":
        expected[np.abs(expected) < np.finfo(np.float32).tiny] *= 0
    found = probe(name, *arguments, precision=precision)
    np.testing.assert_allclose(found, expected, rtol=2 * np.finfo(found.dtype).eps)
    assert np.array_equal(np.signbit(found), np.signbit(with_one_nan(expected)))


@both_precisions
def test_representable_powers_are_exact(probe, precision):
    info = np.finfo(REAL[precision])
    cases = [
        (base, power, float(base**power))
        for base in range(-300, 301)
        for power in range(1, 60)
        if abs(base**power) <= 2 ** (info.nmant + 1)
    ]
    cases += [(2, power, 2.0**power) for power in range(info.minexp, info.maxexp)]
    cases += [(root * root, 0.5, root) for root in range(1, 4000)]
    x, y, expected = np.array(cases, REAL[precision]).T
    assert_same_bits(probe("pow", x, y, precision=precision), expected.copy(), x, y)


@both_precisions
def test_log10_is_exact_at_powers_of_ten(probe, precision):
    most = {"double": 307, "single": 37}[precision]
    powers = range(-most, most + 1)
    found = probe("log10", [float(f"1e{power}") for power in powers], precision=precision)
    assert found.tolist() == list(powers)


@both_precisions
def test_mod_is_pythons(probe, precision):
    rng = np.random.default_rng(2)
    plain = [rng.integers(-1000, 1000, 5000) / 10, rng.integers(-70, 70, 5000) / 10]
    wild = [any_bits(precision, 3), any_bits(precision, 4)]
    with np.errstate(all="ignore"):
        x, y = np.hstack([special_pairs(precision), plain, wild]).astype(REAL[precision])
        expected = with_one_nan(np.mod(x, y))
    assert_same_bits(probe("mod", x, y, precision=precision), expected, x, y)


@both_precisions
def test_round_takes_halves_away_from_zero(probe, precision):
    real = REAL[precision]
    big = 2.0 ** np.finfo(real).nmant
    x = [0, 0.5, np.nextafter(real(0.5), real(0)), 1.5, 2.5, 2.4, big - 0.5, big + 1, np.inf]
    expected = [0, 1, 0, 2, 3, 2, big, big + 1, np.inf]
    for sign in (1, -1):
        found = probe("round", sign * np.array(x, real), precision=precision)
        assert_same_bits(found, sign * np.array(expected, real), x)


@both_precisions
@pytest.mark.parametrize("name", [*FUNCTIONS, "mod", "round"])
def test_width_and_host_change_no_bit(probe, name, precision):
    ordinary = arguments_of("pow" if name == "mod" else name, precision)
    wild = [any_bits(precision, 5), any_bits(precision, 6)]
    x, y = np.hstack([[ordinary[0], ordinary[-1]], special_pairs(precision), wild])
    expected = probe(name, x, y, precision=precision)
    for width in OTHER_WIDTHS[precision]:
        assert_same_bits(probe(name, x, y, precision=precision, width=width), expected, x, y)


@both_precisions
def test_expm1_of_a_small_number_does_not_depend_on_the_other_lanes(probe, precision):
    sizes = [0, *np.geomspace(np.finfo(REAL[precision]).tiny, 0.35, 3000), *np.linspace(0, 0.35)]
    x = np.concatenate([np.negative(sizes), sizes])
    options = {"precision": precision, "width": 4}
    beside_large = probe("expm1", np.column_stack([x, np.ones_like(x)]).ravel(), **options)[::2]
    assert_same_bits(probe("expm1", x, **options), beside_large, x)


def philox(probe, seed, counters, precision, width):
    arguments = [as_reals(counter, precision) for counter in counters]
    options = {"precision": precision, "width": width, "seed": seed}
    words = [probe(f"philox{i}", *arguments, **options) for i in range(4)]
    return np.array(words).view(WORD[precision])


@needs_reference_data
@both_precisions
def test_philox_gives_the_known_answers(probe, precision):
    lines = (REFERENCE_DATA / "random123" / "kat_vectors").read_text().splitlines()
    cases = [line.split()[2:] for line in lines if line.split()[:2] == ["philox4x32", "7"]]
    assert len(cases) == 3
    for case, width in itertools.product(cases, [8, *OTHER_WIDTHS[precision]]):
        words = [int(word, 16) for word in case]
        counters = [[word] * 16 for word in words[:4]]
        found = philox(probe, words[4] | words[5] << 32, counters, precision, width)
        assert (words[6:] == found.T).all()


@both_precisions
def test_vector_philox_is_random123s(probe, precision):
    """The host runs Random123's own code. High halves of the counter words are ignored."""
    counters = np.random.default_rng(7).integers(0, 2**64, (4, 4096), np.uint64)
    expected = philox(probe, 0xFEDCBA9876543211, counters % 2**32, "double", HOST)
    for width in (1, 2, 4, 8, 16):
        found = philox(probe, 0xFEDCBA9876543211, counters, precision, width)
        assert np.array_equal(found, expected)


def word_pairs():
    """Random words, with runs of leading zeros and ones, and the extremes."""
    rng = np.random.default_rng(8)
    words = rng.integers(0, 2**32, (2, 60_000), np.uint64)
    words[:, 20_000:] >>= rng.integers(0, 33, (2, 40_000), np.uint64)
    words[:, 40_000:] ^= np.uint64(2**32 - 1)
    ends = np.array(list(itertools.product([0, 2**31 - 1, 2**31, 2**32 - 1], repeat=2)), np.uint64)
    return np.hstack([words, ends.T])


def fraction(high, low):
    return ((high << 20) + low % 2**20) / 2**52


@both_precisions
def test_choice_is_the_stated_bits(probe, precision):
    a, b = word_pairs()
    expected = fraction(a, b) if precision == "double" else (a >> 8) / 2**24
    for width in (8, *OTHER_WIDTHS[precision]):
        words = as_reals(a, precision), as_reals(b, precision)
        assert np.array_equal(probe("choice", *words, precision=precision, width=width), expected)


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-9), ("single", 3e-7)])
def test_wait_has_a_small_relative_error(probe, precision, tolerance):
    a, b = word_pairs()
    words = as_reals(a, precision), as_reals(b, precision)
    found = probe("wait", *words, precision=precision)
    np.testing.assert_allclose(found, -np.log(fraction(b, a) + 2**-53), rtol=tolerance)
    for width in OTHER_WIDTHS[precision]:
        assert_same_bits(probe("wait", *words, precision=precision, width=width), found, a, b)


def two_waits(probe, words, precision="double", **options):
    words = [as_reals(word, precision) for word in words]
    return [probe(f"{n}_wait", *words, precision=precision, **options) for n in ("first", "second")]


def test_two_waits_add_up_to_the_logarithm_of_a_product(probe):
    a, b = word_pairs()
    words = [a, b, np.roll(a, 1), np.roll(b, 1)]
    first, second = two_waits(probe, words)
    product = (fraction(b, a) + 2**-53) * (fraction(words[3], words[2]) + 2**-53)
    np.testing.assert_allclose(first + second, -np.log(product), rtol=1e-9)
    assert first.min() > 0 and second.min() > 0
    for width in OTHER_WIDTHS["double"]:
        assert np.array_equal(two_waits(probe, words, width=width), [first, second])


@both_precisions
@pytest.mark.parametrize("rare", [None, 0, 2])
def test_two_waits_and_two_choices_are_independent(probe, precision, rare):
    """Also if one of the choices falls on a channel that has a chance of one in a million."""
    words = np.random.default_rng(3).integers(0, 2**32, (4, 1_000_000), np.uint64)
    choices = list(words[[n for n in (0, 2) if n != rare]] / 2**32)
    if rare is not None:
        words[rare] >>= np.uint64(20)
    waits = two_waits(probe, words, precision)
    uniforms = [stats.expon.cdf(wait) for wait in waits] + choices
    counts, _ = np.histogramdd(uniforms, bins=8, range=[(0, 1)] * len(uniforms))
    assert stats.chisquare(counts.ravel()).pvalue > 1e-4
    for wait in waits:
        assert stats.kstest(wait, "expon").pvalue > 1e-4

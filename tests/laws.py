"""Statistical checks. Each shows its power, by also rejecting something slightly wrong."""

import numpy as np
from scipy import stats

LEVEL = 1e-4
MOST_ERRORS = 4.5  # standard errors; many means are often checked at once


def chi_square(sample, probabilities):
    """The p-value of whole numbers under the probabilities of 0, 1, 2..., with thin bins pooled."""
    observed = np.bincount(np.asarray(sample, int), minlength=len(probabilities) + 1)
    observed = np.append(observed[: len(probabilities)], observed[len(probabilities) :].sum())
    expected = len(sample) * np.append(probabilities, max(1 - np.sum(probabilities), 0))
    starts, pooled = [0], 0
    for at, count in enumerate(expected):
        pooled += count
        if pooled >= 20 and expected[at + 1 :].sum() >= 20:
            starts, pooled = [*starts, at + 1], 0
    observed, expected = np.add.reduceat(observed, starts), np.add.reduceat(expected, starts)
    return stats.chi2.sf(((observed - expected) ** 2 / expected).sum(), len(starts) - 1)


def p_value(sample, law):
    """A law is one of SciPy's, or an array of probabilities."""
    if isinstance(law, np.ndarray):
        return chi_square(sample, law)
    if hasattr(law, "pmf"):
        return chi_square(sample, law.pmf(np.arange(law.ppf(1 - 1e-9) + 1)))
    return stats.kstest(sample, law.cdf).pvalue


def assert_law(sample, law, unlike):
    assert p_value(sample, law) > LEVEL
    assert p_value(sample, unlike) < LEVEL, "the test is too weak to tell the laws apart"


def errors(sample, mean):
    """How many standard errors the means along the first axis are from `mean`, at worst."""
    sample = np.asarray(sample, float)
    error = sample.std(0, ddof=1) / np.sqrt(len(sample))
    return np.max(np.abs(sample.mean(0) - mean) / np.maximum(error, 1e-9))


def assert_mean(sample, mean, power=0.03):
    """Also checks that a mean higher by the share `power` would have been noticed."""
    assert errors(sample, mean) < MOST_ERRORS, f"{np.mean(sample, 0)} is not {mean}"
    assert errors(sample, np.multiply(mean, 1 + power)) > MOST_ERRORS, "the test is too weak"


def assert_independent(a, b):
    assert abs(stats.spearmanr(a, b)[0]) * np.sqrt(len(a)) < MOST_ERRORS

"""Runs the reproducible maths on arrays, through tests/drivers/maths.c."""

import struct
import subprocess

import numpy as np
import pytest

from support import DRIVERS, ROOT

# In the order of the cases in tests/drivers/maths_probe.cl.
NAMES = {
    "functions": "log log10 log1p exp expm1 sin cos tanh pow mod round choice wait "
    "first_wait second_wait philox0 philox1 philox2 philox3",
    "samplers": "uniform normal lognormal gamma beta exponential poisson binomial "
    "negative_binomial hypergeometric second_poisson fine_uniform inversion "
    "quick_inversion quick_attempt count_exactly proposal acceptance",
    "densities": "poisson binomial negative_binomial beta_binomial rounded_normal",
}
REAL = {"double": np.float64, "single": np.float32}
WORD = {"double": np.uint64, "single": np.uint32}
HOST = 0  # as a width
WIDEST = 16

both_precisions = pytest.mark.parametrize("precision", REAL)


class Probes:
    """Calls one group of functions. Each precision and width is compiled once, on first use."""

    def __init__(self, group):
        self.group = group
        self.driver = subprocess.Popen(
            [DRIVERS / "maths", group, ROOT / "tests" / "drivers" / "maths_probe.cl"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.communicate()
        assert self.driver.returncode == 0

    def __call__(self, name, *arguments, precision="double", width=8, count=None, seed=1):
        """Arguments broadcast, to `count` items if that is given. Item i is replica i."""
        count = count or np.broadcast(*arguments).size
        padded = -(-count // WIDEST) * WIDEST
        rows = np.zeros((4, padded), REAL[precision])
        for row, argument in zip(rows, arguments, strict=False):
            row[:count] = argument
        which = NAMES[self.group].split().index(name)
        request = struct.pack("=Q4I", seed, which, padded, width, precision == "single")
        self.driver.stdin.write(request + rows.tobytes())
        self.driver.stdin.flush()
        answer = self.driver.stdout.read(rows[0].nbytes)
        assert len(answer) == rows[0].nbytes, "the driver failed"
        return np.frombuffer(answer, REAL[precision])[:count]


def assert_same_bits(found, expected, *arguments):
    unsigned = f"u{found.itemsize}"
    for i in np.flatnonzero(found.view(unsigned) != expected.view(unsigned))[:1]:
        raise AssertionError(f"{found[i]!r} is not {expected[i]!r} at {[a[i] for a in arguments]}")


def as_reals(words, precision):
    """Random words travel in the bits of reals."""
    return np.asarray(words, WORD[precision]).view(REAL[precision])

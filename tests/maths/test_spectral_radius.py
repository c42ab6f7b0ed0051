"""Large sparse matrices on which power iteration is slow, against formulas and LAPACK."""

import re

import numpy as np
import pytest
from scipy import linalg, sparse

from ensembles import check

RANDOM = np.random.default_rng(1)


def chain(n, below=1.0, above=1.0, diagonal=0.0):
    below, diagonal, above = np.full(n - 1, below), np.full(n, diagonal), np.full(n - 1, above)
    return sparse.diags_array([below, diagonal, above], offsets=[-1, 0, 1], shape=(n, n))


def wave(n):
    return 2 * np.cos(np.pi / (n + 1))


def uneven_chain():
    diagonal, links = RANDOM.uniform(1, 1.1, 5000), RANDOM.uniform(0.5, 0.6, 4999)
    return chain(5000, links, links, diagonal), linalg.eigvalsh_tridiagonal(diagonal, links)[-1]


def one_way_ring():
    weights, at = RANDOM.lognormal(size=1000), np.arange(1000)
    return sparse.coo_array((weights, (at, (at + 1) % 1000))), np.exp(np.log(weights).mean())


def ring_with_drift():
    matrix = chain(500, 4.0, 0.25, RANDOM.uniform(size=500)).toarray()
    matrix[0, -1], matrix[-1, 0] = 4, 0.25
    return matrix, np.abs(linalg.eigvals(matrix)).max()


def weakly_linked():
    blocks = [RANDOM.uniform(size=(20, 20)) for _ in range(15)]
    blocks = [block / block.sum(axis=1, keepdims=True) for block in blocks]
    matrix = linalg.block_diag(*blocks) + 1e-5 * (RANDOM.uniform(size=(300, 300)) < 0.01)
    return matrix, np.abs(linalg.eigvals(matrix)).max()


def chain_and_hub():
    matrix = chain(400).toarray()
    matrix[0, 2:] = matrix[2:, 0] = 1e-4
    return matrix, linalg.eigvalsh(matrix)[-1]


def chains_in_a_row():
    matrix = sparse.block_diag([chain(300), chain(302), chain(301)]).tolil()
    matrix[10, 400] = matrix[500, 700] = 5
    return matrix, wave(302)


CASES = {
    "chain": (chain(1000, 0.1, 0.1, 1), 1 + 0.1 * wave(1000)),
    "periodic chain": (chain(1000), wave(1000)),
    "tiny entries": (chain(1000) * 1e-30, 1e-30 * wave(1000)),
    "river": (chain(3000, 4.0, 0.25), wave(3000)),
    "one-way chain": (chain(1000, 0.0, 3.0, 0.5), 0.5),
    "nilpotent": (chain(1000, 0.0, 3.0), 0),
    "grid": (sparse.kronsum(chain(90), chain(70)), wave(90) + wave(70)),
    "grid with a drift": (sparse.kronsum(chain(900, 9.0), chain(5)), 3 * wave(900) + wave(5)),
    "ring with a drift": ring_with_drift(),
    "uneven chain": uneven_chain(),
    "one-way ring": one_way_ring(),
    "weakly linked": weakly_linked(),
    "chain and hub": chain_and_hub(),
    "chains in a row": chains_in_a_row(),
}


@pytest.mark.parametrize("name", CASES)
def test_the_radius_is_found_to_twelve_digits(name):
    matrix, radius = sparse.coo_array(CASES[name][0]), float(CASES[name][1])
    rows = np.column_stack([matrix.row + 1, matrix.col + 1, matrix.data])
    np.savetxt("m.csv", rows, "%d,%d,%.17g", header="i,j,x", comments="")
    done = check(f"""
        time: {{end: 1}}
        dimensions: {{patch: {matrix.shape[0]}}}
        parameters:
          M[a in patch, b in patch]: {{file: m.csv, index: [i, j], value: x, default: 0}}
          gap: abs(spectral_radius(M) - {radius!r})
        compartments: {{S: 1}}
        transitions: {{death: {{from: S, per_capita: gap}}}}
        """)
    assert float(re.search(r"gap = .* = (.*)", done.stdout)[1]) <= 1e-12 * radius

"""The master equation of a few people on a network, and what a result holds of each person."""

import itertools
from pathlib import Path

import h5py
import numpy as np
from scipy import integrate, stats

from laws import LEVEL, MOST_ERRORS, chi_square


def write_rows(path, header, rows):
    Path(path).write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))


def ever(result, compartment):
    with h5py.File(result.path) as file:
        return file["ever"][compartment][()]


def line_list(result):
    """The columns, with names in place of the numbers of compartments, transitions and layers."""
    columns = {}
    with h5py.File(result.path) as file:
        for name, column in file["line_list"].items():
            if "names" in column.attrs:
                columns[name] = np.array([*column.attrs["names"].split(" "), ""])[column[()]]
            else:
                columns[name] = column[()]
    return columns


class Chain:
    """Every combination of some people's compartments, which are letters.

    `hazards(masks, t, inside)` yields (old compartment, new compartment, rates). `masks` has an
    array of booleans for each letter, [combination][person], and the rates broadcast to that shape.
    """

    def __init__(self, letters, people, hazards):
        self.letters, self.hazards = letters, hazards
        self.states = np.array(list(itertools.product(range(len(letters)), repeat=people)))
        self.strides = len(letters) ** np.arange(people)[::-1]
        self.masks = {letter: self.states == k for k, letter in enumerate(letters)}

    def start(self, *states):
        """Each of these strings of letters is as likely as another."""
        chances = np.zeros(len(self.states))
        for state in states:
            chances[self.strides @ [self.letters.index(letter) for letter in state]] += 1
        return chances / len(states)

    def flow(self, t, chances, inside):
        change = np.zeros_like(chances)
        for old, new, rates in self.hazards(self.masks, t, inside):
            flux = self.masks[old] * rates * chances[:, None]
            shift = (self.letters.index(new) - self.letters.index(old)) * self.strides
            rows, people = np.nonzero(flux)
            change += np.bincount(rows + shift[people], flux[rows, people], len(chances))
            change -= flux.sum(1)
        return change

    def advance(self, chances, times):
        """Nothing jumps between two of the times, and hazards are told a time inside each span."""
        for start, end in itertools.pairwise(sorted(set(times))):
            chances = integrate.solve_ivp(
                self.flow, (start, end), chances, args=((start + end) / 2,), rtol=1e-6, atol=1e-10
            ).y[:, -1]
        return chances

    def share(self, chances, letters):
        """Each person's chance of being in one of these compartments."""
        return chances @ sum(self.masks[letter] for letter in letters)

    def joint(self, chances, letters):
        """The law of the counts of these compartments, as the digits of one number."""
        digits = sum(self.masks[letter].sum(1) * 10**k for k, letter in enumerate(letters))
        return np.bincount(digits, np.maximum(chances, 0))


def agreement(result, chain, chances, letters, marks):
    """The p-values of the final counts, which are outcomes, and of the worst person's chance.

    `marks` maps a compartment to those in which one who has ever been in it may be now.
    """
    digits = sum(result[f"outcomes/{letter}_end"] * 10**k for k, letter in enumerate(letters))
    worst = 0
    for compartment, later in marks.items():
        chance = np.clip(chain.share(chances, later), 1e-9, 1 - 1e-9)
        error = np.sqrt(chance * (1 - chance) / len(digits))
        worst = max(worst, np.max(np.abs(ever(result, compartment) - chance) / error))
    return chi_square(digits, chain.joint(chances, letters)), 2 * stats.norm.sf(worst)


def assert_master_equation(result, solve, letters, marks):
    """`solve(scale)` gives the chain and its final chances, with infection scaled by that."""
    counts, people = agreement(result, *solve(1), letters, marks)
    assert counts > LEVEL
    assert people > 2 * stats.norm.sf(MOST_ERRORS)
    assert min(agreement(result, *solve(1.04), letters, marks)) < LEVEL, "the test is too weak"

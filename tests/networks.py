"""Contact networks as episim reads or generates them."""

import json
from pathlib import Path

import numpy as np
from scipy import sparse

from ensembles import write
from support import DRIVERS, REFERENCE_DATA, episim, execute

WORKPLACE = REFERENCE_DATA / "networks"


def model_with(network, time="{end: 10, unit: day}", more="", strata="", **tables):
    """A model of which only the network matters. `e="..."` saves the table e.csv."""
    for name, text in tables.items():
        write(text, f"{name}.csv")
    Path("model.yaml").write_text(
        f"time: {time}\nnetwork: {network}\n{more}\n"
        + ("" if "compartments" in more else "compartments: {S: size(network), R: 0}\n")
        + f"transitions: {{'leave{strata}': {{from: S, to: R, per_capita: 1}}}}\n"
    )
    return "model.yaml"


class Network(dict):
    """What tests/drivers/contacts.c prints."""

    def __init__(self, *arguments, **options):
        done = execute(DRIVERS / "contacts", model_with(*arguments, **options))
        super().__init__(json.loads(done.stdout))
        given = [bytes.fromhex(text).decode() for text in self["identifiers"]]
        self.names = given or [str(i + 1) for i in range(self["people"])]

    def matrix(self, layer="", side="out"):
        rows = self["layers"][layer][side]
        shape = (self["people"],) * 2
        matrix = sparse.csr_array((rows["weights"], rows["other"], rows["first"]), shape)
        assert matrix.has_canonical_format and not matrix.diagonal().any()
        return matrix

    def degrees(self, layer=""):
        matrix = self.matrix(layer)
        assert (matrix != matrix.T).nnz == 0
        return np.diff(matrix.indptr)

    def entries(self, layer="", side="out"):
        """The weight, or else the spells, of each pair of identifiers."""
        rows, pairs = self["layers"][layer][side], self.matrix(layer, side).tocoo()
        first = rows["first_spell"]
        return {
            (self.names[i], self.names[j]): rows["spells"][first[k] : first[k + 1]] if first else w
            for k, (i, j, w) in enumerate(zip(pairs.row, pairs.col, pairs.data, strict=True))
        }


def both_ways(entries):
    return {**entries, **{(j, i): value for (i, j), value in entries.items()}}


def described(*arguments, status=0, **options):
    done = episim("check", model_with(*arguments, **options), status=status)
    return done.stdout + done.stderr

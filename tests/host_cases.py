"""Reads the maps and snapshots of hosts, and gives the smoothing kernel in NumPy."""

import hashlib
from dataclasses import dataclass

import h5py
import numpy as np

from support import ROOT

ALL_FEATURES = ROOT / "tests" / "models" / "hosts.yaml"


def wendland(distance, radius, dimensions=2):
    """Wendland's C2 kernel with this support, which integrates to 1."""
    q = np.minimum(np.asarray(distance) / radius, 1)
    peak = 7 / np.pi if dimensions == 2 else 21 / (2 * np.pi)
    return peak / radius**dimensions * (1 - q) ** 4 * (1 + 4 * q)


def maps(result):
    """The maps by compartment, and their coordinates by name."""
    with h5py.File(result.path) as file:
        return {name: variable[()] for name, variable in file["maps"].items()}


@dataclass
class Snapshot:
    time: float
    at: np.ndarray
    ids: np.ndarray
    compartments: np.ndarray  # of names
    strata: np.ndarray

    def of(self, compartment):
        return self.at[self.compartments == compartment]


def snapshots(result):
    with h5py.File(result.path) as file:
        root = file["VTKHDF"]
        data = {name: variable[()] for name, variable in root["PointData"].items()}
        names = np.array(root["PointData/compartment"].attrs["names"].split())
        points = root["Points"][()].astype(float)
        starts = [*root["Steps/PointOffsets"][()], len(points)]
        times = root["Steps/Values"][()]
    rows = [slice(*starts[i : i + 2]) for i in range(len(times))]
    return [
        Snapshot(t, points[r], data["id"][r], names[data["compartment"][r]], data["stratum"][r])
        for t, r in zip(times, rows, strict=True)
    ]


def fingerprint(result):
    """A checksum of every simulated bit, with the maps and the snapshots."""
    digest = hashlib.sha256(result.checksum().encode())
    for _, values in sorted(maps(result).items()):
        digest.update(values.astype("<f8").tobytes())
    for snapshot in snapshots(result):
        digest.update(snapshot.at.astype("<f8").tobytes() + "".join(snapshot.compartments).encode())
    return digest.hexdigest()[:32]

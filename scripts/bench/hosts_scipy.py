"""models/hosts.yaml in NumPy and SciPy, with a process for each replica.

Usage: hosts_scipy.py HOSTS STEPS REPLICAS. Prints the seconds that the slowest took, and the mean
prevalence at the end.
"""

import math
import sys
import time
from multiprocessing import Pool

import numpy as np
from scipy.spatial import cKDTree

BETA, GAMMA, DIFFUSIVITY, RADIUS, DT = 0.4, 0.2, 0.5, 3.0, 0.1


def simulate(hosts: int, steps: int, seed: int) -> tuple[float, float]:
    rng = np.random.default_rng(seed)
    side = math.sqrt(hosts)
    at = rng.random((hosts, 2)) * side
    # Neighbours that lie together in memory are much quicker to find and to read.
    at = at[cKDTree(at).indices]
    infected = rng.permutation(hosts) < hosts // 2
    started = time.perf_counter()
    for _ in range(steps):
        susceptible = np.flatnonzero(~infected)
        trees = [
            cKDTree(points, boxsize=side, balanced_tree=False, compact_nodes=False)
            for points in (at[susceptible], at)
        ]
        pairs = trees[0].sparse_distance_matrix(trees[1], RADIUS, output_type="ndarray")
        closeness = 1 - pairs["v"] / RADIUS
        weight = np.square(np.square(closeness)) * (5 - 4 * closeness)
        near = np.bincount(pairs["i"], weight * infected[pairs["j"]], len(susceptible))
        # Each host has found itself too, with a weight of 1.
        others = np.bincount(pairs["i"], weight, len(susceptible)) - 1
        hazard = np.full(hosts, GAMMA)
        hazard[susceptible] = BETA * near / np.maximum(others, 1e-300).clip(near)
        infected ^= rng.standard_exponential(hosts) < hazard * DT
        at = (at + rng.normal(0, math.sqrt(2 * DIFFUSIVITY * DT), at.shape)) % side
    return time.perf_counter() - started, float(infected.mean())


def main() -> None:
    hosts, steps, replicas = (int(word) for word in sys.argv[1:])
    with Pool(replicas) as pool:
        runs = pool.starmap(simulate, [(hosts, steps, seed) for seed in range(replicas)])
    print(max(seconds for seconds, _ in runs), np.mean([prevalence for _, prevalence in runs]))


if __name__ == "__main__":
    main()

"""Each stochastic method's error against its cost, on SIR with a million people."""

import h5py
import numpy as np

from .harness import ROOT, Bench

MODEL = ROOT / "models" / "sir.yaml"
METHODS = [
    "ssa",
    "tau",
    "binomial --dt 1",
    "binomial --dt 0.25",
    "binomial --dt 0.1",
    "binomial --dt 0.02",
]
MANY_SEEDS = ["--set", "S=990000", "--set", "I=10000"]
# By day 40 an outbreak has ended or is past stopping. It ends with the chance 1 / R0.
ONE_SEED = ["--set", "S=999999", "--set", "I=1", "--set", "time.end=40", "--replicas", 200_000]
MINOR = 1 / 3


def run(bench: Bench) -> None:
    print(f"  {'method':<20} {'ms a replica':>12} {'error of mean I':>16} {'of P(minor)':>12}")
    exact = None
    for method in METHODS:
        options = ["--method", *method.split(), "--quantiles", "none"]
        replicas = 200 if method == "ssa" else 4000
        seconds = bench.run(MODEL, *options, *MANY_SEEDS, "--replicas", replicas).simulate_seconds
        with h5py.File(bench.result) as file:
            mean = file["mean/I"][()]
        exact = mean if exact is None else exact
        error = np.abs(mean - exact).max() / exact.max()
        bench.run_once(MODEL, *options, *ONE_SEED)
        with h5py.File(bench.result) as file:
            minor = (file["outcomes/peak_infected"][()] < 15).mean()
        cost = 1e3 * seconds / replicas
        print(f"  {method:<20} {cost:>12.3g} {error:>16.2%} {minor - MINOR:>+12.3f}", flush=True)

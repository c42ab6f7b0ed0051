"""What stays of any shape cost under each method, and the error of its default cohorts."""

import h5py
import numpy as np

from .harness import CORES, HERE, Bench, report

MODEL = HERE / "models" / "stays.yaml"


def run(bench: Bench) -> None:
    def infectious() -> np.ndarray:
        with h5py.File(bench.result) as file:
            return np.asarray(file["mean/I"])

    bench.run_once(MODEL, "--method", "ode", "--dt", 1 / 128)
    exact = infectious()
    lanes = 256 if bench.on_gpu else CORES
    for method, replicas in (("ssa", 4 * lanes), ("tau", 200 * lanes), ("ode", 1)):
        done = bench.run(MODEL, "--method", method, "--replicas", replicas, "--quantiles", "none")
        report(f"{method}: a replica", 1e3 * done.simulate_seconds / replicas, "ms")
        error = np.abs(infectious() - exact).max() / exact.max()
        report(
            f"{method}: error of the mean, with its sampling error", 100 * error, "% of the peak"
        )

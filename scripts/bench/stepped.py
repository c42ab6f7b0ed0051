"""The `stepped` workload beside NumPy or JAX, and binomial steps on a large network."""

import math
import sys

from .harness import CORES, HERE, Bench, execute, report
from .network import write_model

MODEL = HERE / "models" / "stepped.yaml"
BINOMIAL = ["--method", "binomial", "--dt", 0.25]


def peer_seconds(bench: Bench, replicas: int, final_size: float) -> float:
    """The time of NumPy on every core, or of JAX, after checking that it simulates the same law."""
    library = "jax" if bench.on_gpu else "numpy"
    command = [sys.executable, HERE / "stepped_peers.py", library, replicas, CORES]
    runs = [execute(command, {"OPENBLAS_NUM_THREADS": "1"}).output for _ in range(bench.repeats)]
    seconds, mean, sd = min([float(word) for word in run.split()] for run in runs)
    if abs(mean - final_size) > 5 * sd * math.sqrt(2 / replicas):
        raise RuntimeError(f"the mean final size is {final_size:.0f}, and {mean:.0f} in {library}")
    return seconds


def run(bench: Bench) -> None:
    replicas = 100_000 if bench.on_gpu else 500 * CORES
    ours = bench.run(MODEL, *BINOMIAL, "--replicas", replicas)
    seconds = ours.simulate_seconds
    print(f"  on {ours.summary['device']}")
    report(f"episim, {replicas:,} replicas, reduction included", replicas / seconds, "replicas/s")
    peer = peer_seconds(bench, replicas, ours.summary["outcomes"]["final_size"]["mean"])
    name = "JAX" if bench.on_gpu else "NumPy on every core"
    report(name, replicas / peer, "replicas/s")
    report(f"episim over {name}", peer / seconds, "times", "3" if bench.on_gpu else "5")
    bench.chart(
        "stepped", "replicas/s", {"episim": replicas / seconds, name.split()[0]: replicas / peer}
    )

    patches = write_model(bench.scratch, 60, 50)
    few = 100 if bench.on_gpu else 8 * CORES
    large = bench.run(patches, *BINOMIAL, "--replicas", few, "--set", "patches=3000")
    report(f"{few} replicas of 3000 patches", large.simulate_seconds, "s")

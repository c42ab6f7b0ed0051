"""The `dam` workload: whole SPH steps in three dimensions, at two sizes and beside PySPH."""

import json
from collections.abc import Mapping
from typing import Any

from .harness import CORES, HERE, Bench, Run, execute, report

MODEL = HERE / "models" / "dam.yaml"
UNIT = "particle-steps/s"
PYSPH_STEPS = 5


def pace(figures: Mapping[str, Any]) -> float:
    return float(figures["particles"] * figures["steps"] / figures["simulate_seconds"])


def settings(resolution: int, end: float) -> list[str]:
    return [f"--set=resolution={resolution}", f"--set=time.end={end}"]


def report_pace(run: Run, what: str = "", target: str = "") -> None:
    size = f"{run.summary['particles']:,} particles, {run.summary['steps']:,} steps"
    report(f"episim, {size}{what}", pace(run.summary), UNIT, target)


def pysph_pace(bench: Bench, resolution: int) -> float:
    command = [bench.peers, HERE / "dam_pysph.py", resolution, PYSPH_STEPS, "-d", bench.scratch]
    runs = [execute(command, {"OMP_NUM_THREADS": str(CORES)}) for _ in range(bench.repeats)]
    return max(pace(json.loads(done.output.splitlines()[-1])) for done in runs)


def run(bench: Bench) -> None:
    resolution, end = (100, 0.03) if bench.on_gpu else (29, 0.02)
    small = bench.run(MODEL, *settings(resolution, end))
    report_pace(small, target="1.5e8 on an H100" if bench.on_gpu else "")
    large = bench.run_once(MODEL, *settings(round(resolution * 10 ** (1 / 3)), end / 20))
    report_pace(large)
    report("ten times the size: cost of a particle", pace(small.summary) / pace(large.summary))
    for where, size in [("device", large.summary["device_bytes"]), ("host", large.peak_bytes)]:
        each = size / large.summary["particles"]
        report(f"memory for a particle, on the {where}", each, "bytes", "at most 1000")
    if bench.on_gpu:
        # Particles start on a lattice, which is kinder to a GPU than the disorder that follows.
        report_pace(bench.run_once(MODEL, *settings(46, 1.2)), ", to the far wall")
    elif bench.peers:
        theirs = pysph_pace(bench, resolution)
        report("PySPH with OpenMP", theirs, UNIT)
        report("episim over PySPH", pace(small.summary) / theirs, "times", "at least 2")
        bench.chart("dam", UNIT, {"episim": pace(small.summary), "PySPH": theirs})

"""What every benchmark needs: running episim, timing, and reporting."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .chart import Figure

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ.get("EPISIM_BUILD", ROOT / "build")).resolve()
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Finished:
    """A command that succeeded."""

    output: str
    seconds: float
    peak_bytes: int
    processor_seconds: float


@dataclass(frozen=True)
class Run:
    """A run of episim. `summary` is what --json printed."""

    summary: dict[str, Any]
    seconds: float
    peak_bytes: int

    @property
    def simulate_seconds(self) -> float:
        return float(self.summary["simulate_seconds"])

    @property
    def events_per_second(self) -> float:
        return float(self.summary["events"]) / self.simulate_seconds


def execute(command: Sequence[object], env: Mapping[str, str] | None = None) -> Finished:
    """Runs a command, with `env` added to the environment."""
    words = [str(word) for word in command]
    started = time.perf_counter()
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, text=True, env={**os.environ, **(env or {})}
    ) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, words, output)
    seconds = time.perf_counter() - started
    return Finished(output, seconds, usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime)


@dataclass(frozen=True)
class Bench:
    """The setting of a benchmark run."""

    device: str  # "cpu" or "gpu"
    scratch: Path
    repeats: int
    peers: Path | None  # a Python that has the other simulators
    patience: int  # the seconds that one of them may take over a workload, building included
    before: Path | None  # an earlier build of the program
    program: Path = BUILD / "episim"
    figures: list[Figure] = field(default_factory=list)

    @property
    def on_gpu(self) -> bool:
        return self.device == "gpu"

    @property
    def result(self) -> Path:
        """Where the last run's result is."""
        return self.scratch / "result.h5"

    def chart(self, workload: str, unit: str, speeds: Mapping[str, float | str]) -> None:
        """Gives the chart a panel: each simulator's speed, or the reason that it has none."""
        device = "GPU" if self.on_gpu else f"{CORES}-core CPU"
        for simulator, speed in speeds.items():
            shown = speed if isinstance(speed, str) else f"{speed:.3g}"
            self.figures.append(Figure(device, workload, unit, simulator, shown))

    def run_once(self, model: Path, *options: object, env: Mapping[str, str] | None = None) -> Run:
        command = [self.program, "run", model, "--device", self.device, "--json", "--quiet"]
        done = execute([*command, "-o", self.result, *options], env)
        return Run(json.loads(done.output), done.seconds, done.peak_bytes)

    def run(self, model: Path, *options: object, env: Mapping[str, str] | None = None) -> Run:
        """The quickest of several runs, of which the first may have to compile."""
        runs = [self.run_once(model, *options, env=env) for _ in range(self.repeats)]
        return min(runs, key=lambda run: run.seconds + run.simulate_seconds)

    def cold_seconds(self, model: Path) -> float:
        """A whole run of one replica, with every cache of compiled programs empty."""
        with tempfile.TemporaryDirectory() as cache:
            env = {"XDG_CACHE_HOME": cache, "POCL_CACHE_DIR": cache, "CUDA_CACHE_PATH": cache}
            return self.run_once(model, "--replicas", 1, env=env).seconds


def report(what: str, value: float, unit: str = "", target: str = "") -> None:
    aim = f"  (target: {target})" if target else ""
    print(f"  {what:<58} {value:>10.3g} {unit}{aim}".rstrip(), flush=True)

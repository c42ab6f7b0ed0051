"""`sir` and `age` beside rebop, GillesPy2 and COPASI, each with a process on every core."""

import json
import math
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import age, sir
from .harness import CORES, Bench, Run, execute, report
from .peers.simulators import PEERS

SECONDS = 2


def peer_speed(python: Path, peer: str, workload: str, ours: Run) -> float:
    """Replicas a second over all cores, after checking that the final sizes agree with ours."""
    env = {
        "PATH": f"{python.absolute().parent}{os.pathsep}{os.environ['PATH']}",
        "OMP_NUM_THREADS": "1",
    }

    def on_one_core(stream: int) -> tuple[float, list[float]]:
        command = [python, "-m", f"{__package__}.peers", peer, workload, SECONDS, stream]
        seconds, sizes = json.loads(execute(command, env).output)
        return seconds, sizes

    with ThreadPoolExecutor(CORES) as pool:
        trials = list(pool.map(on_one_core, range(CORES)))
    sizes = [size for _, each in trials for size in each]
    expected = ours.summary["outcomes"]["final_size"]
    # The rare minor outbreaks make the sd hard to estimate, so take the larger of the two.
    spread = max(expected["sd"], statistics.pstdev(sizes))
    error = spread * math.sqrt(1 / len(sizes) + 1 / ours.summary["replicas"])
    if abs(statistics.mean(sizes) - expected["mean"]) > 5 * error:
        raise RuntimeError(f"{peer}'s final sizes differ from episim's on {workload}")
    return sum(len(each) / seconds for seconds, each in trials)


def compare(python: Path, workload: str, ours: Run, seconds: float, target: str) -> None:
    replicas = ours.summary["replicas"]
    events = ours.summary["events"] / replicas
    speeds = {peer: peer_speed(python, peer, workload, ours) for peer in PEERS}
    report(f"{workload}: episim", events * replicas / seconds, "events/s")
    for peer, speed in speeds.items():
        report(f"{workload}: {peer}", events * speed, "events/s")
    lead = replicas / seconds / max(speeds.values())
    report(f"{workload}: episim over the fastest peer", lead, "times", target)


def run(bench: Bench) -> None:
    if bench.on_gpu or not bench.peers:
        print("  left out: this is for --device cpu, with --peers")
        return
    ours = bench.run(sir.MODEL, "--replicas", 50_000)
    compare(bench.peers, "sir", ours, ours.seconds, "4, for the whole command")
    ours = bench.run(age.MODEL, "--replicas", 128 * CORES)
    compare(bench.peers, "age", ours, ours.simulate_seconds, "8")

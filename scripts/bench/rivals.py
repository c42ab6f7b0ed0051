"""The exact method beside rebop, GillesPy2 and COPASI, each with a process on every core."""

import json
import math
import os
import pickle
import shutil
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py

from . import age, network, sir
from .harness import CORES, HERE, Bench, Run, execute, report
from .peers import reactions
from .peers.reactions import Network
from .peers.simulators import PEERS

SECONDS = 2
STRETCH_DAYS = 10  # as in models/stretch.yaml
TIMED_OUT = 124

# The seconds that count, and each replica's figures by the names of episim's outcomes.
Trial = tuple[float, list[dict[str, float]]]


class Unmeasured(Exception):
    """Why a peer has no figure."""


def on_one_core(bench: Bench, peer: str, file: Path, stream: int) -> Trial:
    """The quickest of the formulations and solvers that finish in the time allowed."""
    assert bench.peers
    env = {
        "PATH": f"{bench.peers.absolute().parent}{os.pathsep}{os.environ['PATH']}",
        "OMP_NUM_THREADS": "1",
        "TMPDIR": str(bench.scratch),
    }
    command = [bench.peers, "-m", f"{__package__}.peers", peer, file, SECONDS, stream]
    try:
        output = execute(["timeout", bench.patience, *command], env).output
    except subprocess.CalledProcessError as stop:
        output = stop.output
        if stop.returncode != TIMED_OUT:
            raise Unmeasured("could not build or run the model") from stop
        if not output:
            raise Unmeasured(f"no replica within {bench.patience} s") from stop
        print(f"  {peer} had no time to try all its solvers")
    trials: list[Trial] = [json.loads(line) for line in output.splitlines()]
    return min(trials, key=lambda trial: trial[0] / len(trial[1]))


def check_agreement(peer: str, figures: list[dict[str, float]], ours: Run) -> None:
    """Each outcome's mean must be within five standard errors of episim's."""
    for name, expected in ours.summary["outcomes"].items():
        values = [each[name] for each in figures if name in each]
        if not values:
            continue
        # The rare minor outbreaks make the sd hard to estimate, so take the larger of the two.
        spread = max(expected["sd"], statistics.pstdev(values))
        error = spread * math.sqrt(1 / len(values) + 1 / ours.summary["replicas"])
        mean = statistics.mean(values)
        if abs(mean - expected["mean"]) > 5 * error:
            raise RuntimeError(f"{name} is {mean:g} in {peer}, and {expected['mean']:g} in episim")


def peer_speed(bench: Bench, peer: str, networks: list[Network], ours: Run) -> float:
    """Replicas a second over all cores."""
    file = bench.scratch / "networks.pickle"
    file.write_bytes(pickle.dumps(networks))
    with ThreadPoolExecutor(CORES) as pool:
        trials = list(pool.map(lambda core: on_one_core(bench, peer, file, core), range(CORES)))
    check_agreement(peer, [each for _, figures in trials for each in figures], ours)
    return sum(len(figures) / seconds for seconds, figures in trials)


def compare(
    bench: Bench, workload: str, networks: list[Network], ours: Run, seconds: float, target: str
) -> None:
    our_speed = ours.summary["events"] / seconds
    events = ours.summary["events"] / ours.summary["replicas"]
    report(f"{workload}: episim", our_speed, "events/s")
    speeds: dict[str, float] = {}
    reasons: dict[str, str] = {}
    for peer in PEERS:
        try:
            speeds[peer] = events * peer_speed(bench, peer, networks, ours)
            report(f"{workload}: {peer}", speeds[peer], "events/s")
        except Unmeasured as reason:
            reasons[peer] = str(reason)
            print(f"  {workload}: {peer}: {reason}", flush=True)
    if speeds:
        lead = our_speed / max(speeds.values())
        report(f"{workload}: episim over the fastest peer", lead, "times", target)
    bench.chart(workload, "events/s", {"episim": our_speed, **speeds, **reasons})


def state_at_peak(bench: Bench, model: Path, size: str) -> dict[str, list[int]]:
    """Each compartment's counts in a replica, on the day when the most are infectious."""
    bench.run_once(model, "--set", size, "--replicas", 1)
    with h5py.File(bench.result) as file:
        day = file["trajectories/I"][0].sum(axis=1).argmax()
        return {name: file[f"trajectories/{name}"][0, day].tolist() for name in "SIR"}


def compare_on_network(bench: Bench, columns: int, rows: int) -> None:
    """On a stretch from the peak: a whole year would take a peer minutes for each replica."""
    patches = columns * rows
    size = f"patches={patches}"
    state = state_at_peak(bench, network.write_model(bench.scratch, columns, rows), size)
    lines = [
        f"{patch},{s},{i},{r},{s + i + r}\n"
        for patch, (s, i, r) in enumerate(zip(*state.values(), strict=True), start=1)
    ]
    (bench.scratch / "state.csv").write_text("patch,S,I,R,N\n" + "".join(lines))
    model = Path(shutil.copy(HERE / "models" / "stretch.yaml", bench.scratch))
    ours = bench.run(model, "--set", size, "--replicas", 32_000 // patches * CORES)
    networks = reactions.patches(state, network.torus_links(columns, rows), STRETCH_DAYS)
    compare(bench, f"network, {patches} patches", networks, ours, ours.simulate_seconds, "3")


def run(bench: Bench) -> None:
    if bench.on_gpu or not bench.peers:
        print("  left out: this is for --device cpu, with --peers")
        return
    ours = bench.run(sir.MODEL, "--replicas", 50_000)
    compare(bench, "sir, whole command", reactions.sir(), ours, ours.seconds, "6")
    ours = bench.run(age.MODEL, "--replicas", 128 * CORES)
    compare(bench, "age", reactions.age(), ours, ours.simulate_seconds, "10")
    compare_on_network(bench, 10, 10)
    compare_on_network(bench, 40, 25)

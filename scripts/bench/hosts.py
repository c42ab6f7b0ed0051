"""Hosts as particles at three sizes, beside NumPy with SciPy's k-d tree."""

import math
import sys

from .harness import CORES, HERE, Bench, Run, execute, report

MODEL = HERE / "models" / "hosts.yaml"
SIZES = [10_000, 100_000, 1_000_000]
DT = 0.1
PEER_STEPS = 20


def run_hosts(bench: Bench, hosts: int, replicas: int, steps: int, *options: str) -> Run:
    settings = ["--set", f"hosts={hosts}", "--set", f"time.end={steps * DT:g}"]
    return bench.run(MODEL, "--replicas", replicas, "--dt", DT, *settings, *options)


def our_speed(bench: Bench, hosts: int, *options: str) -> float:
    """Host-steps a second. Every size has the same number of hosts over all its replicas."""
    total, steps = (8_000_000, 200) if bench.on_gpu else (SIZES[-1], 20)
    run = run_hosts(bench, hosts, total // hosts, steps, *options)
    return total * steps / run.simulate_seconds


def peer_speed(bench: Bench, hosts: int) -> float:
    """With a replica on each core, after checking that the peer simulates the same law."""
    command = [bench.peers or sys.executable, HERE / "hosts_scipy.py", hosts, PEER_STEPS, CORES]
    runs = [execute(command).output.split() for _ in range(bench.repeats)]
    seconds, prevalence = min([float(x) for x in run] for run in runs)
    ours = run_hosts(bench, hosts, CORES, PEER_STEPS).summary["outcomes"]["prevalence"]["mean"]
    if abs(prevalence - ours) > 5 * math.sqrt(0.5 / (hosts * CORES)):
        raise RuntimeError(f"the peer's prevalence is {prevalence:.4f}, and ours {ours:.4f}")
    return hosts * PEER_STEPS * CORES / seconds


def run(bench: Bench) -> None:
    speeds = {hosts: our_speed(bench, hosts) for hosts in SIZES}
    for hosts, speed in speeds.items():
        report(f"episim, {hosts:,} hosts a replica", speed, "host-steps/s")
    spread = max(speeds.values()) / min(speeds.values())
    report("the dearest host-step over the cheapest", spread, "times", "level")
    single = our_speed(bench, SIZES[1], "--precision", "single")
    report(f"single precision, {SIZES[1]:,} hosts", single, "host-steps/s")
    for hosts in [] if bench.on_gpu else SIZES[:2]:
        peer = peer_speed(bench, hosts)
        report(f"NumPy and cKDTree on every core, {hosts:,} hosts", peer, "host-steps/s")
        report("episim over that", speeds[hosts] / peer, "times", "5")
        bench.chart(f"{hosts:,} hosts", "host-steps/s", {"episim": speeds[hosts], "SciPy": peer})

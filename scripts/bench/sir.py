"""The `sir` workload and its variants, beside a plain hand-written simulator."""

import math

from .harness import CORES, HERE, ROOT, Bench, Run, execute, report

MODEL = ROOT / "models" / "sir.yaml"
# The sd of one replica's final size, with the rare minor outbreaks.
FINAL_SIZE_SD = 70


def plain_speed(bench: Bench, replicas: int, ours: Run) -> float:
    """Events a second of plain C or CUDA, after checking that it simulates the same law."""
    program = bench.scratch / "plain_sir"
    if bench.on_gpu:
        execute(["nvcc", "-O3", "-arch=native", "-o", program, HERE / "plain_sir.cu"])
    else:
        flags = ["-O3", "-march=native", "-pthread"]
        execute(["cc", *flags, "-o", program, HERE / "plain_sir.c", "-lm"])
    runs = [execute([program, replicas, CORES]).output.split() for _ in range(bench.repeats)]
    events, seconds, final_size = min(([float(x) for x in run] for run in runs), key=lambda x: x[1])
    gap = final_size - ours.summary["outcomes"]["final_size"]["mean"]
    if abs(gap) > 5 * FINAL_SIZE_SD * math.sqrt(2 / replicas):
        raise RuntimeError(f"the plain simulator's mean final size differs by {gap:.3g}")
    return events / seconds


def run(bench: Bench) -> None:
    replicas = 1_000_000 if bench.on_gpu else 25_000 * CORES
    ours = bench.run(MODEL, "--replicas", replicas)
    speed = ours.events_per_second
    print(f"  on {ours.summary['device']}")
    report(f"episim, {replicas:,} replicas, reduction included", speed, "events/s")
    report("the whole command", ours.seconds, "s")
    plain = plain_speed(bench, replicas if bench.on_gpu else replicas // 5, ours)
    report("plain CUDA" if bench.on_gpu else "plain C on every core", plain, "events/s")
    report("episim over plain", speed / plain, "times", "2" if bench.on_gpu else "3")
    bench.chart(
        "sir", "events/s", {"episim": speed, "plain CUDA" if bench.on_gpu else "plain C": plain}
    )

    single = bench.run(MODEL, "--replicas", replicas, "--precision", "single")
    report("single precision", single.events_per_second, "events/s")
    forced = bench.run(HERE / "models" / "forced.yaml", "--replicas", replicas)
    report("forced by season, share of the speed", forced.events_per_second / speed, "", "0.6")
    settings = ["--set", "I=1", "--set", "S=9999", "--set", "beta=0.15"]
    unequal = bench.run(MODEL, "--replicas", 4 * replicas, *settings)
    share = unequal.events_per_second / speed
    report("unequal replicas, share of the speed", share, "", "0.75" if bench.on_gpu else "0.8")
    report("the whole command with 10 replicas", bench.run(MODEL, "--replicas", 10).seconds, "s")
    million = bench.run_once(MODEL, "--replicas", 1_000_000, "--set", "beta=0.05")
    report("host memory with a million replicas", million.peak_bytes / 1e9, "GB", "under 1")

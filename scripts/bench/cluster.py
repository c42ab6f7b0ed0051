"""Several workers: MPI ranks, every device together, ten million replicas, and checkpoints."""

import json
import shutil

from .harness import BUILD, CORES, ROOT, Bench, Run, execute, report

SIR = ROOT / "models" / "sir.yaml"
ONE_THREAD = {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_CPU_MAX_CU_COUNT": "1"}
AS_ANY_USER = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def run_ranks(bench: Bench, ranks: int, *options: object) -> Run:
    """The quickest of several runs on ranks of one CPU thread each."""
    launcher: list[object] = ["mpirun", "-n", ranks, "--oversubscribe", BUILD / "episim-mpi"]
    command = [*launcher, "run", SIR, "--device", "cpu", "--json", "-q", "-o", bench.result]
    runs = [
        execute([*command, *options], {**ONE_THREAD, **AS_ANY_USER}) for _ in range(bench.repeats)
    ]
    best = min(runs, key=lambda run: run.seconds)
    return Run(json.loads(best.output), best.seconds, best.peak_bytes)


def follower_megabytes(run: Run) -> float:
    return float(run.summary["worker_bytes"]) / 1e6


def ranks(bench: Bench) -> None:
    for count in sorted({2, max(CORES // 2, 2)}):
        replicas = 40_000 if count == 2 else 10_000 * count
        one, many = (run_ranks(bench, n, "--replicas", replicas) for n in (1, count))
        what = f"{count} ranks against one, {replicas:,} replicas"
        target = "1.7" if count == 2 else ""
        report(f"{what}: simulating", one.simulate_seconds / many.simulate_seconds, "x", target)
        report(f"{what}: whole run", one.seconds / many.seconds, "x")
        report(f"{what}: one sends", follower_megabytes(many), "MB")
    sweep = run_ranks(bench, 2, "--replicas", 100, "--sweep", "beta=0.2:0.4:200")
    report("2 ranks, 200 points of 100 replicas: one sends", follower_megabytes(sweep), "MB")


def devices(bench: Bench) -> None:
    options = ("--replicas", 10**7, "--trajectories", 0)
    alone = bench.run(SIR, *options)
    together = bench.run(SIR, *options, "--device", "all")
    print(f"  {together.summary['device']}")
    report("every device against the GPU", alone.simulate_seconds / together.simulate_seconds, "x")


def ten_million(bench: Bench) -> None:
    small = ("--set", "S=95", "--set", "I=5", "--set", "time.end=40")
    bench.run_once(SIR, *small, "--replicas", 40_000)  # compiling takes memory too
    idle = bench.run_once(SIR, *small, "--replicas", 40_000, "--memory", "16M")
    crowd = bench.run_once(SIR, *small, "--replicas", 10**7, "--memory", "1G")
    report("10^7 replicas of 100 people in --memory 1G", crowd.seconds, "s")
    report("  peak resident memory", crowd.peak_bytes / 2**30, "GiB", "1")
    report("  the same of a run in --memory 16M", idle.peak_bytes / 2**30, "GiB")


def checkpoints(bench: Bench) -> None:
    options = ("--replicas", 4_000_000 if bench.on_gpu else 20_000 * CORES)
    plain = bench.run(SIR, *options)
    for seconds in (600, 1):
        saved = bench.run(SIR, *options, "--checkpoint", seconds)
        report(f"time with --checkpoint {seconds}", saved.seconds / plain.seconds, "x")


def run(bench: Bench) -> None:
    if bench.on_gpu:
        devices(bench)
    elif (BUILD / "episim-mpi").exists() and shutil.which("mpirun"):
        ranks(bench)
    ten_million(bench)
    checkpoints(bench)

"""The `age` workload: dense coupling."""

from .harness import CORES, HERE, Bench, report

MODEL = HERE / "models" / "age.yaml"


def run(bench: Bench) -> None:
    replicas = 100_000 if bench.on_gpu else 128 * CORES
    report("the first run, which compiles", bench.cold_seconds(MODEL), "s", "under 10")
    ours = bench.run(MODEL, "--replicas", replicas)
    report(f"episim, {replicas:,} replicas, reduction included", ours.events_per_second, "events/s")

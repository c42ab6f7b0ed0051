"""The `dense` workload: the cost of an event as more strata all meet each other."""

from dataclasses import replace

from .harness import CORES, HERE, Bench, report

MODEL = HERE / "models" / "dense.yaml"
# By strata: on a CPU, the cost of an event over that with 16 in version 0.2.0; and the events a
# second on a GPU.
TARGETS = {64: ("at most 5", "1.5e9"), 128: ("at most 8", "8e8")}


def run(bench: Bench) -> None:
    replicas = 10_000 if bench.on_gpu else 32 * CORES
    report("16 strata", bench.run(MODEL, "--replicas", replicas).events_per_second, "events/s")
    earlier = None
    if bench.before and not bench.on_gpu:
        earlier = replace(bench, program=bench.before).run(MODEL, "--replicas", replicas)
    for strata, (cost, on_gpu) in TARGETS.items():
        done = bench.run(MODEL, "--replicas", replicas, "--set", f"strata={strata}")
        speed = done.events_per_second
        report(f"{strata} strata", speed, "events/s", on_gpu if bench.on_gpu else "")
        if earlier:
            times = earlier.events_per_second / speed
            report(
                "  an event's cost, over that with 16 in the earlier build", times, "times", cost
            )

"""The `covid` workload: ages, stages and a lockdown, beside another build if one is given."""

from dataclasses import replace

from .harness import ROOT, Bench, report

MODEL = ROOT / "models" / "covid.yaml"


def run(bench: Bench) -> None:
    ours = bench.run(MODEL, "--replicas", 1000)
    report("1,000 replicas", ours.simulate_seconds, "s")
    report("1,000 replicas", ours.events_per_second, "events/s")
    if bench.before:
        earlier = replace(bench, program=bench.before).run(MODEL, "--replicas", 1000)
        gain = earlier.simulate_seconds / ours.simulate_seconds
        report("over the earlier build", gain, "times", "10" if bench.on_gpu else "5")
    if bench.on_gpu:
        speed = bench.run(MODEL, "--replicas", 10_000).events_per_second
        report("10,000 replicas", speed, "events/s", "3e9")

"""Many points of few replicas, beside one point of as many replicas in all."""

from .harness import ROOT, Bench, report

MODEL = ROOT / "models" / "sir.yaml"
POINTS, REPLICAS = 1000, 100


def run(bench: Bench) -> None:
    one = bench.run(MODEL, "--replicas", POINTS * REPLICAS)
    # A narrow range, so that the replicas of both runs have about as many events.
    many = bench.run(MODEL, "--replicas", REPLICAS, "--sweep", f"beta=0.29:0.31:{POINTS}")
    print(f"  on {one.summary['device']}")
    report(f"one point of {POINTS * REPLICAS:,} replicas", one.events_per_second, "events/s")
    report(f"{POINTS:,} points of {REPLICAS} replicas", many.events_per_second, "events/s")
    report("share of the speed", many.events_per_second / one.events_per_second, "", "0.8")
    report("the whole command, with one point", one.seconds, "s")
    report("the whole command, with all points' results to write", many.seconds, "s")

    # Whole commands, as a condition may have the replicas simulated twice.
    condition = ["--given", "final_size >= 9400"]
    given = bench.run(MODEL, "--replicas", POINTS * REPLICAS, *condition)
    report("one point, with --given", given.seconds, "s")
    sweep = ["--sweep", f"beta=0.29:0.31:{POINTS}"]
    given = bench.run(MODEL, "--replicas", REPLICAS, *sweep, *condition)
    report("all points, with --given", given.seconds, "s")

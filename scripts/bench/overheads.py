"""What a run of `sir` costs besides simulating: compiling, starting, reducing and writing."""

from .harness import CORES, HERE, ROOT, Bench, execute, report

MODEL = ROOT / "models" / "sir.yaml"
STILL = HERE / "models" / "still.yaml"


def opening_seconds(bench: Bench) -> float:
    """The whole time of a program that only opens the device."""
    program = bench.scratch / "open_device"
    flags = execute(["pkg-config", "--cflags", "--libs", "OpenCL"]).output.split()
    execute(["cc", "-o", program, HERE / "open_device.c", *flags])
    return min(execute([program, bench.device]).seconds for _ in range(bench.repeats))


def run(bench: Bench) -> None:
    small = bench.run(MODEL, "--replicas", 10)
    print(f"  on {small.summary['device']}")
    cold = min(bench.cold_seconds(MODEL) for _ in range(bench.repeats))
    report("the first run, with empty caches", cold, "s", "" if bench.on_gpu else "under 3")
    opening = opening_seconds(bench)
    report("opening the device", opening, "s")
    report("a warm run of 10 replicas takes longer by", small.seconds - opening, "s", "0.15")

    replicas = 1_000_000 if bench.on_gpu else 25_000 * CORES
    whole = bench.run(MODEL, "--replicas", replicas).seconds
    rest = bench.run(STILL, "--replicas", replicas).seconds - opening
    report(f"{replicas:,} replicas: the whole command", whole, "s")
    target = "" if bench.on_gpu else "under 0.15"
    report("share of that to record, reduce and write, at most", rest / whole, "", target)

"""What a warm `model.run` from Python costs around its simulation, with new values in each call."""

import sys

from .harness import BUILD, Bench, execute, report

LOOP = """
import statistics, sys, time, episim
model, around, simulating = episim.example("sir"), [], []
for call in range(200):
    name = sys.argv[2 + call % 2]
    values = {name: {"beta": 0.3, "gamma": 0.1}[name] * (1 + call / 1000)}
    started = time.perf_counter()
    result = model.run(replicas=100, set=values, device=sys.argv[1])
    seconds = time.perf_counter() - started
    simulating.append(float(result.attribute("simulate_seconds")))
    around.append(seconds - simulating[-1])
print(1000 * statistics.median(around), 1000 * statistics.median(simulating))
"""


def measure(bench: Bench, *names: str) -> list[float]:
    """The medians, in milliseconds, of calls that set these two parameters in turn."""
    env = {"PYTHONPATH": str(BUILD / "python")}
    return list(
        map(float, execute([sys.executable, "-c", LOOP, bench.device, *names], env).output.split())
    )


def run(bench: Bench) -> None:
    around, simulating = measure(bench, "beta", "beta")
    report("100 replicas of sir: simulating and reducing", simulating, "ms")
    report("the rest of the call", around, "ms", "at most 3")
    report(
        "likewise, if each call sets another parameter",
        measure(bench, "beta", "gamma")[0],
        "ms",
        "at most 3",
    )

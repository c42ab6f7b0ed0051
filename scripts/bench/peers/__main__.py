"""Times a peer on one core: PEER WORKLOAD SECONDS STREAM.

Each way of writing the workload runs for that long, after it has compiled. Prints the quickest's
processor seconds and final sizes as JSON.
"""

import itertools
import json
import os
import sys
import tempfile
from pathlib import Path

from .reactions import WORKLOADS
from .simulators import PEERS, Simulate


def processor_seconds() -> float:
    """Of this process and its children, so that sharing a core costs a peer nothing."""
    return sum(os.times()[:4])


def measure(simulate: Simulate, seconds: float, first_seed: int) -> tuple[float, list[float]]:
    started = processor_seconds()
    sizes: list[float] = []
    for seed in itertools.count(first_seed):
        sizes += simulate(seed)
        if processor_seconds() - started >= seconds:
            break
    return processor_seconds() - started, sizes


def main() -> None:
    peer, workload, seconds, stream = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        trials = [
            measure(simulate, float(seconds), 1 + int(stream) * 1_000_000)
            for network in WORKLOADS[workload]()
            for simulate in PEERS[peer](network, Path(scratch))
        ]
    print(json.dumps(min(trials, key=lambda trial: trial[0] / len(trial[1]))))


main()

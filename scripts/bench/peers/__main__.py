"""Times a peer on one core: PEER FILE SECONDS STREAM.

FILE is a pickled list of the ways to write a workload. Each way runs with each of the peer's
solvers for that long, after it has compiled. A line of JSON follows each: the processor seconds,
and the figures of every replica.
"""

import itertools
import json
import os
import pickle
import resource
import sys
import tempfile
from pathlib import Path

from .reactions import Network, State
from .simulators import PEERS, Solver


def processor_seconds() -> float:
    """Of this process and its children, so that sharing a core costs a peer nothing."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(solver: Solver, seconds: float, first_seed: int) -> tuple[float, list[State]]:
    """The time that counts, which leaves out each replica's preparation, and the final states."""
    began = processor_seconds()
    counted = 0.0
    states: list[State] = []
    for seed in itertools.count(first_seed):
        simulate = solver(seed)
        started = processor_seconds()
        states += simulate()
        ended = processor_seconds()
        counted += ended - started
        if ended - began >= seconds:
            break
    return counted, states


def limit_memory() -> None:
    """To a core's share, since a peer may ask for far more than the machine has."""
    whole = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    share = max(whole // len(os.sched_getaffinity(0)) * 3 // 4, 2**31)
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (share, hard))


def main() -> None:
    peer, file, seconds, stream = sys.argv[1:]
    limit_memory()
    networks: list[Network] = pickle.loads(Path(file).read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        for network in networks:
            for solver in PEERS[peer](network, Path(scratch)):
                counted, states = measure(solver, float(seconds), 1 + int(stream) * 1_000_000)
                print(json.dumps([counted, [network.figures(x) for x in states]]), flush=True)


main()

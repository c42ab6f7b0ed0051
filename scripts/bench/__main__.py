"""Runs benchmarks, each of which is a module here with a function `run(bench)`."""

import argparse
import importlib
import tempfile
from pathlib import Path

from .chart import read_table, update_table, write_chart
from .harness import BUILD, CORES, Bench

BENCHMARKS = [
    "sir",
    "overheads",
    "library",
    "python",
    "age",
    "dense",
    "covid",
    "network",
    "trade",
    "stays",
    "contacts",
    "cluster",
    "stepped",
    "methods",
    "leaps",
    "hosts",
    "dam",
    "study",
    "fitting",
    "calibration",
    "scaling",
    "rivals",
]
TABLE = BUILD / "speed.csv"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m scripts.bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest counts (default: 3)")
    parser.add_argument("--peers", type=Path, help="a Python that has the other simulators")
    parser.add_argument(
        "--patience", type=int, default=60, help="seconds a peer has for a workload (default: 60)"
    )
    parser.add_argument("--before", type=Path, help="an earlier episim, to time beside this one")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in BENCHMARKS]:
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    for name in arguments.names or BENCHMARKS:
        print(f"{name} ({arguments.device}; {CORES} cores)", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(
                arguments.device,
                Path(scratch),
                arguments.repeats,
                arguments.peers,
                arguments.patience,
                arguments.before,
            )
            importlib.import_module(f"{__package__}.{name}").run(bench)
        update_table(TABLE, bench.figures)
    if read_table(TABLE):
        print(f"Wrote {write_chart(TABLE)}, from {TABLE}")


if __name__ == "__main__":
    main()

"""The `trade` workload: 500,000 recorded movements among 1,600 holdings."""

import random
import shutil
from pathlib import Path

from .harness import BUILD, CORES, HERE, Bench, execute, report

HOLDINGS, ROWS, DAYS = 1600, 500_000, 1000


def write_moves(folder: Path, rows: int, digits: int) -> None:
    """Batches of 1 to 10 animals between random holdings, at times with so many decimals."""
    chance = random.Random(1)
    lines = [
        f"{chance.uniform(0, DAYS):.{digits}f},{chance.randint(1, HOLDINGS)},"
        f"{chance.randint(1, HOLDINGS)},{chance.randint(1, 10)}\n"
        for _ in range(rows)
    ]
    (folder / "moves.csv").write_text("day,source,destination,animals\n" + "".join(lines))


def run(bench: Bench) -> None:
    replicas = 10_000 if bench.on_gpu else 4 * CORES
    model = Path(shutil.copy(HERE / "models" / "trade.yaml", bench.scratch))
    write_moves(bench.scratch, 1, 0)
    event = 1 / bench.run(model, "--replicas", replicas).events_per_second
    report("an ordinary event", 1e9 * event, "ns")
    for digits, kind in ((0, "on whole days"), (6, "each at its own time")):
        write_moves(bench.scratch, ROWS, digits)
        loading = execute([BUILD / "episim", "check", model]).processor_seconds
        report(f"moves {kind}: loading", loading, "s", "under 5")
        done = bench.run(model, "--replicas", replicas)
        report(f"moves {kind}: all but simulating", done.seconds - done.simulate_seconds, "s")
        move = (done.simulate_seconds - event * done.summary["events"]) / (replicas * ROWS)
        report(f"moves {kind}: cost of one", move / event, "events", "at most 10")
    write_moves(bench.scratch, ROWS, 0)
    done = bench.run(model, "--replicas", replicas, "--method", "binomial", "--dt", 1)
    report(f"moves on whole days: {replicas:,} replicas by binomial", done.simulate_seconds, "s")

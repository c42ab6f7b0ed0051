"""The `network` workload: sparse coupling, at two sizes."""

import shutil
from pathlib import Path

from .harness import CORES, HERE, Bench, report


def torus_links(columns: int, rows: int) -> list[tuple[int, int]]:
    """Each patch, counted from 0, with each of its four neighbours."""
    steps = [(1, 0), (-1, 0), (0, 1), (0, -1)]
    return [
        (y * columns + x, (y + dy) % rows * columns + (x + dx) % columns)
        for y in range(rows)
        for x in range(columns)
        for dx, dy in steps
    ]


def write_model(folder: Path, columns: int, rows: int) -> Path:
    lines = [f"{a + 1},{b + 1},0.01\n" for a, b in torus_links(columns, rows)]
    (folder / "links.csv").write_text("from,to,rate\n" + "".join(lines))
    return Path(shutil.copy(HERE / "models" / "network.yaml", folder))


def run(bench: Bench) -> None:
    replicas = 10_000 if bench.on_gpu else 4 * CORES
    model = write_model(bench.scratch, 40, 25)
    report("the first run, which compiles", bench.cold_seconds(model), "s", "under 10")
    small = bench.run(model, "--replicas", replicas)
    report(
        f"episim, {replicas:,} replicas, reduction included", small.events_per_second, "events/s"
    )
    if not bench.on_gpu:
        model = write_model(bench.scratch, 125, 80)
        large = bench.run(model, "--replicas", replicas, "--set", "patches=10000")
        cost = small.events_per_second / large.events_per_second
        report("ten times the patches: cost of an event", cost, "times", "at most 2")
        memory = large.peak_bytes / small.peak_bytes
        report("ten times the patches: memory", memory, "times", "at most 10")

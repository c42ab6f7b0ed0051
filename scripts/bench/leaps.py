"""`tau` beside `ssa` on the examples, and beside `binomial` on `states`."""

import json
import os
import shutil
from pathlib import Path

from .harness import CORES, ROOT, Bench, execute, report


def with_states(bench: Bench, data: Path) -> None:
    for table in [*data.glob("contacts/*.csv"), *data.glob("mobility/*.csv")]:
        shutil.copyfile(table, bench.scratch / table.name)
    model = Path(shutil.copy(ROOT / "tests" / "models" / "states.yaml", bench.scratch))
    options = ["--replicas", 1000 if bench.on_gpu else 8 * CORES, "--memory", "2G"]
    fixed = bench.run(model, "--method", "binomial", "--dt", 0.1, *options).simulate_seconds
    leaping = bench.run_once(model, "--method", "tau", *options).simulate_seconds
    report("states: binomial --dt 0.1", fixed, "s")
    report("states: tau over that", leaping / fixed, "times", "at most 3" if bench.on_gpu else "")


def run(bench: Bench) -> None:
    exact = []
    for model in sorted((ROOT / "models").glob("*.yaml")):
        check = [bench.program, "check", model]
        if json.loads(execute([*check, "--json"]).output)["kind"] == "network":
            continue
        if "LEAP_EPSILON" not in execute([*check, "--kernel", "--method", "tau"]).output:
            exact.append(model.stem)
            continue
        ssa, tau = (bench.run(model, "--method", way).simulate_seconds for way in ("ssa", "tau"))
        report(f"{model.stem}: tau's time over ssa's", tau / ssa, "times", "at most 1.2")
    print(f"  tau runs the kernel of ssa for: {', '.join(exact)}")
    data = Path(os.environ.get("EPISIM_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
    if data.is_dir():
        with_states(bench, data)

"""SIR on a contact network: beside EoN and FastGEMF, with more people, and the time to load."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from .harness import BUILD, CORES, HERE, Bench, execute, report
from .rivals import Trial, check_agreement

MODEL = HERE / "models" / "contacts.yaml"
PEOPLE = 100_000
# Each way to run a peer, as contacts_peers.py names it.
PEERS = {"EoN": ["fast_SIR"], "FastGEMF": ["SortedList", "Array"]}


def write_edges(bench: Bench, people: int, edges: int, prefix: str = "") -> Path:
    """Saves distinct random pairs in random order, and gives the model that reads them."""
    random = np.random.default_rng(1)
    ends = np.sort(random.integers(people, size=(2, edges + edges // 100)), axis=0)
    codes = np.unique((ends[0] * people + ends[1])[ends[0] < ends[1]])
    with (bench.scratch / "edges.csv").open("w") as file:
        file.write("i,j\n")
        for part in np.array_split(random.permutation(codes)[:edges], 100):
            file.writelines(
                f"{prefix}{code // people + 1},{prefix}{code % people + 1}\n"
                for code in part.tolist()
            )
    lines = [f"extends: {MODEL.name}", "network:", "  edges: {file: edges.csv}"]
    if prefix:
        names = "".join(f"{prefix}{person + 1}\n" for person in range(people))
        (bench.scratch / "people.csv").write_text(f"id\n{names}")
        lines.append("  people: {file: people.csv}")
    shutil.copy(MODEL, bench.scratch)
    model = bench.scratch / "listed.yaml"
    model.write_text("\n".join(lines))
    return model


def on_one_core(bench: Bench, way: str, seed: int) -> Trial | None:
    script = HERE / "contacts_peers.py"
    command = [bench.peers, "-P", script, way, bench.scratch / "edges.csv", PEOPLE, seed]
    env = {"OMP_NUM_THREADS": "1", "MPLBACKEND": "agg", "PYTHONWARNINGS": "ignore"}
    try:
        output = execute(["timeout", 3 * bench.patience, *command], env).output
    except subprocess.CalledProcessError:
        return None
    seconds, figures = json.loads(output.splitlines()[-1])
    return seconds, figures


def beside_peers(bench: Bench) -> None:
    """All three simulate the very same graph."""
    ours = bench.run(write_edges(bench, PEOPLE, 5 * PEOPLE), "--replicas", 64 * CORES)
    events = ours.summary["events"] / ours.summary["replicas"]
    report("100,000 people: episim", ours.events_per_second, "events/s")
    speeds: dict[str, float] = {}
    for peer, ways in PEERS.items() if bench.peers else ():
        for way in ways:
            with ThreadPoolExecutor(CORES) as pool:
                started = [pool.submit(on_one_core, bench, way, core) for core in range(CORES)]
            trials = [trial for each in started if (trial := each.result())]
            if len(trials) < CORES:
                print(f"  {peer} ({way}) failed, or ran out of time", flush=True)
                continue
            check_agreement(peer, [each for _, figures in trials for each in figures], ours)
            speed = events * sum(len(figures) / seconds for seconds, figures in trials)
            report(f"100,000 people: {peer} ({way})", speed, "events/s")
            speeds[peer] = max(speed, speeds.get(peer, 0))
    if speeds:
        lead = ours.events_per_second / max(speeds.values())
        report("episim over the faster peer", lead, "times", "20")
        bench.chart("contacts", "events/s", {"episim": ours.events_per_second, **speeds})


def with_more_people(bench: Bench) -> None:
    slower_than = 0.0
    for people in (PEOPLE // 10, PEOPLE, 10 * PEOPLE):
        replicas = 2000 if bench.on_gpu else 4 * CORES * (10 * PEOPLE // people)
        run = bench.run(MODEL, "--set", f"people={people}", "--replicas", replicas)
        report(f"{people:,} people, {replicas:,} replicas", run.events_per_second, "events/s")
        if slower_than:
            cost = slower_than / run.events_per_second
            report("  an event's cost, over that with a tenth as many", cost, "times", "2")
        slower_than = run.events_per_second


def load(what: str, model: Path) -> None:
    done = execute([BUILD / "episim", "check", model, "--set=people=1e6", "--set=degree=20"])
    report(f"loading 10^6 people and 10^7 edges, {what}", done.seconds, "s", "10")
    report("  memory at the peak", done.peak_bytes / 1e6, "MB")


def run(bench: Bench) -> None:
    if bench.on_gpu:
        speed = bench.run(MODEL, "--replicas", 10_000).events_per_second
        report("100,000 people, 10,000 replicas", speed, "events/s", "5e8")
    else:
        beside_peers(bench)
    with_more_people(bench)
    if not bench.on_gpu:
        load("generated", MODEL)
        load("by number", write_edges(bench, 10**6, 10**7))
        load("by name", write_edges(bench, 10**6, 10**7, prefix="p"))

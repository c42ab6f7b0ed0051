"""`episim check --json` and `--dot`."""

import json
import re
import shutil

import pytest

from ensembles import EVERYTHING, check, refusal, write
from support import MODELS, execute

MODEL = r"""
    name: 'a "quoted" \N & <b> name'
    time: {start: 2024-01-01, end: 2024-03-01, step: month}
    dimensions: {age: [young, old]}
    parameters:
      R0: 3
      gamma: 1 / 4
      beta: R0 * gamma
      contact[a in age, b in age]: [[1, 2], [0, 4]]
      severe: uniform(0, 1)
      season: {times: [0, 10], values: [1, 2]}
      spare: 1
    compartments:
      S[age]: [90, 10]
      I[age]: 1
      R: 0
      D: 0
    continuous:
      W: {initial: 2, change: total(I) - W}
    outputs: {water: W}
    transitions:
      infection[age]:
        from: S + I
        to: 2 I
        rate: season * beta * S * sum(contact["old", b] * I[b] for b in age) / total(S)
      removal[age]: {from: I, to: {D: severe, R: 1 - severe}, duration: 1 / gamma}
      death[X in (R, D)]: {from: X, per_capita: 0.01}
    events:
      vaccination: {at: 5, move: {from: 'S["old"]', to: R, count: 3}}
    scenarios: {plain: {}, fast: {R0: 6}}
"""


def test_the_description_has_what_the_model_says():
    model = json.loads(check(MODEL, "--json", "--sweep=I=1,2", method="tau").stdout)
    assert (model["model"], model["method"]) == (r'a "quoted" \N & <b> name', "tau")
    assert model["time"]["outputs"] == [0, 31, 60] and model["time"]["end_date"] == "2024-03-01"
    assert model["dimensions"] == {"age": ["young", "old"]}
    entries = {**model["parameters"], **model["compartments"]}
    assert {name: entry["varies_with"] or entry["value"] for name, entry in entries.items()} == {
        **{"R0": "study", "gamma": 0.25, "beta": "study", "contact": [[1, 2], [0, 4]]},
        **{"severe": "replica", "season": "time", "spare": 1},
        **{"S": [90, 10], "I": "study", "R": 0, "D": 0},
    }
    assert entries["gamma"]["definition"] == "1 / 4"
    assert (entries["contact"]["dimensions"], entries["contact"]["shape"]) == (["age"] * 2, [2, 2])
    water = model["continuous"]["W"]
    assert (water["value"], water["definition"]["change"]) == (2, "total(I) - W")
    removal = model["transitions"]["removal"]
    assert (removal["from"], removal["branches"]) == (["I"], [["D"], ["R"]])
    assert model["study"] == {
        "scenario": {"size": 2, "values": ["plain", "fast"]},
        "I": {"size": 2, "values": [1, 2]},
    }
    (warning,) = model["warnings"]
    assert "'spare' is unused" in warning


def flows(diagram):
    """The pairs of compartments that arrows join, through any points. "" is the outside."""
    arrows = re.findall(r'"([^"]+)" -> "([^"]+)"', diagram)
    outside = re.findall(r'"([^"]+)" \[shape=point, style=invis', diagram)

    def ends(node):
        if node in outside or " " not in node:
            return {"" if node in outside else node}
        return {end for tail, head in arrows if tail == node for end in ends(head)}

    starts = [arrow for arrow in arrows if arrow[0] in outside or " " not in arrow[0]]
    return {(*ends(tail), end) for tail, head in starts for end in ends(head)}


def test_the_diagram_has_every_flow():
    diagram = check(MODEL, "--dot").stdout
    assert flows(diagram) == {
        *(("S", "I"), ("I", "I"), ("I", "D"), ("I", "R")),
        *(("R", ""), ("D", ""), ("S", "R")),
    }
    assert '"S" -> "R" [label="vaccination", style=dashed]' in diagram
    assert r"removal\nduration: 1 / gamma" in diagram and 'label="S[age]"' in diagram
    assert r'digraph "a \"quoted\" \\N &amp; <b> name"' in diagram


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_it():
    done = execute("dot", "-Tsvg", input=check(MODEL, "--dot").stdout)
    assert done.stderr == "" and "contact[&quot;old&quot;" in done.stdout


@pytest.mark.parametrize("path", [EVERYTHING, *MODELS.glob("*.yaml")], ids=lambda path: path.stem)
def test_both_agree_on_the_shipped_models(path):
    model = json.loads(check(path, "--json").stdout)
    drawn = flows(check(path, "--dot").stdout)
    for transition in model["transitions"].values():
        sources, targets = transition["from"], sum(transition["branches"], [])
        if {*sources, *targets} <= set(model["compartments"]):
            assert {(a, b) for a in sources or [""] for b in targets or [""]} <= drawn


def test_what_cannot_be_asked():
    assert "only one of" in refusal(MODEL, "--json", "--dot")
    fluid = min((MODELS / "fluid").glob("*.yaml"))
    assert json.loads(check(fluid, "--json").stdout)["kind"] == "fluid"
    assert "a fluid has none" in refusal(fluid, "--dot")
    assert "a fluid has none" in refusal(fluid, given="1")
    assert "--pool is for compartment models" in refusal(fluid, pool=write("x\n1\n", "x.csv"))

"""share/episim.schema.json, which editors use, against the models and against the parser."""

import copy
import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from support import ROOT, episim

SCHEMA = json.loads((ROOT / "share" / "episim.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
WRONG = "zzzzzzzz"

# Between them, these have every mapping with fixed keys, and every choice among fixed words.
HOSTS = """
time: {end: 1}
dimensions:
  age: {file: table.csv, column: label, totals: keep}
parameters:
  stay[age]: {file: table.csv, index: label, value: x, repeats: sum}
  push: {times: [0, 1], values: [1, 2], interpolate: linear, outside: hold}
compartments: {S: 5, I: 1}
transitions:
  infection: {from: S, to: I, per_capita: push * density(I)}
events:
  cull: {at: 0.5, move: {from: I, count: 1}}
particles:
  domain: {min: [0, 0], max: [9, 9]}
  radius: 1
  place:
    I: {sphere: {centre: [1, 1], radius: 1}}
"""
OBSERVED = """
method: ssa
time: {start: 2021-03-01, end: 20}
compartments: {I: 1}
continuous:
  W: {initial: 1, change: I - W}
transitions:
  arrival: {to: I, rate: 1}
  recovery: {from: I, duration: 2, stages: 2, initial_stages: spread}
events:
  sale: {rows: {file: table.csv, time: x, totals: keep}, move: {from: [I], count: 1}}
observations:
  cases:
    data: {times: [2021-03-07, 2021-03-14], values: [1, 2]}
    law: poisson(count(arrival))
    dated: last_day
    cumulative: true
    falls: missing
  level: {data: {file: table.csv, time: x, value: y}, law: "normal(I, 1)"}
"""
NETWORK = """
time: {end: 1}
network:
  people: {file: table.csv, attributes: [y], totals: keep}
  layers:
    met: {file: table.csv, index: [label, twin], repeats: sum}
    timed: {file: table.csv, index: [label, twin], time: x, duration: {column: y}, period: 1}
    a: {generate: erdos_renyi, mean_degree: 0}
    b: {generate: degrees, degree: {file: table.csv, index: k, value: x}}
    c: {generate: small_world, mean_degree: 0, rewiring: 0}
    d: {generate: preferential_attachment, mean_degree: 0}
    e: {generate: groups, size: 1}
compartments: {S: 1, R: 0}
transitions:
  leave: {from: S, to: R, per_capita: y}
"""
FLUID = """
time: {end: 8}
fluid:
  spacing: 0.2
  max_speed: 1
  domain: {min: [0, 0, 0], max: [2, 2, 2]}
  sides: {y: slip, z_max: {velocity: [0.1, 0, 0]}}
  fill: [{box: {min: [0, 0, 0], max: [2, 2, 2]}}]
  obstacles: [{cylinder: {from: [1, 1, 0], to: [1, 1, 1], radius: 0.3}}]
  vents: [{side: x_min, inflow: 0.1}, {side: x_max, outflow: true}]
  cleaners: [{min: [0.4, 0.4, 0.4], max: [0.8, 0.8, 0.8], flow: 0.01, towards: z_min}]
  density: 1.2
  heat: {sides: {x_min: 25}, sources: [{at: [1, 1, 1.5], power: 1}]}
probes:
  seats: {points: {file: table.csv}}
tracers:
  virus: {sources: {each: seats}, window: {from: 4}}
  smoke: {sources: [{at: [1, 1, 1.5], rate: 1}]}
"""


def load(text):
    """As an editor sees it: keys and dates are text."""
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


def nodes(node, path=()):
    yield path, node
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from nodes(node[key], (*path, key))


def replaced(model, path, value):
    holder = {"model": copy.deepcopy(model)}
    *parents, last = "model", *path
    node = holder
    for key in parents:
        node = node[key]
    node[last] = value
    return holder["model"]


def fixed_words(schema):
    """The keys or the values that a part of the schema allows, if it allows no others."""
    closed = schema.get("additionalProperties") is False
    return frozenset(schema["properties"] if closed else schema.get("enum", []))


def schemas_words(model):
    errors = VALIDATOR.iter_errors(model)
    return {
        fixed_words(e.schema) for e in errors if e.validator in ("additionalProperties", "enum")
    }


def parsers_words(model):
    """What the parser says may stand in place of WRONG, if it says so."""
    Path("model.yaml").write_text(yaml.safe_dump(model))
    said = episim("check", "model.yaml", status=2).stderr
    listed = re.search("expected one of: (.*)", said)
    return {frozenset(listed[1].split(", "))} if listed else set()


def mistakes(model):
    """The model with a wrong key in each mapping, and with a wrong word for each word."""
    for path, node in nodes(model):
        if isinstance(node, dict):
            yield replaced(model, path, {**node, WRONG: "1 +"})
        elif isinstance(node, str):
            yield replaced(model, path, WRONG)


def test_the_schema_is_one_and_describes_every_key():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    for path, node in nodes(SCHEMA):
        if path[-2:-1] == ("properties",):
            target = SCHEMA["definitions"][node["$ref"].split("/")[-1]] if "$ref" in node else node
            assert target["description"].endswith("."), path


@pytest.mark.parametrize("folder", ["models", "tests/models", "scripts/bench/models"])
def test_every_model_is_valid(folder):
    paths = list((ROOT / folder).rglob("*.yaml"))
    assert paths
    for path in paths:
        VALIDATOR.validate(load(path.read_text(encoding="utf-8")))


def test_the_manuals_models_are_valid():
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md"))
    blocks = re.findall(r"^```yaml\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert len(blocks) > 10
    for block in blocks:
        VALIDATOR.validate(load(block))


def test_the_schema_and_the_parser_allow_the_same_keys_and_words():
    Path("table.csv").write_text("label,x,y,z,twin,k\na,0.5,0.5,1.5,a,0\n")
    seen = set()
    for text in [HOSTS, OBSERVED, NETWORK, FLUID]:
        Path("model.yaml").write_text(text)
        episim("check", "model.yaml")
        VALIDATOR.validate(load(text))
        for model in mistakes(load(text)):
            words = schemas_words(model)
            assert words == parsers_words(model), yaml.safe_dump(model)
            seen |= words
    fixed = {fixed_words(node) for _, node in nodes(SCHEMA) if isinstance(node, dict)}
    assert seen == fixed - {frozenset()}

"""What a model on a network is refused for, when it is read or as it runs."""

import pytest

from ensembles import check, failure, refusal
from network_cases import write_rows

MODEL = """
time: {end: 5}
dimensions: {age: [young, old]}
parameters: {beta: 0.5, gamma: 0.4}
network:
  people: {file: people.csv, index: id, attributes: risk}
  layers:
    home: {file: edges.csv, index: [i, j]}
  traits: {vigour: 2 * risk}
compartments: {S: size(network) - I, I: 1, R: 0}
transitions:
  infection: {from: S, to: I, per_capita: beta * neighbours(I)}
  recovery: {from: I, to: R, per_capita: gamma * vigour}
"""
RATE = "beta * neighbours(I)"
COUNTS = "S: size(network) - I, I: 1, R: 0"


@pytest.fixture(autouse=True)
def network():
    people = [("a", 1, "I", "young"), ("b", 0.5, "I", "old"), ("c", 2, "", "old")]
    write_rows("people.csv", ["id", "risk", "state", "age"], people)
    write_rows("edges.csv", ["i", "j"], ["ab", "bc"])


def with_people(keys, counts):
    return MODEL.replace("index: id", f"index: id, {keys}").replace(COUNTS, counts)


def with_rate(rate):
    return MODEL.replace(RATE, f"'{rate}'")


REFUSED = {
    "no layer 'hom'": with_rate("neighbours(I, hom)"),
    "write neighbours(A + B)": with_rate("neighbours(I, Recovered)"),
    "takes a compartment, or a weighted sum": with_rate("neighbours(I * R)"),
    "takes a compartment": with_rate("neighbours(risk)"),
    "a weighted sum of them": with_rate("neighbours(I * neighbours(I))"),
    "can only be multiplied by what changes": with_rate("neighbours(I * exp(-risk * t))"),
    "they cannot be read here": MODEL + "outputs: {x: neighbours(I)}",
    "have a value for each person": MODEL
    + "events: {e: {when: risk > 1, move: {from: S, count: 1}}}",
    "so it cannot be recorded": MODEL + "define: {x: 2 * risk}\nrecord: [x]",
    "already the name of the model's parameter": MODEL.replace("vigour", "beta"),
    "'I' changes during a run": MODEL.replace("2 * risk", "I"),
    "a new one would have no edges": MODEL + "  birth: {to: S, rate: 1}",
    "it takes several people at once": MODEL + "  meeting: {from: S + I, to: 2 I, rate: S * I}",
    "creates people": MODEL + "  cluster: {from: S, to: poisson(2) I, rate: 1}",
    "an event can only move people": MODEL + "events: {e: {at: 1, set: {I: 2}}}",
    "cannot be read here": MODEL + "continuous: {W: {initial: 0, change: neighbours(I) - W}}",
    "total of people is 6, but the network has 3": MODEL.replace(COUNTS, "S: 1, I: 5, R: 0"),
    "total of people is 2, but the network has 3": MODEL.replace(COUNTS, "S: 1, I: 1, R: 0"),
    "S is -2, but a count cannot be negative": MODEL.replace("I: 1,", "I: 5,"),
    "I is 1, but the column of states names 2": with_people("state: state", COUNTS),
    "people.csv:2:1: error: the state 'a' is not": with_people("state: id", COUNTS),
    "whose age is young is 2, but the network has 1": with_people(
        "strata: age", "S: 0, I: 0, R: 0, 'X[age]': [2, 1]"
    ),
    "nothing says from which of the people's strata": with_people(
        "strata: age", "S: 0, I: 1, R: 0, 'X[age]': 1"
    ),
    "needs a contact network": "time: {end: 1}\ncompartments: {S: 1, I: 1}\n"
    "transitions: {x: {from: S, to: I, per_capita: neighbours(I)}}",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_model_is_refused(message):
    assert message in refusal(REFUSED[message] + "\n")


@pytest.mark.parametrize("method", ["tau", "binomial", "ode"])
def test_only_the_exact_method_may_be_named(method):
    assert "people on a network are simulated exactly" in refusal(MODEL, method=method)
    check(MODEL, method="ssa")


def test_a_total_rate_that_reads_neighbours_gets_a_warning():
    total = MODEL.replace("per_capita: beta", "rate: beta")
    assert "shared among all of S" in check(total).stderr
    assert "shared" not in check(total.replace("rate: beta", "rate: S * beta")).stderr


def test_no_state_is_kept_for_a_forecast():
    assert "the state of each person" in failure(MODEL, "--keep-state", status=2)


@pytest.mark.slow
def test_a_negative_rate_is_reported_with_what_the_person_read():
    message = failure(with_rate("beta * (1 - risk) * neighbours(I)"), replicas=100)
    assert "transition 'infection' has a negative rate" in message
    assert "risk = 2, neighbours(I) = 1" in message

"""The promise of reproducibility: how the work is laid out changes no bit."""

import re

import numpy as np
import pytest

from ensembles import (
    EVERYTHING,
    PER_REPLICA,
    SIMULATED,
    SIR,
    assert_recorded,
    assert_same_bits,
    check,
    differences,
    failure,
    in_both_precisions,
    reference,
    run,
    write,
)

MODELS = {"sir": SIR, "everything": EVERYTHING}
REPLICAS = 75  # fills neither the last vector nor the last work-group

pytestmark = in_both_precisions
for_each_model = pytest.mark.parametrize("model", MODELS)


def usual(model, precision, runner=reference, **options):
    return runner(MODELS[model], **{"replicas": REPLICAS, "precision": precision, **options})


def least_memory(model, precision, **options):
    options = {"replicas": REPLICAS, "trajectories": "all", **options}
    message = failure(MODELS[model], status=2, memory=1, precision=precision, **options)
    return re.search(r"the minimum for this run is (.+)", message)[1].replace(" ", "")


def everything_with(text):
    return write(f"extends: {EVERYTHING}\n" + text)


@for_each_model
def test_every_device_gives_the_recorded_bits(model, precision):
    checksum = usual(model, precision).checksum()
    assert_recorded(f"{model}/{precision}", checksum)
    assert usual(model, precision, seed=2).checksum() != checksum


@pytest.mark.parametrize(
    ("model", "layout"),
    [
        ("sir", {"EPISIM_WIDTH": 1}),
        ("sir", {"EPISIM_WIDTH": 2, "EPISIM_GROUP": 8}),
        ("sir", {"EPISIM_WIDTH": 16, "EPISIM_GROUP": 1}),
        ("sir", {"EPISIM_FORM": "tabled", "EPISIM_GROUP": 64}),
        ("everything", {"EPISIM_WIDTH": 1}),
        ("everything", {"EPISIM_FORM": "tabled"}),
        ("everything", {"POCL_MAX_PTHREAD_COUNT": 1, "POCL_CPU_MAX_CU_COUNT": 1}),
        ("everything", {"POCL_MAX_PTHREAD_COUNT": 5, "POCL_CPU_MAX_CU_COUNT": 5}),
    ],
    ids=str,
)
@pytest.mark.slow
def test_lanes_groups_threads_and_partial_recomputation(model, layout, precision):
    assert_same_bits(usual(model, precision, run, env=layout), usual(model, precision))


@pytest.mark.slow
def test_constant_rates_are_rounded_alike_in_both_forms(precision):
    model = write(
        "time: {end: 20}\n"
        "dimensions: {patch: 3}\n"
        "parameters:\n  a: 70.7\n  w[patch]: [1.1, 2.3, 0.13]\n"
        "compartments:\n  A[patch]: 0\n  B[patch]: 0\n"
        "transitions:\n"
        "  first[patch]:\n    to: A[patch]\n    rate: a * w[patch]\n"
        "  second[patch]:\n    to: B[patch]\n    rate: a / 7 / w[patch]\n"
    )
    unrolled, tabled = (
        run(model, replicas=1000, precision=precision, env={"EPISIM_FORM": form})
        for form in ("unrolled", "tabled")
    )
    assert_same_bits(unrolled, tabled)


@for_each_model
def test_memory_from_many_slabs_down_to_streamed_batches(model, precision):
    options = {"replicas": 600, "trajectories": 37, "settings": {"time.end": 15}}
    roomy = usual(model, precision, **options)
    least = least_memory(model, precision, **options)
    size, unit = re.fullmatch(r"([\d.]+)(\D+)", least).groups()
    for factor in (1.2, 1.5, 2, 4):
        capped = usual(model, precision, memory=f"{float(size) * factor:.2f}{unit}", **options)
        assert_same_bits(capped, roomy)
        assert differences(capped.within(["parameters"]), roomy.within(["parameters"])) == []


@for_each_model
def test_the_minimum_memory_that_a_refusal_names_is_enough(model, precision):
    options = {"settings": {"time.end": 9}}
    least = least_memory(model, precision, **options)
    assert_same_bits(
        usual(model, precision, memory=least, **options), usual(model, precision, **options)
    )


@for_each_model
def test_a_replica_can_be_replayed_alone_or_in_any_company(model, precision):
    whole = usual(model, precision).within(PER_REPLICA)
    for first, count in ((0, 1), (41, 1), (3, 29), (70, 5)):
        part = usual(model, precision, first_replica=first, replicas=count).within(PER_REPLICA)
        expected = {path: values[first : first + count] for path, values in whole.items()}
        assert differences(part, expected) == []
    assert len({path.tobytes() for path in whole["trajectories/I"]}) == REPLICAS


@for_each_model
@pytest.mark.parametrize(("step", "end"), [(0.25, 39), (9, 36), (3, 18), (3, 90)])
def test_the_output_grid_and_the_end_change_no_path(model, step, end, precision):
    base = usual(model, precision, settings={"time.step": 3, "time.end": 39})
    other = usual(model, precision, settings={"time.step": step, "time.end": end})
    _, mine, theirs = np.intersect1d(base.time, other.time, return_indices=True)
    assert len(mine) >= 5
    for path in ("trajectories/S", "trajectories/I"):
        assert np.array_equal(base[path][:, mine], other[path][:, theirs])
    if end == 39:
        outcomes = [result.within(["outcomes"]) for result in (base, other)]
        assert set(differences(*outcomes)) <= {"outcomes/most_reported"}  # it reads count()
        assert base.attrs["events"] == other.attrs["events"]


def test_outputs_and_outcomes_change_no_path(precision):
    more = write(f"""
        extends: {SIR}
        outputs: {{reported: "binomial(count(recovery), 0.5)", noise: "normal(I, 1 + t)"}}
        outcomes: {{burden: integral(I), half: first_time(S < 5000), early: "at(I, 12.3)"}}
    """)
    base = usual("sir", precision).within(SIMULATED)
    other = run(more, replicas=REPLICAS, precision=precision)
    assert differences(base, {path: other[path] for path in base}) == []


def test_interventions_of_zero_coverage_change_no_bit(precision):
    idle = everything_with("""
parameters:
  coverage: 0
  no_doses: {times: [0, 7.7, 21.1], values: [0, 0, 0]}
  ramp: {times: [2.2, 30], values: [1, 9], interpolate: linear}
transitions:
  steady[age, place]: {from: S, to: R, per_capita: coverage}
  scheduled[age, place]: {from: S, to: R, rate: no_doses}
  growing[place]: {from: V, rate: coverage * ramp * exp(t / 20)}
events:
  once: {at: 4.4, move: {from: 'S["old", "town"]', to: 'V["town"]', fraction: coverage}}
  often[age, place]: {every: 1.7, move: {to: I, count: poisson(coverage)}}
  triggered[place]: {when: V > 6, set: {mixing: mixing * (1 - coverage)}}
  timed: {when: t > 13.3, move: {from: 'E["old", "farm"]', count: 10 * coverage}}
""")
    options = {"replicas": REPLICAS, "precision": precision}
    base = usual("everything", precision)
    assert_same_bits(run(idle, **options), base)
    assert run(idle, settings={"coverage": 1}, **options).checksum() != base.checksum()


def test_pruning_changes_no_bit(precision):
    """`hidden` is 0 too, but the compiler cannot know that a variable stays so."""
    write("from,to,rate\n1,2,0.1\n2,5,0.2\n5,6,0.1\n6,1,0.3\n3,4,0.1\n6,3,0.05\n", "links.csv")
    text = """
        time: {end: 30}
        dimensions: {patch: 6}
        parameters:
          link[patch, patch]: {file: links.csv, default: 0}
        variables: {hidden: 0}
        compartments:
          S[patch]: 40
          I[patch]: {1: 5}
        transitions:
          infection[patch]:
            from: S
            to: I
            per_capita: 0.01 * (I + sum(LINK[b, patch] * I[b] / 3 for b in patch))
          recovery[patch]: {from: I, to: S, per_capita: 0.2}
          travel[a in patch, b in patch]: {from: "I[a]", to: "I[b]", per_capita: "LINK[a, b]"}
        events:
          never: {at: 1000, set: {hidden: 1}}
        define:
          opaque[a in patch, b in patch]: link[a, b] + hidden
    """
    pruned, full = (
        run(text.replace("LINK", name), replicas=REPLICAS, precision=precision)
        for name in ("link", "opaque")
    )
    assert_same_bits(pruned, full)


def irregular_network(patches, most_links):
    """Patches with 0 to `most_links` links, and rates that are costly, large, or read afar."""
    rng = np.random.default_rng(patches)
    rows = [
        f"{a + 1},{b + 1},{rng.uniform(0.01, 0.1)}\n"
        for a in range(patches)
        for b in rng.choice(np.delete(np.arange(patches), a), a % (most_links + 1), replace=False)
    ]
    write("from,to,rate\n" + "".join(rows), "links.csv")
    long_formula = " + ".join(f"{k} * I / (S + {k})" for k in range(1, 10))
    return write(f"""
        time: {{end: 8}}
        dimensions: {{patch: {patches}}}
        parameters:
          link[patch, patch]: {{file: links.csv, default: 0}}
        compartments: {{"S[patch]": 30, "I[patch]": 3, "R[patch]": 0}}
        transitions:
          infection[patch]: {{from: S, to: I, per_capita: "0.02 * ({long_formula})"}}
          recovery[patch]: {{from: I, to: R, rate: "sqrt(I) + R[patch % size(patch) + 1] / 99"}}
          visit[a in patch, b in patch]:
            from: S[a]
            to: S[b]
            rate: link[a, b] * S[a] * (1 + R[b]) / (1 + S[b] + I[b] + R[b])
        outputs:
          cases[patch]: count(infection)
    """)


@pytest.mark.slow
def test_both_forms_agree_on_an_irregular_network(precision):
    model = irregular_network(11, 10)
    unrolled, tabled = (
        run(model, replicas=20, precision=precision, env={"EPISIM_FORM": form})
        for form in ("unrolled", "tabled")
    )
    assert unrolled.attrs["events"] > 20 * 200
    assert_same_bits(tabled, unrolled)


@pytest.mark.parametrize("most_links", [(3, 3), (30, 120)], ids=["tree", "rejection"])
def test_the_code_of_a_network_does_not_grow_with_its_variety(most_links, precision):
    small, large = (
        len(check(irregular_network(patches, links), "--kernel", precision=precision).stdout)
        for patches, links in zip((40, 400), most_links, strict=True)
    )
    assert large < 1.05 * small


def test_an_overflow_among_many_counts_is_the_same_failure_in_every_layout(precision):
    limit = 2**53 if precision == "double" else 2**24
    model = write(f"""
        time: {{end: 9}}
        dimensions: {{patch: 64}}
        compartments:
          X[patch]: {{37: {limit - 3}}}
        transitions:
          arrival[patch]: {{to: X, rate: 1}}
    """)
    options = {"precision": precision, "replicas": 50}
    message = failure(model, **options)
    assert "X[37]" in message
    assert failure(model, env={"EPISIM_FORM": "tabled"}, **options) == message


def test_the_failure_reported_is_the_lowest_replicas(precision):
    model = write("""
        time: {end: 40}
        compartments: {X: 0}
        transitions:
          arrival: {to: X, rate: "if(X < 12, 3, -1)"}
          departure: {from: X, per_capita: 1}
    """)
    options = {"precision": precision, "replicas": 400}
    message = failure(model, **options)
    lowest = int(re.search(r"replica (\d+)", message)[1])
    assert lowest > 0
    run(model, precision=precision, replicas=lowest)
    assert failure(model, precision=precision, first_replica=lowest, replicas=1) == message
    for layout in ({"EPISIM_WIDTH": 1}, {"EPISIM_FORM": "tabled"}):
        assert failure(model, env=layout, **options) == message
    refused = failure(model, status=2, memory=1, **options)
    least = re.search(r"the minimum for this run is (.+)", refused)[1].replace(" ", "")
    assert failure(model, memory=least, **options) == message

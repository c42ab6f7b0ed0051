"""The particle filter, against the forward algorithm and against published likelihoods."""

from pathlib import Path

import numpy as np
import pytest
from scipy import linalg, stats

from fits import infer, refusal
from fitting_cases import reference_model
from support import MODELS, episim, needs_reference_data

TIMES = [1, 2, 3, 5, 6]
SEEN = [1, 2, 0, 2, 1]
PEOPLE = np.arange(5)
DT = 0.5

# With a `limit` below 4, recovery has a negative rate when all four are ill.
CHAIN = f"""
    time: {{end: 6}}
    parameters: {{beta: 0.3, imports: 0.1, gamma: 0.1, limit: 9, seen: 0.7}}
    compartments: {{S: 3, I: 1}}
    transitions:
      infection: {{from: S, to: I, per_capita: beta * I + imports}}
      recovery: {{from: I, to: S, per_capita: gamma * (limit - I)}}
    observations:
      ill:
        data: {{times: {TIMES}, values: {SEEN}}}
        law: binomial(I, seen)
"""
METHODS = {"ssa": {}, "binomial": {"method": "binomial", "dt": DT}}


def transitions(method, length, beta=0.3, limit=9):
    """The chances from each number of ill people to each, of paths that meet no negative rate."""
    infection, recovery = beta * PEOPLE + 0.1, 0.1 * (limit - PEOPLE)
    sound = recovery >= 0
    if method == "ssa":
        up, down = infection * (4 - PEOPLE), np.maximum(recovery, 0) * PEOPLE
        rates = np.diag(up[:-1], 1) + np.diag(down[1:], -1) - np.diag(up + down)
        return linalg.expm(rates * np.outer(sound, sound) * length) * sound
    step = np.zeros((5, 5))
    for ill in PEOPLE:
        caught = stats.binom.pmf(range(5 - ill), 4 - ill, -np.expm1(-infection[ill] * DT))
        stay = stats.binom.pmf(range(ill + 1), ill, np.exp(-recovery[ill] * DT))
        step[ill] = np.convolve(caught, stay)
    return np.linalg.matrix_power(step, round(length / DT))


def forward_backward(method, **parameters):
    """Each row's log share, and the filtered and the smoothed laws of the number ill."""
    steps = [
        transitions(method, length, **parameters) * stats.binom.pmf(seen, PEOPLE, 0.7)
        for length, seen in zip(np.diff([0, *TIMES]), SEEN, strict=True)
    ]
    law, shares, filtered = np.eye(5)[1], [], []
    for step in steps:
        law = law @ step
        shares.append(np.log(law.sum()))
        law = law / law.sum()
        filtered.append(law)
    later, smoothed = np.ones(5), []
    for step, law in zip(reversed(steps), reversed(filtered), strict=True):
        smoothed.insert(0, law * later / (law @ later))
        later = step @ later
    return np.array(shares), np.array(filtered), np.array(smoothed)


@pytest.mark.parametrize("method", METHODS)
def test_the_likelihood_is_unbiased_with_few_particles(method):
    result = infer("filter", CHAIN, particles=3, repeats=60_000, **METHODS[method])
    ratios = np.exp(result["likelihood/repeats"] - forward_backward(method)[0].sum())
    assert (ratios == 0).any()
    error = ratios.std() / np.sqrt(ratios.size)
    assert error < 0.01
    assert abs(ratios.mean() - 1) < 4 * error
    assert result.summary["standard_error"] == pytest.approx(error / ratios.mean(), rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_rows_states_and_paths_are_those_of_the_forward_algorithm(method):
    shares, filtered, smoothed = forward_backward(method)
    result = infer("filter", CHAIN, particles=50_000, repeats=2, **METHODS[method])
    assert result["likelihood/share"] == pytest.approx(shares, abs=0.02)
    assert result["likelihood/share"].sum() == pytest.approx(result.summary["log_likelihood"])
    assert result["mean/I"] == pytest.approx(filtered @ PEOPLE, abs=0.025)
    assert list(result["quantiles/I"][0]) == [(law.cumsum() > 0.025).argmax() for law in filtered]
    before = transitions(method, 1)[1]
    weights = stats.binom.pmf(SEEN[0], PEOPLE, 0.7)
    ess = 50_000 * (before @ weights) ** 2 / (before @ weights**2)
    assert result["likelihood/ess"][0] == pytest.approx(ess, rel=0.02)

    many = infer(
        "filter", CHAIN, particles=200, repeats=2500, trajectories="all", **METHODS[method]
    )
    paths = many["trajectories/I"]
    assert (paths >= SEEN).all()
    assert abs(smoothed @ PEOPLE - filtered @ PEOPLE).max() > 0.1
    assert paths.mean(axis=0) == pytest.approx(smoothed @ PEOPLE, abs=0.06)


def test_a_particle_with_a_bad_rate_has_weight_zero():
    result = infer("filter", CHAIN, settings={"limit": 3.5}, particles=20_000)
    exact = forward_backward("ssa", limit=3.5)[0].sum()
    assert abs(result.summary["log_likelihood"] - exact) < 5 * result.summary["standard_error"]
    assert result.summary["failed_particles"] > 1000
    assert "'recovery' has a negative rate" in result.summary["first_failure"]
    assert "failed and had weight 0" in episim("show", "result.h5").stdout

    message = refusal("filter", CHAIN, status=3, settings={"limit": 0.5})
    assert "every particle failed: transition 'recovery' has a negative rate" in message


def test_a_row_that_no_particle_explains_is_named():
    message = refusal("filter", CHAIN.replace(str(SEEN), "[1, 2, 0, 7, 1]"), status=3)
    assert "explain ill = 7 at 5: the 5,000 particles predicted from 0 to 2.8" in message
    assert "floor" in message
    assert not list(Path().glob("*.h5"))


def test_a_study_goes_on_past_a_point_that_is_impossible():
    result = infer("filter", CHAIN, sweep="limit=0.5,9", particles=50)
    assert "the likelihood is 0 at 1 point" in result.messages
    assert result["likelihood/log_likelihood"][0] == -np.inf
    assert np.isnan(result["mean/I"][0]).all()
    assert np.isfinite(result["mean/I"][1]).all()


def test_each_point_of_a_study_is_as_it_is_alone():
    study = CHAIN + "    scenarios: {usual: {}, unseen: {seen: 1e-200}}\n"
    result = infer("filter", study, sweep="beta=0.2,0.3,0.5", particles=500)
    alone = infer("filter", CHAIN, settings={"beta": 0.5}, particles=500)
    for path in ("likelihood/repeats", "likelihood/share", "mean/I", "trajectories/I"):
        assert np.array_equal(result[path][0, 2], alone[path])
    assert (result["likelihood/log_likelihood"][1] < -2000).all()
    point = result.summary["points"][2]
    assert (point["scenario"], point["beta"]) == ("usual", 0.5)
    assert point["log_likelihood"] == alone.summary["log_likelihood"]


@pytest.mark.parametrize(
    ("env", "options"),
    [
        ({}, {"memory": "100K"}),
        ({}, {"device": "cpu,cpu"}),
        ({"EPISIM_WIDTH": 1, "EPISIM_FORM": "tabled"}, {}),
        ({"EPISIM_TEAMS": "always"}, {}),
    ],
)
def test_the_layout_changes_no_bit(env, options):
    shared = {"particles": 61, "repeats": 23, **METHODS["binomial"]}
    usual = infer("filter", CHAIN, **shared)
    infer("filter", CHAIN, env=env, **shared, **options).assert_same_bits(usual)


def test_every_device_gives_the_recorded_bits():
    result = infer("filter", CHAIN, particles=1001, repeats=3)
    assert result.summary["log_likelihood"] == -7.351705593901396


def test_a_model_without_data_is_refused():
    assert "no 'observations'" in refusal("filter", MODELS / "sir.yaml")


def test_eyam():
    settings = {"beta": 0.0197, "gamma": 3.22}
    result = infer("filter", MODELS / "eyam_counts.yaml", settings=settings, particles=20_000)
    assert result.summary["standard_error"] < 0.15
    assert result.summary["log_likelihood"] == pytest.approx(-40.5204, abs=0.3)
    assert (result["trajectories/S"] == result["observed_data/susceptible"]).all()


@needs_reference_data
def test_consett():
    result = infer("filter", reference_model("consett"))
    assert result.summary["log_likelihood"] == pytest.approx(-104.353, abs=0.12)

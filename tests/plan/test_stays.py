"""Stays of any shape, against SciPy's distributions and the integrals of renewal theory."""

import functools

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import fits
from checkpoints import interrupt, resume
from ensembles import assert_same_bits, check, reference, refusal, run, write
from laws import assert_law
from support import ROOT

STAYS = ROOT / "tests" / "models" / "stays.yaml"
METHODS = {
    "ssa": {"replicas": 200},
    "tau": {"replicas": 200},
    "binomial": {"replicas": 200, "dt": 0.025},
    "ode": {},
}
GAMMA = stats.gamma(5.4, scale=0.9)
every_method = pytest.mark.parametrize("method", METHODS)


def areas(function, times):
    return np.array([integrate.quad(function, 0, t)[0] for t in times])


@functools.cache
def expected_means():
    t = np.arange(25) / 2
    rival, held = stats.gamma(4, scale=1.25), stats.lognorm(0.6, scale=np.e)
    finished = areas(lambda s: rival.pdf(s) * np.exp(-0.15 * s), t)
    moved = 1 - np.exp(-1.2)  # twice the share in b just before the convoy
    lead = np.where(t < 3, np.exp(-0.4 * t), -moved / 2 * np.exp(-0.4 * (t - 3)))
    shares = {
        "Gamma": GAMMA.sf(t),
        "left": GAMMA.cdf(t),
        "Lognormal": stats.lognorm(0.5, scale=np.exp(1.6)).sf(t),
        "Weibull": stats.weibull_min(1.5, scale=4).sf(t),
        "Virus": 3 * stats.weibull_min(1.5, scale=4).cdf(t),
        "Uniform": stats.uniform(2, 7).sf(t),
        "Fixed": 1.0 * (t < 10),
        "Listed": (t[:, None] < [1, 2, 3, 4, 5]) @ [0, 0.1, 0.3, 0.4, 0.2],
        "Named": (t[:, None] < [1, 2, 3]) @ [0.2, 0.5, 0.3],
        "Rivals": rival.sf(t) * np.exp(-0.15 * t),
        "Recovered": 0.7 * finished,
        "Dead": 0.3 * finished,
        "Open": 0.04 * areas(lambda s: held.sf(s) * np.exp(-0.15 * s), t),
        "Second": stats.gamma(3).cdf(t) - stats.gamma(7).cdf(t),
        "Travelling": stats.gamma(8, scale=0.75).sf(t)[:, None] * (1 + np.outer(lead, [1, -1])) / 2,
        "Culled": (1.0 * (t < 6) + ((t > 2.3) & (t < 8.3))) * np.where(t < 4, 1, 0.6),
        "Settled": 1 - areas(GAMMA.sf, t) / GAMMA.mean(),
    }
    return {name: 1000 * share for name, share in shares.items()}


def assert_means(result, slack, first=0):
    """Within five standard errors, and `slack` individuals."""
    replicas = len(result["outcomes/cost"])
    for name, mean in expected_means().items():
        error = np.nan_to_num(result[f"sd/{name}"]) / np.sqrt(replicas)
        assert (abs(result[f"mean/{name}"] - mean[first:]) <= 5 * error + slack).all(), name


def experiments(method):
    return reference(STAYS, method=method, **METHODS[method])


@pytest.mark.slow
@every_method
def test_means_follow_the_laws(method):
    result = experiments(method)
    assert_means(result, {"ssa": 0.05, "ode": 0.5}.get(method, 2))
    bed_days = integrate.quad(GAMMA.sf, 0, 12)[0]
    assert result["outcomes/bed_days"].mean() == pytest.approx(1000 * bed_days, rel=0.006)
    cost = integrate.quad(lambda s: s * GAMMA.pdf(s), 0, 12)[0]
    assert result["outcomes/cost"].mean() == pytest.approx(1000 * cost, rel=0.006)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ssa", "tau", "binomial"])
def test_each_individual_draws_its_own(method):
    result = experiments(method)
    for name, output in [("Gamma", 9), ("Listed", 7), ("Rivals", 6), ("Second", 8)]:
        share = expected_means()[name][output] / 1000
        counts = result[f"trajectories/{name}"]
        counts = counts[:, output] if len(counts) == 200 else counts[output]
        assert_law(counts, stats.binom(1000, share), unlike=stats.poisson(1020 * share))


@pytest.mark.slow
def test_the_error_of_cohorts_falls_with_the_step():
    assert experiments("ode")["mean/left"][4] == pytest.approx(49.92, abs=0.005)
    errors = [
        abs(run(STAYS, method="ode", dt=dt)["mean/Second"] - expected_means()["Second"]).max()
        for dt in (0.5, 0.125)
    ]
    assert errors[1] < errors[0] / 8 < 1


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ssa", "tau"])
def test_the_layout_changes_no_bit(method):
    env = {"EPISIM_FORM": "tabled", "EPISIM_WIDTH": 1}
    other = run(STAYS, method=method, env=env, memory="9M", **METHODS[method])
    assert_same_bits(other, experiments(method))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ssa", "tau"])
def test_a_checkpoint_keeps_the_stays(method):
    options = {"method": method, "trajectories": "all", **METHODS[method]}
    interrupt(1, STAYS, **options)
    assert_same_bits(resume(1, STAYS, **options), experiments(method))


SEIR = """
    time: {end: 120, step: 2}
    parameters: {beta: 0.4, N: 20000}
    compartments: {S: N - 200, E: 200, I: 0, R: 0}
    transitions:
      infection: {from: S, to: E, per_capita: beta * I / N}
      onset: {from: E, to: I, stay: "gamma(3, 1)"}
      recovery: {from: I, to: R, stay: "gamma(5, 1)"}
    outcomes: {size: final(R), highest: peak(I)}
"""


@functools.cache
def erlang_epidemic():
    """The shapes are whole, so a chain of exponential stages has the same mean field."""

    def slopes(_, y):
        flows = np.append(0.4 * y[0] * y[4:9].sum() / 20000, y[1:9])
        return np.append(0, flows) - np.append(flows, 0)

    start = np.array([19800, 200, *[0] * 8], float)
    path = integrate.solve_ivp(slopes, (0, 120), start, dense_output=True, rtol=1e-10, atol=1e-8)
    return lambda t: path.sol(t)[4:9].sum(axis=0)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "share"), [("ssa", 0.015), ("tau", 0.015), ("ode", 0.001)])
def test_an_epidemic_at_the_default_step(method, share):
    result = run(SEIR, method=method, replicas=1 if method == "ode" else 100)
    infectious = erlang_epidemic()
    highest = infectious(np.linspace(0, 120, 5000)).max()
    assert abs(result["mean/I"] - infectious(result.time)).max() < share * highest
    assert result["outcomes/highest"].mean() == pytest.approx(highest, rel=2 * share)
    size = optimize.brentq(lambda z: 20000 - z - 19800 * np.exp(-2 * z / 20000), 1, 20000)
    assert result["outcomes/size"].mean() == pytest.approx(size, rel=share / 3)


@pytest.mark.slow
@pytest.mark.parametrize(("first", "then"), [("ssa", "ode"), ("ode", "ssa"), ("tau", "tau")])
def test_a_forecast_goes_on_with_the_stays(first, then):
    run(SEIR, "--keep-state", method=first, replicas=60, settings={"time.end": 30}, output="a.h5")
    result = run(SEIR, "--from=a.h5", method=then, replicas=60)
    infectious = erlang_epidemic()(result.time)
    assert abs(result["mean/I"] - infectious).max() < 0.02 * infectious.max()


WARD = """
    time: {end: 8}
    parameters: {scale: "uniform(0.5, 2)", patients: 6, more: 0, wave: 0}
    compartments: {H: patients}
    transitions:
      discharge: {from: H, stay: "gamma(3, scale)"}
      admission: {to: H, rate: more}
    events:
      surge: {when: t >= 5, move: {to: H, count: "if(wave > uniform(0, 1), 50000, 0)"}}
    observations:
      out:
        data: {times: [1, 2, 3, 4, 5, 6, 7, 8], values: [0, 1, 2, 1, 0, 1, 0, 0]}
        law: exactly(count(discharge))
"""


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ssa", "tau"])
def test_a_filter_finds_the_multinomial_likelihood(method):
    chances = np.diff(np.append(stats.gamma(3, scale=1.2).cdf(np.arange(9)), 1))
    exact = stats.multinomial.logpmf([0, 1, 2, 1, 0, 1, 0, 0, 1], 6, chances)
    found = fits.infer("filter", WARD, method=method, particles=5000, settings={"scale": 1.2})
    assert found.summary["log_likelihood"] == pytest.approx(exact, abs=0.15)


@pytest.mark.slow
def test_a_fit_finds_the_scale_of_a_stay():
    counts = -100000 * np.diff(stats.gamma(3, scale=1.7).sf(np.arange(9)))
    model = WARD.replace("[0, 1, 2, 1, 0, 1, 0, 0]", str(np.round(counts).astype(int).tolist()))
    model = model.replace("exactly", "poisson").replace("patients: 6", "patients: 100000")
    found = fits.infer("fit", model, "--maximum", method="ode")
    assert found["maximum/scale"] == pytest.approx(1.7, abs=0.002)


def test_queues_grow_when_a_few_replicas_need_it():
    settings = {"scale": 1, "wave": 0.1, "time.step": 0.25}
    result = run(WARD, replicas=40, settings=settings)
    present = result["trajectories/H"].reshape(-1, *result["trajectories/H"].shape[-2:])[0]
    last = present[:, -1] if len(present) == 40 else present[-1]
    assert 0 < (last > 10).sum() < 15
    assert last[last > 10] == pytest.approx(50000 * stats.gamma(3).sf(3), rel=0.03)


ONE = """
    time: {end: 5}
    parameters: {p: 0.5}
    compartments: {I: 10, R: 0}
    transitions:
      recovery:
        from: I
        to: R
        %s
"""


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("duration: lognormal(1.6, 0.5)", "write 'stay' in its place"),
        ("duration: weibull(2, 3)", "write 'stay' in its place"),
        ("duration: [0.5, 0.5]", "write 'stay' in its place"),
        ("stay: normal(5, 1)", "normal() is not one of the laws of a stay"),
        ("stay: 2 + gamma(2, 1)", "gamma() must be the whole of 'stay'"),
        ("stay: gamma(2)", "this is written gamma(shape, scale)"),
        ("stay: gamma(2, -p)", "the scale of the stay in I is -0.5, but must be above 0"),
        ("stay: uniform(3, 2)", "must be below hi"),
        ("stay: -1", "cannot be negative"),
        ("stay: 2 * R", "'R' changes during a run"),
        ("stay: [0.5, 0.4]", "the sum of the probabilities of the stay in I is 0.9, not 1"),
        ("stay: []", "is 0, not 1"),
        ("stay: table(p)", "must have one dimension more"),
        ("stay: 3\n        stages: 2", "'stages' goes with 'duration'"),
        ("stay: 3\n        noise: 1", "a 'stay' has none"),
        ("stay: 3\n        duration: 3", "has both 'duration' and 'stay'"),
        ("duration: 3\n        initial_stages: even", "first"),
        ("per_capita: 3\n        initial_stages: spread", "'initial_stages' goes with"),
    ],
)
def test_mistakes_are_named(entry, message):
    assert message in refusal(ONE % entry)


def test_check_says_how_stays_are_kept():
    write(ONE % "stay: {2: p, 7.5: 1 - p}")
    assert "its own time to leave" in check("model.yaml").stdout
    assert "in steps of 0.125" in check("model.yaml", method="ode").stdout
    assert "in steps of 0.01" in check("model.yaml", method="ode", dt=0.01).stdout

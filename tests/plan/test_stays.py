"""Stays of any shape, against SciPy's distributions and the integrals of renewal theory."""

import functools

import numpy as np
import pytest
from scipy import integrate, stats

import fits
from binding import Simulation
from checkpoints import interrupt, resume
from ensembles import Result, assert_same_bits, check, flags, reference, refusal, run, write
from laws import assert_law
from manual import save_files
from support import EPISIM, ROOT, execute, needs_oclgrind

STAYS = ROOT / "tests" / "models" / "stays.yaml"
METHODS = {
    "ssa": {"replicas": 120},
    "tau": {"replicas": 120},
    "binomial": {"replicas": 120, "dt": 0.025},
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
        counts = result[f"trajectories/{name}"][:, output]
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
@every_method
def test_an_epidemic_at_the_default_step(method):
    """The shapes are whole, so a chain of exponential stages has the same mean field."""

    def slopes(_, y):
        flows = np.append(0.15 * y[0] * y[4:].sum() / 1000, y[1:])
        return np.append(0, flows[:-1]) - flows

    result = experiments(method)
    start = np.array([9000, 500, 0, 0, 0, 0, 0], float)
    path = integrate.solve_ivp(slopes, (0, 12), start, dense_output=True, rtol=1e-10, atol=1e-8)
    highest = path.sol(np.linspace(0, 12, 2000))[4:].sum(axis=0).max()
    share = 0.0005 if method == "ode" else 0.012
    assert abs(result["mean/I"] - path.sol(result.time)[4:].sum(axis=0)).max() < share * highest
    assert result["outcomes/highest"].mean() == pytest.approx(highest, rel=2 * share)


@needs_oclgrind
@pytest.mark.slow
@pytest.mark.parametrize(("method", "step"), [("ssa", {}), ("tau", {"dt": 1.5})])
def test_a_team_with_tables_gives_the_same_bits(method, step):
    """Oclgrind takes the paths of a GPU, and checks every access."""
    settings = {"n": 4, "births": 2, "time.end": 4.5, "time.step": 4.5}
    options = {"method": method, "replicas": 1, "settings": settings, **step}
    checker = ["oclgrind", "--data-races", "--build-options", "-cl-opt-disable -Dalways_inline="]
    env = {"EPISIM_FORM": "tabled", "EPISIM_TEAMS": "always", "EPISIM_GROUP": 2, "EPISIM_WIDTH": 1}
    words = flags(output="checked.h5", trajectories="all", device="cpu", **options)
    done = execute(*checker, EPISIM, "run", STAYS, *words, env=env)
    assert "Invalid" not in done.stderr and "race" not in done.stderr
    assert_same_bits(Result("checked.h5"), run(STAYS, **options))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ssa", "tau"])
def test_a_checkpoint_keeps_the_stays(method):
    options = {"method": method, "trajectories": "all", **METHODS[method]}
    interrupt(1, STAYS, **options)
    assert_same_bits(resume(1, STAYS, **options), experiments(method))


WARD = """
    time: {end: 8}
    parameters: {scale: "uniform(0.5, 2)", patients: 6, wave: 0.1}
    compartments: {H: patients}
    transitions:
      discharge: {from: H, stay: "gamma(3, scale)"}
    events:
      surge: {at: 5, move: {to: H, count: "if(wave > uniform(0, 1), 20000, 0)"}}
"""
OBSERVED = """
    observations:
      out:
        data: {times: [1, 2, 3, 4, 5, 6, 7, 8], values: %s}
        law: %s(count(discharge))
"""


def test_queues_grow_when_a_few_replicas_need_it():
    options = {"replicas": 40, "settings": {"scale": 1, "time.step": 0.25}}
    result = run(WARD, "--keep-state", **options)
    last = result["trajectories/H"][:, -1]
    assert 0 < (last > 10).sum() < 15
    assert last[last > 10] == pytest.approx(20000 * stats.gamma(3).sf(3), rel=0.04)
    crowded = run(WARD, "--keep-state", memory="8M", **options)
    assert "starts again with fewer replicas" in crowded.messages
    assert_same_bits(crowded, result)


@pytest.mark.slow
@pytest.mark.parametrize(("first", "then"), [("ssa", "ssa"), ("tau", "ode")])
def test_a_forecast_goes_on_with_the_stays(first, then):
    settings = {"scale": 1, "patients": 20000, "wave": 2, "time.end": 5.5}
    run(WARD, "--keep-state", method=first, replicas=20, settings=settings, output="first.h5")
    result = run(WARD, "--from=first.h5", method=then, replicas=20, settings={"time.end": 16})
    present = 20000 * (stats.gamma(3).sf(result.time) + stats.gamma(3).sf(result.time - 5))
    assert result["mean/H"] == pytest.approx(present, rel=0.01, abs=10)


@pytest.mark.slow
def test_a_filter_finds_the_multinomial_likelihood():
    counts = [0, 1, 2, 1, 0, 1, 0, 0]
    chances = np.diff(np.append(stats.gamma(3, scale=1.2).cdf(np.arange(9)), 1))
    model, settings = WARD + OBSERVED % (counts, "exactly"), {"scale": 1.2, "wave": 0}
    found = fits.infer("filter", model, particles=5000, settings=settings)
    exact = stats.multinomial.logpmf([*counts, 1], 6, chances)
    assert found.summary["log_likelihood"] == pytest.approx(exact, abs=0.15)


@pytest.mark.slow
def test_a_fit_finds_the_scale_of_a_stay():
    counts = np.round(-100000 * np.diff(stats.gamma(3, scale=1.7).sf(np.arange(9))))
    model = WARD + OBSERVED % (counts.tolist(), "poisson")
    settings = {"patients": 100000, "wave": 0}
    found = fits.infer("fit", model, "--maximum", method="ode", settings=settings)
    assert found["estimate/scale"] == pytest.approx(1.7, abs=0.002)


@pytest.mark.slow
def test_stays_go_with_a_state_that_is_copied_or_exported():
    def start():
        return Simulation(write(WARD), replicas=30).set(patients=3000)

    simulation = start().advance(6)
    counts = simulation["H"]
    assert counts.max() > 10000 > counts.min()
    other = start().restore(simulation.export())
    source = int(counts.argmax())
    ends = [each.copy([source] * 30).advance(8)["H"] for each in (simulation, other)]
    # Their times to leave have been drawn already.
    assert len(set(np.concatenate(ends))) == 1 and 0 < ends[0][0] < counts.max()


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


def test_the_examples_of_the_manual_are_sound():
    save_files("reference/stays.md")
    for name in ("hospital.yaml", "endemic.yaml"):
        assert "warning" not in check(name).stderr

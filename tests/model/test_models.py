"""Every shipped model, against something that theory says about it."""

import math

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq, fixed_point

import mean_fields
from support import MODELS, episim, precompile


def run(name, replicas, **settings):
    """The whole result, by path."""
    changes = [f"--set={key.replace('__', '.')}={value}" for key, value in settings.items()]
    words = [MODELS / f"{name}.yaml", "--replicas", replicas, *changes, "-o", "out.h5"]
    precompile(*words)
    done = episim("run", *words)
    assert "warning" not in done.stderr
    with h5py.File("out.h5") as file:
        groups = [group for group in ("mean", "max", "outcomes") if group in file]
        return {f"{group}/{key}": item[()] for group in groups for key, item in file[group].items()}


def assert_mean(samples, expected, bias=0.0):
    """Allows four standard errors, and a relative `bias` where theory is for a large population."""
    error = 4 * samples.std(axis=0) / math.sqrt(len(samples))
    assert np.all(error <= 0.1 * np.abs(expected)), "too few replicas to tell"
    np.testing.assert_array_less(
        abs(samples.mean(axis=0) - expected), error + bias * expected + 1e-12
    )


def solve(derivative, start, end):
    return solve_ivp(derivative, (0, end), np.array(start, float), rtol=1e-8, atol=1e-8).y[:, -1]


def final_size(r0, susceptible, infected):
    """New infections in a closed epidemic (Kermack and McKendrick)."""
    people = susceptible + infected
    return brentq(lambda z: susceptible * -math.expm1(-r0 * (z + infected) / people) - z, 1, people)


def test_every_model_has_a_test():
    assert {
        path.stem
        for path in MODELS.glob("*.yaml")
        if "\nfluid:" not in path.read_text()
        and "\nparticles:" not in path.read_text()
        and f"test_{path.stem}" not in globals()
    } == set()


def test_sir():
    assert_mean(
        run("sir", 200, time__end=400)["outcomes/final_size"], 10 + final_size(3, 9990, 10), 0.001
    )


def test_sir_mass_action():
    susceptible = 5000 / 10  # at the peak, N / R0
    peak = 5000 - susceptible + susceptible * math.log(susceptible / 4975)
    assert_mean(run("sir_mass_action", 200)["outcomes/peak_infected"], peak, 0.005)


def test_cholera():
    """An outbreak that takes off has about the size that the differential equations give."""
    result = run("cholera", 200)
    expected = mean_fields.cholera(np.arange(366.0))["outcomes/final_size"]
    sizes = result["outcomes/final_size"]
    assert_mean(sizes[sizes > 1000], expected, 0.005)
    assert result["mean/Rt"][0] == pytest.approx(2.5 * 0.9995)


def test_sis():
    assert_mean(run("sis", 200)["outcomes/prevalence"], 1 - 1 / 10)


def test_sir_demography():
    """Once the infection is gone, the immune die at the rate mu and are replaced."""
    result = run("sir_demography", 200)
    assert np.isfinite(result["outcomes/fade_out"]).mean() > 0.9
    immune = result["mean/R"]
    np.testing.assert_allclose(immune[500] / immune[250], math.exp(-5e-4 * 500), rtol=0.01)
    np.testing.assert_allclose(result["mean/S"][-1] + immune[-1], 5000, rtol=0.005)


def measles_mean_field(end, amplitude=0.0, coverage=0.0):
    def derivative(t, state):
        s, e, i = state
        infection = 2.14e-5 * (1 + amplitude * math.cos(2 * math.pi * t / 365)) * s * i
        flows = [3.51 * (1 - coverage) - infection, infection - 0.125 * e, 0.125 * e - 0.143 * i]
        return flows - 3.51e-5 * state

    return solve(derivative, [6686, 26, 23], end)


def test_measles():
    """It starts at the equilibrium, but below the critical community size."""
    result = run("measles", 500)
    np.testing.assert_allclose(measles_mean_field(3650), [6686, 26, 23], rtol=0.02)
    np.testing.assert_allclose(result["mean/I"][6], 23, rtol=0.08)
    assert np.isfinite(result["outcomes/fade_out"]).mean() > 0.9


def test_measles_vaccination():
    result = run("measles_vaccination", 2000, time__end=60)
    np.testing.assert_allclose(result["mean/vaccinated"][-1], 0.7 * 3.51 * 60, rtol=0.01)
    np.testing.assert_allclose(
        result["mean/S"][-1], measles_mean_field(60, coverage=0.7)[0], rtol=0.002
    )


def test_measles_seasonal():
    result = run("measles_seasonal", 2000, time__end=60)
    np.testing.assert_allclose(
        result["mean/I"][-1], measles_mean_field(60, amplitude=0.1)[2], rtol=0.06
    )


def test_two_strains():
    """One case of the fast strain dies out with chance 1 / R, and leaves the slow one alone."""
    slow, fast = run("two_strains", 2000)["outcomes/infections"].T
    assert_mean(fast < 100, 1 / (1.8e-4 * 9900), 0.03)
    assert_mean(slow[fast < 10], final_size(2, 9900, 99), 0.01)


def test_risk_groups():
    partners = np.array([0, 3, 10, 60, 100])
    people = np.array([6000, 31000, 52000, 8000, 3000])

    def equilibrium(prevalence):
        force = 16e-9 * partners * (partners * people * prevalence).sum()
        return force / (force + 0.2)

    expected = fixed_point(equilibrium, np.full(5, 0.5), method="iteration")
    assert_mean(run("risk_groups", 32, time__end=50)["outcomes/prevalence"], expected, 0.002)


def test_mosquito_reservoirs():
    beta = 0.02 * np.array([[0, 1, 1], [1, 0, 0], [1, 0, 0]])
    mu, population = np.array([12.17, 0.05, 0.05]), np.array([10000, 1000, 2000])

    def derivative(_, state):
        s, i, _ = state.reshape(3, 3)
        infection = s * (beta @ i)
        return np.concatenate(
            [mu * (population - s) - infection, infection - (52 + mu) * i, infection]
        )

    expected = solve(derivative, [9980, 1000, 2000, 20, 0, 0, 0, 0, 0], 0.5)[6:]
    assert_mean(run("mosquito_reservoirs", 100)["outcomes/infections"], expected, 0.01)


def avian_mean_field(patches, detection=0.0, end=200):
    """Infections up to `end`, for each species and patch."""
    beta, sigma, gamma, migration, population = np.array(
        [[0.21, 0.42], [0.5, 0.67], [0.25, 0.233], [0.03, 0.1], [500, 5000]]
    )[:, :, None]

    def derivative(_, state):
        s, e, i, r, q, _ = state = state.reshape(6, 2, patches)
        infection = beta * s * i[1] / (s + e + i + r)[1]
        change = np.array(
            [
                0.00274 * r - infection,
                infection - sigma * e,
                sigma * e - (gamma + detection) * i,
                gamma * (i + q) - 0.00274 * r,
                detection * i - gamma * q,
                infection,
            ]
        )
        change[:4] += migration * (np.roll(state[:4], 1, axis=2) - state[:4])
        return change.ravel()

    start = np.zeros((6, 2, patches))
    start[2, 1, 0] = 50
    start[0] = population - start[2]
    return solve(derivative, start.ravel(), end).reshape(start.shape)[5]


def test_seirs():
    assert_mean(run("seirs", 100)["outcomes/infections"], avian_mean_field(1)[1, 0], 0.01)


def test_avian_species():
    assert_mean(run("avian_species", 100)["outcomes/infections"], avian_mean_field(1)[:, 0], 0.01)


def test_avian_influenza():
    assert_mean(run("avian_influenza", 16)["outcomes/infections"], avian_mean_field(5), 0.01)


def test_avian_quarantine():
    infections = run("avian_quarantine", 600, time__end=30)["outcomes/infections"].sum(axis=2)
    assert_mean(infections, avian_mean_field(5, detection=0.3, end=30).sum(axis=1), 0.02)


def test_cattle_trade():
    """With free trade, the herds follow the records, and infection goes only where they lead."""
    result = run("cattle_trade", 50)
    herds = pd.read_csv(MODELS / "data" / "cattle_holdings.csv", comment="#", index_col=0).cattle
    early = {"D01"}
    for move in pd.read_csv(MODELS / "data" / "cattle_moves.csv", comment="#").itertuples():
        herds[move.source] -= move.animals
        herds[move.destination] += move.animals
        if move.source in early and move.date < "2024-03-29":
            early.add(move.destination)
    np.testing.assert_array_equal(result["max/herd"][0, -1], herds)
    assert {"D01"} < set(herds.index[result["max/I"][0, 4] > 0]) <= early < set(herds.index)
    assert not result["outcomes/trade_moves_with_too_few"][0].any()
    free, banned = result["outcomes/holdings_reached"].mean(axis=1)
    assert banned < free / 2


def test_ebola():
    """The shares and the R0 of 2.7 that Legrand et al. report."""
    result = run("ebola", 32, time__end=1000)
    infections = result["outcomes/infections"]
    major = infections > 1000
    assert_mean(result["outcomes/admissions"][major] / infections[major], 0.80)
    assert_mean(result["outcomes/deaths"][major] / infections[major], 0.81)
    assert final_size(2.65, 199997, 3) < infections[major].mean() < final_size(2.75, 199997, 3)


def test_covid():
    """Unchecked, it meets the final-size equation; the lockdown then spares intensive care."""

    def table(name):
        return pd.read_csv(MODELS / "data" / f"covid_{name}.csv", comment="#", index_col=0)

    clinical = table("ages").clinical.to_numpy()
    contacts = (table("contacts_school") + table("contacts_other")).to_numpy()
    exposure = contacts * (5 * clinical + 2.5 * (1 - clinical))
    exposure *= 2.68 / abs(np.linalg.eigvals(exposure)).max()
    attack = fixed_point(lambda z: -np.expm1(-exposure @ z), np.ones(16), method="iteration")

    free = run("covid", 8, R0=2.68, lockdown_at=1e9, holiday_mixing=1)
    assert_mean(free["outcomes/attack_rate"], attack, 0.005)
    assert not free["outcomes/lockdown_days"].any()
    held = run("covid", 8, R0=2.68)
    assert held["outcomes/lockdown_days"].min() > 0
    assert (
        held["outcomes/peak_intensive_care"].mean()
        < 0.6 * free["outcomes/peak_intensive_care"].mean()
    )


def test_malaria():
    survival = (1 + 0.1 * 10 / 10) ** -10
    r0 = 0.5 * 0.3**2 * 0.55 * 0.15 * survival / (0.1 / 200)
    prevalence = (r0 - 1) / (r0 + 0.3 * 0.15 / 0.1)
    assert_mean(run("malaria", 32)["outcomes/prevalence"], prevalence, 0.005)


def mean_escaping(susceptible, infected, beta, gamma):
    """From the exact law of the number who escape, by the chain of jumps."""
    people = susceptible + infected
    reach = np.zeros((susceptible + 1, people + 2))
    reach[susceptible, infected] = 1
    for s in range(susceptible, -1, -1):
        infects = beta * s / (beta * s + gamma)
        for i in range(people - s, 0, -1):
            reach[s, i - 1] += reach[s, i] * (1 - infects)
            reach[s - 1, i + 1] += reach[s, i] * infects
    return reach[:, 0] @ np.arange(susceptible + 1)


def test_eyam_counts():
    result = run("eyam_counts", 10000, time__end=30, beta=0.02, gamma=3)
    assert_mean(result["outcomes/escaped"], mean_escaping(254, 7, 0.02, 3))


def test_boarding_school():
    result = run("boarding_school", 4000, time__end="1978-04-01", beta=2.5, days_infectious=1.5)
    expected = 1 - mean_escaping(762, 1, 2.5 / 763, 1 / 1.5) / 763
    assert_mean(result["outcomes/attack_rate"], expected)


def test_eyam():
    escaped = run("eyam", 10000, time__end=30)["outcomes/escaped"]
    assert_mean(escaped, mean_escaping(254, 7, 0.0212, 3.39))
    assert np.quantile(escaped, 0.25) < 83 < np.quantile(escaped, 0.75)


def test_cost_effectiveness():
    """Doses are given at a steady rate, so their discounted cost is an annuity."""
    result = run("cost_effectiveness", 100)
    rate = math.log(1.035)
    annuity = 120 * 0.9 * 20000 / 80 * -math.expm1(-20 * rate) / rate
    nothing, babies, catch_up = result["outcomes/programme_cost"]
    assert not nothing.any()
    assert_mean(babies, annuity)
    assert_mean(catch_up, annuity + 0.5 * 20000 * 120)
    lost = result["outcomes/qalys_lost"].mean(axis=1)
    assert lost[0] > lost[1] > lost[2] > 0

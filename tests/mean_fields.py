"""The shipped models as differential equations, written from their descriptions for SciPy.

Each function takes the output times and returns series and outcomes by their paths in a result.
"""

import csv
from datetime import date

import numpy as np
from scipy.integrate import solve_ivp

from support import MODELS

ACCURATELY = {"method": "DOP853", "rtol": 1e-12, "atol": 1e-14}


def solve(slopes, start, times, **options):
    """The solution for a state of any shape, with the time as the second axis of `y`."""
    shape = np.shape(start)
    solution = solve_ivp(
        lambda t, y: np.ravel(slopes(t, *y.reshape(shape))),
        (times[0], times[-1]),
        np.ravel(start).astype(float),
        t_eval=times,
        **{**ACCURATELY, **options},
    )
    assert solution.success
    solution.y = np.moveaxis(solution.y.reshape(*shape, -1), -1, 1)
    return solution


def series(names, values):
    return {f"mean/{name}": value for name, value in zip(names, values, strict=False)}


def increments(total):
    return np.diff(total, axis=0, prepend=total[:1])


def sir_like(times, start, beta, gamma, mu=0.0):
    def slopes(_, s, i, r, cases):
        new = beta * s * i
        return mu * (i + r) - new, new - (gamma + mu) * i, gamma * i - mu * r, new

    events = [lambda _, y: beta * y[0] - gamma - mu, lambda _, y: y[1] - 0.5]
    solution = solve(slopes, [*start, 0, 0], times, events=events)
    gone = np.append(solution.t_events[1], np.nan)[0]
    return solution.y, solution.y_events[0][:, 1].max(), gone


def sir(times):
    y, peak, _ = sir_like(times, (9990, 10), 0.3 / 10_000, 0.1)
    outcomes = {"outcomes/final_size": y[2, -1], "outcomes/peak_infected": peak}
    return series("SIR", y) | {"mean/cases": increments(y[3])} | outcomes


def sir_mass_action(times):
    y, peak, _ = sir_like(times, (4975, 25), 1 / 5000, 0.1)
    outcomes = {"outcomes/final_size": 5000 - y[0, -1], "outcomes/peak_infected": peak}
    return series("SIR", y) | outcomes


def sir_demography(times):
    y, peak, gone = sir_like(times, (4975, 25), 1 / 5000, 0.1, 5e-4)
    outcomes = {"outcomes/final_size": y[3, -1], "outcomes/peak_infected": peak}
    return series("SIR", y) | outcomes | {"outcomes/fade_out": gone}


def cholera(times):
    def slopes(decay):
        def of_state(_, s, i, r, w):
            new = s * 0.5 * w / (1e6 + w)
            return -new, new - i / 5, i / 5, 25 * i - decay * w

        return of_state

    def number(s, w, decay):
        return s * 0.5 / (1e6 + w) * 25 / decay * 5

    early = solve(slopes(0.25), (9995, 5, 0, 0), times, events=lambda _, y: y[3] - 5000)
    alarm = early.t_events[0][0]
    events = [lambda _, y: 25 * y[1] - 0.35 * y[3], lambda _, y: number(y[0], y[3], 0.35) - 1]
    late = solve(slopes(0.35), early.y_events[0][0], [alarm, *times[times > alarm]], events=events)
    y = np.hstack([early.y[:, times <= alarm], late.y[:, 1:]])
    return series("SIRW", y) | {
        "mean/cases": -increments(y[0]),
        "mean/Rt": number(y[0], y[3], np.where(times > alarm, 0.35, 0.25)),
        "outcomes/final_size": y[2, -1],
        "outcomes/peak_bacteria": late.y_events[0][:, 3].max(),
        "outcomes/under_control": late.t_events[1][0],
    }


def eyam(times):
    y, _, gone = sir_like(times, (254, 7), 0.0212, 3.39)
    return series("SIR", y) | {"outcomes/escaped": y[0, -1], "outcomes/last_case": gone}


def eyam_counts(times, beta, gamma):
    y = solve(
        lambda _, s, i, r: (-beta * s * i, beta * s * i - gamma * i, gamma * i), (254, 7, 0), times
    ).y
    seen = np.isin(np.round(times, 9), [0.5, 1, 1.5, 2, 2.5, 3, 4])
    observed = series(["susceptible", "infectious"], np.where(seen, y, np.nan))
    return series("SIR", y) | observed | {"outcomes/escaped": y[0, -1]}


def boarding_school(times, beta, days_infectious, days_in_bed):
    def slopes(_, s, i, b, r):
        new, confined, recovered = beta * s * i / 763, i / days_infectious, b / days_in_bed
        return -new, new - confined, confined - recovered, recovered

    solution = solve(slopes, (762, 1, 0, 0), times, events=lambda t, y: slopes(t, *y)[2])
    y = solution.y
    peak = max([y[2, -1], *solution.y_events[0].reshape(-1, 4)[:, 2]])
    return series("SIBR", y) | {
        "outcomes/attack_rate": 1 - y[0, -1] / 763,
        "outcomes/most_in_bed": peak,
    }


def sis(times):
    infected = 4500 / (1 + (4500 / 25 - 1) * np.exp(-0.9 * times))
    return series("SI", [5000 - infected, infected]) | {"outcomes/prevalence": infected[-1] / 5000}


def measles(times, amplitude=0.0, coverage=0.0):
    def slopes(t, s, e, i, r, cases):
        new = 2.14e-5 * (1 + amplitude * np.cos(2 * np.pi * t / 365)) * s * i
        mu = 3.51e-5
        return (
            mu * (1e5 * (1 - coverage) - s) - new,
            new - (0.125 + mu) * e,
            0.125 * e - (0.143 + mu) * i,
            0.143 * i + mu * (1e5 * coverage - r),
            0.125 * e,
        )

    y = solve(slopes, [6686, 26, 23, 93265, 0], times).y
    return series("SEIR", y) | {"mean/cases": increments(y[4])}


def measles_seasonal(times):
    return measles(times, amplitude=0.1)


def measles_vaccination(times):
    return measles(times, coverage=0.7) | {"mean/vaccinated": 0.7 * 3.51 * times}


def two_strains(times):
    def slopes(_, s, slow, fast, r):
        a, b, mu = 2e-5 * s * slow, 1.8e-4 * s * fast, 5e-5
        recovery = 0.1 * slow + fast
        return mu * (1e4 - s) - a - b, a - (0.1 + mu) * slow, b - (1 + mu) * fast, recovery - mu * r

    s, slow, fast, r = solve(slopes, [9900, 99, 1, 0], times).y
    return series("SIR", [s, np.stack([slow, fast], axis=1), r])


def risk_groups(times):
    partners = np.array([0, 3, 10, 60, 100])
    people = np.array([6000, 31000, 52000, 8000, 3000])
    (i,) = solve(
        lambda _, i: 16e-9 * partners * (partners @ i) * (people - i) - 0.2 * i,
        [[0, 0, 0, 0, 30]],
        times,
    ).y
    return series("SI", [people - i, i]) | {"outcomes/prevalence": i[-1] / people}


def mosquito_reservoirs(times):
    mu = np.array([12.17, 0.05, 0.05])

    def slopes(_, s, i, r, cases):
        new = 0.02 * s * np.array([i[1] + i[2], i[0], i[0]])
        return mu * (i + r) - new, new - (52 + mu) * i, 52 * i - mu * r, new

    y = solve(slopes, [[9980, 1000, 2000], [20, 0, 0], [0] * 3, [0] * 3], times).y
    return series("SIR", y) | {"outcomes/infections": y[3, -1]}


def influenza(times, patches=1, detection=0.0):
    """The compartments S, E, I, R and Q, then the infections, by time, species and patch."""
    beta, sigma, gamma, travel, people = np.array(
        [[0.21, 0.42], [0.5, 0.67], [0.25, 0.233], [0.03, 0.1], [500, 5000]]
    )[..., None]

    def slopes(_, s, e, i, r, q, cases):
        new = beta * s * i[1] / (s + e + i + r)[1]
        local = (
            0.00274 * r - new,
            new - sigma * e,
            sigma * e - (gamma + detection) * i,
            gamma * (i + q) - 0.00274 * r,
        )
        moves = [travel * (np.roll(x, 1, axis=1) - x) for x in (s, e, i, r)]
        return *np.add(local, moves), detection * i - gamma * q, new

    start = np.zeros((6, 2, patches))
    start[2, 1, 0] = 50
    start[0] = people - start[2]
    return solve(slopes, start, times).y


def seirs(times):
    y = influenza(times)[:, :, 1, 0]
    return series("SEIR", y) | {"outcomes/infections": y[5, -1]}


def avian_species(times):
    return series("SEIR", influenza(times)[..., 0])


def avian_influenza(times):
    return series("SEIR", influenza(times, 5))


def avian_quarantine(times):
    return series("SEIRQ", influenza(times, 5, 0.3))


def ebola(times):
    illness = 0.81 * 9.6 + 0.19 * 10

    def slopes(_, s, e, i, h, f, r, d, cases, admissions):
        new = s * (0.588 * i + 0.794 * h + 7.653 * f) / 7 / 200_000
        leave, discharge = i / (0.8 * 5 + 0.2 * illness), h / (illness - 5)
        ends = 0.2 * leave + discharge
        changes = -new, new - e / 7, e / 7 - leave, 0.8 * leave - discharge, 0.81 * ends - f / 2
        return *changes, 0.19 * ends, f / 2, e / 7, 0.8 * leave

    y = solve(slopes, [199_997, 0, 3, 0, 0, 0, 0, 0, 0], times).y
    outcomes = {"outcomes/admissions": y[8, -1], "outcomes/deaths": y[4, -1] + y[6, -1]}
    return series("SEIHFRD", y) | {"mean/cases": increments(y[7])} | outcomes


def malaria(times):
    def slopes(_, i, u, z, *stages):
        uptake = 0.3 * 0.15 * u * i / 2000
        return (
            0.3 * 0.55 * z * (2000 - i) / 2000 - i / 200,
            100 - uptake - 0.1 * u,
            stages[-1] - 0.1 * z,
            *(np.array([uptake, *stages[:-1]]) - 1.1 * np.array(stages)),
        )

    i, u, z, *stages = solve(slopes, [100, 1000] + [0] * 11, times).y
    return series("SIUYZ", [2000 - i, i, u, sum(stages), z])


def table(name):
    with (MODELS / "data" / f"{name}.csv").open() as file:
        return [row for row in csv.reader(file) if not row[0].startswith("#")][1:]


def covid_slopes(r0):
    """The state's rows are S, four stages each of E, P, C and A, then ICU and the cases so far."""
    people, clinical, critical = np.array([row[1:] for row in table("covid_ages")], float).T
    school, other = (
        np.array([row[1:] for row in table(f"covid_contacts_{where}")], float)
        for where in ("school", "other")
    )
    days = 5 * clinical + 2.5 * (1 - clinical)
    susceptibility = r0 / max(abs(np.linalg.eigvals((school + other) * days)))

    def chain(arrivals, stages, stay):
        leaving = 4 / stay * stages
        return np.vstack([arrivals, leaving[:-1]]) - leaving, leaving[-1]

    def slopes(_, state, in_term, locked):
        y = state.reshape(19, 16)
        contacts = 0.35 * other if locked else other + in_term * school
        new = susceptibility * y[0] * (contacts @ ((y[5:13].sum(0) + y[13:17].sum(0) / 2) / people))
        e, shedding = chain(new, y[1:5], 4)
        p, onset = chain(clinical * shedding, y[5:9], 1.5)
        c, outcome = chain(onset, y[9:13], 3.5)
        a, _ = chain((1 - clinical) * shedding, y[13:17], 5)
        return np.vstack([-new, e, p, c, a, critical * outcome - y[17] / 10, onset]).ravel()

    return people, slopes


def covid(times, r0):
    def patients(y):
        return y[17 * 16 : 18 * 16].sum(0)

    def switch(_, y, in_term, locked):
        return patients(y) - (2 if locked else 8)

    def summit(t, y, *regime):
        return patients(slopes(t, y, *regime))

    switch.terminal = True
    people, slopes = covid_slopes(r0)
    terms = [
        ((date.fromisoformat(day) - date(2020, 2, 1)).days, int(flag))
        for day, flag in table("covid_school_terms")
    ]
    state = np.zeros(19 * 16)
    state[[16 + 5, 16 + 8]] = 5
    state[:16] = people - state[16:32]
    t, locked, lockdown_days, peak = 0.0, False, 0.0, 0.0
    path, flags = np.zeros((len(state), len(times))), np.zeros(len(times))
    while t < times[-1]:
        end = min([day for day, _ in terms if day > t] + [times[-1]])
        regime = ([flag for day, flag in terms if day <= t][-1], locked)
        piece = solve_ivp(
            slopes,
            (t, end),
            state,
            args=regime,
            events=(switch, summit),
            dense_output=True,
            **ACCURATELY,
        )
        within = (times >= t) & (times <= piece.t[-1])
        if within.any():
            path[:, within], flags[within] = piece.sol(times[within]), locked
        peak = max([peak, *map(patients, piece.y_events[1])])
        lockdown_days += locked * (piece.t[-1] - t)
        t, state, locked = piece.t[-1], piece.y[:, -1], locked != (piece.status == 1)
    return {
        "mean/S": path[:16].T,
        "mean/cases": increments(path[-16:].sum(0)),
        "mean/intensive_care": patients(path),
        "mean/in_lockdown": flags,
        "outcomes/attack_rate": 1 - state[:16] / people,
        "outcomes/peak_intensive_care": peak,
        "outcomes/lockdown_days": lockdown_days,
    }


def cost_effectiveness(times, r0, efficacy, case_cost, disutility):
    people, life, illness, fatality = 20000, 80, 14 / 365.25, 0.001

    def scenario(coverage, catch_up):
        def slopes(t, s, i, r, v, *_):
            new, ending = s * (r0 / illness * i / people + 0.0005), i / illness
            protected = coverage * efficacy * people / life
            return (
                people / life - protected - new - s / life,
                new - ending - i / life,
                (1 - fatality) * ending - r / life,
                protected - v / life,
                new,
                new * case_cost / 1.035**t,
                (disutility * i + 22 * fatality * ending) / 1.035**t,
            )

        s = round(people / r0)
        reached = catch_up * efficacy * s
        return solve(slopes, [s - reached, 5, people - s - 5, reached, 0, 0, 0], times).y

    *counts, cases, cost, lost = np.stack([scenario(0, 0), scenario(0.9, 0), scenario(0.9, 0.5)], 1)
    return series("SIRV", counts) | {
        "mean/cases": increments(cases.T).T,
        "outcomes/cost": cost[0, -1],
        "outcomes/qalys_lost": lost[0, -1],
    }


def cattle_days(bans):
    """By day: S, the two stages of E, I, R, the onsets and the animals sold, for each holding."""
    holdings = table("cattle_holdings")
    number = {row[0]: at for at, row in enumerate(holdings)}
    state = np.zeros((7, len(holdings)))
    state[0] = [float(row[2]) for row in holdings]
    state[:2, number["D01"]] += -3, 3

    def slopes(_, s, early, late, i, r, *tallies):
        new = 0.25 * s * i / np.maximum(s + early + late + i + r, 1e-300)
        return -new, new - early / 3, (early - late) / 3, late / 3 - i / 10, i / 10, late / 3, 0 * s

    days, trading, moves = [state], np.ones(len(holdings), bool), table("cattle_moves")
    for day in range(182):
        trading &= ~(bans & (days[day][5] - days[max(day - 14, 0)][5] >= 15))
        state = solve(slopes, days[day], [0, 0.5]).y[:, -1]
        for when, source, destination, animals in moves:
            a, b = number[source], number[destination]
            is_today = (date.fromisoformat(when) - date(2024, 3, 1)).days == day
            if is_today and trading[a] and trading[b] and state[:5, a].any():
                moved = state[:5, a] * min(float(animals) / state[:5, a].sum(), 1)
                state[:5, a] -= moved
                state[:5, b] += moved
                state[6, a] += moved.sum()
        days.append(solve(slopes, state, [0.5, 1]).y[:, -1])
    return np.array(days)


def cattle_trade(times):
    weeks = np.array([cattle_days(bans)[times.astype(int)] for bans in (False, True)])
    cases, moved = (increments(weeks[:, :, at].sum(-1).T).T for at in (5, 6))
    return {
        "mean/I": weeks[:, :, 3],
        "mean/herd": weeks[:, :, :5].sum(2),
        "mean/infected_holdings": (weeks[:, :, 1:4].sum(2) > 0).sum(-1),
        "mean/cases": cases,
        "mean/moved": moved,
    }

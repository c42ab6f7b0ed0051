"""The exact method against laws that are known exactly."""

import functools

import numpy as np
import pytest
from scipy import linalg, stats

from ensembles import SIR, assert_same_bits, check, failure, in_both_precisions, refusal, run, write
from laws import LEVEL, MOST_ERRORS, assert_law, assert_mean, errors, p_value

SUSCEPTIBLE, INFECTED, BETA, GAMMA = 18, 2, 0.3, 0.1
PEOPLE = SUSCEPTIBLE + INFECTED


def small_sir(beta=BETA, end=1000, step=1000, **options):
    settings = {"S": SUSCEPTIBLE, "I": INFECTED, "beta": beta, "time.end": end, "time.step": step}
    return run(SIR, settings=settings, **options)


def final_size_law():
    """Follows the probability down the jump chain, in which time plays no part."""
    reach = np.zeros((SUSCEPTIBLE + 1, PEOPLE + 2))
    reach[SUSCEPTIBLE, INFECTED] = 1
    for s in range(SUSCEPTIBLE, -1, -1):
        infection = BETA * s / PEOPLE / (BETA * s / PEOPLE + GAMMA)
        for i in range(PEOPLE - s, 0, -1):
            reach[s, i - 1] += reach[s, i] * (1 - infection)
            reach[s - 1, i + 1] += reach[s, i] * infection
    return np.append(np.zeros(INFECTED), reach[::-1, 0])


def master_equation(step, steps):
    """The states (S, I), and their probabilities at each time."""
    states = [(s, i) for s in range(SUSCEPTIBLE + 1) for i in range(PEOPLE - s + 1)]
    rates = np.zeros((len(states), len(states)))
    for at, (s, i) in enumerate(states):
        for target, rate in (((s - 1, i + 1), BETA * s * i / PEOPLE), ((s, i - 1), GAMMA * i)):
            if rate:
                rates[at, states.index(target)] += rate
                rates[at, at] -= rate
    advance = linalg.expm(rates * step)
    probabilities = [np.eye(len(states))[states.index((SUSCEPTIBLE, INFECTED))]]
    for _ in range(steps):
        probabilities.append(probabilities[-1] @ advance)
    return np.array(states), np.array(probabilities)


@in_both_precisions
def test_the_final_size_has_its_exact_law(precision):
    options = {"replicas": 200_000, "trajectories": 0, "precision": precision}
    assert p_value(small_sir(**options)["outcomes/final_size"], final_size_law()) > LEVEL
    wrong = small_sir(beta=1.02 * BETA, **options)
    assert p_value(wrong["outcomes/final_size"], final_size_law()) < LEVEL


@in_both_precisions
def test_means_and_variances_meet_the_master_equation(precision):
    states, probabilities = master_equation(step=4, steps=10)

    def misfits(beta):
        result = small_sir(beta, end=40, step=4, replicas=200_000, precision=precision)
        counts = np.stack([result["trajectories/S"], result["trajectories/I"]], -1)
        mean = probabilities @ states
        variance = probabilities @ states**2 - mean**2
        return errors(counts, mean), errors((counts - mean) ** 2, variance)

    assert max(misfits(BETA)) < MOST_ERRORS
    assert min(misfits(1.03 * BETA)) > MOST_ERRORS


def test_the_chance_of_early_extinction_is_one_over_r0_for_each_case():
    settings = {"S": 10**6, "I": 2, "time.end": 35, "time.step": 35}
    result = run(SIR, settings=settings, replicas=20_000)
    growth = np.exp((GAMMA - BETA) * 35)
    one_line = GAMMA * (1 - growth) / (BETA - GAMMA * growth)
    assert_mean(result["trajectories/I"][:, -1] == 0, one_line**2, power=0.2)


def test_events_are_the_transitions_fired():
    result = small_sir(replicas=500)
    assert result.attrs["events"] == (2 * result["outcomes/final_size"] - INFECTED).sum()
    assert result.summary["events"] == result.attrs["events"]


@functools.cache
def separate_processes():
    return run(
        """
        time: {end: 2, step: 0.5}
        compartments:
          {dying: 30, arrived: 0, queue: 0, P: 7, pairs: 0, stock: 3, sold: 0, A: 2, B: 5, AB: 0,
           twins: 5, clock: 1, ticks: 0, cells: 3, shelf: 1, copies: 0}
        transitions:
          death: {from: dying, per_capita: 0.7}
          immigration: {to: arrived, rate: 4/3}
          joining: {to: queue, rate: 6}
          leaving: {from: queue, to: none, per_capita: 1.5}
          pairing: {from: 2 P, to: pairs, rate: 1000}
          twinning: {from: twins + twins, rate: 1000}
          sale: {from: stock, to: sold, rate: "if(stock > 0, 2, -1)"}
          binding: {from: A + B, to: AB, rate: 1000}
          stopping: {from: clock, per_capita: 1}
          tick: {to: ticks, rate: 5 * clock}
          division: {from: cells, to: 2 cells, per_capita: 0.5}
          copying: {from: shelf + clock, to: shelf + clock + 3 copies, rate: 2}
        """,
        replicas=40_000,
    )


def final(name):
    return separate_processes()[f"trajectories/{name}"][:, -1]


def test_an_output_holds_the_state_before_the_next_event():
    result = separate_processes()
    for at, time in enumerate(result.time[1:], 1):
        laws = [stats.binom(30, np.exp(-0.7 * time * factor)) for factor in (1, 1.02)]
        assert_law(result["trajectories/dying"][:, at], *laws)


def test_immigration_is_poisson_with_or_without_deaths():
    assert_law(final("arrived"), stats.poisson(8 / 3), stats.poisson(8 / 3 * 1.03))
    mean = 4 * (1 - np.exp(-3))
    assert_law(final("queue"), stats.poisson(mean), stats.poisson(1.03 * mean))


def test_linear_birth_is_negative_binomial():
    assert_law(final("cells") - 3, stats.nbinom(3, np.exp(-1)), stats.nbinom(3, np.exp(-1.03)))


def test_a_transition_waits_while_its_source_lacks_the_individuals():
    names = ("P", "pairs", "twins", "A", "B", "AB")
    assert [set(final(name)) for name in names] == [{1}, {3}, {1}, {0}, {3}, {2}]
    assert set(final("stock") + final("sold")) == {3}
    capped = [np.diff(stats.poisson(mean).cdf([-1, 0, 1, 2, np.inf])) for mean in (4, 4.15)]
    assert_law(final("sold"), *capped)


def test_a_rate_follows_a_compartment_that_it_does_not_change():
    assert_mean(final("ticks"), 5 * (1 - np.exp(-2)), power=0.04)
    assert_mean(final("copies"), 3 * 2 * (1 - np.exp(-2)), power=0.05)
    assert set(final("shelf")) == {1}


def test_eight_billion_people():
    settings = {"S": "8e9", "I": "4e9", "beta": 3e-8, "gamma": 1e-8, "time.end": 1}
    result = run(SIR, settings=settings, replicas=4000)
    assert set(sum(result[f"trajectories/{name}"] for name in "SIR").flat) == {12 * 10**9}
    assert_mean(8 * 10**9 - result["trajectories/S"][:, 1], 80)
    assert_mean(result["trajectories/R"][:, 1], 40)
    assert result["max/S"][0] == result["mean/S"][0] == 8e9


@pytest.mark.parametrize(("typed", "count"), [("24.999999999999996", 25), ("0.07 * 100", 7)])
def test_an_initial_count_that_is_whole_but_for_rounding(typed, count):
    assert run(SIR, settings={"I": typed}, replicas=1)["trajectories/I"][0, 0] == count


@pytest.mark.slow
def test_rare_transitions_keep_their_rate_beside_a_busy_one():
    """Each share is 2^-26, which a 24-bit draw or sum would lose or inflate."""
    result = run(
        """
        time: {end: 1}
        compartments: {early: 0, busy: 0, late: 0}
        transitions:
          first: {to: early, rate: 2^-7}
          second: {to: busy, rate: 2^19}
          third: {to: late, rate: 2^-7}
        """,
        replicas=2048,
    )
    for name in ("early", "late"):
        fired = result[f"trajectories/{name}"][:, 1].sum()
        assert stats.poisson(16).ppf(LEVEL) <= fired <= stats.poisson(16).isf(LEVEL)


@in_both_precisions
def test_short_waits_still_count_late_in_a_run(precision):
    result = run(
        """
        time: {at: [4096, 4097]}
        compartments: {X: 0}
        transitions:
          burst: {to: X, rate: "if(t >= 4096, 20000, 0)"}
        """,
        replicas=200,
        precision=precision,
    )
    assert_mean(result["trajectories/X"][:, 1], 20000, power=0.005)


@pytest.mark.parametrize(("precision", "limit"), [("double", 2**53), ("single", 2**24)])
def test_a_count_reaches_its_limit_and_then_stops_the_run(precision, limit):
    model = """
        time: {end: 100}
        compartments: {X: 0, waiting: 5}
        transitions:
          arrival: {from: waiting, to: X, per_capita: 1}
    """
    full = run(model, settings={"X": limit - 5}, precision=precision, replicas=3)
    assert full["trajectories/X"][:, -1].tolist() == [limit] * 3
    assert "X overflows" in failure(model, settings={"X": limit - 4}, precision=precision)
    assert "X is" in refusal(model, settings={"X": limit + 2}, precision=precision)


@pytest.mark.slow
def test_a_contact_matrix_gives_the_bits_of_its_sums_written_out():
    """Its rows fill neither the passes nor one block of terms, and some have zeros."""
    model = write("""
        time: {end: 12}
        dimensions: {age: 19}
        parameters:
          contact[a in age, b in age]: if((a + 2 * b) % 11 == 0 or a * b > 200, 0, 1 + sin(a * b))
        compartments:
          S[age]: 20 + 3 * age
          I[age]: age % 2
        define:
          force[age]: sum(contact[age, b] * I[b] / (S[b] + I[b]) for b in age)
        transitions:
          infection[age]: {from: S, to: I, per_capita: force * (1 + 0.5 * sin(t)) / 20}
          recovery[age]: {from: I, to: S, per_capita: 0.3}
    """)
    assert "#define MATRICES lanes_multiply" in check(model, "--kernel").stdout
    usual = run(model, replicas=21)
    for layout in ({"EPISIM_FORM": "tabled"}, {"EPISIM_WIDTH": 1}):
        assert_same_bits(run(model, replicas=21, env=layout), usual)


def test_a_row_of_a_matrix_is_current_in_outputs_when_it_is_also_a_whole_rate():
    model = """
        time: {end: 4}
        dimensions: {age: 7}
        parameters:
          contact[a in age, b in age]: 1 + sin(a * b)
        variables: {open: 0}
        compartments:
          I[age]: 2 + age
        define:
          force[age]: sum(contact[age, b] * I[b] for b in age)
        transitions:
          birth[age]: {to: I, rate: force}
          death[age]: {from: I, per_capita: 7}
        events:
          opening: {at: 1.5, set: {open: 1}}
        outputs:
          pressure[age]: force
        outcomes:
          most[age]: peak(force)
    """
    result = run(model, replicas=20)
    ages = np.arange(1, 8)
    force = result["trajectories/I"] @ (1 + np.sin(np.outer(ages, ages)))
    np.testing.assert_allclose(result["trajectories/pressure"], force, rtol=1e-12)
    assert np.all(result["outcomes/most"] >= result["trajectories/pressure"].max(axis=1))

"""Events that take their times and sizes from a table, and moves from several compartments."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from checkpoints import interrupt, resume
from ensembles import assert_same_bits, check, failure, refusal, run, write
from fits import infer
from laws import assert_independent, assert_law, assert_mean

MARKET = """
    time: {start: 2024-03-01, end: 2024-03-11, unit: day}
    dimensions: {farm: [north, south, east]}
    parameters: {"price[farm]": [100, 200, 300], share: 1}
    variables: {"open[farm]": 1, "tests[farm]": 0, seen: -1, before: -1, alarm: -1}
    compartments:
      S[farm]: [30, 0, 3000]
      I[farm]: [20, 0, 1000]
      E[farm]: [500, 0, 0]
      R[farm]: 0
      C[farm]: [10, 0, 0]
      P[farm]: [1000, 0, 0]
      Q: 0
      X: 40
      Y: 60
      Z: 0
    transitions:
      onset[farm]: {from: E, to: R, duration: 8, stages: 4}
    events:
      early: {at: 2.5, set: {before: 'C["south"]'}}
      trade[a in farm, b in farm]:
        rows: {file: moves.csv, time: date, index: [source, destination], value: animals,
               where: {kind: herd}}
        move: {from: ["S[a]", "I[a]"], to: ["S[b]", "I[b]"], count: value}
      calves[a in farm, b in farm]:
        rows: {file: moves.csv, time: date, index: [source, destination], value: animals,
               where: {kind: calf}}
        move: {from: "C[a]", to: "C[b]", count: "share * value * open[a] * open[b]"}
      incubating[a in farm, b in farm]:
        rows: {file: moves.csv, time: date, index: [source, destination], value: animals,
               where: {kind: exposed}}
        move: {from: "E[a]", to: "E[b]", count: value}
      visit[farm]:
        rows: {file: visits.csv, time: day}
        set: {tests: tests + 1}
        move:
          - {from: P, to: Q, fraction: 0.25}
          - {from: P, fraction: 0.25}
      late: {at: 2.5, set: {seen: 'C["south"]'}}
      arrival: {when: 'C["east"] > 0', once: true, set: {alarm: t}}
      ban: {at: 2024-03-07, set: {'open["south"]': 0}}
      cull: {at: 2024-03-02, move: {from: [X, Y], to: Z, count: 30}}
    outputs:
      sold[a in farm]: cumulative(calves)
      bought[b in farm]: cumulative(calves)
      weekly: recent(calves, 2)
    outcomes:
      paid: accrued(calves, price[a] + t)
      earned[a in farm]: accrued(calves, price[b])
      most: peak(C["south"])
    record: [S, I, E, R, C, P, Q, X, Y, Z, tests, seen, before, alarm, sold, bought, weekly]
"""
MOVES = """
    date,source,destination,animals,kind
    2024-03-05,south,east,5,calf
    2024-02-29,north,east,9,calf
    2024-03-03,north,south,2,calf
    2024-03-03,north,south,2,calf
    2024-03-05,north,south,3,calf
    2024-03-05,south,south,1,calf
    2024-03-08,north,south,1,calf
    2024-03-10,north,east,1,calf
    2024-03-11,north,east,1,calf
    2024-03-01,north,south,10,herd
    2024-03-02,east,north,800,herd
    2024-03-04,north,south,300,exposed
"""
METHODS = {
    "ssa": {},
    "binomial": {"method": "binomial", "dt": 0.02},
    "ode": {"method": "ode", "replicas": 1},
}


@pytest.fixture
def market():
    write(MOVES, "moves.csv")
    write("farm,day\nnorth,2024-03-04\neast,2024-03-04\neast,2024-03-06\n", "visits.csv")
    return write(MARKET, "market.yaml")


def assert_calves(result):
    """They move without chance. On 5 March, south sells 5 before it buys 3, and so has only 4."""
    herds = [[10, 0, 0]] * 3 + [[6, 4, 0]] * 2 + [[3, 3, 4]] * 5 + [[2, 3, 5]]
    expected = {
        "trajectories/C": herds,
        "trajectories/weekly": [0, 0, 0, 4, 4, 8, 8, 0, 0, 0, 1],
        "outcomes/calves_moves_with_too_few": 1,
        "outcomes/trade_moves_with_too_few": 0,
        "outcomes/paid": 4 * 102.5 + 4 * 204.5 + 3 * 104.5 + 1 * 204.5 + 1 * 109.5,
        "outcomes/earned": [7 * 200 + 300, 4 * 300 + 200, 0],
        "outcomes/most": 4,
    }
    for path, values in expected.items():
        assert np.allclose(result[path], values, rtol=1e-9), path
    last = {"sold": [8, 5, 0], "bought": [0, 8, 5], "tests": [1, 0, 2]}
    for name, values in {**last, "before": 0, "seen": 4, "alarm": 4.5}.items():
        assert np.allclose(result[f"trajectories/{name}"][:, -1], values), name


def erlang_left(day):
    return stats.gamma(4, scale=2).cdf(day)


@pytest.mark.parametrize("method", ["ssa", pytest.param("binomial", marks=pytest.mark.slow)])
def test_rows_draw_without_replacement_and_keep_stages(market, method):
    result = run(market, **{"replicas": 4000 if method == "ssa" else 1000, **METHODS[method]})
    assert_calves(result)
    S, I, R, P, Q, X, Z = (result[f"trajectories/{name}"] for name in "SIRPQXZ")  # noqa: E741
    assert (S[:, 1, 1] + I[:, 1, 1] == 10).all() and (S.sum(2) == 3030).all()
    few, many = I[:, 1, 1], 1000 - I[:, 2, 2]
    assert_law(few, stats.hypergeom(50, 20, 10), stats.binom(10, 0.44))
    assert_law(many, stats.hypergeom(4000, 1000, 800), stats.binom(800, 0.255))
    assert_independent(few, many)
    assert_law(40 - X[:, -1], stats.hypergeom(100, 40, 30), stats.binom(30, 0.42))
    assert (Z[:, -1] == 30).all()
    if method == "ssa":
        assert_law(few, stats.hypergeom(50, 20, 10), stats.binom(10, 0.4))
    # A move that started the stay again would leave far fewer in R.
    assert_mean(R[:, -1].sum(1), 500 * erlang_left(10))
    assert_mean(R[:, -1, 1], 300 * (1 - (1 - erlang_left(10)) / (1 - erlang_left(3.5))))
    assert_law(Q[:, -1], stats.binom(1000, 0.25), stats.binom(1000, 0.255))
    assert_mean(P[:, -1, 0], 500)


@pytest.mark.slow
def test_the_mean_field_moves_shares(market):
    result = run(market, **METHODS["ode"])
    assert_calves(result)
    assert np.allclose(result["trajectories/I"][0, -1], [216, 4, 800])
    assert np.allclose(result["trajectories/X"][0, -1], 28)
    assert np.allclose(result["trajectories/R"][0, -1].sum(), 500 * erlang_left(10))


@pytest.mark.slow
def test_the_shares_of_a_move_add_up_to_its_count():
    write("day,head\n" + "".join(f"{day},{day}\n" for day in range(1, 41)), "sales.csv")
    model = """
        time: {end: 40}
        compartments: {S: 700, I: 50, R: 0}
        transitions:
          infection: {from: S, to: I, per_capita: 0.1}
          recovery: {from: I, to: R, per_capita: 0.1}
        events:
          sale:
            rows: {file: sales.csv, time: day, value: head}
            move: {from: [S, I, R], count: value}
        outputs: {sold: cumulative(sale)}
    """
    sold = run(model, **METHODS["ode"])["mean/sold"]
    assert list(sold) == list(np.minimum(np.arange(41).cumsum(), 750))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spelling", "step", "period"),
    [
        ("%Y-%m-%d", "month", "%Y-%m"),
        ("%Y-%m-%d", "1", "%Y-%m-%d"),
        ("%Y-%m", "month", "%Y-%m"),
        ("%G-W%V", "isoweek", "%G-W%V"),
        ("%Y-%m-%d 23:30", "month", "%Y-%m"),
    ],
)
def test_counts_are_the_sums_of_the_table(spelling, step, period):
    days = pd.date_range("2024-01-01", "2024-03-31")
    sales = pd.DataFrame({"date": days.strftime(spelling), "head": range(1, len(days) + 1)})
    sales.to_csv("sales.csv", index=False)
    model = """
        time: {start: 2024-01-01, end: 2024-04-01}
        compartments: {S: 5000}
        transitions: {}
        events:
          sale:
            rows: {file: sales.csv, time: date, value: head}
            move: {from: S, count: value}
        outputs: {sold: count(sale)}
    """
    sold = run(model, replicas=1, settings={"time.step": step})["mean/sold"]
    assert list(sold) == [0, *sales["head"].groupby(days.strftime(period)).sum()]


@pytest.mark.slow
def test_every_layout_gives_the_same_bits(market):
    tabled = run(market, replicas=50, env={"EPISIM_FORM": "tabled"}, output="tabled.h5")
    assert_same_bits(run(market, replicas=50), tabled)


@pytest.mark.slow
def test_a_forecast_makes_each_move_once(market):
    run(market, "--keep-state", settings={"time.end": "2024-03-05"}, replicas=4, output="past.h5")
    result = run(market, "--from=past.h5", replicas=4)
    assert (result["trajectories/C"] == [[6, 4, 0]] + [[3, 3, 4]] * 5 + [[2, 3, 5]]).all()
    assert (result["trajectories/sold"][:, -1] == [8, 5, 0]).all()
    assert (result["trajectories/weekly"] == [4, 8, 8, 0, 0, 0, 1]).all()


@pytest.mark.slow
def test_a_count_that_is_not_whole_stops_the_run(market):
    message = failure(market, settings={"share": 0.25})
    assert "on 2024-03-03, the count of event calves is 0.5, not a whole number" in message


# A model of many holdings, which the exact method updates only where a move has changed it.

FARMS, DAYS = 60, 20
HERDS = f"""
    time: {{end: {DAYS}, step: {DAYS}}}
    dimensions: {{farm: {FARMS}}}
    variables: {{alarm: -1}}
    compartments: {{"S[farm]": 8, "I[farm]": "if(farm <= 3, 2, 0)", "M[farm]": "farm == 1"}}
    transitions:
      infection[farm]: {{from: S, to: I, per_capita: 0.5 * I / (S + I)}}
      recovery[farm]: {{from: I, to: S, per_capita: 0.2}}
    events:
      trade[a in farm, b in farm]:
        rows: {{file: trade.csv, time: day, index: [from, to], value: head}}
        move: {{from: ["S[a]", "I[a]"], to: ["S[b]", "I[b]"], count: value}}
      bull[a in farm, b in farm]:
        rows: {{file: bull.csv, time: day, index: [from, to]}}
        move: {{from: "M[a]", to: "M[b]", count: 1}}
      arrival: {{when: "M[30] > 0", set: {{alarm: t}}}}
    outcomes:
      most_bulls: peak(sum(M[f] for f in farm))
      no_bull: first_time(sum(M[f] for f in farm) == 0)
      hired: integral(M[60])
      then: at(M[60], 1.25)
      raised: final(alarm)
    record: [S, I]
"""


def simulate_herds(rows, replicas, random):
    """Gillespie's method, one holding at a time, for all the replicas together."""
    size = np.array([10] * 3 + [8] * (FARMS - 3))
    infected = np.zeros((FARMS, replicas), int)
    infected[:3] = 2
    clocks = np.zeros(FARMS)

    def advance(farm, until):
        t = np.full(replicas, clocks[farm])
        while (t < until).any():
            count = infected[farm]
            up = 0.5 * count * (size[farm] - count) / max(size[farm], 1)
            total = up + 0.2 * count
            t += random.exponential(size=replicas) / np.maximum(total, 1e-300)
            count += (t < until) * np.where(random.random(replicas) * total < up, 1, -1)
        clocks[farm] = until

    for day, source, destination, head in rows:
        advance(source, day)
        advance(destination, day)
        if head := min(head, size[source]):
            sick = random.hypergeometric(infected[source], size[source] - infected[source], head)
            for farm, sign in ((source, -1), (destination, 1)):
                infected[farm] += sign * sick
                size[farm] += sign * head
    for farm in range(FARMS):
        advance(farm, DAYS)
    return size, infected.T


@pytest.mark.slow
def test_many_holdings_agree_with_an_independent_program():
    random = np.random.default_rng(5)
    days = np.sort(np.round(random.uniform(0, DAYS, 300), 1))
    rows = [(day, *random.integers(FARMS, size=2), random.integers(1, 7)) for day in days]
    lines = [f"{day},{a + 1},{b + 1},{head}\n" for day, a, b, head in rows]
    Path("trade.csv").write_text("day,from,to,head\n" + "".join(lines))
    write("day,from,to\n1.25,1,60\n3.75,60,2\n3.75,2,59\n7.03,59,30\n", "bull.csv")
    result = run(HERDS, replicas=3000)
    size, infected = simulate_herds(rows, 3000, random)
    ours = result["trajectories/I"][:, -1]
    assert (result["trajectories/S"][:, -1] + ours == size).all()
    error = np.sqrt((ours.var(0) + infected.var(0)) / 3000) + 1e-9
    assert (np.abs(ours.mean(0) - infected.mean(0)) < 4.5 * error).all()
    assert stats.ks_2samp(ours.sum(1), infected.sum(1)).pvalue > 1e-4
    assert stats.ks_2samp(ours.sum(1), 1.15 * infected.sum(1)).pvalue < 1e-4
    # No outcome sees a move that is half made.
    for name, value in {"most_bulls": 1, "hired": 2.5, "then": 1, "raised": 7.03}.items():
        assert (result[f"outcomes/{name}"] == value).all(), name
    assert np.isnan(result["outcomes/no_bull"]).all()


def test_pairs_without_rows_cost_nothing():
    """There are 4 x 10^8 pairs, which is far more than an event could otherwise have."""
    Path("moves.csv.gz").write_bytes(gzip.compress(b"t,a,b,n\n1,20000,7,2\n99,1,2,3\n"))
    described = check(
        """
        time: {end: 2}
        dimensions: {farm: 20000}
        compartments: {"S[farm]": 5}
        transitions: {}
        events:
          trade[a in farm, b in farm]:
            rows: {file: moves.csv.gz, time: t, index: [a, b], value: n}
            move: {from: "S[a]", to: "S[b]", count: value}
        """
    ).stdout
    assert "1 of its 2 rows, whose times are outside the run" in described


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("moves.csv", "south,10,", "south,2.5,", "moves.csv:11:24"),
        ("moves.csv", "south,10,", "south,-1,", 'trade["north", "south"] is -1, but a count'),
        ("moves.csv", "south,10,", "south,,", "has no value under 'animals'"),
        ("moves.csv", "east,north,800", "east,nort,800", "did you mean 'north'?"),
        ("market.yaml", "[source, destination]", "[source]", "names 1 column, but"),
        ("market.yaml", " index: [source, destination],", "", "which columns of 'moves.csv'"),
        ("market.yaml", " value: animals,", "", "name its column under 'rows'"),
        ("market.yaml", '"I[b]"]', '"I[b]", Q]', "'to' lists 3 compartments, but 'from' has 2"),
        ("market.yaml", '"I[a]"]', '"S[a]"]', 'takes from S["north"] twice'),
        ("market.yaml", "[X, Y]", "[X, X]", "takes from X twice"),
        ("market.yaml", "[X, Y]", "X + Y", "one compartment, or a list of them"),
        ("market.yaml", "visit[farm]:", "visit[K in (S, I)]:", "cannot run over compartments"),
        ("market.yaml", "set: {tests", "once: true\n    set: {tests", "does not go with 'rows'"),
    ],
)
def test_mistakes_are_named(market, path, old, new, message):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))
    assert message in refusal(market)


@pytest.mark.slow
def test_a_filter_weighs_moves_bursts_and_recent_history():
    """Two of ten animals are sold, and each infected one among them soon sheds three times."""
    write("day,head\n0.5,2\n", "sales.csv")
    model = """
        time: {end: 3}
        parameters: {burst: 3}
        compartments: {S: 6, I: 4, X: 0, Y: 0, P: 0}
        transitions:
          shed: {from: Y, to: burst P, per_capita: 1000}
        events:
          sale:
            rows: {file: sales.csv, time: day, value: head}
            move: {from: [S, I], to: [X, Y], count: value}
        observations:
          seen: {data: {times: [1, 2], values: [7, 2]}, law: "poisson(1 + P + recent(shed, 1))"}
        """
    sold = np.arange(3)
    chances = stats.poisson(1 + 4 * sold).pmf(7) * stats.poisson(1 + 3 * sold).pmf(2)
    result = infer("filter", model, particles=20000)
    expected = np.log(stats.hypergeom(10, 4, 2).pmf(sold) @ chances)
    assert result.summary["log_likelihood"] == pytest.approx(expected, abs=0.02)


@pytest.mark.slow
def test_a_run_with_rows_survives_a_checkpoint(market):
    options = {"replicas": 4000, "trajectories": 10}
    interrupt(1, market, **options)
    assert_same_bits(resume(1, market, **options), run(market, output="whole.h5", **options))


@pytest.mark.slow
@pytest.mark.parametrize(("method", "farms"), [("ssa", 60), ("tau", 3)])
def test_moves_and_bursts_keep_the_time_that_is_left_of_a_stay(method, farms):
    """The row before the start falls within the burn-in, and does not happen."""
    write("day,a,b,n\n-1,1,3,50\n2,1,2,30\n3,2,3,10\n", "moves.csv")
    model = """
        time: {at: [0, 3.8, 4.2, 4.8, 5.2], burn_in: 1.5}
        dimensions: {farm: farms}
        parameters: {farms: 3, burst: 3}
        compartments: {"E[farm]": 100 * (farm == 1), "R[farm]": 0, P: 0, Z: 0}
        transitions:
          onset[farm]: {from: E, to: R + burst P, stay: 5.5}
          fade: {from: P, to: Z, stay: 1}
        events:
          trade[a in farm, b in farm]:
            rows: {file: moves.csv, time: day, index: [a, b], value: n}
            move: {from: "E[a]", to: "E[b]", count: value}
        outputs: {lately: "recent(trade, 1)"}
        """
    result = run(model, method=method, settings={"farms": farms}, replicas=5)
    assert (result["trajectories/R"][:, 1] == 0).all()
    assert (result["trajectories/R"][:, 2, :3] == [70, 20, 10]).all()
    assert (result["trajectories/P"] == [0, 0, 300, 300, 0]).all()
    assert (result["trajectories/lately"] == [0, 30, 10, 10, 0]).all()

"""`episim compare` on results that NumPy made."""

import itertools
import json
import shutil
import subprocess

import h5py
import numpy as np
import pytest

from stored_results import create, store, write_ensemble
from support import EPISIM, episim

STATUS = {"identical": 0, "consistent": 0, "inconclusive": 4, "different": 1}
AGES = {"age": ["young", "middle", "old"]}


def compare(verdict, *options, a="a.h5", b="b.h5"):
    report = json.loads(episim("compare", a, b, "--json", *options, status=STATUS[verdict]).stdout)
    assert report["verdict"] == verdict
    return report


def report_on(a, b):
    """Whatever the verdict."""
    done = subprocess.run([EPISIM, "compare", a, b, "--json"], capture_output=True, check=False)
    report = json.loads(done.stdout)
    assert done.returncode == STATUS[report["verdict"]]
    return report


def sir(seed, replicas, beta=0.3):
    """A chain-binomial SIR of 10,000 people: its series and outcomes."""
    random = np.random.default_rng(seed)
    s, i = np.full((2, 161, replicas), [[[9990]], [[10]]])
    for t in range(160):
        infected = random.binomial(s[t], -np.expm1(-beta * i[t] / 1e4))
        s[t + 1] = s[t] - infected
        i[t + 1] = i[t] + infected - random.binomial(i[t], -np.expm1(-0.1))
    return {"S": s.T, "I": i.T, "R": (10_000 - s - i).T}, {"size": 9990 - s[-1], "peak": i.max(0)}


def awkward(seed, replicas):
    """Skewed, rare, constant, two-humped and undefined values."""
    random = np.random.default_rng(seed)
    shape = (replicas, 12, 3)
    series = {
        "skewed": random.lognormal(0, 3, shape),
        "rare": random.poisson(0.003, shape) * 1000,
        "constant": np.full(shape, 0.1),
        "humps": (random.random(shape) < 0.3) * 9000 + random.poisson(2, shape),
    }
    outcomes = {name: values[:, 0] for name, values in series.items()}
    outcomes["never"] = np.where(random.random(replicas) < 0.8, np.nan, random.random(replicas))
    return series, outcomes


def counts(seed, replicas=2000, times=9):
    return np.random.default_rng(seed).poisson(50, (replicas, times, 3))


def write_counts(path, values, strata=AGES, **options):
    return write_ensemble(path, {"I": values}, {"last": values[:, 4]}, strata=strata, **options)


def test_only_the_data_decide_identity():
    write_ensemble("a.h5", *awkward(1, 50), strata=AGES)
    write_ensemble("b.h5", *awkward(1, 50), strata=AGES, device="GPU", command="x", created="2030")
    assert compare("identical", "--exact")["notes"] == []
    assert episim("compare", "a.h5", "b.h5").stdout.startswith("identical: ")


@pytest.mark.parametrize("path", ["sd/I", "quantiles/I", "min/I", "outcomes/last"])
def test_one_changed_bit_is_found(path):
    shutil.copy(write_counts("a.h5", counts(1) + 0.5), "b.h5")
    with h5py.File("b.h5", "r+") as file:
        last = tuple(size - 1 for size in file[path].shape)
        file[path][last] = np.nextafter(file[path][last], 0)
    unequal = compare("consistent")["first_unequal"]
    assert unequal["element"].endswith("old]")
    assert unequal["statistic"] == ("replica 1999" if "last" in path else path.split("/")[0])
    assert unequal["b"] == np.nextafter(unequal["a"], 0)
    assert episim("compare", "a.h5", "b.h5", "--exact", status=1).stdout.startswith("consistent")


def test_two_seeds_are_consistent_and_two_percent_more_transmission_is_not():
    write_ensemble("a.h5", *sir(1, 10_000), parameters={"beta": 0.3, "gamma": 0.1})
    write_ensemble("b.h5", *sir(2, 10_000), parameters={"beta": 0.3, "gamma": 0.1})
    compare("consistent")
    write_ensemble("b.h5", *sir(2, 10_000, 0.306), parameters={"beta": 0.306, "gamma": 0.1})
    report = compare("different")
    assert report["p_value"] < 1e-20
    assert report["notes"] == ["parameters differ: beta (0.3 and 0.306)"]


def test_awkward_laws_and_sample_sizes_raise_no_false_alarm():
    sizes = [1, 2, 3, 5, 10, 10, 30, 30, 100, 100, 300, 1000, 1000, 3000]
    paths = [write_ensemble(f"{k}.h5", *awkward(k, n), strata=AGES) for k, n in enumerate(sizes)]
    p_values = []
    for (a, n), (b, m) in itertools.combinations(zip(paths, sizes, strict=True), 2):
        report = report_on(a, b)
        allowed = ["consistent"] if min(n, m) >= 100 else ["consistent", "inconclusive"]
        assert report["verdict"] in allowed, (n, m)
        p_values.append(report["p_value"])
    assert np.mean(np.array(p_values) < 0.1) <= 0.1


@pytest.mark.parametrize("replicas", [1, 2, 5, 10])
def test_small_runs_cannot_call_an_outbreak_consistent_with_none(replicas):
    write_ensemble("a.h5", *sir(1, replicas))
    write_ensemble("b.h5", *sir(1, replicas, beta=0))
    assert compare("inconclusive")["worst"]["statistic"] == "mean"
    assert episim("compare", "a.h5", "b.h5", "--exact", status=1).stdout.startswith("inconclusive")
    compare("consistent", "--tolerance", "1.1")


@pytest.mark.parametrize("replicas", [3, 10, 20, 30, 50, 100])
def test_a_plain_difference_is_consistent_at_no_size(replicas):
    write_ensemble("a.h5", *sir(1, replicas))
    write_ensemble("b.h5", *sir(2, replicas, beta=0.28))
    assert report_on("a.h5", "b.h5")["verdict"] != "consistent"
    series, _ = sir(3, 2000, beta=0.27)
    write_ensemble("b.h5", {k: v.mean(0)[None] for k, v in series.items()}, method="ode")
    assert report_on("a.h5", "b.h5")["verdict"] != "consistent"


def test_never_against_always_is_not_consistent():
    write_ensemble("a.h5", {}, {"first": np.arange(4.0)})
    write_ensemble("b.h5", {}, {"first": np.full(4, np.nan)})
    assert compare("inconclusive")["worst"]["statistic"] == "share of NaN"
    write_ensemble("a.h5", {"X": np.ones((500, 3))})
    write_ensemble("b.h5", {"X": np.full((500, 3), np.nan)})
    compare("inconclusive")


def test_options_for_runs_are_not_ignored_with_stored_results():
    assert "--seed is for the runs" in episim("compare", "a", "b", "--seed=2", status=2).stderr


def test_the_worst_place_is_named_and_measured():
    a, b = counts(1), counts(2, 3000)
    b[:, 6, 1] += 2
    write_counts("a.h5", a, times=np.arange(9) * 0.5)
    write_counts("b.h5", b, times=np.arange(9) * 0.5)
    report = compare("different")
    assert (report["worst"]["element"], report["worst"]["time"]) == ("I[middle]", 3)
    x, y = a[:, 6, 1], b[:, 6, 1]
    gap = y.mean() - x.mean()
    variances = np.array([x.var(ddof=1), y.var(ddof=1)])
    largest = report["differences"][0]
    assert largest["difference"] == pytest.approx(gap)
    assert largest["share_of_peak"] == pytest.approx(gap / y.mean())
    assert largest["sds"] == pytest.approx(gap / np.sqrt(variances.mean()))
    assert largest["standard_errors"] == pytest.approx(gap / np.sqrt(sum(variances / [2000, 3000])))
    assert "worst: I[middle] at day 3, mean" in episim("compare", "a.h5", "b.h5", status=1).stdout
    compare("consistent", "--tolerance", "0.05")


def standard(values):
    return (values - values.mean(0)) / values.std(0)


def test_equal_means_do_not_hide_unequal_spreads():
    random = np.random.default_rng(1)
    write_ensemble("a.h5", {"X": standard(random.normal(size=(10_000, 5)))}, levels=None)
    write_ensemble("b.h5", {"X": standard(random.normal(size=(10_000, 5))) * 1.25}, levels=None)
    assert compare("different")["worst"]["statistic"] == "sd"


def test_equal_moments_do_not_hide_unequal_shapes():
    random = np.random.default_rng(1)
    a, b = standard(random.normal(size=(5000, 2))), standard(random.gamma(4, size=(5000, 2)))
    write_ensemble("a.h5", {"X": a})
    write_ensemble("b.h5", {"X": b})
    assert compare("different")["worst"]["statistic"].startswith("quantile")
    write_ensemble("a.h5", {}, {"Y": a[:, 0]})
    write_ensemble("b.h5", {}, {"Y": b[:, 0]})
    assert compare("different")["worst"]["statistic"].startswith("share at or below")


def test_how_often_an_outcome_never_happens_is_tested():
    random = np.random.default_rng(1)
    for path, never in [("a.h5", 0.1), ("b.h5", 0.16)]:
        values = np.where(random.random(3000) < never, np.nan, random.random(3000))
        write_ensemble(path, {}, {"first": values})
    assert compare("different")["worst"]["statistic"] == "share of NaN"


def test_constants_differ_by_more_than_rounding_or_not_at_all():
    def write(path, value, replicas, precision):
        values = np.full((replicas, 3), value, dtype=float)
        atoms = value * (np.arange(replicas) % 3)
        write_ensemble(path, {"X": values}, {"Y": atoms}, precision=precision)

    write("a.h5", 0.1, 3000, "double")
    write("b.h5", float(np.float32(0.1)), 900, "single")
    compare("consistent")
    write("b.h5", 0.1001, 900, "single")
    compare("different")


def test_more_replicas_of_the_same_seed():
    write_counts("a.h5", counts(1)[:500])
    write_counts("b.h5", counts(1))
    assert "the replicas stored in both (500) are the same" in " ".join(
        compare("consistent")["notes"]
    )
    write_counts("a.h5", counts(1)[1200:], first_replica=1200)
    assert "both (800) are the same" in " ".join(compare("consistent")["notes"])


def test_what_is_kept_of_a_run_does_not_change_its_identity():
    write_counts("a.h5", counts(1))
    write_counts("b.h5", counts(1), kept=3, levels=None)
    assert compare("identical")["notes"] == [
        "only A has quantiles",
        "trajectories: 10 in A and 3 in B, of which the 3 shared are compared",
    ]


def test_a_state_may_be_kept_in_only_one_of_them():
    for path in ("a.h5", "b.h5"):
        write_counts(path, counts(1))
    with h5py.File("b.h5", "a") as file:
        store(file, "state/compartments/I", np.zeros(3), {"replica": np.arange(3)})
    assert compare("identical")["notes"] == ["only B has state"]


def test_grids_and_labels_are_matched_by_value():
    values = counts(1, times=10)
    write_ensemble("a.h5", {"I": values, "R": values}, strata=AGES, times=np.arange(10) * 0.1)
    part = {"strata": {"age": ["old", "young"]}, "times": [0, 0.3, 0.6, 0.9]}
    write_ensemble("b.h5", {"I": values[:, ::3][..., [2, 0]]}, **part)
    assert compare("consistent")["notes"] == [
        "time: 10 in A and 4 in B, of which the 4 shared are compared",
        "age: 3 in A and 2 in B, of which the 2 shared are compared",
        "left out, as only A has them: R",
        "all that they share is the same bit for bit",
    ]
    values[:, 6, 2] += 3
    write_ensemble("b.h5", {"I": values[:, ::3][..., [2, 0]]}, **part)
    worst = compare("different")["worst"]
    assert (worst["element"], worst["time"]) == ("I[old]", pytest.approx(0.6))


def test_scenarios_and_many_strata_are_compared_in_blocks():
    def write(path, seed, patches, shift=0):
        values = np.random.default_rng(seed).poisson(50, (2, 60, 5, 3000))
        values[1, :, 3, 2777] += shift
        write_ensemble(
            path,
            {"I": values[..., patches]},
            {"last": values[:, :, 4][..., patches]},
            leading={"scenario": ["baseline", "masks"]},
            strata={"patch": [f"p{patch}" for patch in patches]},
        )

    write("a.h5", 1, np.arange(3000))
    write("b.h5", 2, np.arange(2990, 0, -1))
    compare("consistent")
    write("b.h5", 2, np.arange(2990, 0, -1), shift=20)
    worst = compare("different")["worst"]
    assert (worst["element"], worst["time"]) == ("I[masks, p2777]", 3)


@pytest.mark.parametrize(
    ("options", "series", "message"),
    [
        ({"unit": "week"}, "I", "'time' is in 'day' in one and in 'week' in the other"),
        ({}, "other", "have no values in common"),
        ({"times": np.arange(20.0, 29)}, "I", "have no values in common"),
        ({"kind": "fluid"}, "I", "is of kind 'fluid'"),
    ],
)
def test_unrelated_results_are_refused(options, series, message):
    write_ensemble("a.h5", {"I": counts(1, 20)}, strata=AGES)
    write_ensemble("b.h5", {series: counts(1, 20)}, strata=AGES, **options)
    assert message in episim("compare", "a.h5", "b.h5", status=2).stderr


def test_an_ode_is_held_to_the_mean_even_where_no_replica_survives():
    survival = np.exp(-np.arange(40.0) / 2)
    deaths = np.random.default_rng(1).binomial(100, survival, (5000, 40))
    write_ensemble("a.h5", {"X": deaths}, {"Y": deaths[:, 2]})
    for factor, verdict in [(1, "consistent"), (1.04, "different")]:
        solution = factor * 100 * survival[None]
        write_ensemble("b.h5", {"X": solution}, {"Y": solution[:, 2]}, method="ode")
        compare(verdict)
        compare(verdict, a="b.h5", b="a.h5")


def test_two_odes_agree_within_the_solvers_tolerance():
    solution = 100 * np.exp(-np.arange(40.0) / 2)[None]
    write_ensemble("a.h5", {"X": solution}, method="ode")
    write_ensemble("b.h5", {"X": solution + 1e-5}, method="ode")
    compare("consistent")
    write_ensemble("b.h5", {"X": solution + 0.1}, method="ode")
    assert compare("different")["differences"][0]["share_of_peak"] == pytest.approx(0.1 / 100.1)


def test_fluids_agree_within_a_tolerance_whatever_their_particles_do():
    def write(path, factor, particles):
        with create(path, kind="fluid") as file:
            store(file, "probes/line/pressure", factor * np.arange(3), {"time": [0, 0.5, 1]}, "s")
            file["VTKHDF/Points"] = np.ones((particles, 3))

    write("a.h5", 1.0, 5)
    write("b.h5", 1.0, 5)
    compare("identical")
    write("b.h5", 1.005, 6)
    compare("consistent")
    write("b.h5", 1.02, 5)
    assert compare("different")["worst"]["variable"] == "probes/line/pressure"
    compare("consistent", "--tolerance", "0.03")
    write("b.h5", np.nan, 5)
    compare("different")


def test_a_group_that_holds_itself_is_damage():
    with h5py.File(write_counts("a.h5", counts(1, 5)), "r+") as file:
        loop = file.create_group("loop")
        loop["again" * 20] = loop
    assert "is damaged at 'loop/again" in episim("compare", "a.h5", "a.h5", status=2).stderr

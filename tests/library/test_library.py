"""libepisim: the command's bits, and good manners in another program's process."""

import ctypes
import locale
import re
import shlex
import signal
import sys
import threading
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

import binding
from binding import HANDLE, LibraryError, attribute, call, contents, load, read, run
from support import BUILD, DRIVERS, MODELS, ROOT, episim, execute

SIR = MODELS / "sir.yaml"
STUDY = ROOT / "tests" / "models" / "study.yaml"


def apart(body):
    """Makes a test that runs `body` in a Python of its own, which must print nothing."""

    def test():
        Path("scratch").mkdir()
        Path("locales").mkdir()
        script = f"import test_library; test_library.{body.__name__}.body()"
        paths = {"TMPDIR": "scratch", "LOCPATH": "locales"}
        env = {name: Path(path).resolve() for name, path in paths.items()}
        env["PYTHONPATH"] = f"{ROOT / 'tests'}:{Path(__file__).parent}"
        done = execute(sys.executable, "-c", script, env=env, timeout=120)
        assert done.stdout + done.stderr == ""
        assert not list(Path("scratch").iterdir())

    test.body = body
    return pytest.mark.unsanitized(test)


def stored(path):
    """Every variable of a file, as h5py sees it."""
    found = {}

    def visit(name, node):
        if isinstance(node, h5py.Dataset) and node.dtype.kind in "iuf" and not node.is_scale:
            found[name] = np.asarray(node[()], dtype=float).tobytes()

    with h5py.File(path) as file:
        file.visititems(visit)
    found.pop("time_bounds", None)  # which belongs to the coordinates
    return found


def check_against_command(path, **options):
    words = [f"--{name}={value}" for name, value in options.items()]
    episim("run", path, *words, "-o", "command.h5")
    result = run(load(path, **options))
    assert contents(result) == stored("command.h5") != {}, path
    return result


def fails(status, text):
    return pytest.raises(LibraryError, match=f"(?s)^{status}: .*{re.escape(text)}")


@apart
def test_each_kind_of_model_gives_the_bits_of_the_command():
    check_against_command(SIR, replicas=200, seed=7, set="beta=0.25")
    check_against_command(SIR, method="ode", set="I=0.5")
    check_against_command(MODELS / "fluid" / "couette.yaml", set="time.end=0.2")
    check_against_command(ROOT / "tests" / "models" / "hosts.yaml", replicas=3)


@apart
def test_a_result_has_its_shapes_and_labels():
    seed = 2**64 - 3
    fresh = check_against_command(STUDY, replicas=20, seed=seed, sweep="R0=1.5,3")
    (opened,) = call("result_open", "command.h5", outputs=[HANDLE])
    for result in (fresh, opened):
        shape = [["R0", 2, None], ["replica", 10, None], ["time", 21, None], ["age", 2, None]]
        assert binding.dimensions(result, "trajectories/I") == shape
        places = [binding.coordinate(result, "trajectories/I", axis, 1) for axis in range(4)]
        assert places[:3] == [[3, None], [1, None], [1.5, None]]
        assert np.isnan(places[3][0]) and places[3][1] == "old"
        facts = [attribute(result, name) for name in ("seed", "method", "dt")]
        assert facts == [str(seed), "ssa", None]
        piece = np.empty(50)
        call("result_read", result, "trajectories/I", 39, piece.size, piece.ctypes.data)
        np.testing.assert_array_equal(piece, read(result, "trajectories/I").ravel()[39:89])


@apart
def test_values_replace_earlier_ones_and_the_recorded_command_repeats_the_run():
    Path("base.yaml").write_text(SIR.read_text())
    Path("own.yaml").write_text("extends: base.yaml\nparameters: {gamma: 0.2}")
    model = load("own.yaml", replicas=5, seed=3, output="kept.h5")
    Path("own.yaml").rename("away.yaml")
    for beta in (0.9, 0.1 + 0.2):
        call("model_set", model, "beta", beta)
        call("model_set", model, "time.end", 4)
    call("model_option", model, "seed", None)
    result = run(model)
    assert binding.dimensions(result, "mean/I") == [["time", 5, "day"]]
    assert read(result, "parameters/beta") == 0.1 + 0.2
    assert attribute(result, "seed") == "1" and attribute(result, "command").count("beta") == 1

    (twin,) = call("result_open", "kept.h5", outputs=[HANDLE])
    assert contents(twin) == contents(result)
    call("result_free", twin)
    run(model)  # replaces the file that `result` has open

    text = Path("away.yaml").read_text()
    assert read(run(load("own.yaml", "\ufeff" + text, replicas=1)), "parameters/gamma") == 0.2
    Path("away.yaml").rename("own.yaml")
    episim(*shlex.split(attribute(result, "command"))[1:], "-o", "again.h5")
    assert stored("again.h5") == stored("kept.h5") == contents(result)


@apart
def test_failures_are_explained_and_change_nothing():
    with fails(2, "cannot read 'absent.yaml'"):
        load("absent.yaml")
    with fails(2, "typed.yaml:19:11: error: "):
        load("typed.yaml", SIR.read_text().replace("rate: beta", "rate: bta"))
    model = load(SIR, replicas=4)
    for arguments, text in [
        (("model_set", model, "bta", 1), "did you mean 'beta'?"),
        (("model_set", model, "beta", np.nan), "must be a finite number"),
        (("model_option", model, "replica", "5"), "did you mean 'replicas'?"),
        (("model_option", model, "replicas", "many"), "needs a whole number"),
        (("model_option", model, "resume", "no"), "takes no value"),
        (("model_option", None, "seed", "1"), "episim_model_option was given NULL"),
        (("model_load", None, None), "NULL"),
    ]:
        with fails(2, text):
            call(*arguments)
    result = run(model)
    for arguments, text in [
        (("result_shape", result, "mean/i", None, None, None), "did you mean 'mean/I'?"),
        (("result_dimension", result, "mean/I", 1, None, None, None), "no axis 1"),
        (("result_coordinate", result, "mean/I", 0, 161, None, None), "no index 161"),
        (("result_read", result, "outcomes/final_size", 1, 4, None), "has 4 values"),
        (("result_read", result, "mean/I", 2, 2**64 - 1, None), "has 161 values"),
        (("result_read", None, "mean/I", 0, 1, None), "NULL"),
    ]:
        with fails(2, text):
            call(*arguments)
    for options, status, text in [
        ({"set": "beta=-1"}, 3, "negative"),
        ({"device": "abacus"}, 2, "abacus"),
        ({"output": "absent/sir.h5"}, 3, "its folder does not exist"),
        ({"checkpoint": 1}, 2, "'output'"),
    ]:
        with fails(status, text):
            run(load(SIR, **options))


@apart
def test_progress_notes_and_cancelling():
    heard = []
    unused = SIR.read_text().replace("gamma: 0.1", "gamma: 0.1\n  idle: 1")
    run(load("idle.yaml", unused, replicas=3000), lambda *news: heard.append(news))
    shares = [done for done, _ in heard]
    assert shares == sorted(shares) and shares[0] == 0 and shares[-1] == 1 and len(set(shares)) > 2
    assert any(note and note.startswith("idle.yaml:8:3: warning") for _, note in heard)

    with fails(130, "interrupted"):
        run(load(SIR, replicas=10**6, output="sir.h5"), lambda done, _: done > 0)
    assert not list(Path().glob("*sir.h5*")) and not list(Path().glob(".episim*"))

    model = load(SIR, replicas=20000, output="sir.h5", checkpoint=1000)
    with fails(130, "saved in 'sir.h5.checkpoint'"):
        run(model, lambda done, _: done > 0)
    call("model_option", model, "resume", "")
    assert contents(run(model)) == contents(run(load(SIR, replicas=20000)))
    assert not Path("sir.h5.checkpoint").exists()


@apart
def test_the_callers_locale_and_rounding_change_nothing():
    execute("localedef", "-i", "de_DE", "-f", "ISO-8859-1", "locales/de_DE")
    options = {"method": "binomial", "dt": "0.25", "memory": "1.5G", "sweep": "R0=1.1:2.3:4"}
    options |= {"quantiles": "0.1,0.5", "replicas": 40, "device": "auto,auto"}
    episim(
        "run", STUDY, *(f"--{name}={value}" for name, value in options.items()), "--set=stay=2.5"
    )
    expected = stored("study.h5")

    libc, libm = ctypes.CDLL(None), ctypes.CDLL("libm.so.6")
    locale.setlocale(locale.LC_ALL, "de_DE")
    upward = next(mode for mode in (0x800, 0x400000, 2) if libm.fesetround(mode) == 0)

    def surroundings():
        spelled = ctypes.create_string_buffer(8)
        libc.snprintf(spelled, len(spelled), b"%g", ctypes.c_double(0.5))
        return spelled.value, libm.fegetround()

    seen = set()
    model = load(STUDY, **options)
    call("model_set", model, "stay", 2.5)
    result = run(model, lambda *_: seen.add(surroundings()))
    assert contents(result) == expected and attribute(result, "dt") == "0.25"
    with fails(3, "gamma = -0.5"):
        run(load(SIR, set="gamma=-1/2"))
    assert seen == {surroundings()} == {(b"0,5", upward)}


@apart
def test_signal_handlers_and_hdf5s_printing_stay_the_callers():
    process = ctypes.CDLL(str(BUILD / "libepisim.so"))  # with the libraries that it uses

    def surroundings():
        actions = {number: (ctypes.c_size_t * 32)() for number in signal.valid_signals()}
        for number, action in actions.items():
            process.sigaction(number, None, action)
        printer, data = ctypes.c_void_p(), ctypes.c_void_p()
        process.H5Eget_auto2(ctypes.c_int64(0), ctypes.byref(printer), ctypes.byref(data))
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [])
        return {number: action[0] for number, action in actions.items()}, mask, printer.value

    before = surroundings()
    assert before[-1] is not None
    # With empty caches the driver compiles, which is when it installs its handlers.
    for name in (b"POCL_CACHE_DIR", b"XDG_CACHE_HOME"):
        process.setenv(name, bytes(Path("cache").resolve()), 1)
    seen = []
    run(load(SIR, replicas=1, output="sir.h5"), lambda *_: seen.append(surroundings()))
    Path("cut.h5").write_bytes(Path("sir.h5").read_bytes()[:3000])
    with fails(2, "damaged"):
        call("result_open", "cut.h5", outputs=[HANDLE])
    assert all(found == before for found in [*seen, surroundings()])


@apart
def test_threads_run_side_by_side():
    model = load(SIR, replicas=500)
    expected = contents(run(model))
    outcomes, errors, has_begun = [], [], threading.Event()

    def run_until_the_others_have():
        def listen(done, _):
            if done > 0:
                has_begun.set()
            return len(outcomes) == 3

        with fails(130, "interrupted"):
            run(load(SIR, replicas=10**6, set="S=1e7"), listen)
        errors.append(call("error"))

    def run_shared_model():
        has_begun.wait()
        inner = []
        result = run(model, lambda *_: inner.append(call("model_free", load(SIR))))
        outcomes.append(contents(result) if inner else None)

    threads = [threading.Thread(target=run_until_the_others_have)]
    threads += [threading.Thread(target=run_shared_model) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert outcomes == [expected] * 3
    assert errors == ["episim: error: interrupted"] and call("error") == ""


@apart
def test_a_model_that_runs_again_has_the_bits_of_a_fresh_one():
    Path("contact.csv").write_text("a,b,c\n1,1,2\n1,2,1\n2,1,1\n2,2,3\n")
    text = """
        time: {end: 20}
        dimensions: {age: 2}
        parameters:
          R0: 2
          own: 1
          stages: 2
          seen[age, age]: {file: contact.csv, index: [a, b], value: c}
          contact[a in age, b in age]: seen[a, b] * if(a == b, own, 1)
          beta: R0 / 4 / spectral_radius(contact)
        compartments: {"S[age]": 200, "I[age]": 3}
        transitions:
          infection[age]:
            {from: S, to: I, per_capita: "beta * sum(contact[age, b] * I[b] for b in age) / 200"}
          recovery[age]: {from: I, duration: 4, stages: stages}
    """
    time.sleep(3)  # a file that is newer is read again by every run
    values = {"R0": 2, "own": 1, "stages": 2, "I": 3}
    kept = load("model.yaml", text, replicas=20)
    changes = [{}, {"R0": 3.5}, {"own": 4, "I": 7}, {"R0": 0}, {"R0": 1.5}, {"stages": 1}, None]
    for seed, change in enumerate(changes):
        if change is None:
            Path("contact.csv").write_text(Path("contact.csv").read_text().replace("3", "9"))
        values |= change or {}
        fresh = load("model.yaml", text, replicas=20)
        for model in (kept, fresh):
            call("model_option", model, "seed", str(seed))
            for name, value in values.items():
                call("model_set", model, name, value)
        assert contents(run(kept)) == contents(run(fresh)), change
        call("model_free", fresh)
    call("model_set", kept, "I", 0.5)
    with fails(2, "not a whole number"):
        run(kept)


def uses(*arguments):
    """For each use by the driver: status, blocks left, open files, bytes in the heap, error."""
    Path("scratch").mkdir()
    env = {"TMPDIR": Path("scratch").resolve()}
    done = execute(DRIVERS / "library", *arguments, env=env, timeout=120)
    assert done.stderr == "" and not list(Path("scratch").iterdir())
    rows = [line.split(maxsplit=4) for line in done.stdout.splitlines()]
    return [(*map(int, row[:4]), row[4]) for row in rows]


def test_repeated_runs_hold_on_to_nothing():
    rows = uses("repeat", 30, SIR, "replicas", 4, "set", "time.end=3")
    assert len(rows) == 30 and {row[:3] for row in rows} == {(0, 0, rows[0][2])}
    # HDF5's free lists take some tens of runs to fill, at a few kilobytes each.
    # The driver's own thread may not have freed a run's last buffer yet, so take the least of five.
    heap = [row[3] for row in rows]
    assert min(heap[25:30]) - min(heap[5:10]) < 20 * 8192


@pytest.mark.parametrize(
    ("stride", "model", "options"),
    [
        (1, SIR, "replicas 4"),
        (5, SIR, "replicas 40 device auto,auto output sir.h5 checkpoint 1e-9 resume ''"),
        (3, MODELS / "fluid" / "couette.yaml", ""),
    ],
    ids=["ensemble", "threads", "fluid"],
)
def test_running_out_of_memory_anywhere_is_an_error(stride, model, options):
    brief = ["set", "time.end=0.01", "set", "time.step=0.01"]
    first, *starved, last = uses("starve", stride, model, *brief, *shlex.split(options))
    files = first[2]
    assert len(starved) > 10 and first[:3] == last[:3] == (0, 0, files)
    assert {(*row[:3], row[4]) for row in starved} == {
        (3, 0, files, "episim: error: out of memory")
    }


def test_the_commands_in_memory_hold_on_to_nothing_even_if_memory_runs_out():
    first, *starved, last = uses("starve", 7, "commands")
    assert len(starved) > 10 and first[:3] == last[:3] == (0, 0, first[2])
    assert {(*row[:3], row[4]) for row in starved} == {
        (3, 0, first[2], "episim: error: out of memory")
    }


def symbols(*arguments):
    lines = execute("nm", "--portability", *arguments).stdout.splitlines()
    return {line.split()[0].split("@")[0] for line in lines if not line.endswith(":")}


@pytest.mark.unsanitized
def test_only_the_headers_names_are_exported_and_nothing_can_print_or_exit():
    declared = set(re.findall(r"(episim_\w+)\(", (ROOT / "include" / "episim.h").read_text()))
    package = (ROOT / "bindings" / "python" / "episim" / "_library.py").read_text()
    tested = {*binding.SIGNATURES, *re.findall(r'(?m)^    "(\w+)": \(', package)}
    assert declared == {f"episim_{name}" for name in tested}
    assert symbols("--dynamic", "--defined-only", BUILD / "libepisim.so") == declared
    assert symbols("--extern-only", "--defined-only", BUILD / "libepisim.a") == declared
    used = symbols("--undefined-only", BUILD / "libepisim.a")
    assert "calloc" in used
    assert not used & {"stdout", "stderr", "printf", "puts", "perror", "exit", "_exit", "setlocale"}

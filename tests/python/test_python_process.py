"""How the package behaves in a Python process: errors, warnings, signals, threads and fork."""

import ctypes
import os
import pickle
import signal
import sys
import threading
import warnings
from pathlib import Path

import pytest

import episim
from support import BUILD, execute

MISTAKEN = """parameters: {beta: 1}
compartments: {S: bta}
transitions: {}
time: {end: 1}
"""
ENDLESS = {"replicas": 10**7, "quantiles": "none"}


@pytest.fixture(scope="module")
def sir():
    return episim.example("sir")


def test_an_error_has_its_place_and_its_hint():
    Path("a:b.yaml").write_text(MISTAKEN)
    with pytest.raises(episim.InputError, match=r"a:b.yaml:2:19: error") as caught:
        episim.Model("a:b.yaml")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column) == (os.path.abspath("a:b.yaml"), 2, 19)
    assert "'bta'" in error.message and error.hint == "did you mean 'beta'?"


def test_a_mistaken_keyword_or_a_failed_run_is_an_exception(sir):
    with pytest.raises(episim.InputError, match="did you mean 'max_events'"):
        sir.run(max_event=None)
    with pytest.raises(episim.InputError, match="unknown option 'particles'"):
        sir.run(particles=10)
    with pytest.raises(ctypes.ArgumentError, match="null character"):
        sir.run(set={"beta": "1\0 + 1"})
    with pytest.raises(episim.RunError, match="max-events"):
        sir.run(replicas=1, max_events=10, set={"I": 1000})


def test_warnings_point_at_the_caller_and_can_be_errors(sir):
    model = episim.Model(sir.text.replace("  gamma:", "  spare: 1\n  gamma:"))
    with pytest.warns(episim.EpisimWarning, match="'spare' is unused") as caught:
        model.run(replicas=1)
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.run(replicas=1, quiet=True)
        with pytest.raises(episim.EpisimWarning):
            model.run(**ENDLESS)


def test_ctrl_c_from_another_thread_stops_a_run_and_leaves_the_model_usable(sir):
    """That thread could not run if the call held the GIL."""
    expected = sir.run(replicas=10).outcomes
    running = threading.Event()

    def interrupt():
        running.wait()
        os.kill(os.getpid(), signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        sir.run(**ENDLESS, progress=lambda done: running.set())
    assert signal.signal(signal.SIGINT, earlier) is signal.default_int_handler
    assert sir.run(replicas=10).outcomes.equals(expected)


def test_a_bar_is_shown_in_a_notebook_but_not_in_a_log(sir, capsys, monkeypatch):
    monkeypatch.setattr(episim._call, "SECONDS_WITHOUT_BAR", 0)
    sir.run(replicas=10)
    assert capsys.readouterr().err == ""
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    sir.run(replicas=10)
    assert "0% |" in capsys.readouterr().err
    shares = []
    sir.run(replicas=10, progress=shares.append)
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)


FORKING = """
import gc, os, episim

def in_child(work):
    if (child := os.fork()) == 0:
        try:
            print(work(), flush=True)
        except episim.RunError as error:
            print("spawn" in error.hint and "forked" in error.message, flush=True)
        globals().update(model=None, simulation=None)
        gc.collect()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

def size(result):
    return result.outcomes["final_size"].sum().item()

model = episim.example("sir")
in_child(lambda: size(model.run(replicas=4)))
result, simulation = model.run(replicas=4), model.simulate(replicas=4)
in_child(lambda: size(result))
in_child(model.run)
in_child(episim.example("sir").run)
in_child(lambda: simulation.advance(1))
in_child(episim.devices)
print(size(model.run(replicas=4)))
"""


def test_a_forked_child_works_before_the_parents_first_run_and_is_refused_after_it():
    done = execute(sys.executable, "-c", FORKING, env={"PYTHONPATH": BUILD / "python"}, timeout=200)
    size, *others = done.stdout.split()
    assert others == [size, "True", "True", "True", "True", size]


BESIDE_OTHER_HDF5 = """
import {}
episim.load("sir.h5").save("again.h5")
with h5py.File("again.h5") as first, netCDF4.Dataset("again.h5") as second:
    size = episim.load("again.h5")["outcomes/final_size"][0]
    assert first["outcomes/final_size"][0] == second["outcomes/final_size"][0] == size
try:
    episim.example("sir").run()
except episim.RunError as error:
    print(error)
"""


@pytest.mark.parametrize("order", ["episim, h5py, netCDF4", "netCDF4, h5py, episim"])
def test_it_reads_results_beside_other_copies_of_hdf5_and_says_how_to_get_a_driver(sir, order):
    sir.run(replicas=2, output="sir.h5")
    env = {"PYTHONPATH": BUILD / "python", "OCL_ICD_VENDORS": Path.cwd(), "OCL_ICD_FILENAMES": ""}
    printed = execute(sys.executable, "-c", BESIDE_OTHER_HDF5.format(order), env=env).stdout
    assert "no OpenCL driver" in printed and "pip install '.[cpu]'" in printed

"""The packages for R and Debian, the Slurm script, and the same bits from every language."""

import os
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from manual import blocks
from support import BUILD, ROOT, episim, execute, needs_r

pytestmark = [pytest.mark.unsanitized, pytest.mark.slow]

NO_MAKEFLAGS = {"MAKEFLAGS": ""}


def make(target, ending):
    """Packs what has been built already. The package must have the program's version."""
    folder = os.environ.get("EPISIM_BUILD", "build")
    execute("make", "-C", ROOT, f"BUILD={folder}", target, env=NO_MAKEFLAGS)
    return BUILD / f"episim_{episim('--version').stdout.split()[1]}{ending}"


@pytest.fixture(scope="module")
def r_package():
    return make("r-package", ".tar.gz")


@pytest.fixture(scope="module")
def r_library(r_package, tmp_path_factory):
    """The package's own build makes libepisim, but is given the objects, which take minutes."""
    folder = tmp_path_factory.mktemp("r")
    execute("tar", "-xf", r_package, cwd=folder)
    objects = folder / "episim/src/libepisim/build/src"
    ignored = shutil.ignore_patterns("cli", "model.o")
    shutil.copytree(BUILD / "src", objects, ignore=ignored, copy_function=shutil.copyfile)
    (folder / "library").mkdir()
    install = ["R", "CMD", "INSTALL", "--no-docs", "--no-byte-compile", "-l", "library", "episim"]
    execute(*install, cwd=folder, env={**NO_MAKEFLAGS, "EPISIM_CFLAGS": "-O0"})
    shutil.rmtree(folder / "episim")
    return folder / "library"


def run_r(script, library):
    Path("script.R").write_text(f"options(warn = 2)\n{script}", encoding="utf-8")
    return execute("Rscript", "script.R", env={"R_LIBS": library}).stdout


def run_python(script):
    return execute(sys.executable, "-c", script, env={"PYTHONPATH": BUILD / "python"}).stdout


@needs_r
def test_r_finds_no_fault_in_the_package(r_package):
    """That includes its tests and the examples of its help pages. Building it ran the vignette."""
    # With no repositories, the check asks no server about cycles of dependencies.
    Path("profile.R").write_text("options(repos = character())\n")
    env = {
        **NO_MAKEFLAGS,
        "EPISIM_STATIC_LIBRARY": BUILD / "libepisim.a",
        "R_PROFILE_USER": Path("profile.R").resolve(),
        "_R_CHECK_TESTS_NLINES_": 0,
        "_R_CHECK_PKG_SIZES_": "false",  # that library has its debugging information
    }
    options = ["--no-manual", "--no-vignettes", "--install-args=--no-byte-compile"]
    log = execute("R", "CMD", "check", *options, r_package, env=env).stdout
    # R notes every use of GNU make, even when the package declares it.
    assert "Status: 1 NOTE" in log and "NOTE\nGNU make is a SystemRequirements" in log, log


@needs_r
def test_the_manual_for_r(r_library):
    claims = """
        stopifnot(
          identical(levels(infectious$town), c("Hull", "Ayr")), inherits(infectious$date, "Date"),
          identical(by_town$parameters$beta, c(Hull = 0.4, Ayr = 0.1)),
          posterior::nchains(draws) == 4, max(as.data.frame(forecast)$date) == end,
          # The final sizes at R0 = 1.5, 2.5 and 3 are 58.4%, 89.3% and 94.1%.
          abs(mean(sizes) / 8930 - 1) < 0.005, mean(outbreaks$R) > 5840, mean(outbreaks$R) < 8000
        )
    """
    printed = run_r("".join(blocks("how-to/r.md", "r")) + claims, r_library)
    assert "final_size" in printed and "final_size" in episim("show", "sir.h5").stdout


@needs_r
def test_the_readme_in_python_and_r(r_library):
    episim("example", "sir")
    (python,), (r,) = (blocks("../README.md", language) for language in ("python", "r"))
    assert "final_size" in run_python(python) and "final_size" in run_r(r, r_library)


SAME_BITS_IN_C = """
#include <episim.h>

int main(void) {
    EpisimModel *model;
    EpisimResult *result;
    return episim_model_load("sir.yaml", &model) || episim_model_set(model, "beta", 0.1 + 0.2) ||
           episim_model_option(model, "seed", "9007199254740991") ||
           episim_model_option(model, "replicas", "200") || episim_run(model, 0, 0, &result) ||
           episim_result_save(result, "c.h5");
}
"""
SAME_BITS_IN_PYTHON = """
import episim

result = episim.Model("sir.yaml").run(replicas=200, seed=2**53 - 1, set={"beta": 0.1 + 0.2})
result.save("python.h5")
result.sd["I"].values.tofile("python.bin")
"""
SAME_BITS_IN_R = """
model <- episim::model("sir.yaml")
result <- episim::run(model, replicas = 200, seed = 2^53 - 1, set = list(beta = 0.1 + 0.2))
episim::write_result(result, "r.h5")
writeBin(unname(result$sd$I), "r.bin")
"""


@needs_r
def test_one_seed_gives_the_same_bits_in_every_language(r_library):
    """The seed and the parameter both need more than 15 digits."""
    episim("example", "sir")
    episim("run", "sir.yaml", "-n", 200, "--seed", 2**53 - 1, "--set", f"beta={0.1 + 0.2!r}")
    Path("main.c").write_text(SAME_BITS_IN_C)
    execute("cc", "main.c", f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lepisim")
    execute("./a.out")
    run_python(SAME_BITS_IN_PYTHON)
    run_r(SAME_BITS_IN_R, r_library)

    for language in ("c", "python", "r"):
        assert episim("compare", "sir.h5", f"{language}.h5").stdout.startswith("identical")
        with h5py.File(f"{language}.h5") as file:
            assert file["parameters/beta"][()] == 0.1 + 0.2
    with h5py.File("sir.h5") as file:
        expected = file["sd/I"][:].tobytes()
    assert Path("python.bin").read_bytes() == Path("r.bin").read_bytes() == expected


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's tools")
def test_the_debian_package_is_installable_and_runs():
    architecture = execute("dpkg", "--print-architecture").stdout.strip()
    package = make("deb", f"_{architecture}.deb")
    depends = execute("dpkg-deb", "--field", package, "Depends").stdout.strip()
    assert "libhdf5" in depends and "pocl" in depends and "mpi" not in depends
    execute("dpkg-checkbuilddeps", "-I", "-d", depends, os.devnull)  # all are real, and installed
    execute("dpkg-deb", "--extract", package, "root")
    assert Path("root/usr/share/man/man1/episim.1.gz").exists()
    execute("root/usr/bin/episim", "example", "sir")
    execute("root/usr/bin/episim", "run", "sir.yaml")
    with h5py.File("sir.h5") as file:
        # The root of z = 1 - 0.999 exp(-3 z) is 0.9406.
        assert np.median(file["outcomes/final_size"]) == pytest.approx(9406, rel=0.002)


@pytest.mark.parametrize(("status", "asked"), [(0, ""), (2, ""), (130, "requeue 17\n")])
def test_the_slurm_script_requeues_only_a_run_that_was_interrupted(status, asked):
    (script,) = (text for text in blocks("how-to/clusters.md", "sh") if "#SBATCH" in text)
    slurm = f'srun() {{ return {status}; }}; scontrol() {{ echo "$@"; }}; SLURM_JOB_ID=17\n'
    assert execute("sh", "-c", slurm + script, status=status).stdout == asked

"""The tarball, `make install`, and what a stranger can then do with the source gone."""

import os
import re
import shlex
import shutil
import sys
import tarfile
from pathlib import Path

import h5py
import pytest

from manual import blocks
from support import BUILD, EPISIM, ROOT, episim, execute

pytestmark = pytest.mark.unsanitized

FOLDERS = ("BINDIR", "LIBDIR", "INCLUDEDIR", "DATADIR")


def make(folder, *arguments, **options):
    """As a user would, and so without the variables of the make that runs these tests."""
    command = ["make", "-C", folder, f"-j{os.cpu_count()}", "CFLAGS=-O0", *arguments]
    cleared = [f"--unset={name}" for name in ("MAKEFLAGS", "DESTDIR", *FOLDERS)]
    return execute("env", *cleared, *command, **options)


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {str(path.relative_to(folder)) for path in paths}


def unpack_tarball():
    make(ROOT, "dist", f"BUILD={Path.cwd()}")
    name = episim("--version").stdout.strip().replace(" ", "-")
    execute("tar", "-xf", f"{name}.tar.gz")
    return Path(name).resolve()


def shell(script, prefix):
    env = {
        "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": prefix / "lib" / "pkgconfig",
        "LD_LIBRARY_PATH": prefix / "lib",
    }
    return execute("bash", "-ec", script, env=env).stdout


def check_main_job(prefix):
    Path("job").mkdir()
    script = "cd job; command -v episim; episim example sir; episim run sir.yaml --replicas 10000"
    assert shell(script, prefix).startswith(f"{prefix}/bin/episim\n")
    with h5py.File("job/sir.h5") as file:
        sizes = file["outcomes/final_size"][:]
    # The root of z = 1 - 0.999 exp(-3 z) is 0.9406.
    assert sizes.shape == (10000,) and sizes.mean() == pytest.approx(9406, rel=0.002)


def example(language):
    return blocks("how-to/library.md", language)[0]


def check_library_examples(prefix):
    Path("main.c").write_text(example("c"))
    shell(example("sh"), prefix)
    strict = "-Wall -Wextra -Werror -pedantic $(pkg-config --cflags --libs episim)"
    shell(f"cc -std=c99 main.c {strict}; c++ -x c++ main.c -o plus {strict}", prefix)
    shell("episim run sir.yaml --set beta=0.25", prefix)
    with h5py.File("sir.h5") as file:
        line = f"mean final size: {file['outcomes/final_size'][:].mean():.3f}\n"
    assert shell("./shared; ./plus", prefix) == 2 * line
    assert "[libepisim.so.0]" in shell("readelf -d shared", prefix)
    assert "libepisim" not in shell("readelf -d static", prefix)
    assert execute("./static").stdout == line


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with the `prefix` that the tarball was installed to, and its build's `objects`."""
    folder = tmp_path_factory.mktemp("installed")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        source = unpack_tarball()
    make(source, "install", f"PREFIX={folder / 'prefix'}")
    (source / "build" / "src").rename(folder / "objects")
    shutil.rmtree(source)
    return folder


def test_the_tarball_installs_and_uninstalls(installed):
    prefix = installed / "prefix"
    check_main_job(prefix)
    check_library_examples(prefix)
    assert "--population" in shell("episim-import-sbml --help", prefix)
    assert (prefix / "bin" / "episim-mpi").exists() == (BUILD / "episim-mpi").exists()
    assert files_in(prefix / "share") >= {
        "man/man1/episim.1",
        "bash-completion/completions/episim",
        "episim/episim.schema.json",
        "doc/episim/CHANGELOG.md",
        *(f"doc/episim/docs/{name}" for name in files_in(ROOT / "docs")),
    }
    make(ROOT, "uninstall", f"PREFIX={prefix}")
    assert not files_in(prefix) and not list(prefix.rglob("*episim*"))


def test_a_clone_installs_through_a_staging_folder_with_awkward_names(tmp_path, installed):
    # The repository is made from the files under test, which need not be committed, or in git.
    origin, clone = unpack_tarball(), tmp_path / "a clone"
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-C", origin]
    for words in ("init", "add .", "commit --no-gpg-sign -m all"):
        execute(*git, *words.split())
    execute("git", "clone", origin.as_uri(), clone)
    # One rule compiles every source, and cli/ is left to it. A header that the clone lacked would
    # still be missed, because the lists of dependencies come along.
    shutil.copytree(
        installed / "objects",
        clone / "build" / "src",
        ignore=shutil.ignore_patterns("cli"),
        copy_function=shutil.copyfile,
    )
    stage, prefix = tmp_path / "the stage", tmp_path / "Jo's tools"
    places = [f"DESTDIR={stage}", f"PREFIX={prefix}"]
    make(clone, "install", "MPICC=false", *places)
    shutil.rmtree(clone)
    shutil.rmtree(origin)
    assert not prefix.exists()
    shutil.copytree(f"{stage}{prefix}", prefix, symlinks=True)
    make(ROOT, "uninstall", *places)
    assert not files_in(stage)

    check_main_job(prefix)
    assert (prefix / "bin" / "episim-import-sbml").exists()
    flags = shlex.split(shell("pkg-config --cflags --libs episim", prefix))
    assert flags == [f"-I{prefix}/include", f"-L{prefix}/lib", "-lepisim"]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="only git knows which files are tracked")
def test_the_tarball_has_every_tracked_file():
    with tarfile.open(f"{unpack_tarball()}.tar.gz") as tarball:
        packed = {name.partition("/")[2] for name in tarball.getnames()}
    tracked = execute("git", "-c", "safe.directory=*", "ls-files", "-z", cwd=ROOT).stdout
    assert {name for name in tracked.split("\0") if (ROOT / name).is_file()} <= packed


def helps():
    commands = re.search(r"Commands:\n(.*?)\n\n", episim("--help").stdout, re.DOTALL)[1]
    names = [line.split()[0] for line in commands.splitlines()]
    assert {"run", "example"} <= set(names)
    return {name: episim("help", name).stdout for name in names}


def test_the_man_page_has_all_the_help():
    page = execute("scripts/manual.sh", EPISIM, cwd=ROOT).stdout
    done = execute("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=2000n", input=page)
    assert done.stderr == ""
    shown = " ".join(done.stdout.split())
    for text in helps().values():
        assert " ".join(re.sub("(?m)^(Usage|Options|Examples):", "", text).split()) in shown


def complete(*words):
    """What is offered for the last of the words."""
    script = """
        source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _episim "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
    """
    done = execute("bash", "-c", script, ROOT / "share" / "completion.bash", EPISIM, *words)
    assert done.stderr == ""
    return done.stdout.split()


def test_completion_offers_every_command_and_option():
    texts = helps()
    assert complete("") == [*texts, "help", "--help", "--version"]
    for name, text in texts.items():
        options = re.findall(r"(?m)^  (?:-., |    )(--[\w-]+)", text.partition("Options:")[2])
        assert complete(name, "-") == options and "--help" in options
    assert complete("run", "--method", "") == ["ssa", "tau", "binomial", "ode", "auto"]
    assert complete("run", "--method", "=", "t") == ["tau"]
    assert complete("plot", "--kind", "hi") == ["histogram"]
    assert complete("run", "--trajectories", "") == ["all"]
    assert complete("run", "--quiet", "--device", "g") == ["gpu"]
    assert complete("run", "-o", "") == complete("run", "--quiet", "s") == []
    assert {"sir", "sis"} <= set(complete("example", "si"))
    assert complete("help", "ru") == ["run"]

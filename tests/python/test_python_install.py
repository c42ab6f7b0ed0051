"""`pip install '.[cpu]'` into a fresh environment, on a machine that seems to have no driver."""

import os
import platform
import sys
from pathlib import Path

import pytest

from support import BUILD, MODELS, ROOT, episim, execute

RUN = """
import episim
result = episim.Model("sir.yaml").run(replicas=50)
result.save("python.h5")
print(episim.__file__)
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Intel's driver is for x86-64")
def test_pip_installs_the_package_the_command_and_a_driver(monkeypatch):
    for name in ("EPISIM_DEVICE", "EPISIM_CPU_DRIVER", "OCL_ICD_FILENAMES", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    execute(sys.executable, "-m", "venv", "--without-pip", "fresh")
    python, command = (Path("fresh/bin", name).absolute() for name in ("python", "episim"))
    pip = [sys.executable, "-m", "pip", "--python", python]
    execute(*pip, "install", "--no-compile", f"{ROOT}[cpu]", env={"EPISIM_BUILD": BUILD})

    Path("no_drivers").mkdir()
    hidden = {"OCL_ICD_VENDORS": Path("no_drivers").resolve()}
    execute(command, "example", "sir")
    execute(BUILD / "episim", "devices", env=hidden, status=3)
    where = execute(python, "-c", RUN, env=hidden).stdout.strip()
    assert where.startswith(os.getcwd())
    assert (Path(where).parent / "py.typed").exists()
    execute(command, "run", "sir.yaml", "-n", 50, "-o", "command.h5", env=hidden)
    episim("run", MODELS / "sir.yaml", "-n", 50)
    for other in ("python.h5", "command.h5"):
        episim("compare", "sir.h5", other, "--exact")

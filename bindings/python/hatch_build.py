"""Has make build the library and the command, and puts both into the wheel."""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = os.environ.get("EPISIM_BUILD", "build")
        command = [os.environ.get("MAKE", "make"), "python-package", f"BUILD={build}"]
        subprocess.run(command, cwd=self.root, check=True)
        compiled = Path(self.root, build, "python", "episim", "_compiled")
        for link in compiled.iterdir():
            build_data["force_include"][str(link.resolve())] = f"episim/_compiled/{link.name}"
        # ctypes loads the library, so one wheel serves every version of Python.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")

"""The `episim` command, and the search for OpenCL drivers that pip or conda has installed.

It lies outside the package so that the command does not wait for NumPy, pandas and xarray to load.
"""

import os
import signal
import site
import sys
from pathlib import Path

COMPILED = Path(__file__).parent / "episim" / "_compiled"


def installed_drivers() -> list[Path]:
    """The drivers for CPUs that the .icd files of this Python's own folders name."""
    drivers = []
    for prefix in map(Path, dict.fromkeys([sys.prefix, site.getuserbase(), sys.base_prefix])):
        for icd in sorted(prefix.glob("etc/OpenCL/vendors/*.icd")):
            # Intel's file has the path of the machine that built it.
            library = prefix / "lib" / Path(icd.read_text().strip()).name
            if library.is_file() and library.name.startswith(("libpocl.", "libintelocl.")):
                drivers.append(library)
    return drivers


def offer_drivers() -> None:
    """The system's OpenCL loader does not look there, so episim has to be told of them."""
    if drivers := installed_drivers():
        os.environ.setdefault("EPISIM_CPU_DRIVER", str(drivers[0]))


def main() -> None:
    offer_drivers()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python has set to be ignored
        signal.signal(number, signal.SIG_DFL)
    os.execv(COMPILED / "episim", ["episim", *sys.argv[1:]])

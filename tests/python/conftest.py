"""The package, as `make` lays it out."""

import os
import sys

from support import BUILD

sys.path.insert(0, str(BUILD / "python"))

# Python cannot load a library that was built with AddressSanitizer.
collect_ignore_glob = ["test_*.py"] if "ASAN_OPTIONS" in os.environ else []

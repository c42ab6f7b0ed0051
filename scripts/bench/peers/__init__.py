"""Other simulators on the same workloads. They run in a Python of their own: see `make bench`."""

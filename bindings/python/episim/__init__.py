"""Simulates stochastic epidemic models, and fits them to data, on CPUs and GPUs.

>>> model = episim.example("sir")  # or episim.Model("sir.yaml")
>>> result = model.run(replicas=10_000, set={"beta": 0.25})
>>> result.outcomes["final_size"].mean()
"""

from ._call import Text, devices
from ._errors import EpisimError, EpisimWarning, InputError, Note, RunError
from ._library import library as _loaded
from ._model import Model, example, examples
from ._options import Option, options
from ._result import Plot, Result, compare, load
from ._simulation import Simulation

__version__: str = _loaded.episim_version().decode()

__all__ = [
    "EpisimError",
    "EpisimWarning",
    "InputError",
    "Model",
    "Note",
    "Option",
    "Plot",
    "Result",
    "RunError",
    "Simulation",
    "Text",
    "compare",
    "devices",
    "example",
    "examples",
    "load",
    "options",
]

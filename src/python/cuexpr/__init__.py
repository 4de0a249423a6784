"""Evaluates run-time formulas over NumPy, CuPy, PyTorch and JAX arrays, on the GPU or the CPU."""

from . import _core
from ._devices import gpus, last_call
from ._errors import Error, FormulaError
from ._formula import Formula, evaluate

__version__: str = _core.version

__all__ = ["Error", "Formula", "FormulaError", "__version__", "evaluate", "gpus", "last_call"]

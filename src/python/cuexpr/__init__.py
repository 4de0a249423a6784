"""Evaluates run-time formulas over NumPy, CuPy, PyTorch and JAX arrays, on the GPU or the CPU."""

from . import _core
from ._batch import Batch
from ._devices import gpus, last_call, show_config
from ._errors import Error, FormulaError
from ._fit import fit
from ._fit_results import BatchFit, FitResult, ManyFits
from ._formula import Formula, evaluate

__version__: str = _core.version

__all__ = [
    "Batch",
    "BatchFit",
    "Error",
    "FitResult",
    "Formula",
    "FormulaError",
    "ManyFits",
    "__version__",
    "evaluate",
    "fit",
    "gpus",
    "last_call",
    "show_config",
]

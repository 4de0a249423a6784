"""Finds the library that an array belongs to, and never imports one that the user hasn't."""

import functools
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._options import Number
from .library import NUMPY, Library


def is_instance(value: object, module: str, *classes: str) -> bool:
    """Never imports the module: a value can't be of its classes unless the user already has."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, c) for c in classes))


def library_of(value: object) -> Library | None:
    """None for all but plain arrays and NumPy's scalars: a subclass may mean more than its data."""
    kind: type = type(value)
    return _library_of_type(kind) or _jax_if_array(value)


def is_plain(value: object) -> bool:
    return isinstance(value, Number) or library_of(value) is not None


def needs_gradients(values: Iterable[Any]) -> bool:
    torch = sys.modules.get("torch")
    if torch is None or not torch.is_grad_enabled():
        return False
    return any(isinstance(value, torch.Tensor) and value.requires_grad for value in values)


def is_being_compiled() -> bool:
    """Whether torch.compile is tracing the caller."""
    return "torch" in sys.modules and bool(sys.modules["torch"].compiler.is_compiling())


@functools.lru_cache(maxsize=256)
def _library_of_type(kind: type) -> Library | None:
    if kind in (np.ndarray, np.memmap) or issubclass(kind, np.generic):
        return NUMPY
    if (cupy := sys.modules.get("cupy")) and kind is cupy.ndarray:
        from .cupy_arrays import CUPY

        return CUPY
    if (torch := sys.modules.get("torch")) and kind in (torch.Tensor, torch.nn.Parameter):
        from .torch_tensors import TORCH

        return TORCH
    return None


def _jax_if_array(value: object) -> Library | None:
    # Whether a tracer is a jax.Array depends on the value, and not on its type alone.
    if (jax := sys.modules.get("jax")) and isinstance(value, jax.Array):
        from .jax_arrays import JAX

        return JAX
    return None

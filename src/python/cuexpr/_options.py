"""Puts options into the one form that the rest of the package takes."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._errors import Error

Number = bool | int | float | complex
Labels = tuple[tuple[str, ...], tuple[tuple[str, tuple[str, ...]], ...], tuple[str, ...]]
"""The order of all the dimensions, each input with its own, and those that had to be sorted out."""


class Dependencies(NamedTuple):
    names: list[str]
    tables: list[str]
    only_tables: list[str]
    shifts: bool

    @property
    def inputs(self) -> list[str]:
        """The names under which a front end gives them. A table has one of its own."""
        rows = [name for name in self.names if name not in self.only_tables]
        return rows + [_core.table_input(name) for name in self.tables]


# A CUDA stream's handle is an int, and this one is the default stream. DLPack calls it 1.
DEFAULT_STREAM = 0
LEGACY_STREAM = 1


def plain_number(value: Number) -> Number:
    """Drops a subclass, such as that of an enumeration's member."""
    if isinstance(value, bool):
        return value
    if isinstance(value, complex):
        return complex(value)
    return int(value) if isinstance(value, int) else float(value)


def plain_constants(constants: Mapping[str, Any]) -> dict[str, Number]:
    numbers = {}
    for name, value in constants.items():
        if not isinstance(name, str):
            raise Error(f"the name of a constant must be text, but one is {name!r}")
        if isinstance(value, np.generic) and value.dtype.kind in "biufc":
            value = value.item()
        if not isinstance(value, Number):
            kind = type(value).__name__
            raise Error(f"the constant '{name}' is of type {kind}; give a number")
        numbers[name] = plain_number(value)
    return numbers


def dtype_name(dtype: Any) -> str:
    """The name of any library's dtype, as NumPy spells it."""
    return str(dtype).removeprefix("torch.")


def arithmetic_dtype(dtype: Any) -> str:
    try:
        name: str = np.dtype(dtype).name
    except TypeError:
        name = dtype_name(dtype)
    if name not in ("float32", "float64"):
        raise Error(f"the option dtype is {name}; give float32 or float64")
    return name


def formula_options(constants: Mapping[str, Any] | None, dtype: Any, fast: bool) -> dict[str, Any]:
    """In the order in which the core takes them."""
    return {
        "constants": plain_constants(constants) if constants else {},
        "dtype": None if dtype is None else arithmetic_dtype(dtype),
        "fast": bool(fast),
    }


def core_formula(text: str, options: Mapping[str, Any]) -> _core.Formula:
    # The parser then reports a lone surrogate with its position.
    return _core.Formula(text.encode(errors="surrogatepass"), *options.values())


@lru_cache(maxsize=32)
def labelled_formula(
    formula: _core.Formula, labels: Labels, outputs: tuple[str, ...]
) -> tuple[_core.Formula, list[list[str]]]:
    """The formula for arrays that have an axis for every dimension, and its outputs' dimensions."""
    return formula.labelled(labels[0], dict(labels[1]), labels[2], outputs)


class _TableLabel(str):
    """What messages call a look-up table."""


def input_label(name: str) -> str:
    return _TableLabel(f"the table {name[7:-1]!r}") if is_table(name) else f"the input {name!r}"


def is_table(key: str) -> bool:
    """Whether a name, or a label, is that of an array that is looked up in and so has no rows.

    The name is from `_core.table_input`, and has backticks, as no name in a formula can.
    """
    return isinstance(key, _TableLabel) or key.startswith("`table ")


def output_names(outputs: Iterable[str] | None) -> list[str]:
    """The empty name stands for the last statement."""
    if outputs is None:
        return [""]
    if isinstance(outputs, str):
        raise Error(f"outputs must be a list of names, such as [{outputs!r}]")
    names = list(dict.fromkeys(outputs))
    if not names or not all(isinstance(name, str) for name in names):
        raise Error("outputs must be a list of one or more names")
    return names


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if type(handle) is not int or not 0 <= handle < 2**64:
        raise Error(f"the option stream is {stream!r}; give a CUDA stream, or its handle")
    return DEFAULT_STREAM if handle == LEGACY_STREAM else handle

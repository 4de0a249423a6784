"""Reads lists and other plain data as NumPy arrays, and refuses what carries more than numbers.

Nearly anything converts to an array, and silently loses its units, labels or mask on the way. So a
type is taken only if it is known to have nothing to lose.
"""

import ctypes
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._errors import Error
from .lookup import is_instance, is_plain

# By the package that defines the type.
_ADVICE = {
    "astropy": "convert all inputs to consistent units, and pass x.to_value(unit) or x.data",
    "pint": "convert all inputs to consistent units, and pass x.m_as(unit)",
    "scipy": "pass x.toarray()",
    "torch": "pass x.as_subclass(torch.Tensor) if its numbers are all that matters",
    "unyt": "convert all inputs to consistent units, and pass x.to_value(unit)",
    "xarray": "pass a DataArray",
}
_LARGEST_EXACT_FLOAT = 2**53


def refuse_unknown(label: str, kind: type) -> Error:
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    advice = next(
        (_ADVICE[package] for package in packages if package in _ADVICE),
        "pass numpy.asarray(x) if its numbers are all that matters",
    )
    return Error(
        f"{label} is of type {kind.__module__.partition('.')[0]}.{kind.__name__}, which may mean "
        f"more than its numbers: {advice}"
    )


def as_array(label: str, value: Any) -> Any:
    """A NumPy array, which is a masked one if the value is, or has items that are missing."""
    if is_instance(value, "netCDF4", "Variable"):
        value = value[...]  # which applies its mask and its scale
    if isinstance(value, np.ma.MaskedArray):
        _check_masked(label, value)
        return value
    if is_plain(value) or _is_stored_array(value) or isinstance(value, str | bytes | memoryview):
        return np.asarray(value)
    if _is_missing(value):
        return np.ma.MaskedArray(False, True)
    if isinstance(value, Sequence) and not hasattr(value, "__array__"):
        return _from_items(label, value)
    if not hasattr(value, "__array__") and not hasattr(value, "shape"):
        raise Error(f"{label} is of type {type(value).__name__}, not a number or an array")
    raise refuse_unknown(label, type(value))


def _is_stored_array(value: object) -> bool:
    return (
        isinstance(value, ctypes.Array | np.recarray)
        or is_instance(value, "array", "array")
        or is_instance(value, "h5py", "Dataset")
        or is_instance(value, "zarr", "Array")
        or is_instance(value, "PIL.Image", "Image")
    )


def _is_missing(item: object) -> bool:
    pandas = sys.modules.get("pandas")
    return item is np.ma.masked or (pandas is not None and item is pandas.NA)


def _check_masked(label: str, array: Any) -> None:
    if type(array) is not np.ma.MaskedArray and array is not np.ma.masked:
        raise refuse_unknown(label, type(array))
    if array.baseclass not in (np.ndarray, np.memmap, np.recarray):
        raise refuse_unknown(label, array.baseclass)


def _from_items(label: str, items: Sequence[Any]) -> Any:
    kinds = set(map(type, items))
    missing = None
    if not all(issubclass(kind, int | float | complex | np.generic) for kind in kinds):
        missing = [item is None or _is_missing(item) for item in items]
        # False takes the type of any number beside it.
        items = [False if gap else _item(label, x) for x, gap in zip(items, missing, strict=True)]
        kinds = set(map(type, items))
    try:
        # np.asarray would drop the masks of the items.
        values: Any = np.ma.stack(items) if np.ma.MaskedArray in kinds else np.asarray(items)
    except ValueError as error:
        raise Error(f"{label} is not an array: {error}") from None
    if values.dtype.kind == "f":
        _refuse_rounding(label, items, values)
    if missing is None or not any(missing):
        return values
    return np.ma.MaskedArray(values, missing)


def _item(label: str, item: Any) -> Any:
    return item if isinstance(item, int | float | complex | np.generic) else as_array(label, item)


def _refuse_rounding(label: str, items: Sequence[Any], values: Any) -> None:
    """Beside a float, or beyond int64 beside a negative, NumPy makes an integer a float."""
    for first, *rest in np.argwhere(np.abs(np.asarray(values)) >= _LARGEST_EXACT_FLOAT):
        given = np.asarray(items[int(first)])[tuple(rest)]
        if isinstance(given, np.integer) and int(given) != int(float(given)):
            raise Error(
                f"{label} has the integer {given}, which float64 would round, beside numbers that "
                "need float64: write None for a missing value, or pass an array of one type"
            )

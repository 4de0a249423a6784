"""Matches xarray's arrays by their dimensions and coordinates, and labels the results."""

import functools
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._arrays.lookup import is_instance
from .._errors import Error
from .._options import Labels, is_table


def is_labelled(value: object) -> bool:
    return is_instance(value, "xarray", "DataArray")


def with_coordinates(inputs: Any, names: Iterable[str], target: Any = None) -> Any:
    """The inputs, with those `names` that the used arrays or `target` have as coordinates."""
    if is_labelled(inputs):
        inputs = {**inputs.coords, inputs.name: inputs}
    if type(inputs) is not dict:
        return inputs
    names = list(names)
    arrays: list[Any] = list(filter(is_labelled, [*map(inputs.get, names), target]))
    found = {}
    for name in names:
        owned = [] if name in inputs else [a[name] for a in arrays if name in a.coords]
        # Indexes are compared when the arrays are aligned.
        if owned and name not in owned[0].xindexes:
            first = owned[0].variable
            if not all(first.broadcast_equals(other.variable) for other in owned[1:]):
                raise Error(f"the inputs differ in the coordinate {name!r}: pass the one you mean")
        if owned:
            found[name] = owned[0]
    return inputs | found if found else inputs


class Aligned:
    """Some values, of which the arrays have an axis for every dimension and the same coordinates.

    Each key of `values` names its value in messages, by way of `label`.
    """

    def __init__(self, values: Mapping[str, Any], label: Callable[[str], str] = str) -> None:
        rows = {key: value for key, value in values.items() if not is_table(key)}
        arrays = {key: value for key, value in rows.items() if is_labelled(value)}
        for key, value in rows.items():
            if key not in arrays and np.ndim(value) > 0:
                raise Error(
                    f"{label(key)} has no labels, so it cannot be matched with "
                    f"{label(next(iter(arrays)))}: make it a DataArray"
                )
        self._arrays = dict(zip(arrays, _align(arrays, label), strict=True))
        self._reordered = {
            str(name): None
            for key, array in arrays.items()
            for name, index in array.indexes.items()
            if not index.equals(self._arrays[key].indexes[name])
        }
        # The work goes in the largest array's order, which is likely that of its memory.
        largest_first = sorted(self._arrays.values(), key=lambda array: -array.size)
        self._order = _dimensions_of(largest_first)
        self.values = {**values} | {
            key: (array.variable.set_dims(self._order) if array.ndim else array).data
            for key, array in self._arrays.items()
        }

    @property
    def dimensions(self) -> list[Any]:
        """In the order of the values' axes."""
        return self._order

    @property
    def labels(self) -> Labels:
        return self.labels_for({key: key for key in self._arrays})

    def labels_for(self, keys: Mapping[str, str]) -> Labels:
        """`keys` has each input of a formula, with its key among the values."""
        arrays = {name: self._arrays[key] for name, key in keys.items() if key in self._arrays}
        of_inputs = ((name, tuple(map(str, array.dims))) for name, array in arrays.items())
        return tuple(map(str, self._order)), tuple(of_inputs), tuple(self._reordered)

    @property
    def has_one_order(self) -> bool:
        """Whether the arrays as given settle the order of the dimensions, and of their labels."""
        own = [list(array.dims) for array in self._arrays.values()]
        agree = all(dims == [each for each in self._order if each in dims] for dims in own)
        return agree and self._order in own and not self._reordered

    def wrap(self, result: Any, dimensions: Sequence[str], name: str | None) -> Any:
        """`result` has an axis for every dimension, or none, and only `dimensions` are its own."""
        own = [each for each in self._order if str(each) in dimensions]
        if np.ndim(result) > len(own):
            result = result[tuple(slice(None) if each in own else 0 for each in self._order)]
        merged = functools.reduce(
            lambda known, array: known.coords.merge(array.coords), self._arrays.values()
        )
        coordinates = merged.coords.to_dataset()
        coordinates = coordinates.drop_dims([each for each in coordinates.dims if each not in own])
        array = sys.modules["xarray"].DataArray(_with_nan(result), coordinates.coords, own)
        array.name = name
        return array.transpose(*_dimensions_of(self._arrays.values()), missing_dims="ignore")


def _dimensions_of(arrays: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(each for array in arrays for each in array.dims))


def _align(arrays: Mapping[str, Any], label: Callable[[str], str]) -> Sequence[Any]:
    """Labels in another order are sorted out. Dropping any would change what a reduction sees."""
    try:
        aligned: Sequence[Any] = sys.modules["xarray"].align(*arrays.values(), copy=False)
    except ValueError as error:
        raise Error(f"the labelled inputs don't match: {error}") from None
    for (key, array), shared in zip(arrays.items(), aligned, strict=True):
        for dimension, length in array.sizes.items():
            if shared.sizes[dimension] != length:
                raise Error(
                    f"{label(key)} has {length} labels along {dimension!r}, of which the other "
                    f"inputs share {shared.sizes[dimension]}: choose the ones to keep with "
                    "xarray.align, or move them with reindex_like or interp_like"
                )
    return aligned


def _with_nan(result: Any) -> Any:
    """xarray has no masks. It takes NaN for a missing value, and so needs floats."""
    if isinstance(getattr(result, "_meta", None), np.ma.MaskedArray):
        return result.map_blocks(_filled, meta=_filled(result._meta))
    return _filled(result) if isinstance(result, np.ma.MaskedArray) else result


def _filled(block: Any) -> Any:
    if block.dtype.kind in "fc":
        return np.ma.filled(block, np.nan)
    present = np.ma.compressed(block)
    if any(int(n) != int(float(n)) for n in present[np.abs(present.astype(float)) >= 2**53]):
        raise Error(
            "the result needs float64 for its missing values, which would round its large "
            "integers: fill the gaps with coalesce, or cast with float64()"
        )
    return np.ma.filled(block.astype(float), np.nan)

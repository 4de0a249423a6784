"""Many independent fits along some axes, of plain, labelled or lazy arrays."""

import operator
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._errors import Error
from ._fit_options import Bounds, Search, one_number, read_bounds, read_start
from ._fit_results import ManyFits
from ._formula import Formula
from ._options import Labels, Number, labelled_formula
from ._rows import TARGET, Rows, read_rows
from ._tables.labelled import Aligned, is_labelled
from ._tables.reading import is_dask

# The fields whose first axis is the parameters'.
_BY_NAME = ("values", "standard_errors", "at_bound")


@dataclass(frozen=True, slots=True)
class _Fits:
    """All of a call but its arrays. A start value or a bound is a number, or an array's label."""

    formula: Formula
    rows: Rows
    start: dict[str, Any]
    lower: dict[str, Any]
    upper: dict[str, Any]
    search: Search
    call_options: tuple[Any, ...]
    labels: Labels | None = None

    @property
    def core(self) -> _core.Formula:
        """It is made where it is used, since it doesn't pickle."""
        core = self.formula._core
        return core if self.labels is None else labelled_formula(core, self.labels, ("",))[0]

    @property
    def of_fits(self) -> list[str]:
        """The labels of the arrays that broadcast against the fits, and not the target."""
        given = (*self.start.values(), *self.lower.values(), *self.upper.values())
        return [value for value in given if isinstance(value, str)]

    def layouts(self, shape: tuple[int, ...]) -> dict[str, tuple[tuple[int, ...], str]]:
        real = self.formula._options["dtype"] or "float64"
        count = len(self.start)
        return {
            "values": ((count, *shape), real),
            "standard_errors": ((count, *shape), real),
            "at_bound": ((count, *shape), "bool"),
            "covariance": ((*shape, count, count), real),
            "loss": (shape, real),
            "chi_square": (shape, real),
            "degrees_of_freedom": (shape, "int32"),
            "iterations": (shape, "int32"),
            "status": (shape, "uint8"),
        }

    def run(self, axes: list[int], stream: Any, arrays: Mapping[str, Any]) -> dict[str, Any]:
        call = self.rows.call(arrays, stream)
        shape = _core.shape_of_fits(call.shape_of(TARGET), axes)
        results = {
            name: call.output(name, lambda _, each: (*each, False), layout)
            for name, layout in self.layouts(shape).items()
        }
        start, lower, upper = (
            {name: call.others[v] if isinstance(v, str) else v for name, v in given.items()}
            for given in (self.start, self.lower, self.upper)
        )
        call.perform(
            self.core.fit_along,
            call.others[TARGET],
            axes,
            start,
            results,
            self.search.for_core(call.others, lower, upper),
            _core.CallOptions(*self.call_options),
        )
        return {name: call.result(name) for name in results}


def fit_many(
    formula: Formula,
    table: Any,
    compared: Mapping[str, Any],
    start: Any,
    bounds: Bounds | None,
    axis: Any,
    search: Search,
    call_options: tuple[Any, ...],
    stream: Any,
) -> ManyFits:
    beside: dict[str, Any] = {}

    def number_or_label(label: str, value: Any) -> Any:
        if isinstance(value, Number | np.generic):
            return one_number(label, value)
        beside[label] = value
        return label

    guesses = read_start(start, number_or_label)
    lower, upper = read_bounds(bounds, number_or_label)
    names = formula._row_names(guesses)
    rows, arrays = read_rows(names, table, {**compared, **beside})
    fits = _Fits(formula, rows, guesses, lower, upper, search, call_options)
    along = list(axis) if isinstance(axis, tuple | list) else [axis]
    if any(map(is_labelled, arrays.values())):
        fields = _fit_labelled(fits, along, stream, arrays)
    elif named := [each for each in along if isinstance(each, str)]:
        raise Error(f"the axis {named[0]!r} is a name, but no array has dimensions: give a number")
    else:
        fields = _fit_unlabelled(fits, [operator.index(each) for each in along], stream, arrays)
    fields["status_code"] = fields.pop("status")
    return ManyFits(**fields)


def _fit_unlabelled(
    fits: _Fits, axes: list[int], stream: Any, arrays: Mapping[str, Any]
) -> dict[str, Any]:
    if not any(map(is_dask, arrays.values())):
        fields = fits.run(axes, stream, arrays)
    elif stream is not None:
        raise Error("a lazy fit cannot be given a stream")
    elif fits.rows.shifts:
        raise Error("a lazy fit cannot shift across its blocks: pass the shifted arrays as inputs")
    else:
        from ._dask.fitting import fit_blocks

        run = partial(fits.run, axes, None)
        fields = fit_blocks(run, fits.layouts, arrays, TARGET, fits.of_fits, axes, _BY_NAME)
    for name in _BY_NAME:
        fields[name] = {each: fields[name][index] for index, each in enumerate(fits.start)}
    return fields


def _fit_labelled(
    fits: _Fits, along: list[Any], stream: Any, arrays: Mapping[str, Any]
) -> dict[str, Any]:
    aligned = Aligned(arrays)
    own = getattr(arrays[TARGET], "dims", ())
    for each in along:
        if each not in own and not (
            isinstance(each, int | np.integer) and -len(own) <= each < len(own)
        ):
            raise Error(f"the target has the dimensions {own}, and no axis {each!r}")
    along = [each if each in own else own[each] for each in along]
    for label, array in arrays.items():
        for dimension in getattr(array, "dims", ()):
            if dimension not in own:
                raise Error(f"{label} has the dimension {dimension!r}, which the target lacks")
            if dimension in along and label in fits.of_fits:
                raise Error(f"{label} varies along {dimension!r}, which each fit runs along")

    fits = replace(fits, labels=fits.rows.labels(aligned))
    order = aligned.dimensions
    kept = [each for each in order if each not in along]
    plain = dict(aligned.values)
    for label in fits.of_fits:
        if np.ndim(plain[label]):
            plain[label] = plain[label][tuple(slice(None) if d in kept else 0 for d in order)]
    fields = _fit_unlabelled(fits, [order.index(each) for each in along], stream, plain)

    # The parameters' two dimensions have the names that xarray's own curvefit gives them.
    coordinates = aligned.wrap(fields["loss"], [str(each) for each in kept], None).coords
    names = list(fits.start)

    def wrap(name: str, array: Any) -> Any:
        if isinstance(array, dict):
            return {each: wrap(each, part) for each, part in array.items()}
        further = {"cov_i": names, "cov_j": names} if np.ndim(array) > len(kept) else {}
        labelled = sys.modules["xarray"].DataArray(array, coordinates, [*kept, *further], name)
        return labelled.assign_coords(further).transpose(*(d for d in own if d in kept), ...)

    return {name: wrap(name, array) for name, array in fields.items()}

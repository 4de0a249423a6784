"""Builds lazy Dask results from the steps that the library's planner cuts a formula into.

Each reduction is folded over the blocks and merged. Its parts are then further inputs to the later
reductions, and to the elementwise formula that finishes the work.
"""

import pickle
from collections.abc import Mapping
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed

from .. import _core
from .._arrays.call import Call
from .._arrays.lookup import is_instance
from .._arrays.masked import Masked, as_numpy, values_of
from .._errors import Error
from .._options import Dependencies, Number, input_label, is_table, plain_number
from .._tables.columns import Column, unwrap, unwrap_by_label
from .._tables.reading import is_dask
from . import arrays
from .blocks import (
    ON_CPU,
    Piece,
    Reduction,
    Settings,
    Source,
    cut_formula,
    remove_shifts,
    run,
    step,
    whole_formula,
)

_ANCHOR = "`anchor`"
"""An input that no formula reads. It gives a task to work whose only arrays are tables."""


def evaluate_lazily(
    source: Source,
    inputs: Mapping[str, Any],
    outputs: list[str],
    settings: Settings,
) -> dict[str, Any]:
    lazy = as_lazy({input_label(name): value for name, value in inputs.items()})
    values = dict(zip(inputs, lazy.values(), strict=True))
    samples = {name: _sample(name, value) for name, value in values.items()}
    # Faults of names, types and axes are reported now, and not when the result is computed.
    formula = whole_formula(source, outputs)
    _rehearse(formula, samples, outputs)
    shifts = Dependencies(*formula.dependencies(outputs)).shifts
    shapes = _add_shifted(formula, values, samples, outputs) if shifts else {}

    recipe = pickle.dumps((source, samples, outputs, shapes))
    builder = _Builder(recipe, values, samples, settings)
    for index, described in enumerate(cut_formula(recipe).reductions()):
        builder.add_reduction(index, **described)
    return builder.finish(outputs)


def as_lazy(given: Mapping[str, Any]) -> dict[str, Any]:
    """Each value, by its label, as a number or a Dask array. A Dask series of rows stays one."""
    columns = unwrap_by_label({label: v for label, v in given.items() if not is_dask(v)})
    values = {**given, **{label: _as_dask(column) for label, column in columns.items()}}
    for label in filter(is_table, given):
        if is_series(series := values[label]):
            table, meta = delayed(_numbers_of)(series), _numbers_of(series._meta)
            values[label] = da.from_delayed(table, (len(series),), meta=meta)
    return values


def _numbers_of(series: Any) -> Any:
    """A pandas series as an array, which is masked if its type is nullable."""
    (column,) = unwrap_by_label({f"the column {series.name!r}": series}).values()
    numbers = as_numpy(column.operand)
    return np.ma.asarray(numbers) if column.nullable else np.asarray(numbers)


def _rehearse(
    formula: _core.Formula, samples: dict[str, Any], outputs: list[str]
) -> dict[str, Any]:
    """Checks a call, and gives results of the right types, in which nothing has been written."""
    call = Call(samples, {}, None)
    formula.warm_up(call.values, call.targets(formula, outputs), _core.CallOptions(*ON_CPU))
    return {name: call.result(name) for name in outputs}


def _add_shifted(
    formula: _core.Formula, values: dict[str, Any], samples: dict[str, Any], outputs: list[str]
) -> dict[str, Any]:
    """Adds the inputs that stand for the formula's shifts. Returns the shapes that decide them."""
    rows = {name: value for name, value in values.items() if is_dask(value) and not is_table(name)}
    if any(is_series(value) or np.isnan(value.shape).any() for value in rows.values()):
        raise Error(
            "a shift needs the sizes of the blocks: call compute_chunk_sizes() on an array, or "
            "to_dask_array(lengths=True) on a series"
        )
    shapes = {name: rows[name].shape if name in rows else None for name in values}
    _, rolled, edges = remove_shifts(formula, samples, shapes, outputs)
    added = {name: arrays.rolled(rows[source], offsets) for name, source, offsets in rolled}
    added |= {
        name: arrays.edge_flags(shape, first, change, list(rows.values()))
        for name, shape, first, change in edges
    }
    values |= added
    samples |= {name: _sample(name, value) for name, value in added.items()}
    return shapes


def is_series(value: object) -> bool:
    return is_instance(value, "dask.dataframe", "Series")


def _named(result: Any, name: str | None) -> Any:
    if not is_series(result):
        return result
    # With Dask's own rename on top of a mask, its optimiser takes the mask for the filtered rows.
    return result.map_partitions(lambda part: part.rename(name), meta=result._meta.rename(name))


def _as_dask(column: Column) -> Any:
    values = as_numpy(column.operand)
    if isinstance(values, Number):
        return plain_number(values)
    if not is_instance(values, "cupy", "ndarray"):
        values = np.asanyarray(values)
    # A random name spares hashing the array.
    return da.from_array(values, chunks=-1, name=False, asarray=False)


def _sample(name: str, value: Any) -> Any:
    """A stand-in with the same type and number of axes, and at most one element."""
    if not is_dask(value):
        return value
    kind = unwrap({name: value._meta})[name]  # refuses blocks that carry more than numbers
    if is_series(value):
        ones = np.ones(1, values_of(kind.operand).dtype)
    else:
        ones = np.ones([0 if n == 0 else 1 for n in value.shape], value.dtype.newbyteorder("="))
    return Masked(ones, np.zeros(ones.shape, bool)) if kind.nullable else ones


class _Builder:
    def __init__(
        self, recipe: bytes, values: dict[str, Any], samples: dict[str, Any], settings: Settings
    ) -> None:
        self._recipe = recipe
        self._settings = settings
        self._tables = {name: v for name, v in values.items() if is_table(name) and is_dask(v)}
        # Both gain an entry for each part of a reduction.
        self._values = {name: v for name, v in values.items() if name not in self._tables}
        self._samples = samples
        self._values[_ANCHOR] = da.zeros((), dtype=bool)
        self._samples[_ANCHOR] = np.zeros((), bool)

    def add_reduction(self, index: int, parts: list[str], **described: Any) -> None:
        formula = step(self._recipe, "fold", index)
        piece = self._piece(formula, formula.assigned_names())
        reduction = Reduction(index, operand=piece, **described)
        samples = self._try(formula, piece)
        wanted = {name: samples[name] for name in piece.outputs[: len(parts)]}
        if piece.block_names:
            module, lazy = self._spread(piece)
            totals = module.reduce_blocks(reduction, lazy, wanted, self._tables)
        else:
            totals = [da.asarray(sample) for sample in wanted.values()]
        self._samples.update(zip(parts, wanted.values(), strict=True))
        self._values.update(zip(parts, totals, strict=True))

    def finish(self, outputs: list[str]) -> dict[str, Any]:
        formula = step(self._recipe, "finish")
        # Outputs of one shape share a pass.
        passes: dict[str, list[str]] = {}
        for output in outputs:
            passes.setdefault(self._layout(self._piece(formula, [output])), []).append(output)

        results: dict[str, Any] = {}
        for names in passes.values():
            piece = self._piece(formula, names)
            samples = self._try(formula, piece)
            if piece.block_names:
                module, lazy = self._spread(piece)
                results |= module.map_piece(piece, lazy, samples, self._tables)
            else:
                results |= {name: da.asarray(value) for name, value in samples.items()}
        return {output: _named(results[output], output or None) for output in outputs}

    def _piece(self, formula: _core.Formula, outputs: list[str]) -> Piece:
        found = Dependencies(*formula.dependencies(outputs))
        read = [name for name in found.inputs if name in self._values]
        lazy = [name for name in read if is_dask(self._values[name])]
        if found.tables and not lazy:
            lazy = [_ANCHOR]
        fixed = {name: self._values[name] for name in read if not is_dask(self._values[name])}
        return Piece(self._recipe, outputs, lazy, fixed, self._settings)

    def _layout(self, piece: Piece) -> str:
        lazy = [self._values[name] for name in piece.block_names]
        if any(map(is_series, lazy)):
            return "series"
        shape = arrays.shape_of(piece.block_names, lazy)
        # Lengths that are not known may differ, unless they are the same arrays'.
        return str(piece.block_names if np.isnan(shape).any() else shape)

    def _try(self, formula: _core.Formula, piece: Piece) -> dict[str, Any]:
        """Without blocks, these are the piece's true results."""
        tables = {name: self._samples[name] for name in self._tables}
        samples = piece.inputs([self._samples[name] for name in piece.block_names], tables)
        if piece.block_names:
            results = _rehearse(formula, samples, piece.outputs)
        else:
            results = run(formula, samples, piece.outputs, ON_CPU)
        return {name: as_numpy(result) for name, result in results.items()}

    def _spread(self, piece: Piece) -> tuple[Any, list[Any]]:
        """The module that knows the piece's kind of collection, and those collections."""
        lazy = [self._values[name] for name in piece.block_names]
        if not any(map(is_series, lazy)):
            return arrays, lazy
        from . import frames

        return frames, lazy

"""Evaluates over tables, and over columns that are not plain arrays."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _missing
from ._columns import unwrap, wrap
from ._errors import Error
from ._libraries import is_instance
from ._outline import LAST_STATEMENT

if TYPE_CHECKING:
    from ._formula import Formula


def evaluate_table(
    formula: Formula, inputs: Any, *, out: Any, outputs: Sequence[str] | None, **call_options: Any
) -> Any:
    used = read_columns(inputs, formula._inputs_among(column_names(inputs), outputs))
    if any(is_dask(value) for value in used.values()):
        from ._dask import evaluate_lazily

        return evaluate_lazily(formula, used, out=out, outputs=outputs, **call_options)

    columns = unwrap(used)
    names = [LAST_STATEMENT] if outputs is None else list(outputs)
    masks = _missing.masks_by_output(formula, columns, names)

    targets = out if isinstance(out, Mapping) else {} if out is None else {LAST_STATEMENT: out}
    storage = {
        name: _missing.storage_of(target, has_missing=bool(masks.get(name)))
        for name, target in targets.items()
    }
    results = formula.evaluate(
        {name: column.values for name, column in columns.items()},
        out=storage if isinstance(out, Mapping) else storage.get(LAST_STATEMENT),
        outputs=outputs,
        **call_options,
    )
    if not isinstance(results, dict):
        results = {LAST_STATEMENT: results}

    # An output may be an input too, so every mask is read before any is written.
    missing = {name: _missing.union(masks[name], results[name]) for name in names}
    for name in names:
        if name not in targets:
            results[name] = wrap(results[name], missing[name], columns, name or None)
            continue
        results[name] = targets[name]
        if isinstance(targets[name], np.ma.MaskedArray):
            targets[name].mask = False if missing[name] is None else missing[name]
    return results[LAST_STATEMENT] if outputs is None else results


def is_dask(value: object) -> bool:
    return is_instance(value, "dask.array", "Array") or is_instance(
        value, "dask.dataframe", "Series"
    )


def column_names(table: Any) -> list[Any]:
    if isinstance(table, Mapping):
        return list(table)
    if isinstance(table, np.ndarray | np.void) and table.dtype.names is not None:
        return list(table.dtype.names)
    if is_instance(table, "pyarrow", "Table", "RecordBatch"):
        return list(table.schema.names)
    if is_instance(table, "polars", "DataFrame", "LazyFrame"):
        return list(table.collect_schema().names())
    if any(is_instance(table, module, "DataFrame") for module in ("pandas", "dask.dataframe")):
        return list(table.columns)
    if is_instance(table, "dask.array", "Array") and table.dtype.names is not None:
        return list(table.dtype.names)
    raise TypeError(
        "inputs must be a mapping, a structured array, or a pandas, Polars, Arrow or Dask table, "
        f"not {type(table).__name__}"
    )


def read_columns(table: Any, names: list[str]) -> dict[str, Any]:
    headings = column_names(table)
    counts = Counter(headings)
    for name in names:
        if counts[name] > 1:
            raise Error(f"the table has {counts[name]} columns named {name!r}: rename all but one")
    if is_instance(table, "polars", "LazyFrame"):
        # By position, since Polars takes some names for patterns.
        place_of = {heading: place for place, heading in enumerate(headings)}
        places = [place_of[name] for name in names]
        table = table.select(sys.modules["polars"].nth(places)).collect() if names else {}
    return {name: table[name] for name in names}

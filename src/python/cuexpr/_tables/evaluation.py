"""Evaluates over columns that are not plain arrays, and gives results of the same kind."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._arrays.call import Call
from .columns import unwrap, wrap
from .missing import masks_by_output, storage_of, union


def evaluate_columns(
    formula: _core.Formula,
    inputs: Mapping[str, Any],
    names: list[str],
    options: _core.CallOptions,
    out: Mapping[str, Any],
    stream: Any = None,
) -> dict[str, Any]:
    """The outputs by their `names`. `out` has the caller's arrays for some or all of them."""
    columns = unwrap(inputs)
    masks = masks_by_output(formula, columns, names)
    storage = {name: storage_of(out[name], has_missing=bool(masks[name])) for name in out}
    values = {name: column.values for name, column in columns.items()}
    results = Call(values, storage, stream).run(formula, names, options)

    # An output may be an input too, so every mask is read before any is written.
    missing = {name: union(masks[name], results[name]) for name in names}
    for name in names:
        if name not in out:
            results[name] = wrap(results[name], missing[name], columns, name or None)
            continue
        results[name] = out[name]
        if isinstance(out[name], np.ma.MaskedArray):
            out[name].mask = False if missing[name] is None else missing[name]
    return results

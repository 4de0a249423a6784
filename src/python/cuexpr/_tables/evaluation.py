"""Evaluates over columns that are not plain arrays, and gives results of the same kind."""

from collections.abc import Mapping
from typing import Any

from .. import _core
from .._arrays.call import Call
from .columns import edge_for, storage_of, unwrap, wants_bitmap, wrap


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
    operands = {name: column.operand for name, column in columns.items()}
    if edge := edge_for(columns):
        operands = edge | operands
    storage = {name: storage_of(array) for name, array in out.items()}
    call = Call(operands, storage, stream, makes_bitmaps=wants_bitmap(columns))
    return {
        name: out[name] if name in out else wrap(result, columns, name or None)
        for name, result in call.run(formula, names, options).items()
    }

"""Finds the columns of a mapping, a structured array or a data frame, and reads those in use."""

import itertools
import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._arrays.lookup import is_instance
from .._errors import Error
from .._options import Dependencies


def is_dask(value: object) -> bool:
    return is_instance(value, "dask.array", "Array") or is_instance(
        value, "dask.dataframe", "Series"
    )


def column_names(table: Any) -> list[Any]:
    if is_instance(table, "xarray", "Dataset") or is_instance(table, "netCDF4", "Dataset"):
        return list(table.variables)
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
        "inputs must be a mapping, a structured array, a dataset, or a pandas, Polars, Arrow or "
        f"Dask table, not {type(table).__name__}"
    )


def with_tables(inputs: dict[str, Any], found: Dependencies) -> dict[str, Any]:
    """Gives each table, without its labels, a name of its own."""
    if not found.tables:
        return inputs
    tables = {name: inputs[name] for name in found.tables if name in inputs}
    _check_orders(tables)
    return {name: v for name, v in inputs.items() if name not in found.only_tables} | {
        _core.table_input(name): v.data if is_instance(v, "xarray", "DataArray") else v
        for name, v in tables.items()
    }


def _check_orders(tables: Mapping[str, Any]) -> None:
    """Tables with the same labels belong together, and `interp` would pair them by position."""
    indexed = []
    for name, table in tables.items():
        if is_instance(table, "pandas", "Series"):
            indexed.append((name, None, table.index))
        elif is_instance(table, "xarray", "DataArray") and table.ndim == 1:
            indexed.append((name, table.dims, table.get_index(table.dims[0])))
    for (first, along, a), (second, other, b) in itertools.combinations(indexed, 2):
        are_alike = (along, len(a), a.nlevels) == (other, len(b), b.nlevels)
        if are_alike and not a.equals(b) and a.isin(b).all() and b.isin(a).all():
            raise Error(
                f"the tables {first!r} and {second!r} have the same labels in different orders: "
                "match them by label with reindex_like, or read them by position with to_numpy()"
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

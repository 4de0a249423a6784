"""Takes the numbers out of pandas, Polars, Arrow and masked columns, and puts results back."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _core
from .._arrays.lookup import is_instance, is_plain
from .._arrays.masked import Masked, as_numpy, values_of
from .._arrays.plain_data import as_array, refuse_unknown
from .._errors import Error
from .._options import Number, input_label, is_table


@dataclass
class Column:
    operand: Any
    """A number or an array, which is `Masked` only if some value is missing."""
    library: str | None = None
    nullable: bool = False
    """Whether its type has a mask, be anything missing or not."""
    index: Any = None
    fill_value: Any = None


def unwrap(inputs: Mapping[str, Any]) -> dict[str, Column]:
    columns = unwrap_by_label({input_label(name): value for name, value in inputs.items()})
    return dict(zip(inputs, columns.values(), strict=True))


def unwrap_by_label(values: Mapping[str, Any]) -> dict[str, Column]:
    """Each key names its value in messages."""
    _check_netcdf_dimensions({label: v for label, v in values.items() if not is_table(label)})
    columns = {
        label: (_unwrap_table if is_table(label) else _unwrap_one)(label, value)
        for label, value in values.items()
    }
    indexed = [label for label, column in columns.items() if column.library == "pandas"]
    for label in indexed[1:]:
        if not columns[label].index.equals(columns[indexed[0]].index):
            raise Error(
                f"{indexed[0]} and {label} have different indexes: match them by "
                "label with align(), or pair them by position with to_numpy()"
            )
    return columns


def _check_netcdf_dimensions(values: Mapping[str, Any]) -> None:
    """They are plain arrays, so broadcasting must pair only dimensions of one name."""
    owners: dict[int, tuple[str, str]] = {}
    for label, value in values.items():
        if not is_instance(value, "netCDF4", "Variable"):
            continue
        for axis, name in enumerate(reversed(value.dimensions)):
            owner, paired = owners.setdefault(axis, (label, name))
            if paired != name:
                raise Error(
                    f"the dimension {name!r} of {label} would be paired with {paired!r} of "
                    f"{owner}: match by name with xarray.open_dataset, or by position with x[:]"
                )


def storage_of(out: Any) -> Any:
    """What receives the values and the flags that are meant for `out`."""
    if not isinstance(out, np.ma.MaskedArray):
        return out
    if out.hardmask:
        raise Error("'out' has a hard mask, which a result cannot replace: call soften_mask()")
    if np.ma.getmask(out) is np.ma.nomask:
        out.mask = False
    return Masked(out.data, np.ma.getmaskarray(out))


def wants_bitmap(columns: Mapping[str, Column]) -> bool:
    libraries = {column.library for column in columns.values()}
    return libraries & {"pandas", "polars", "pyarrow"} == {"pyarrow"}


def wrap(result: Any, columns: Mapping[str, Column], name: str | None) -> Any:
    """Makes a result the kind of column that the inputs are, where its shape allows."""
    values = values_of(result)
    if not isinstance(values, np.ndarray | np.generic):
        return values
    by_library = {column.library: column for column in columns.values()}
    if values.dtype.kind == "c" and values.ndim == 1 and by_library.keys() & {"polars", "pyarrow"}:
        raise Error(
            "Polars and Arrow have no complex columns: ask for real() and imag() as outputs"
        )
    if values.ndim == 1:
        if "pandas" in by_library and len(by_library["pandas"].index) == values.size:
            nullable = any(column.nullable for column in columns.values())
            return _to_pandas(result, nullable, by_library["pandas"].index, name)
        if "polars" in by_library:
            return _to_polars(result, name or "")
        if "pyarrow" in by_library:
            return _to_arrow(result)
    if values.ndim == 0:
        return np.asanyarray(as_numpy(result))[()]
    if result is values and "numpy.ma" not in by_library:
        return values
    return to_masked_array(result, columns)


def to_masked_array(result: Any, columns: Mapping[str, Column]) -> Any:
    """It has the fill value of the first masked input of its type."""
    array = np.ma.asarray(as_numpy(result))
    for column in columns.values():
        if column.fill_value is not None and values_of(column.operand).dtype == array.dtype:
            array.fill_value = column.fill_value
            break
    return array


def _unwrap_one(label: str, value: Any) -> Column:
    if isinstance(value, np.generic):
        return _from_numpy(label, value)
    if isinstance(value, Number):
        return Column(value)
    if is_instance(value, "pandas", "Series"):
        column = _from_pandas(label, value.array)
        column.library, column.index = "pandas", value.index
        return column
    if is_instance(value, "pandas", "Index"):
        return _from_pandas(label, value.array)
    if is_instance(value, "pandas.api.extensions", "ExtensionArray"):
        return _from_pandas(label, value)
    if is_instance(value, "polars", "Series"):
        return _from_polars(label, value)
    if is_instance(value, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(label, value)
    if type(value).__module__.startswith("dask"):
        raise Error(f"{label} is lazy, but no Dask array or series: compute it first")
    if hasattr(type(value), "columns"):
        raise Error(f"{label} is a whole table: pass one of its columns")
    if is_plain(value) and not isinstance(value, np.ndarray):
        return Column(value)
    return _from_numpy(label, value)


def _unwrap_table(label: str, value: Any) -> Column:
    """Its index means nothing to the result."""
    column = _unwrap_one(label, value)
    return Column(column.operand, nullable=column.nullable and column.library == "numpy.ma")


def edge_for(columns: Mapping[str, Column]) -> dict[str, Any]:
    """The input by which a shift gives missing values, if the columns are nullable."""
    if not any(
        c.nullable and c.library != "numpy.ma" for k, c in columns.items() if not is_table(k)
    ):
        return {}
    return {_core.edge_input: Masked(np.array(False), np.array(True))}


def _not_numbers(label: str, dtype: object) -> Error:
    return Error(f"{label} holds {dtype}, not numbers or bools: convert it to a numeric type first")


def _masked_if_any(values: Any, mask: Any) -> Any:
    return Masked(values, np.asarray(mask)) if mask.any() else values


def _from_numpy(label: str, value: Any) -> Column:
    value = as_array(label, value)
    values = np.asarray(value)
    if values.dtype.kind not in "biufc" and values.dtype.name != "bfloat16":
        raise _not_numbers(label, "text" if values.dtype.kind in "SUT" else values.dtype)
    if isinstance(value, np.ma.MaskedArray):
        operand = _masked_if_any(values, np.ma.getmask(value))
        # The constant `masked` has no fill value, and the default overflows a narrow type.
        return Column(operand, "numpy.ma", True, fill_value=getattr(value, "_fill_value", None))
    return Column(values)


def _from_pandas(label: str, array: Any) -> Column:
    arrays = sys.modules["pandas"].arrays
    if array.dtype.kind not in "biufc":
        raise _not_numbers(label, array.dtype)
    if isinstance(array, arrays.ArrowExtensionArray):
        return replace(_from_arrow(label, array.__arrow_array__()), library=None)
    if isinstance(array, arrays.IntegerArray | arrays.FloatingArray | arrays.BooleanArray):
        dtype = array.dtype.numpy_dtype
        if not (mask := array.isna()).any():
            return Column(array.to_numpy(dtype), nullable=True)
        return Column(Masked(array.to_numpy(dtype, na_value=dtype.type(0)), mask), nullable=True)
    if not isinstance(array, arrays.NumpyExtensionArray | arrays.SparseArray):
        raise refuse_unknown(label, type(array))
    return _from_numpy(label, np.asarray(array))


def _from_polars(label: str, series: Any) -> Column:
    polars = sys.modules["polars"]
    if series.dtype == polars.Null:
        series = series.cast(polars.Float64)
    dtype = series.dtype
    is_number = dtype.is_float() or (dtype.is_integer() and "128" not in str(dtype))
    if not is_number and dtype != polars.Boolean:
        raise _not_numbers(label, dtype)
    if series.null_count() == 0:
        return Column(series.to_numpy(), "polars", nullable=True)
    # With nulls left in, to_numpy would round integers to floats.
    values = series.fill_null(False if dtype == polars.Boolean else 0).to_numpy()
    return Column(Masked(values, series.is_null().to_numpy()), "polars", nullable=True)


def _from_arrow(label: str, array: Any) -> Column:
    arrow = sys.modules["pyarrow"]
    types = arrow.types
    if types.is_null(array.type):
        array = array.cast(arrow.float64())
    kind = array.type
    if not (types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind)):
        raise _not_numbers(label, kind)
    if isinstance(array, arrow.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    bitmap, data = array.buffers()
    # The same memory without its validity bitmap, with which integers would become floats.
    bare = arrow.Array.from_buffers(kind, len(array), [None, data], 0, array.offset)
    operand = bare.to_numpy(zero_copy_only=False)
    if array.null_count:
        operand = Masked(operand, np.frombuffer(bitmap, np.uint8), array.offset)
    return Column(operand, "pyarrow", nullable=True)


def _to_pandas(result: Any, nullable: bool, index: Any, name: str | None) -> Any:
    pandas = sys.modules["pandas"]
    values = values_of(result)
    if values.dtype.kind == "c":
        values = np.ma.filled(as_numpy(result), np.nan)  # pandas has no nullable complex type
    elif nullable or isinstance(result, Masked):
        arrays = pandas.arrays
        by_kind = {"b": arrays.BooleanArray, "f": arrays.FloatingArray}
        mask = np.ma.getmaskarray(as_numpy(result))
        if values.dtype.kind == "f":
            # In a nullable column, isna, dropna and fillna see only the mask.
            mask |= np.isnan(values)
        values = by_kind.get(values.dtype.kind, arrays.IntegerArray)(values, mask)
    return pandas.Series(values, index=index, name=name, copy=False)


def _to_polars(result: Any, name: str) -> Any:
    polars = sys.modules["polars"]
    series = polars.Series(name, values_of(result))
    if not isinstance(result, Masked):
        return series
    return polars.select(polars.when(~polars.Series(result.validity)).then(series)).to_series()


def _to_arrow(result: Any) -> Any:
    arrow = sys.modules["pyarrow"]
    array = arrow.array(values_of(result))
    if not isinstance(result, Masked):
        return array
    if result.bit_offset is None:
        return arrow.array(result.values, mask=result.validity)
    buffers = [arrow.py_buffer(result.validity), array.buffers()[1]]
    return arrow.Array.from_buffers(array.type, len(array), buffers)

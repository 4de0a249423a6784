"""Brings the arguments of a batch or a fit, tables and lists included, down to plain arrays."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays.call import Call
from ._arrays.lookup import is_plain, library_of
from ._arrays.masked import Masked, values_of
from ._errors import Error
from ._options import Dependencies, Labels, input_label
from ._tables.columns import Column, edge_for, storage_of, unwrap_by_label
from ._tables.labelled import Aligned, is_labelled, with_coordinates
from ._tables.reading import column_names, is_dask, read_columns, with_tables

TARGET = "the target"
WEIGHTS = "the array of weights"
SIGMA = "the array of sigmas"
VALUES = "the array of the parameters' values"


class Names:
    """What some formulas read. An input may override one of the built-in `constants`."""

    def __init__(
        self,
        variables: Sequence[str],
        constants: Sequence[str],
        parameters: Collection[str],
        found: Dependencies,
    ) -> None:
        self.found = found
        self.needed = [name for name in variables if name not in parameters]
        self.usable = self.needed + [name for name in constants if name not in parameters]
        self.parameters = parameters
        self.has_constants = bool(constants)


class RowCall(Call):
    columns: Mapping[str, Column]
    """The inputs as they came, unless all were plain."""


@dataclass(frozen=True, slots=True)
class Rows:
    """Which of a call's arrays, all known by their labels, are the formulas' inputs."""

    used: list[str]
    others: list[str]
    offered: dict[str, int]
    """Further names, by which alone the library suggests one for a misspelt input, asks about one
    that looks like a built-in constant, and refuses a parameter's."""
    shifts: bool

    def labels(self, aligned: Aligned) -> Labels:
        return aligned.labels_for({name: input_label(name) for name in self.used})

    def call(
        self, arrays: Mapping[str, Any], stream: Any, values: Any = None, out: Any = None
    ) -> RowCall:
        columns = _columns(arrays)
        plain = {**arrays} | {label: column.operand for label, column in columns.items()}
        inputs = self.offered | {name: plain[input_label(name)] for name in self.used}
        if self.shifts:
            inputs |= edge_for(columns)
        others = {label: plain[label] for label in self.others}
        if values is not None:
            others[VALUES] = _complete(VALUES, values)
        others = {
            label: v if library_of(values_of(v)) else np.asarray(v) for label, v in others.items()
        }
        call = RowCall(inputs, {} if out is None else {"": storage_of(out)}, stream, others)
        call.columns = columns
        return call


def read_rows(names: Names, table: Any, others: Mapping[str, Any]) -> tuple[Rows, dict[str, Any]]:
    """Also gives the arrays as they are. `others`, such as a target, may be names of columns."""
    table = {} if table is None else table
    target = others.get(TARGET)
    if isinstance(target, str) and type(table) is dict:
        target = table.get(target)
    table = with_coordinates(table, names.usable, target)
    present = {name: 0 for name in column_names(table) if isinstance(name, str)}
    used = [name for name in names.usable if name in present]
    named = {label: name for label, name in others.items() if isinstance(name, str)}
    for label, name in named.items():
        if name not in present:
            raise Error(f"{label} is to be the column {name!r}, but the inputs have none")
    read = read_columns(table, list(dict.fromkeys([*used, *named.values()])))

    inputs = with_tables({name: read[name] for name in used}, names.found)
    arrays = {input_label(name): value for name, value in inputs.items()}
    arrays |= {**others, **{label: read[name] for label, name in named.items()}}
    if all(name in present for name in names.needed) and not names.has_constants:
        present = {name: 0 for name in names.parameters if name in present}
    offered = {name: 0 for name in present if name not in names.found.only_tables}
    return Rows(list(inputs), list(others), offered, names.found.shifts), arrays


def align(arrays: Mapping[str, Any]) -> Aligned | None:
    return Aligned(arrays) if any(map(is_labelled, arrays.values())) else None


def comparison(target: Any, weights: Any, sigma: Any = None) -> dict[str, Any]:
    optional = {WEIGHTS: weights, SIGMA: sigma}
    return {TARGET: target} | {label: v for label, v in optional.items() if v is not None}


def values_in_order(values: Any, parameters: Sequence[str], formulas: int) -> Any:
    """Values that are given by name become an array. Each is one number, or one a formula."""
    if not hasattr(values, "keys"):
        return values
    given = list(values.keys())
    if set(given) != set(parameters):
        raise Error(f"values are given for {given}, but the parameters are {list(parameters)}")
    table = np.empty((formulas, len(parameters)))
    for column, name in enumerate(parameters):
        label = f"the value of {name!r}"
        numbers = on_host(label, values[name])
        if numbers.shape not in ((), (formulas,)):
            raise Error(
                f"{label} has the shape {numbers.shape}; give a number, or one for each of the "
                f"{formulas} formulas"
            )
        table[:, column] = numbers
    return table


def on_host(label: str, value: Any) -> np.ndarray[Any, Any]:
    """A few numbers from any library, such as a first guess that was computed on a GPU."""
    plain = _complete(label, value)
    if library := library_of(plain):
        library.check(plain, label, False)
        plain = plain.tolist()
    if np.iscomplexobj(plain):
        raise Error(f"{label} is complex, but must be real")
    return np.asarray(plain, float)


def _complete(label: str, value: Any) -> Any:
    plain = value.data if is_labelled(value) else value
    if column := _columns({label: plain}).get(label):
        plain = column.operand
    if isinstance(plain, Masked):
        raise Error(f"{label} is missing, or has values that are")
    return plain


def _columns(labelled: Mapping[str, Any]) -> dict[str, Column]:
    if all(map(is_plain, labelled.values())):
        return {}
    for label, value in labelled.items():
        if is_dask(value):
            raise Error(
                f"{label} is lazy, which only a fit along an axis can take: compute it first"
            )
    return unwrap_by_label(labelled)

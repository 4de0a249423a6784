"""The rule for missing values: an output is missing wherever an input that it uses is."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._arrays.lookup import is_instance
from .._errors import Error
from .columns import Column, Mask


def refuse_in_reduction(columns: Mapping[str, Column], reduced: Iterable[str]) -> None:
    for name in reduced:
        if name in columns and columns[name].missing is not None:
            raise Error(
                f"the input {name!r} has missing values, which a reduction cannot take: drop "
                "those rows first, or fill them with NaN and use nansum, nanmean, nanmin or nanmax"
            )


def masks_by_output(
    formula: _core.Formula, columns: Mapping[str, Column], outputs: Sequence[str]
) -> dict[str, list[Mask]]:
    """The masks of the inputs that each output uses. Raises if the rule allows no result."""
    masks = {name: c.missing for name, c in columns.items() if c.missing is not None}
    if not masks:
        return {output: [] for output in outputs}
    refuse_in_reduction(columns, formula.dependencies(list(outputs))[1])

    used = {output: formula.dependencies([output])[0] for output in outputs}
    for names in used.values():
        gap = next((name for name in names if name in masks), None)
        for name in names:
            if gap is not None and name in columns and _has_no_mask(columns[name].values):
                raise Error(
                    f"the input {gap!r} has missing values, but the result would be the same kind "
                    f"of array as {name!r}, which has no mask: fill them, or pass NumPy arrays"
                )
    return {output: [masks[n] for n in names if n in masks] for output, names in used.items()}


def union(masks: Sequence[Mask], result: Any) -> Mask | None:
    """A new mask of the result's shape, or None if there is nothing to unite."""
    if not masks:
        return None
    missing = np.zeros(np.shape(result), bool)
    for mask in masks:
        missing |= mask
    return missing


def storage_of(out: Any, *, has_missing: bool) -> Any:
    """The array that receives the numbers meant for `out`."""
    if is_instance(out, "numpy.ma", "MaskedArray"):
        return out.data
    if has_missing:
        raise Error(
            "the result has missing values, which 'out' cannot hold: pass a masked array, or "
            "leave 'out' out"
        )
    return out


def _has_no_mask(values: Any) -> bool:
    return not isinstance(values, np.ndarray | bool | int | float)

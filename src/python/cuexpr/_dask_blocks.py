"""What a Dask worker does with its blocks: evaluate, fold, merge and finish."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Any

import numpy as np
from dask.core import flatten

from ._columns import unwrap
from ._errors import Error
from ._formula import Formula
from ._missing import refuse_in_reduction


@dataclass(frozen=True, eq=False)
class Piece:
    """A part of a formula without reductions, or with them only as its last step."""

    formula: Formula
    outputs: list[str]
    block_names: list[str]
    fixed: dict[str, Any]
    """The inputs that are the same for every block."""
    call_options: dict[str, Any]

    def inputs(self, blocks: Sequence[Any]) -> dict[str, Any]:
        return self.fixed | dict(zip(self.block_names, blocks, strict=True))

    def evaluate(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return dict(self.formula.evaluate(inputs, outputs=self.outputs, **self.call_options))

    def __call__(self, *blocks: Any) -> dict[str, Any]:
        return self.evaluate(self.inputs(blocks))


@dataclass(frozen=True, eq=False)
class Rule:
    """A reduction in three steps, each a set of formulas by the name of the part they give."""

    fold: dict[str, str]
    """From the operand {x}, with the keywords {along}."""
    merge: dict[str, str]
    """From the parts of two runs of blocks, the later one's marked with a 2."""
    finish: str = "value"
    needs_elements: bool = False


def _plain(function: str, merge: str, finish: str = "value", *, extreme: bool = False) -> Rule:
    return Rule({"value": function + "({x}, {along})"}, {"value": merge}, finish, extreme)


def _position(function: str, beats: str) -> Rule:
    ties = "value2 == value or (isnan(value2) and isnan(value))"
    wins = f"value2 {beats} value or (isnan(value2) and not isnan(value))"
    later = "place2 + shift"
    return Rule(
        {"value": function + "({x}, {along})", "place": "arg" + function + "({x}, {along})"},
        {
            "value": f"{function}(value, value2)",
            "place": f"where({ties}, min(place, {later}), where({wins}, {later}, place))",
        },
        "place",
        needs_elements=True,
    )


RULES = {
    "sum": _plain("sum", "value + value2"),
    "nansum": _plain("nansum", "value + value2"),
    "prod": _plain("prod", "value * value2"),
    "mean": _plain("sum", "value + value2", "value / length"),
    "count": Rule({"value": "sum(bool({x}), {along})"}, {"value": "value + value2"}),
    "nanmean": Rule(
        {"value": "nansum({x}, {along})", "numbers": "sum(not isnan({x}), {along})"},
        {"value": "value + value2", "numbers": "numbers + numbers2"},
        "value / numbers",
    ),
    "min": _plain("min", "min(value, value2)", extreme=True),
    "max": _plain("max", "max(value, value2)", extreme=True),
    "nanmin": _plain("nanmin", "fmin(value, value2)", extreme=True),
    "nanmax": _plain("nanmax", "fmax(value, value2)", extreme=True),
    "argmin": _position("min", "<"),
    "argmax": _position("max", ">"),
}


@dataclass(frozen=True, eq=False)
class Partial:
    """A reduction of some blocks. Its arrays keep the reduced axes, with length 1."""

    parts: dict[str, Any] | None
    """None if the reduction needs elements and there were none."""
    length: int
    """How many elements went into each value."""
    shift: int
    """What to add to the places in the blocks that follow."""


_parsed = cache(Formula)


@dataclass(frozen=True, eq=False)
class Reduction:
    function: str
    axis: int | None
    keepdims: bool
    dtype: np.dtype[Any]
    operand: Piece
    folding: Piece | None
    """None if `operand` gives the rule's parts itself, in the same pass."""

    def fold(self, *blocks: Any) -> Partial:
        columns = unwrap(self.operand.inputs(blocks))
        refuse_in_reduction(columns, columns)
        inputs = {name: column.values for name, column in columns.items()}
        shape = np.broadcast_shapes(*(np.shape(values) for values in inputs.values()))
        length = math.prod(shape) if self.axis is None else shape[self.axis]
        rule = RULES[self.function]
        if length == 0 and rule.needs_elements:
            return Partial(None, 0, 0)
        results = self.operand.evaluate(inputs)
        if self.folding is not None:
            results = self.folding(*results.values())
        names = (self.folding or self.operand).outputs
        parts = {part: results[name] for part, name in zip(rule.fold, names, strict=True)}
        return Partial(parts, length, length)

    def merge(self, partials: Any, computing_meta: bool = False, **_: Any) -> Any:
        if computing_meta:
            return partials
        return reduce(self._merge_two, flatten([partials]))

    def finish(self, partials: Any, computing_meta: bool = False, **_: Any) -> Any:
        if computing_meta:
            return partials
        total = self.merge(partials)
        if total.parts is None:
            raise Error(f"{self.function!r} has no value, since what it reduces is empty")
        formula = _parsed(f"{self.dtype.name}({RULES[self.function].finish})")
        result = formula.evaluate(total.parts | {"length": total.length})
        return result if self.keepdims else result.squeeze(self.axis)[()]

    def _merge_two(self, first: Partial, second: Partial) -> Partial:
        if first.parts is None or second.parts is None:
            return second if first.parts is None else first
        inputs = first.parts | {f"{name}2": part for name, part in second.parts.items()}
        parts = {
            name: _parsed(text).evaluate(inputs | {"shift": first.shift})
            for name, text in RULES[self.function].merge.items()
        }
        return Partial(parts, first.length + second.length, first.shift + second.shift)


def place_in_whole(
    partial: Partial, chunks: Sequence[Sequence[int]], block_id: tuple[int, ...] = ()
) -> Partial:
    """Turns a flat index into one block into a flat index into the whole array."""
    if partial.parts is None:
        return partial
    place = partial.parts["place"]
    axes = list(zip(chunks, block_id, strict=True))
    within = np.unravel_index(place.item(), [sizes[block] for sizes, block in axes])
    index = [sum(sizes[:block]) + at for (sizes, block), at in zip(axes, within, strict=True)]
    flat = np.ravel_multi_index(index, [sum(sizes) for sizes in chunks])
    return replace(partial, parts=partial.parts | {"place": place * 0 + int(flat)}, shift=0)

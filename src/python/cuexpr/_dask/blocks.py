"""What a Dask worker does with its blocks. The library's planner gives each step as a formula."""

from __future__ import annotations

import math
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from dask.core import flatten

from .. import _core
from .._arrays.call import Call
from .._arrays.masked import values_of
from .._errors import Error
from .._options import Labels, core_formula, labelled_formula
from .._tables.columns import unwrap
from .._tables.evaluation import evaluate_columns

Settings = tuple[str, str, int, int]
"""The arguments of `_core.CallOptions`, which doesn't pickle."""

Source = tuple[str, Mapping[str, Any], Labels | None]
"""A formula's text and options, and its inputs' dimensions if they have names."""

AUTOMATIC: Settings = "auto", "auto", 0, _core.default_working_bytes
ON_CPU: Settings = "cpu", "auto", 0, _core.default_working_bytes


def whole_formula(source: Source, outputs: list[str]) -> _core.Formula:
    text, options, labels = source
    formula = core_formula(text, options)
    return formula if labels is None else labelled_formula(formula, labels, tuple(outputs))[0]


def remove_shifts(
    formula: _core.Formula, samples: dict[str, Any], shapes: dict[str, Any], outputs: list[str]
) -> tuple[_core.Formula, list[Any], list[Any]]:
    """`shapes` has each of the formula's inputs, with None for one that is its own sample."""
    stand_ins = {
        name: samples[name] if shape is None else np.broadcast_to(values_of(samples[name]), shape)
        for name, shape in shapes.items()
    }
    return _core.remove_shifts(formula, Call(stand_ins, {}, None).values, outputs)


@lru_cache(maxsize=16)
def cut_formula(recipe: bytes) -> _core.CutFormula:
    """`recipe` is a pickle of the source, a sample of each input, the outputs, and any shapes."""
    source, samples, outputs, shapes = pickle.loads(recipe)
    formula = whole_formula(source, outputs)
    if shapes:
        formula = remove_shifts(formula, samples, shapes, outputs)[0]
    return _core.CutFormula(formula, Call(samples, {}, None).values, outputs)


@lru_cache(maxsize=256)
def step(recipe: bytes, kind: Literal["fold", "merge", "finish"], index: int = 0) -> _core.Formula:
    cut = cut_formula(recipe)
    return cut.finish() if kind == "finish" else getattr(cut, kind)(index)


def run(
    formula: _core.Formula, inputs: dict[str, Any], outputs: list[str], settings: Settings
) -> dict[str, Any]:
    return Call(inputs, {}, None).run(formula, outputs, _core.CallOptions(*settings))


@dataclass(frozen=True, eq=False)
class Piece:
    """Some outputs of a formula whose reductions are done, for one block of each input."""

    recipe: bytes
    outputs: list[str]
    block_names: list[str]
    fixed: dict[str, Any]
    """The inputs that are the same for every block."""
    settings: Settings

    def inputs(self, blocks: Sequence[Any], tables: dict[str, Any]) -> dict[str, Any]:
        return self.fixed | tables | dict(zip(self.block_names, blocks, strict=True))

    def evaluate(self, inputs: dict[str, Any]) -> dict[str, Any]:
        options = _core.CallOptions(*self.settings)
        return evaluate_columns(step(self.recipe, "finish"), inputs, self.outputs, options, {})

    def __call__(self, *blocks: Any, tables: dict[str, Any]) -> dict[str, Any]:
        return self.evaluate(self.inputs(blocks, tables))


@dataclass(frozen=True, eq=False)
class Partial:
    """A reduction of some neighbouring blocks."""

    arrays: dict[str, Any] | None
    """None if the reduction needs elements and there were none."""
    length: int
    """How many elements went into each value."""
    shift: int
    """What to add to the positions in the blocks that follow."""


@dataclass(frozen=True, eq=False)
class Reduction:
    index: int
    function: str
    axes: list[int]
    """Empty for all."""
    keepdims: bool
    needs_elements: bool
    gives_position: bool
    operand: Piece
    """The inputs of the fold, and as outputs the arrays of a partial result."""

    def fold(self, *blocks: Any, tables: dict[str, Any]) -> Partial:
        operand = self.operand
        inputs = {
            name: column.operand for name, column in unwrap(operand.inputs(blocks, tables)).items()
        }
        shape = np.broadcast_shapes(*map(np.shape, blocks))
        length = math.prod([shape[axis] for axis in self.axes] or shape)
        if length == 0 and self.needs_elements:
            return Partial(None, 0, 0)
        formula = step(operand.recipe, "fold", self.index)
        return Partial(run(formula, inputs, operand.outputs, operand.settings), length, length)

    def merge(self, partials: Any, computing_meta: bool = False, **_: Any) -> Any:
        if computing_meta:
            return partials
        in_order = list(flatten([partials]))
        return self._merge_all([part for part in in_order if part.length] or in_order[:1])

    def part(self, total: Partial, name: str) -> Any:
        """One array of the result, once all blocks are merged."""
        if total.arrays is None:
            raise Error(f"{self.function!r} has no value, since what it reduces is empty")
        return total.arrays[name]

    def _merge_all(self, partials: list[Partial]) -> Partial:
        if len(partials) == 1:
            return partials[0]
        split = _core.split_for_merging([partial.length for partial in partials])
        first, second = self._merge_all(partials[:split]), self._merge_all(partials[split:])
        assert first.arrays is not None and second.arrays is not None
        inputs = first.arrays | {f"later_{name}": array for name, array in second.arrays.items()}
        formula = step(self.operand.recipe, "merge", self.index)
        arrays = run(formula, inputs | {"shift": first.shift}, self.operand.outputs, AUTOMATIC)
        return Partial(arrays, first.length + second.length, first.shift + second.shift)


def place_in_whole(
    partial: Partial, chunks: Sequence[Sequence[int]], block_id: tuple[int, ...] = ()
) -> Partial:
    """Turns a flat index into one block into a flat index into the whole array."""
    if partial.arrays is None:
        return partial
    name, place = next(iter(partial.arrays.items()))
    axes = list(zip(chunks, block_id, strict=True))
    within = np.unravel_index(place.item(), [sizes[block] for sizes, block in axes])
    index = [sum(sizes[:block]) + at for (sizes, block), at in zip(axes, within, strict=True)]
    flat = np.ravel_multi_index(index, [sum(sizes) for sizes in chunks])
    return replace(partial, arrays=partial.arrays | {name: place * 0 + int(flat)}, shift=0)

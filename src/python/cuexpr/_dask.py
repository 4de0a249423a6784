"""Builds lazy Dask results, by cutting a formula at its reductions.

Between the cuts a formula is elementwise, so each block can be evaluated by itself. A reduction
is combined across the blocks, and is then one more input to what follows it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import dask.array as da
import numpy as np

from . import _dask_arrays
from ._columns import Column, unwrap
from ._dask_blocks import RULES, Piece, Reduction
from ._errors import Error
from ._formula import Formula
from ._libraries import is_instance
from ._outline import LAST_STATEMENT, Outline


def evaluate_lazily(
    formula: Formula,
    inputs: Mapping[str, Any],
    *,
    out: Any,
    outputs: Sequence[str] | None,
    **call_options: Any,
) -> Any:
    if out is not None or call_options.get("stream") is not None:
        raise Error("'out' and 'stream' cannot be used with Dask inputs, whose result is lazy")
    columns = unwrap({name: value for name, value in inputs.items() if not _is_lazy(value)})
    values = {**inputs, **{name: _as_dask(column) for name, column in columns.items()}}
    samples = {name: _sample(name, value) for name, value in values.items()}
    # Faults are reported now, and against the text that the user wrote.
    formula.evaluate(samples, outputs=outputs, device="cpu")

    builder = _Builder(formula, values, samples, call_options)
    results = builder.build([LAST_STATEMENT] if outputs is None else outputs)
    return results[LAST_STATEMENT] if outputs is None else results


def _is_series(value: object) -> bool:
    return is_instance(value, "dask.dataframe", "Series")


def _is_lazy(value: object) -> bool:
    return isinstance(value, da.Array) or _is_series(value)


def _named(result: Any, name: str | None) -> Any:
    if not _is_series(result):
        return result
    # With Dask's own rename on top of a mask, its optimiser takes the mask for the filtered rows.
    return result.map_partitions(lambda part: part.rename(name), meta=result._meta.rename(name))


def _as_dask(column: Column) -> Any:
    values = column.values
    if isinstance(values, bool | int | float):
        return values
    if not is_instance(values, "cupy", "ndarray"):
        values = np.asarray(values)
    if column.missing is not None:
        values = np.ma.MaskedArray(values, column.missing)
    # A random name spares hashing the array.
    return da.from_array(values, chunks=-1, name=False, asarray=False)


def _sample(name: str, value: Any) -> Any:
    """A stand-in with the same type and number of axes, and at most one element."""
    if _is_series(value):
        return np.ones(1, unwrap({name: value._meta})[name].values.dtype)
    if isinstance(value, da.Array):
        unwrap({name: value._meta})  # refuses blocks that carry more than numbers
        return np.ones([0 if length == 0 else 1 for length in value.shape], value.dtype)
    return value


class _Builder:
    def __init__(
        self,
        formula: Formula,
        values: dict[str, Any],
        samples: dict[str, Any],
        call_options: dict[str, Any],
    ) -> None:
        self._outline = Outline(formula)
        self._options = formula._options
        self._call_options = call_options
        # Both gain an entry for each reduction.
        self._values = values
        self._samples = samples

    def build(self, outputs: Sequence[str]) -> dict[str, Any]:
        outline = self._outline
        roots = {output: outline.outputs[output] for output in outputs}
        for term in outline.below(roots.values(), through_reductions=True):
            if outline.terms[term].kind == "reduction":
                self._add_reduction(term)

        # Outputs of one shape share a pass.
        passes: dict[str, dict[str, int]] = {}
        for root in roots.values():
            passes.setdefault(self._layout(root), {})[outline.fresh_name(f"out{root}")] = root
        by_root: dict[int, Any] = {}
        for named in passes.values():
            by_root |= {named[name]: result for name, result in self._map(named).items()}
        return {output: _named(by_root[root], output or None) for output, root in roots.items()}

    def _leaves(self, roots: Mapping[str, int]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The Dask collections that the roots read, and the plain numbers."""
        terms = self._outline.below(roots.values(), through_reductions=False)
        names = [name for name in map(self._outline.name_of, terms) if name in self._values]
        lazy = {name: self._values[name] for name in names if _is_lazy(self._values[name])}
        return lazy, {name: self._values[name] for name in names if name not in lazy}

    def _layout(self, root: int) -> str:
        lazy, _ = self._leaves({"": root})
        if any(map(_is_series, lazy.values())):
            return "series"
        shape = _dask_arrays.shape_of(list(lazy), list(lazy.values()))
        # Lengths that are not known may differ, unless they are the same arrays'.
        return str(list(lazy) if np.isnan(shape).any() else shape)

    def _piece(self, roots: Mapping[str, int], then: Mapping[str, str] | None = None) -> Piece:
        """Gives the roots, or else the further statements `then`."""
        text, constants = self._outline.write(roots)
        text += "".join(f"; {name} = {value}" for name, value in (then or {}).items())
        options: dict[str, Any] = self._options | {"constants": constants}
        formula = Formula(text, **options)
        lazy, fixed = self._leaves(roots)
        return Piece(formula, list(then or roots), list(lazy), fixed, self._call_options)

    def _try(self, piece: Piece) -> dict[str, Any]:
        return dict(piece.formula.evaluate(self._samples, outputs=piece.outputs, device="cpu"))

    def _spread(self, piece: Piece) -> tuple[Any, list[Any]]:
        """The module that knows the piece's kind of collection, and those collections."""
        lazy = [self._values[name] for name in piece.block_names]
        if not any(map(_is_series, lazy)):
            return _dask_arrays, lazy
        from . import _dask_frames

        return _dask_frames, lazy

    def _map(self, roots: Mapping[str, int]) -> dict[str, Any]:
        piece = self._piece(roots)
        samples = self._try(piece)
        if not piece.block_names:
            return {name: da.asarray(value) for name, value in samples.items()}
        module, lazy = self._spread(piece)
        return dict(module.map_piece(piece, lazy, samples))

    def _add_reduction(self, index: int) -> None:
        term = self._outline.terms[index]
        name, x = self._outline.name_of(index), self._outline.fresh_name("operand")
        operand = {x: term.operands[0]}
        axis = "" if term.axis is None else f"axis={term.axis}, "
        arguments = f"({x}, {axis}keepdims={term.keepdims})"
        call = f"int64(sum{arguments})" if term.text == "count" else term.text + arguments
        whole = self._piece(operand, {name: call})
        sample = self._samples[name] = np.asarray(self._try(whole)[name])

        # Floats are folded and merged in float64, and rounded once, at the end.
        folded = f"float64({sample.dtype.name}({x}))" if sample.dtype.kind == "f" else x
        parts = {
            self._outline.fresh_name(part): text.format(x=folded, along=f"{axis}keepdims=true")
            for part, text in RULES[term.text].fold.items()
        }
        if self._options["dtype"] is None:
            piece, folding = self._piece(operand, parts), None
        else:
            # The option would round the parts too, so a formula without it takes them.
            formula = Formula("; ".join(f"{part} = {text}" for part, text in parts.items()))
            piece = self._piece(operand)
            folding = Piece(formula, list(parts), [x], {}, self._call_options)
        reduction = Reduction(term.text, term.axis, term.keepdims, sample.dtype, piece, folding)
        if piece.block_names:
            module, lazy = self._spread(piece)
            self._values[name] = module.reduce_blocks(reduction, lazy)
        else:
            self._values[name] = da.asarray(reduction.finish(reduction.fold()))

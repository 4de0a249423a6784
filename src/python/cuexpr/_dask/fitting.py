"""Spreads many fits over the blocks of Dask arrays. Each block has whole fits."""

import operator
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array

from .. import _core
from .._errors import Error
from .._options import Number, is_table

_Run = Callable[[Mapping[str, Any]], dict[str, Any]]


def fit_blocks(
    run: _Run,
    layouts: Callable[[tuple[int, ...]], Mapping[str, tuple[tuple[int, ...], str]]],
    given: Mapping[str, Any],
    target: str,
    of_fits: Collection[str],
    axes: list[int],
    by_name: Collection[str],
) -> dict[str, Any]:
    """Lazy arrays of what `run` gives for the whole of `given`, which are by label.

    Those `of_fits` broadcast against the fits, and the others against the target. The further axes
    of a field come first if it is `by_name`, and otherwise last.
    """
    numbers = {
        label: value
        for label, value in given.items()
        if isinstance(value, Number) or is_table(label)
    }
    arrays = {label: _as_dask(v) for label, v in given.items() if label not in numbers}
    whole = arrays[target]
    if any(np.isnan(array.shape).any() for array in arrays.values()):
        raise Error("an array's shape is not known: call compute_chunk_sizes()")
    shape = _core.shape_of_fits(whole.shape, axes)
    along = [axis % whole.ndim for axis in axes]
    kept = [axis for axis in range(whole.ndim) if axis not in along]
    if any(whole.numblocks[axis] > 1 for axis in along):
        whole = whole.rechunk({axis: -1 if axis in along else "auto" for axis in range(whole.ndim)})

    arguments: list[Any] = []
    for label, array in arrays.items():
        wanted = kept if label in of_fits else list(range(whole.ndim))
        own = wanted[max(len(wanted) - array.ndim, 0) :]
        pairs = list(zip(own, array.shape, strict=False))
        if array.ndim > len(wanted) or any(n not in (1, whole.shape[axis]) for axis, n in pairs):
            lengths = tuple(whole.shape[axis] for axis in wanted)
            raise Error(f"{label} has the shape {array.shape}, but the fits need {lengths}")
        chunks = tuple((1,) if n == 1 else whole.chunks[axis] for axis, n in pairs)
        arguments += [array.rechunk(chunks), tuple(own)]

    # One fit of one point finds the call's mistakes now.
    run(numbers | {label: np.ones((1,) * a.ndim, a.dtype) for label, a in arrays.items()})
    metas = [a._meta for a in arrays.values() if not isinstance(a._meta, np.ndarray | np.generic)]
    like = metas[0] if metas else np.empty(0)
    blocks = da.blockwise(
        partial(_run_block, run, numbers, list(arrays)),
        tuple(kept),
        *arguments,
        align_arrays=False,
        concatenate=True,
        adjust_chunks={axis: whole.chunks[axis] for axis in kept},
        meta=meta_from_array(like, len(kept)),
        token="cuexpr-fit",
    )
    fields = {}
    for name, (full, dtype) in layouts(shape).items():
        count = len(full) - len(kept)
        further = dict(
            enumerate(full[:count] if name in by_name else full[len(kept) :], whole.ndim)
        )
        fields[name] = da.blockwise(
            operator.itemgetter(name),
            (*further, *kept) if name in by_name else (*kept, *further),
            blocks,
            tuple(kept),
            new_axes=further,
            meta=meta_from_array(like, len(full), dtype),
        )
    return fields


def _as_dask(value: Any) -> Any:
    if hasattr(value, "to_dask_array"):
        raise Error("a fit cannot take a Dask series: pass its to_dask_array(lengths=True)")
    return da.asanyarray(value)


def _run_block(run: _Run, numbers: dict[str, Any], labels: list[str], *blocks: Any) -> Any:
    return run(numbers | dict(zip(labels, blocks, strict=True)))

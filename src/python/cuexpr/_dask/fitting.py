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
from .arrays import ones_for, whole
from .evaluation import as_lazy, is_series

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
    given = as_lazy(given)
    if any(map(is_series, given.values())):
        raise Error("a fit cannot take a Dask series: pass its to_dask_array(lengths=True)")
    numbers = {label: v for label, v in given.items() if isinstance(v, Number)}
    lazy = {label: v for label, v in given.items() if label not in numbers}
    tables = {label: v for label, v in lazy.items() if is_table(label)}
    arrays = {label: v for label, v in lazy.items() if label not in tables}
    data = arrays[target]
    if any(np.isnan(array.shape).any() for array in arrays.values()):
        raise Error("an array's shape is not known: call compute_chunk_sizes()")
    shape = _core.shape_of_fits(data.shape, axes)
    along = [axis % data.ndim for axis in axes]
    kept = [axis for axis in range(data.ndim) if axis not in along]
    if any(data.numblocks[axis] > 1 for axis in along):
        data = data.rechunk({axis: -1 if axis in along else "auto" for axis in range(data.ndim)})

    arguments: list[Any] = []
    for label, array in arrays.items():
        wanted = kept if label in of_fits else list(range(data.ndim))
        own = wanted[max(len(wanted) - array.ndim, 0) :]
        pairs = list(zip(own, array.shape, strict=False))
        if array.ndim > len(wanted) or any(n not in (1, data.shape[axis]) for axis, n in pairs):
            lengths = tuple(data.shape[axis] for axis in wanted)
            raise Error(f"{label} has the shape {array.shape}, but the fits need {lengths}")
        chunks = tuple((1,) if n == 1 else data.chunks[axis] for axis, n in pairs)
        arguments += [array.rechunk(chunks), tuple(own)]

    # One fit of one point finds the call's mistakes now.
    run(numbers | {label: ones_for(array) for label, array in lazy.items()})
    metas = [a._meta for a in arrays.values() if not isinstance(a._meta, np.ndarray | np.generic)]
    like = metas[0] if metas else np.empty(0)
    blocks = da.blockwise(
        partial(_run_block, run, numbers, list(arrays)),
        tuple(kept),
        *arguments,
        align_arrays=False,
        concatenate=True,
        adjust_chunks={axis: data.chunks[axis] for axis in kept},
        meta=meta_from_array(like, len(kept)),
        token="cuexpr-fit",
        tables=whole(tables),
    )
    fields = {}
    for name, (full, dtype) in layouts(shape).items():
        count = len(full) - len(kept)
        further = dict(enumerate(full[:count] if name in by_name else full[len(kept) :], data.ndim))
        fields[name] = da.blockwise(
            operator.itemgetter(name),
            (*further, *kept) if name in by_name else (*kept, *further),
            blocks,
            tuple(kept),
            new_axes=further,
            meta=meta_from_array(like, len(full), dtype),
        )
    return fields


def _run_block(
    run: _Run, numbers: dict[str, Any], labels: list[str], *blocks: Any, tables: dict[str, Any]
) -> Any:
    return run(numbers | tables | dict(zip(labels, blocks, strict=True)))

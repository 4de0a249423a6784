"""Spreads pieces and reductions over the blocks of Dask arrays."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array.core import broadcast_shapes
from dask.array.utils import meta_from_array
from dask.delayed import delayed

from .._errors import Error
from .blocks import Piece, Reduction, place_in_whole

_UNMATCHED = "the arrays' blocks differ, and their sizes are not known: call compute_chunk_sizes()"


def shape_of(names: Sequence[str], arrays: Sequence[Any]) -> tuple[float, ...]:
    """The arrays' common shape, with NaN for a length that Dask doesn't know."""
    try:
        return tuple(broadcast_shapes(*(array.shape for array in arrays)))
    except ValueError:
        shapes = ", ".join(f"{n!r} has {a.shape}" for n, a in zip(names, arrays, strict=True))
        is_known = not _unknown_axes(arrays)
        hint = "" if is_known else "; call compute_chunk_sizes() to find the unknown lengths"
        raise Error(f"the shapes don't broadcast: {shapes}{hint}") from None


def map_piece(
    piece: Piece, arrays: Sequence[Any], samples: dict[str, Any], tables: dict[str, Any]
) -> dict[str, Any]:
    """`samples` has an array of the right type for each of the piece's outputs."""
    chunks, arguments = _aligned(piece, arrays)
    like = _block_kind(arrays)
    results = da.blockwise(
        partial(_call_if_matched, piece, _unknown_axes(arrays)),
        tuple(range(len(chunks))),
        *arguments,
        align_arrays=False,
        adjust_chunks=dict(enumerate(chunks)),
        meta=meta_from_array(like, len(chunks)),
        token="cuexpr",
        tables=whole(tables),
    )
    return {
        name: results.map_blocks(
            operator.itemgetter(name),
            meta=meta_from_array(_kind_of_result(like, sample), len(chunks), sample.dtype),
        )
        for name, sample in samples.items()
    }


def reduce_blocks(
    reduction: Reduction, arrays: Sequence[Any], samples: dict[str, Any], tables: dict[str, Any]
) -> list[Any]:
    """An array of the merged result for each of the `samples`, which give their types."""
    chunks, arguments = _aligned(reduction.operand, arrays)
    axes = tuple(range(len(chunks)))
    reduced = tuple(sorted(axes[axis] for axis in reduction.axes)) or axes
    like = _block_kind([a for a in arrays if not isinstance(a._meta, np.ma.MaskedArray)])
    meta = meta_from_array(like, len(chunks))
    partials = da.blockwise(
        partial(_call_if_matched, reduction.fold, _unknown_axes(arrays)),
        axes,
        *arguments,
        align_arrays=False,
        adjust_chunks={axis: 1 if axis in reduced else chunks[axis] for axis in axes},
        meta=meta,
        token=f"cuexpr-{reduction.function}",
        tables=whole(tables),
    )
    # Blocks that are cut along the first axis alone follow each other in the flat order.
    is_flat_place = reduction.gives_position and not reduction.axes
    if is_flat_place and any(len(sizes) > 1 for sizes in chunks[1:]):
        if any(math.isnan(sum(sizes)) for sizes in chunks):
            raise Error(
                f"{reduction.function!r} needs the sizes of the blocks: call compute_chunk_sizes()"
            )
        partials = partials.map_blocks(partial(place_in_whole, chunks=chunks), meta=meta)
    # Groups of a power of two follow the library's own order. Lone numbers need no groups.
    group = 16 if reduction.axes else max(partials.npartitions, 2)
    rank = len(axes) - (0 if reduction.keepdims else len(reduced))
    totals = da.reduction(
        partials,
        chunk=reduction.merge,
        combine=reduction.merge,
        aggregate=reduction.merge,
        axis=reduced,
        keepdims=reduction.keepdims,
        dtype=meta.dtype,
        split_every=dict.fromkeys(reduced, group),
        concatenate=False,
        name=f"cuexpr-{reduction.function}",
        meta=meta_from_array(meta, rank),
    )
    return [
        totals.map_blocks(reduction.part, name, meta=meta_from_array(like, rank, sample.dtype))
        for name, sample in samples.items()
    ]


def whole(tables: dict[str, Any]) -> Any:
    """What gives a task these arrays in one piece each."""
    return delayed(dict)([[name, table] for name, table in tables.items()]) if tables else {}


def ones_for(array: Any) -> Any:
    """A stand-in on the host with one element, and the array's type, mask and number of axes."""
    ones = np.ones((1,) * array.ndim, array.dtype)
    return np.ma.asarray(ones) if isinstance(array._meta, np.ma.MaskedArray) else ones


def rolled(array: Any, offsets: Sequence[int]) -> Any:
    axes = tuple(range(-1, -1 - len(offsets), -1))
    return da.roll(array, tuple(offsets), axes).rechunk(array.chunks)


def edge_flags(shape: Sequence[int], first: bool, change: int, arrays: Sequence[Any]) -> Any:
    """They are in the blocks that one of the `arrays` has along their axis."""
    axis = -len(shape)
    like = (a.chunks[axis] for a in arrays if a.ndim >= -axis and a.shape[axis] == shape[0])
    flags = (da.arange(shape[0], chunks=(next(like),)) < change) == first
    return flags[(..., *[None] * (len(shape) - 1))]


def _aligned(piece: Piece, arrays: Sequence[Any]) -> tuple[list[tuple[int, ...]], list[Any]]:
    """The common chunks, and the arrays cut to them, each followed by its axes for blockwise."""
    rank = len(shape_of(piece.block_names, arrays))
    axes = [tuple(range(rank - array.ndim, rank)) for array in arrays]
    for axis, places in _unknown_axes(arrays).items():
        if len({arrays[place].numblocks[axis] for place in places}) > 1:
            raise Error(_UNMATCHED)
    # Only an axis that is a single block is broadcast.
    arrays = [a.rechunk({i: -1 for i, n in enumerate(a.shape) if n == 1}) for a in arrays]
    chunks, unified = da.unify_chunks(*_interleaved(arrays, axes))
    return [chunks[axis] for axis in range(rank)], _interleaved(unified, axes)


def _unknown_axes(arrays: Sequence[Any]) -> dict[int, list[int]]:
    """For each axis, counted from the end, the arrays whose length along it is not known."""
    places: dict[int, list[int]] = {}
    for place, array in enumerate(arrays):
        for axis in range(-array.ndim, 0):
            if math.isnan(array.shape[axis]):
                places.setdefault(axis, []).append(place)
    return places


def _call_if_matched(
    function: Callable[..., Any], unknown_axes: dict[int, list[int]], *blocks: Any, tables: Any
) -> Any:
    """A block that happens to have one row must not be broadcast against another's rows."""
    for axis, places in unknown_axes.items():
        if len({blocks[place].shape[axis] for place in places}) > 1:
            raise Error(_UNMATCHED)
    return function(*blocks, tables=tables)


def _interleaved(arrays: Sequence[Any], axes: Sequence[tuple[int, ...]]) -> list[Any]:
    return [item for pair in zip(arrays, axes, strict=True) for item in pair]


def _kind_of_result(like: Any, sample: Any) -> Any:
    is_masked = type(like) is np.ndarray and isinstance(sample, np.ma.MaskedArray)
    return np.ma.empty(0) if is_masked else like


def _block_kind(arrays: Sequence[Any]) -> Any:
    """An empty array like the result's blocks: CuPy and masked arrays prevail over plain ones."""
    special = (a._meta for a in arrays if type(a._meta) is not np.ndarray)
    return next((meta for meta in special if not isinstance(meta, np.generic)), np.empty(0))

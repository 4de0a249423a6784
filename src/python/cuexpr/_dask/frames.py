"""Spreads pieces and reductions over the partitions of Dask series."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import delayed

from .._errors import Error
from .arrays import ones_for, whole
from .blocks import ON_CPU, Piece, Reduction


def map_piece(
    piece: Piece, inputs: Sequence[Any], samples: dict[str, Any], tables: dict[str, Any]
) -> dict[str, Any]:
    arguments = _arguments(piece, inputs)
    # Empty partitions tell which results are nullable, which samples of the numbers cannot.
    empty = [v._meta if isinstance(v, dd.Series) else np.ones(v.shape, v.dtype) for v in inputs]
    stand_ins = {name: ones_for(table) for name, table in tables.items()}
    on_cpu = replace(piece, settings=ON_CPU)(*empty, tables=stand_ins)
    frame = dd.map_partitions(
        partial(_frame_of, piece), whole(tables), *arguments, meta=pd.DataFrame(on_cpu)
    )
    return {name: frame[name] for name in samples}


def reduce_blocks(
    reduction: Reduction, inputs: Sequence[Any], samples: dict[str, Any], tables: dict[str, Any]
) -> list[Any]:
    arguments = _arguments(reduction.operand, inputs)
    partials = dd.map_partitions(
        partial(_boxed_partial, reduction),
        whole(tables),
        *arguments,
        meta=pd.Series([], dtype=object),
    )
    total = delayed(partial(_merge, reduction), pure=True)(partials.to_delayed())
    part = delayed(reduction.part, pure=True)
    return [
        da.from_delayed(part(total, name), sample.shape, sample.dtype)
        for name, sample in samples.items()
    ]


def _arguments(piece: Piece, inputs: Sequence[Any]) -> list[Any]:
    named = dict(zip(piece.block_names, inputs, strict=True))
    counts = {name: v.npartitions for name, v in named.items() if isinstance(v, dd.Series)}
    if len(set(counts.values())) > 1:
        raise Error(
            f"the Dask series have different numbers of partitions, {counts}: put them in one "
            "data frame first"
        )
    for name, value in named.items():
        if name not in counts and value.shape not in ((), (1,)):
            raise Error(
                f"the rows of {name!r} cannot be matched with those of a Dask series: make it a "
                "column of the same data frame, or convert the series with "
                "to_dask_array(lengths=True)"
            )
    return [v if n in counts else v.rechunk(-1).to_delayed().item() for n, v in named.items()]


def _frame_of(piece: Piece, tables: Any, *partitions: Any) -> Any:
    return pd.DataFrame(piece(*partitions, tables=tables), copy=False)


def _boxed_partial(reduction: Reduction, tables: Any, *partitions: Any) -> Any:
    return pd.Series([reduction.fold(*partitions, tables=tables)], dtype=object)


def _merge(reduction: Reduction, boxes: Sequence[Any]) -> Any:
    return reduction.merge([box.iloc[0] for box in boxes])

"""Many formulas over the same inputs."""

import threading
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from . import _core, _pickles
from ._arrays.masked import Masked, as_numpy
from ._errors import Error, FormulaError
from ._fit_options import Bounds, FitLoss, Search, read_bounds
from ._fit_results import BatchFit, unpack_fits
from ._formula import Device
from ._options import Dependencies, formula_options
from ._rows import (
    TARGET,
    VALUES,
    WEIGHTS,
    Names,
    RowCall,
    align,
    comparison,
    read_rows,
    values_in_order,
)
from ._tables.columns import to_masked_array

_WORKING_BYTES = _core.default_working_bytes


class Batch:
    """Parsed formulas that run together. It is safe to share between threads.

    Each formula has its own values for the names in `parameters`, given with each call. A bad
    formula raises a `FormulaError` with its `index`; with `skip_bad` it counts as `nan` instead,
    and is listed in `skipped`. `threads` limits the threads that parse. The other options are those
    of a `Formula`.
    """

    __module__ = "cuexpr"
    __slots__ = ("__weakref__", "_core", "_formulas", "_latest", "_names", "_options")

    def __init__(
        self,
        formulas: Iterable[str],
        parameters: Iterable[str] = (),
        *,
        skip_bad: bool = False,
        constants: Mapping[str, Any] | None = None,
        dtype: Any = None,
        fast: bool = False,
        threads: int = 0,
    ) -> None:
        if isinstance(formulas, str | bytes):
            raise TypeError("formulas must be a list of texts, and not one text")
        if isinstance(parameters, str):
            raise TypeError(f"parameters must be a list of names, such as [{parameters!r}]")
        names = list(parameters)
        for name in names:
            if not isinstance(name, str):
                raise TypeError(f"the name of a parameter must be text, but one is {name!r}")
        self._formulas = tuple(formulas)
        # In the order in which the core takes them.
        self._options = {
            "parameters": names,
            "skip_bad": bool(skip_bad),
            "threads": threads,
            **formula_options(constants, dtype, fast),
        }
        self._core = _core.Batch(self._formulas, *self._options.values())
        found = Dependencies(*self._core.dependencies())
        self._names = Names(self._core.variables(), self._core.constants_used(), names, found)
        self._latest = threading.local()

    def __len__(self) -> int:
        return len(self._formulas)

    @property
    def formulas(self) -> tuple[str, ...]:
        return self._formulas

    @property
    def parameters(self) -> list[str]:
        return list(self._names.parameters)

    @property
    def variables(self) -> list[str]:
        """The names, other than parameters, that any formula needs a value for. They are sorted."""
        return list(self._names.needed)

    @property
    def skipped(self) -> dict[int, FormulaError]:
        """By index: what didn't parse, or couldn't take the inputs of this thread's latest call."""
        latest: _core.BatchInfo | _core.Batch = getattr(self._latest, "info", self._core)
        return latest.skipped()

    def evaluate(
        self,
        inputs: Any = None,
        values: Any = None,
        *,
        out: Any = None,
        device: Device = "auto",
        stream: Any = None,
        threads: int = 0,
        working_bytes: int = _WORKING_BYTES,
    ) -> Any:
        """Every formula's value for every row, in an array of shape (formulas, *rows).

        `values` has the shape (formulas, parameters), or is one row for all, or a dict by name.
        `out` must be contiguous. The rest is as for `Formula.evaluate`.
        """
        options = _core.CallOptions(device, "auto", threads, working_bytes)
        call = self._call(inputs, {}, values, out, stream)
        output = call.output("", self._core.result)
        self._latest.info = call.perform(
            self._core.evaluate, output, call.others.get(VALUES), options
        )
        if out is not None:
            return out
        result = call.result("")
        return to_masked_array(result, call.columns) if isinstance(result, Masked) else result

    def loss(
        self,
        inputs: Any,
        target: Any,
        kind: Literal["mse", "mae"] = "mse",
        values: Any = None,
        *,
        weights: Any = None,
        out: Any = None,
        device: Device = "auto",
        stream: Any = None,
        threads: int = 0,
        working_bytes: int = _WORKING_BYTES,
    ) -> Any:
        """Each formula's mean squared or absolute error. One that would be NaN is infinite.

        `weights` makes the mean a weighted one. It and `target` are arrays, or names of `inputs`.
        """
        if not isinstance(kind, str):
            raise TypeError("the kind of loss, 'mse' or 'mae', comes before the values")
        options = _core.CallOptions(device, "auto", threads, working_bytes)
        call = self._call(inputs, comparison(target, weights), values, out, stream)
        compared = call.others[TARGET], call.others.get(WEIGHTS)
        output = call.output("", self._core.loss_result, *compared)
        self._latest.info = call.perform(
            self._core.loss, *compared, kind, output, call.others.get(VALUES), options
        )
        return as_numpy(call.result("")) if out is None else out

    def fit(
        self,
        inputs: Any,
        target: Any,
        start: Any,
        *,
        bounds: Bounds | None = None,
        weights: Any = None,
        sigma: Any = None,
        loss: FitLoss = "linear",
        loss_scale: float = 1.0,
        max_iterations: int = _core.default_max_iterations,
        tolerance: float | None = None,
        device: Device = "auto",
        stream: Any = None,
        threads: int = 0,
        working_bytes: int = _WORKING_BYTES,
    ) -> BatchFit:
        """Fits each formula as `cuexpr.fit` does. `start` takes the forms that `values` does."""
        if start is None:
            raise Error("start must give the parameters' first guesses")
        options = _core.CallOptions(device, "auto", threads, working_bytes)
        call = self._call(inputs, comparison(target, weights, sigma), start, None, stream)
        search = Search(max_iterations, tolerance, loss, loss_scale)
        self._latest.info, packed = call.perform(
            self._core.fit,
            call.others[TARGET],
            call.others[VALUES],
            search.for_core(call.others, *read_bounds(bounds)),
            options,
        )
        return unpack_fits(packed, len(self), len(self._names.parameters))

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._options.items() if value)
        return f"<Batch of {len(self)} formula{'' if len(self) == 1 else 's'}{options}>"

    def __getstate__(self) -> tuple[Any, ...]:
        return _pickles.FORMAT, self._formulas, self._options

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _pickles.check_format(state[0], "batch")
        Batch.__init__(self, [_pickles.migrated(text, state[0]) for text in state[1]], **state[2])

    def _call(
        self, inputs: Any, compared: Mapping[str, Any], values: Any, out: Any, stream: Any
    ) -> RowCall:
        values = values_in_order(values, self.parameters, len(self))
        rows, arrays = read_rows(self._names, inputs, compared)
        if aligned := align(arrays):
            # The core's batches know nothing of dimensions, and `evaluate` gives no labels.
            if rows.shifts and not (aligned.has_one_order and len(aligned.dimensions) <= 1):
                raise Error(
                    "a batch can shift labelled arrays only if they have one dimension, with its "
                    "labels in one order: pass the shifted arrays as inputs"
                )
            if not compared and not aligned.has_one_order:
                raise Error(
                    "a batch's result has no labels, and the inputs don't give its dimensions and "
                    "rows one order: match them first with broadcast_like and reindex_like"
                )
            arrays = aligned.values
        return rows.call(arrays, stream, values, out)

"""Fits one formula's parameters: once, or many times along an axis."""

from collections.abc import Mapping
from typing import Any

from . import _core
from ._errors import Error
from ._fit_options import Bounds, FitLoss, Search, read_bounds, read_start
from ._fit_results import unpack_fit
from ._formula import Device, Dispatch, Formula, parsed
from ._many_fits import fit_many
from ._options import labelled_formula
from ._rows import TARGET, align, comparison, read_rows


def fit(
    formula: str | Formula,
    inputs: Any,
    target: Any,
    start: Mapping[str, Any],
    *,
    axis: int | str | tuple[int | str, ...] | None = None,
    bounds: Bounds | None = None,
    weights: Any = None,
    sigma: Any = None,
    loss: FitLoss = "linear",
    loss_scale: float = 1.0,
    max_iterations: int = _core.default_max_iterations,
    tolerance: float | None = None,
    constants: Mapping[str, Any] | None = None,
    dtype: Any = None,
    fast: bool = False,
    device: Device = "auto",
    dispatch: Dispatch = "auto",
    stream: Any = None,
    threads: int = 0,
    working_bytes: int = _core.default_working_bytes,
) -> Any:
    """Finds the values for which `formula` is closest to `target`, by Levenberg-Marquardt.

    `start` names the parameters, each with its first guess, and `bounds` gives any of them a pair
    such as `(0, None)`. `weights` multiplies each row's squared residual, and `sigma` is each row's
    standard deviation. They and `target` are arrays, or names of `inputs`. A robust `loss` takes a
    weighted residual beyond `loss_scale` for an outlier. `tolerance` is the relative change, in the
    loss or in the values, that counts as none. The other options are those of `evaluate`.

    With `axis`, it fits along those axes of the target, once for each position of the others, and
    gives `ManyFits`. Start values and bounds may then be arrays, which broadcast against the fits.

    Otherwise it gives a `FitResult`. A fit that fails is no error: its status says so.
    """
    if not isinstance(formula, Formula):
        formula = parsed(formula, constants, dtype, fast)
    elif constants or dtype is not None or fast:
        raise Error("constants, dtype and fast go to the Formula, unless the formula is text")
    compared = comparison(target, weights, sigma)
    search = Search(max_iterations, tolerance, loss, loss_scale)
    call_options = (device, dispatch, threads, working_bytes)
    if axis is not None:
        return fit_many(
            formula, inputs, compared, start, bounds, axis, search, call_options, stream
        )

    guesses = read_start(start)
    names = formula._row_names(guesses)
    options = _core.CallOptions(*call_options)
    core = formula._core
    rows, arrays = read_rows(names, inputs, compared)
    if aligned := align(arrays):
        core, arrays = labelled_formula(core, rows.labels(aligned), ("",))[0], aligned.values
    call = rows.call(arrays, stream)
    packed, fault = call.perform(
        core.fit,
        call.others[TARGET],
        list(guesses.items()),
        search.for_core(call.others, *read_bounds(bounds)),
        options,
    )
    return unpack_fit(packed, fault, list(guesses), call.shape_of(TARGET))

"""Least-squares fitting of one formula, and the results of fitting."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays.call import Call
from ._errors import Error
from ._formula import Device, Dispatch, Formula, parsed
from ._rows import TARGET, WEIGHTS, Names, call_on_rows, comparison, on_host

# In the order of the library's enumeration.
Status = Literal["converged", "singular", "not_converged", "not_finite"]
_STATUSES = np.array(get_args(Status))
_MESSAGES = {
    "converged": "the fit converged",
    "singular": "the loss is at a minimum, but the data don't determine every parameter",
    "not_converged": "the iterations ran out, or no step lowers the loss",
    "not_finite": "the loss or a derivative is NaN or infinite at the start values",
}
_MOST_ITERATIONS = 2**31 - 1


@dataclass(frozen=True, slots=True)
class FitResult:
    """The best values that were found, by name, whether or not the fit converged."""

    __module__ = "cuexpr"

    values: dict[str, float]
    standard_errors: dict[str, float]
    """Scaled by the residuals' variance. Infinite for a value that the data don't determine."""
    loss: float
    """The mean squared residual, weighted if there are weights."""
    status: Status
    iterations: int

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    @property
    def message(self) -> str:
        """The status, in words."""
        return _MESSAGES[self.status]


@dataclass(frozen=True, slots=True, eq=False)
class BatchFit:
    """The fields of a `FitResult` as NumPy arrays, with a line for each formula."""

    __module__ = "cuexpr"

    values: NDArray[np.float64]
    """A column for each parameter. One that a formula doesn't use keeps its start value."""
    standard_errors: NDArray[np.float64]
    """NaN for a parameter that a formula doesn't use."""
    loss: NDArray[np.float64]
    """Infinite for a formula that is skipped or not finite."""
    status: NDArray[np.str_]
    iterations: NDArray[np.int64]

    @property
    def converged(self) -> NDArray[np.bool_]:
        return np.equal(self.status, "converged")


def unpack_fits(packed: tuple[bytearray, ...], formulas: int, parameters: int) -> BatchFit:
    values, errors, losses, statuses, iterations = packed
    return BatchFit(
        np.frombuffer(values).reshape(formulas, parameters),
        np.frombuffer(errors).reshape(formulas, parameters),
        np.frombuffer(losses),
        _STATUSES[np.frombuffer(statuses, np.uint8)],
        np.frombuffer(iterations, np.int64),
    )


def fit_options(call: Call, max_iterations: int, tolerance: float | None) -> _core.FitOptions:
    limit = max(-_MOST_ITERATIONS, min(operator.index(max_iterations), _MOST_ITERATIONS))
    return _core.FitOptions(
        call.others.get(WEIGHTS), limit, None if tolerance is None else float(tolerance)
    )


def fit(
    formula: str | Formula,
    inputs: Any,
    target: Any,
    start: Mapping[str, float],
    *,
    weights: Any = None,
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
) -> FitResult:
    """Finds the values for which `formula` is closest to `target`, by Levenberg-Marquardt.

    `start` names the parameters, each with its first guess. `weights` multiplies each row's squared
    residual. It and `target` are arrays, or names of `inputs`. `tolerance` is the relative change,
    in the loss or in the values, that counts as none. The other options are those of `evaluate`.

    A fit that fails is no error: its status says so.
    """
    if not isinstance(formula, Formula):
        formula = parsed(formula, constants, dtype, fast)
    elif constants or dtype is not None or fast:
        raise Error("constants, dtype and fast go to the Formula, unless the formula is text")
    guesses = _start_values(start)
    names = Names(formula._names_for(None), formula._overridable, guesses)
    options = _core.CallOptions(device, dispatch, threads, working_bytes)
    call = call_on_rows(names, inputs, stream, comparison(target, weights))
    packed = call.perform(
        formula._core.fit,
        call.others[TARGET],
        list(guesses.items()),
        fit_options(call, max_iterations, tolerance),
        options,
    )
    found = unpack_fits(packed, 1, len(guesses))
    return FitResult(
        dict(zip(guesses, found.values[0].tolist(), strict=True)),
        dict(zip(guesses, found.standard_errors[0].tolist(), strict=True)),
        found.loss.item(),
        found.status.tolist()[0],
        found.iterations.item(),
    )


def _start_values(start: Mapping[str, Any]) -> dict[str, float]:
    if not isinstance(start, Mapping) or not all(isinstance(name, str) for name in start):
        raise Error("start must give each parameter's first guess by name, as in {'k': 1.0}")
    guesses = {}
    for name, value in start.items():
        label = f"the start value of {name!r}"
        number = on_host(label, value)
        if number.ndim:
            raise Error(f"{label} has the shape {number.shape}; give one number")
        guesses[name] = float(number)
    return guesses

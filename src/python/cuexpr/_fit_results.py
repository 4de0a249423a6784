"""The results of one fit, of a batch of fits, and of many fits along an axis."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ._rows import on_host
from ._tables.labelled import is_labelled
from ._tables.reading import is_dask

# In the order of the library's enumeration.
Status = Literal["converged", "singular", "not_converged", "not_finite"]
_STATUSES = np.array(get_args(Status))
_MESSAGES = {
    "converged": "the fit converged",
    "singular": "no step lowers the loss, but the data don't determine every parameter",
    "not_converged": "the iterations ran out, or no step lowers the loss",
    "not_finite": "the loss or a derivative is NaN or infinite at the start values",
}


@dataclass(frozen=True, slots=True)
class FitResult:
    """The best values that were found, by name, whether or not the fit converged."""

    __module__ = "cuexpr"

    values: dict[str, float]
    standard_errors: dict[str, float]
    """Scaled by the residuals' variance, unless there is a `sigma` or the loss is Poisson.

    Infinite for a value that the data don't determine.
    """
    loss: float
    """Its mean over the rows, weighted if there are weights."""
    status: Status
    iterations: int
    covariance: NDArray[np.float64] = field(compare=False)
    """In the order of `values`, and scaled as the errors are."""
    chi_square: float
    """The sum of the weighted squared residuals, or Poisson's deviance."""
    degrees_of_freedom: int
    at_bound: dict[str, bool]
    fault: str | None
    """What is not finite at the start values, and in which row."""

    @property
    def converged(self) -> bool:
        return self.status == "converged"

    @property
    def message(self) -> str:
        """The status, in words."""
        return self.fault or _MESSAGES[self.status]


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
    covariance: NDArray[np.float64]
    chi_square: NDArray[np.float64]
    degrees_of_freedom: NDArray[np.int64]
    at_bound: NDArray[np.bool_]

    @property
    def converged(self) -> NDArray[np.bool_]:
        return np.equal(self.status, "converged")


@dataclass(frozen=True, slots=True, eq=False)
class ManyFits:
    """The fields of a `FitResult` as arrays of the fits' shape, like the inputs and beside them."""

    __module__ = "cuexpr"

    values: dict[str, Any]
    """NaN where a fit is not finite."""
    standard_errors: dict[str, Any]
    at_bound: dict[str, Any]
    covariance: Any
    """With two further axes, in the order of `values`."""
    loss: Any
    chi_square: Any
    degrees_of_freedom: Any
    iterations: Any
    status_code: Any
    """From 0 to 3: converged, singular, not_converged and not_finite."""

    @property
    def converged(self) -> Any:
        return self.status_code == 0

    @property
    def status(self) -> Any:
        """In words, which are on the host."""
        return _in_words(self.status_code)


def _in_words(codes: Any) -> Any:
    if is_labelled(codes):
        return codes.copy(data=_in_words(codes.data))
    if is_dask(codes):
        return codes.map_blocks(_in_words, meta=_STATUSES[np.zeros((0,) * codes.ndim, int)])
    return _STATUSES[on_host("the statuses", codes).astype(int)]


def unpack_fits(packed: dict[str, bytearray], formulas: int, parameters: int) -> BatchFit:
    def numbers(name: str, axes: int = 0) -> NDArray[np.float64]:
        return np.frombuffer(packed[name]).reshape(formulas, *[parameters] * axes)

    return BatchFit(
        numbers("values", 1),
        numbers("standard_errors", 1),
        numbers("loss"),
        _STATUSES[numbers("status").astype(int)],
        numbers("iterations").astype(np.int64),
        numbers("covariance", 2),
        numbers("chi_square"),
        numbers("degrees_of_freedom").astype(np.int64),
        numbers("at_bound", 1).astype(bool),
    )


def unpack_fit(
    packed: dict[str, bytearray],
    fault: tuple[str, int] | None,
    names: list[str],
    shape: tuple[int, ...],
) -> FitResult:
    """`shape` is the target's."""
    found = unpack_fits(packed, 1, len(names))
    message = None
    if fault is not None:
        row = tuple(map(int, np.unravel_index(fault[1], shape))) if len(shape) > 1 else fault[1]
        message = f"{fault[0]} is NaN or infinite in row {row}, at the start values"
    return FitResult(
        dict(zip(names, found.values[0].tolist(), strict=True)),
        dict(zip(names, found.standard_errors[0].tolist(), strict=True)),
        found.loss.item(),
        found.status.tolist()[0],
        found.iterations.item(),
        found.covariance[0],
        found.chi_square.item(),
        found.degrees_of_freedom.item(),
        dict(zip(names, found.at_bound[0].tolist(), strict=True)),
        message,
    )

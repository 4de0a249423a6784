"""The options that every kind of fit takes."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from . import _core
from ._errors import Error
from ._rows import SIGMA, WEIGHTS, on_host

FitLoss = Literal["linear", "huber", "soft_l1", "cauchy", "poisson"]
Bounds = Mapping[str, tuple[Any, Any]]

_MOST_ITERATIONS = 2**31 - 1


@dataclass(frozen=True, slots=True)
class Search:
    """What a fit minimises, and when it stops."""

    max_iterations: int
    tolerance: float | None
    loss: FitLoss
    loss_scale: float

    def for_core(
        self, arrays: Mapping[str, Any], lower: dict[str, Any], upper: dict[str, Any]
    ) -> _core.FitOptions:
        """`arrays` has any weights and sigma, by label."""
        return _core.FitOptions(
            arrays.get(WEIGHTS),
            arrays.get(SIGMA),
            lower,
            upper,
            max(-_MOST_ITERATIONS, min(operator.index(self.max_iterations), _MOST_ITERATIONS)),
            None if self.tolerance is None else float(self.tolerance),
            self.loss,
            float(self.loss_scale),
        )


def one_number(label: str, value: Any) -> float:
    number = on_host(label, value)
    if number.ndim:
        raise Error(f"{label} has the shape {number.shape}; give one number, or fit along an axis")
    return float(number)


def read_start(start: Any, read: Callable[[str, Any], Any] = one_number) -> dict[str, Any]:
    """What `read` makes of each value, given its label."""
    if not isinstance(start, Mapping) or not all(isinstance(name, str) for name in start):
        raise Error("start must give each parameter's first guess by name, as in {'k': 1.0}")
    return {name: read(f"the start value of {name!r}", value) for name, value in start.items()}


def read_bounds(
    bounds: Bounds | None, read: Callable[[str, Any], Any] = one_number
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The same for the lower and the upper bounds that are not None."""
    bounds = {} if bounds is None else bounds
    if not isinstance(bounds, Mapping) or not all(
        isinstance(name, str) and isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2
        for name, pair in bounds.items()
    ):
        raise Error("bounds must give a pair by name, as in {'k': (0, 0.5), 'a': (0, None)}")

    def side(which: str, place: int) -> dict[str, Any]:
        given = {name: pair[place] for name, pair in bounds.items() if pair[place] is not None}
        return {name: read(f"the {which} bound of {name!r}", v) for name, v in given.items()}

    return side("lower", 0), side("upper", 1)

from collections.abc import Callable
from types import ModuleType
from typing import Any

from ._errors import FormulaError

version: str
default_working_bytes: int
default_max_iterations: int

class CallOptions:
    def __init__(self, device: str, dispatch: str, threads: int, working_bytes: int, /) -> None: ...

class Formula:
    def __init__(
        self,
        text: bytes,
        constants: dict[str, bool | int | float],
        dtype: str | None,
        fast: bool,
        /,
    ) -> None: ...
    def variables(self) -> list[str]: ...
    def variables_for(self, outputs: list[str], /) -> list[str]: ...
    def constants_used(self) -> list[str]: ...
    def assigned_names(self) -> list[str]: ...
    def inputs_among(self, available: list[str], outputs: list[str], /) -> list[str]: ...
    def dependencies(self, outputs: list[str], /) -> tuple[list[str], list[str]]:
        """All the names that the outputs read, and those that they reduce."""
    def results(
        self, values: dict[str, Any], outputs: list[str], /
    ) -> list[tuple[tuple[int, ...], str, bool]]: ...
    def evaluate(
        self, values: dict[str, Any], targets: dict[str, Any], options: CallOptions, stream: int, /
    ) -> None: ...
    def warm_up(
        self, values: dict[str, Any], targets: dict[str, Any], options: CallOptions, /
    ) -> tuple[str, str]: ...
    def fit(
        self,
        inputs: dict[str, Any],
        target: Any,
        start: list[tuple[str, float]],
        fit_options: FitOptions,
        options: CallOptions,
        stream: int,
        /,
    ) -> _Fits: ...
    def explain(self, values: dict[str, Any], outputs: list[str], /) -> str: ...

class Shortcut:
    def __init__(self, formula: Formula, /) -> None: ...
    def evaluate(
        self, inputs: Any, out: Any, device: str, dispatch: str, threads: int, working_bytes: int, /
    ) -> Any: ...

class BatchInfo:
    def skipped(self) -> dict[int, FormulaError]: ...

class FitOptions:
    def __init__(self, weights: Any, max_iterations: int, tolerance: float | None, /) -> None: ...

# Flat arrays of values, standard errors, losses, statuses and iterations.
_Fits = tuple[bytearray, bytearray, bytearray, bytearray, bytearray]

class Batch:
    def __init__(
        self,
        formulas: tuple[str, ...],
        parameters: list[str],
        skip_bad: bool,
        threads: int,
        constants: dict[str, bool | int | float],
        dtype: str | None,
        fast: bool,
        /,
    ) -> None: ...
    def variables(self) -> list[str]: ...
    def constants_used(self) -> list[str]: ...
    def skipped(self) -> dict[int, FormulaError]: ...
    def result(self, inputs: dict[str, Any], /) -> tuple[tuple[int, ...], str, bool]: ...
    def loss_result(
        self, inputs: dict[str, Any], target: Any, weights: Any, /
    ) -> tuple[tuple[int, ...], str, bool]: ...
    def evaluate(
        self, inputs: dict[str, Any], output: Any, values: Any, options: CallOptions, stream: int, /
    ) -> BatchInfo: ...
    def loss(
        self,
        inputs: dict[str, Any],
        target: Any,
        weights: Any,
        kind: str,
        output: Any,
        values: Any,
        options: CallOptions,
        stream: int,
        /,
    ) -> BatchInfo: ...
    def fit(
        self,
        inputs: dict[str, Any],
        target: Any,
        start: Any,
        fit_options: FitOptions,
        options: CallOptions,
        stream: int,
        /,
    ) -> tuple[BatchInfo, _Fits]: ...

class Event:
    def __init__(self, gpu: int, stream: int, /) -> None: ...
    def precede(self, stream: int, /) -> None: ...
    def record(self, stream: int, /) -> None: ...
    def done(self) -> bool: ...
    def wait(self) -> None: ...

def enable_cupy_shortcut(
    cupy: ModuleType, hold: Callable[[list[Any], int, int], None], /
) -> None: ...
def outline(formula: Formula, /) -> tuple[list[tuple[Any, ...]], dict[str, int]]: ...
def select_gpu(gpu: int, /) -> None: ...
def last_tier() -> tuple[str, str]: ...
def gpus() -> list[tuple[int, str, int, int, int]]: ...

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from ._errors import FormulaError

version: str
default_working_bytes: int
default_max_iterations: int
edge_input: str

_Layout = tuple[tuple[int, ...], str, bool, bool]
_Dependencies = tuple[list[str], list[str], list[str], bool]

def table_input(name: str, /) -> str: ...
def backward(
    formula: Formula, stand_ins: dict[str, Any], outputs: list[str], wanted: list[str], /
) -> tuple[Formula, list[str], list[tuple[str, str, list[bool]]]]: ...
def remove_shifts(
    formula: Formula, stand_ins: dict[str, Any], outputs: list[str], /
) -> tuple[Formula, list[tuple[str, str, list[int]]], list[tuple[str, list[int], bool, int]]]: ...

class CallOptions:
    def __init__(self, device: str, dispatch: str, threads: int, working_bytes: int, /) -> None: ...

class Formula:
    def __init__(
        self,
        text: bytes,
        constants: dict[str, bool | int | float | complex],
        dtype: str | None,
        fast: bool,
        /,
    ) -> None: ...
    def variables(self) -> list[str]: ...
    def variables_for(self, outputs: list[str], /) -> list[str]: ...
    def constants_used(self) -> list[str]: ...
    def assigned_names(self) -> list[str]: ...
    def inputs_among(self, available: list[str], outputs: list[str], /) -> list[str]: ...
    def dependencies(self, outputs: list[str], /) -> _Dependencies: ...
    def labelled(
        self,
        order: Sequence[str],
        of_inputs: dict[str, Sequence[str]],
        reordered: Sequence[str],
        outputs: Sequence[str],
        /,
    ) -> tuple[Formula, list[list[str]]]: ...
    def results(self, values: dict[str, Any], outputs: list[str], /) -> list[_Layout]: ...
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
    ) -> tuple[_Fits, tuple[str, int] | None]: ...
    def fit_along(
        self,
        inputs: dict[str, Any],
        target: Any,
        axes: list[int],
        start: dict[str, Any],
        results: dict[str, Any],
        fit_options: FitOptions,
        options: CallOptions,
        stream: int,
        /,
    ) -> None: ...
    def explain(self, values: dict[str, Any], outputs: list[str], /) -> str: ...

class Shortcut:
    def __init__(self, formula: Formula, /) -> None: ...
    def evaluate(
        self, inputs: Any, out: Any, device: str, dispatch: str, threads: int, working_bytes: int, /
    ) -> Any: ...

class BatchInfo:
    def skipped(self) -> dict[int, FormulaError]: ...

class FitOptions:
    def __init__(
        self,
        weights: Any,
        sigma: Any,
        lower: dict[str, Any],
        upper: dict[str, Any],
        max_iterations: int,
        tolerance: float | None,
        loss: str,
        loss_scale: float,
        /,
    ) -> None: ...

def shape_of_fits(target: tuple[int, ...], axes: list[int], /) -> tuple[int, ...]: ...

# Each field of some results, as doubles.
_Fits = dict[str, bytearray]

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
    def dependencies(self) -> _Dependencies: ...
    def constants_used(self) -> list[str]: ...
    def skipped(self) -> dict[int, FormulaError]: ...
    def result(self, inputs: dict[str, Any], /) -> _Layout: ...
    def loss_result(self, inputs: dict[str, Any], target: Any, weights: Any, /) -> _Layout: ...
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

class CutFormula:
    def __init__(
        self, formula: Formula, samples: dict[str, Any], outputs: list[str], /
    ) -> None: ...
    def reductions(self) -> list[dict[str, Any]]: ...
    def fold(self, reduction: int, /) -> Formula: ...
    def merge(self, reduction: int, /) -> Formula: ...
    def finish(self) -> Formula: ...

class Event:
    def precede(self, stream: int, /) -> None: ...

class Hold:
    def __init__(self, arrays: list[Any], gpu: int, stream: int, /) -> None: ...
    @staticmethod
    def renew(arrays: list[Any], gpu: int, stream: int, /) -> bool: ...
    def make_renewable(self) -> None: ...
    def done(self) -> bool: ...
    def wait(self) -> None: ...

def enable_cupy_shortcut(
    cupy: ModuleType, hold: Callable[[list[Any], int, int], None], /
) -> None: ...
def split_for_merging(lengths: list[int], /) -> int: ...
def record_event(gpu: int, stream: int, /) -> Event: ...
def select_gpu(gpu: int, /) -> None: ...
def cpu_threads() -> int: ...
def describe_devices() -> str: ...
def set_nvrtc_folders(folders: list[str], /) -> None: ...
def last_tier() -> tuple[str, str]: ...
def gpus() -> list[tuple[int, str, int, int, int]]: ...

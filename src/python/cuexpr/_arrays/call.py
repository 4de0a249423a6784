"""One call on arrays of any mix of libraries: checks, allocation and the order of streams.

The call runs on one stream. That stream first waits for each library's current stream, and they
then wait for it, so to every library the call looks like an operation of its own.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from .. import _core
from .._errors import Error
from .._options import DEFAULT_STREAM, Number, input_label, plain_number, stream_handle
from .library import NUMPY, Layout, Library
from .lookup import library_of
from .masked import Masked, values_of

_Result = TypeVar("_Result")


@dataclass(slots=True)
class _Operand:
    label: str
    array: Any
    library: Library
    gpu: int | None
    export: Any = None
    is_given: bool = True
    masked: Masked | None = None

    @property
    def for_core(self) -> Any:
        if self.masked is None:
            return self.export
        return self.export, self.masked.validity, self.masked.bit_offset


def _operand(given: Any, label: str, is_output: bool) -> _Operand:
    array = values_of(given)
    library = library_of(array)
    if library is None:
        kind = type(array).__name__
        raise Error(f"{label} is of type {kind}; give a plain NumPy, CuPy or PyTorch array")
    library.check(array, label, is_output)
    return _Operand(
        label, array, library, library.gpu_of(array), masked=None if array is given else given
    )


def _output_label(name: str) -> str:
    return f"the output '{name}'" if name else "the output"


def order_streams(gpu: int, first: int, second: int) -> None:
    if first != second:
        _core.record_event(gpu, first).precede(second)


class Call:
    """`others` holds, by label, the arrays that are read but have no name, such as a target.

    Any array may be `Masked`. So is a NumPy result that may have missing values, with a bitmap if
    `makes_bitmaps` and it has one axis. The other libraries have no masks, and get NaN.
    """

    def __init__(
        self,
        inputs: Mapping[str, Any],
        out: Mapping[str, Any],
        stream: Any,
        others: Mapping[str, Any] | None = None,
        makes_bitmaps: bool = False,
    ) -> None:
        self._makes_bitmaps = makes_bitmaps
        self.values: dict[str, Any] = {}
        self._inputs: dict[str, _Operand] = {}
        for name, value in inputs.items():
            if isinstance(value, Number) and library_of(value) is None:
                self.values[name] = plain_number(value)
            else:
                self._inputs[name] = _operand(value, input_label(name), False)
        self._input_arrays = {operand.label: operand.array for operand in self._inputs.values()}
        self._others = [_operand(array, label, False) for label, array in (others or {}).items()]
        self._outputs = {
            name: _operand(array, _output_label(name), True) for name, array in out.items()
        }

        operands = self._operands()
        # Results take after the first array on a GPU, or else the first that isn't NumPy's.
        self._lead = min(
            operands,
            key=lambda operand: (operand.gpu is None, operand.library is NUMPY),
            default=_Operand("", None, NUMPY, None),
        )
        self._current_streams = self._find_current_streams(operands)
        if stream is None:
            self._stream = next(iter(self._current_streams), DEFAULT_STREAM)
        else:
            self._stream = stream_handle(stream)

        for operand in operands:
            self._export(operand)
        self.values.update((name, operand.for_core) for name, operand in self._inputs.items())
        self.others = {operand.label: operand.for_core for operand in self._others}

    def shape_of(self, label: str) -> tuple[int, ...]:
        """Of one of the `others`."""
        return next(tuple(other.array.shape) for other in self._others if other.label == label)

    def output(self, name: str, describe: Callable[..., tuple[Any, ...]], *arguments: Any) -> Any:
        """An output for the core. If the caller gave none, `describe` says what to allocate.

        This comes before `perform`, since a recycled block may still be in use on its stream.
        """
        if name not in self._outputs:
            self._allocate(name, Layout(*describe(self.values, *arguments)))
        return self._outputs[name].for_core

    def perform(self, work: Callable[..., _Result], *arguments: Any) -> _Result:
        """Calls the core's `work(values, *arguments, stream)`, in order with the other streams."""
        gpu, stream = self._lead.gpu, self._stream
        if gpu is None:
            return work(self.values, *arguments, stream)
        for current in self._current_streams:
            order_streams(gpu, current, stream)
        try:
            return work(self.values, *arguments, stream)
        finally:
            for current in self._current_streams:
                order_streams(gpu, stream, current)
            self._protect(gpu)

    def result(self, name: str) -> Any:
        """What the caller gets for an output, after `perform`."""
        out = self._outputs[name]
        array = out.library.finish(out.array, out.export, self._lead.array, self._stream)
        return array if out.masked is None else replace(out.masked, values=array)

    def targets(
        self, formula: _core.Formula, names: list[str], dtypes: Mapping[str, str] | None = None
    ) -> dict[str, Any]:
        """`dtypes` are for results that are not to have their own."""
        if lacking := [name for name in names if name not in self._outputs]:
            for name, layout in zip(lacking, formula.results(self.values, lacking), strict=True):
                own = Layout(*layout)
                self._allocate(name, own._replace(dtype=dtypes[name]) if dtypes else own)
        return {name: self._outputs[name].for_core for name in names}

    def run(
        self,
        formula: _core.Formula,
        names: list[str],
        options: _core.CallOptions,
        dtypes: Mapping[str, str] | None = None,
    ) -> dict[str, Any]:
        self.perform(formula.evaluate, self.targets(formula, names, dtypes), options)
        return {name: self.result(name) for name in names}

    def _allocate(self, name: str, layout: Layout) -> None:
        lead = self._lead
        lead.library.check_result(layout.dtype, self._input_arrays)
        array = lead.library.allocate(layout, lead.array)
        made = _Operand(_output_label(name), array, lead.library, lead.gpu, is_given=False)
        if layout.may_be_missing and lead.library is NUMPY:
            made.masked = Masked.allocate(array, self._makes_bitmaps and array.ndim == 1)
        self._outputs[name] = made
        self._export(made)

    def _operands(self) -> list[_Operand]:
        return [*self._inputs.values(), *self._others, *self._outputs.values()]

    def _find_current_streams(self, operands: list[_Operand]) -> list[int]:
        lead = self._lead
        if lead.gpu is None:
            return []
        libraries: dict[Library, None] = {}
        for operand in operands:
            if operand.gpu == lead.gpu:
                libraries[operand.library] = None
            elif operand.gpu is not None:
                raise Error(
                    f"{operand.label} is on GPU {operand.gpu}, "
                    f"but {lead.label} is on GPU {lead.gpu}"
                )
        streams = [library.current_stream(lead.gpu) for library in libraries]
        return [stream for stream in streams if stream is not None]

    def _export(self, operand: _Operand) -> None:
        try:
            operand.export = operand.library.export(operand.array, self._stream)
        except (BufferError, RuntimeError) as error:
            raise Error(f"{operand.label} cannot be shared: {error}") from error

    def _protect(self, gpu: int) -> None:
        groups: dict[Library, list[_Operand]] = {}
        for operand in self._operands():
            if operand.gpu is not None:
                groups.setdefault(operand.library, []).append(operand)
        for library, group in groups.items():
            given = [operand.array for operand in group if operand.is_given]
            made = [operand.array for operand in group if not operand.is_given]
            library.protect(given, made, gpu, self._stream)

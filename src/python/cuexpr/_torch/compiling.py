"""A formula as an operator in the graphs of torch.compile, which cannot look inside a call.

All that isn't a tensor or a number goes in one text, which means the same in every process.
"""

import ast
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from .. import _core
from .._options import Number, core_formula, dtype_name, formula_options
from .autograd import Job, numbered_shapes, stand_in


class _Call(NamedTuple):
    job: Job
    names: list[str]
    """Of the tensors, and then of the numbers."""

    def values(self, tensors: Sequence[Any], numbers: Sequence[Any]) -> dict[str, Any]:
        return dict(zip(self.names, [*tensors, *numbers], strict=True))


def can_trace(inputs: Any) -> bool:
    return isinstance(inputs, dict) and all(
        isinstance(value, torch.Tensor | int | float) for value in inputs.values()
    )


@torch.compiler.disable  # type: ignore[untyped-decorator]
def untraced(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    return function(*arguments, **keywords)


def evaluate_traced(
    text: str,
    options: Mapping[str, Any],
    inputs: Mapping[str, Any],
    outputs: Sequence[str] | None,
    settings: tuple[str, str, int, int],
) -> Any:
    tensor_names = tuple(name for name in inputs if isinstance(inputs[name], torch.Tensor))
    names = ("",) if outputs is None else tuple(outputs)
    description, tensors, numbers = _describe(
        text, dict(options), tuple(inputs), tensor_names, names, settings
    )
    results = _evaluate(description, [inputs[n] for n in tensors], [inputs[n] for n in numbers])
    return results[0] if outputs is None else dict(zip(names, results, strict=True))


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _describe(
    text: str,
    options: dict[str, Any],
    available: tuple[str, ...],
    tensor_names: tuple[str, ...],
    outputs: tuple[str, ...],
    settings: tuple[str, str, int, int],
) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    options = formula_options(**options)
    used = core_formula(text, options).inputs_among(list(available), list(outputs))
    tensors = tuple(name for name in used if name in tensor_names)
    numbers = tuple(name for name in used if name not in tensor_names)
    # An infinity has no literal.
    constants = {name: (type(c).__name__, str(c)) for name, c in options.pop("constants").items()}
    return repr((text, constants, options, outputs, settings, tensors + numbers)), tensors, numbers


@functools.lru_cache(maxsize=256)
def _read(description: str) -> _Call:
    text, written, options, outputs, settings, names = ast.literal_eval(description)
    kinds: dict[str, Any] = {"bool": "True".__eq__, "int": int, "float": float, "complex": complex}
    constants: dict[str, Number] = {name: kinds[kind](c) for name, (kind, c) in written.items()}
    formula = core_formula(text, formula_options(constants, **options))
    return _Call(Job(formula, list(outputs), _core.CallOptions(*settings)), list(names))


def _run(description: str, tensors: list[Any], numbers: list[Any]) -> list[Any]:
    call = _read(description)
    with torch.no_grad():
        results = call.job.run(call.values(tensors, numbers))
    return [torch.as_tensor(result).contiguous() for result in results]


def _empty_results(description: str, tensors: list[Any], numbers: list[Any]) -> list[Any]:
    call = _read(description)
    shapes, lengths = numbered_shapes(tensor.shape for tensor in tensors)
    arrays = [stand_in(s, dtype_name(t.dtype)) for s, t in zip(shapes, tensors, strict=True)]
    kinds = {torch.SymInt: 1, torch.SymFloat: 1.0, torch.SymBool: True}
    values = call.values(arrays, [kinds.get(type(number), number) for number in numbers])
    device = next((tensor.device for tensor in tensors if tensor.is_cuda), "cpu")
    return [
        torch.empty([lengths[n] for n in shape], dtype=getattr(torch, dtype), device=device)
        for shape, dtype, *_ in call.job.formula.results(values, call.job.outputs)
    ]


def _run_backward(
    description: str, tensors: list[Any], numbers: list[Any], weights: list[Any], wanted: list[int]
) -> list[Any]:
    call = _read(description)
    names = [call.names[index] for index in wanted]
    values = call.values(tensors, numbers)
    tables = {_core.table_input(name): values[name] for name in names}
    with torch.no_grad():
        found = call.job.gradients(values | tables, weights, [*names, *tables])
    return [
        found[name].to(values[name].device).contiguous()
        if name in found
        else values[name].new_zeros(values[name].shape)
        for name in names
    ]


def _empty_gradients(
    description: str, tensors: list[Any], numbers: list[Any], weights: list[Any], wanted: list[int]
) -> list[Any]:
    return [tensors[index].new_empty(tensors[index].shape) for index in wanted]


def _keep_inputs(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    ctx.description, tensors, ctx.numbers = inputs
    ctx.save_for_backward(*tensors)


def _backward(ctx: Any, weights: list[Any]) -> tuple[Any, ...]:
    tensors = list(ctx.saved_tensors)
    wanted = [index for index, tensor in enumerate(tensors) if tensor.requires_grad]
    found = _gradients(ctx.description, tensors, ctx.numbers, weights, wanted)
    by_index = dict(zip(wanted, found, strict=True))
    # PyTorch takes an empty list for one of tensors.
    return None, [by_index.get(index) for index in range(len(tensors))], None if ctx.numbers else []


_INPUTS = "str description, Tensor[] tensors, Scalar[] numbers"
_evaluate = torch.library.custom_op(
    "cuexpr::evaluate", _run, mutates_args=(), schema=f"({_INPUTS}) -> Tensor[]"
)
_gradients = torch.library.custom_op(
    "cuexpr::gradients",
    _run_backward,
    mutates_args=(),
    schema=f"({_INPUTS}, Tensor?[] weights, int[] wanted) -> Tensor[]",
)
_evaluate.register_fake(_empty_results)
_gradients.register_fake(_empty_gradients)
_evaluate.register_autograd(_backward, setup_context=_keep_inputs)

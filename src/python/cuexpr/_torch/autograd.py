"""A formula as one node of PyTorch's autograd. Its backward pass is one further formula."""

import copy
import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from .. import _core
from .._arrays.call import Call
from .._arrays.lookup import needs_gradients
from .._arrays.masked import Masked
from .._errors import Error
from .._options import Dependencies, dtype_name, input_label

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Job:
    formula: _core.Formula
    outputs: list[str]
    options: _core.CallOptions
    stream: Any = None
    dtypes: Mapping[str, str] = field(default_factory=dict)
    """Of the outputs, if they are not to have their own."""

    def run(self, values: Mapping[str, Any]) -> list[Any]:
        """Records itself, if any of the values needs gradients."""
        if needs_gradients(values.values()):
            return list(_Node.apply(self, list(values), *values.values()))
        call = Call(values, {}, self.stream)
        return list(call.run(self.formula, self.outputs, self.options, self.dtypes).values())

    def gradients(
        self, values: Mapping[str, Any], weights: Sequence[Any], wanted: Iterable[str]
    ) -> dict[str, Any]:
        """`weights` are the outputs' gradients, or None. So is an input's that has no effect."""
        given = {n: w for n, w in zip(self.outputs, weights, strict=True) if w is not None}
        if not given:
            return {}
        shapes = numbered_shapes(np.shape(value) for value in values.values())[0]
        kinds = (_kind_of(value) for value in values.values())
        layouts = tuple(zip(values, shapes, kinds, strict=True))
        formula, used, weight_names, views = _backward(
            self.formula, layouts, tuple(given), tuple(wanted)
        )
        if not used:
            return {}
        inputs = {**values, **dict(zip(weight_names, given.values(), strict=True))}
        for name, source, is_new in views:
            inputs[name] = inputs[source][(..., *(None if new else slice(None) for new in is_new))]
        dtypes = {name: dtype_name(values[name].dtype) for name in used}
        results = Job(formula, used, self.options, dtypes=dtypes).run(inputs)
        return {n: r.reshape(values[n].shape) for n, r in zip(used, results, strict=True)}


def _kind_of(value: Any) -> str:
    return "complex" if "complex" in str(getattr(value, "dtype", type(value))) else "float"


def numbered_shapes(shapes: Iterable[Sequence[Any]]) -> tuple[list[Shape], list[Any]]:
    """Small shapes that broadcast as these do, and the length that each small one stands for."""
    lengths: list[Any] = [0, 1]

    def number(length: Any) -> int:
        if length not in lengths:
            lengths.append(length)
        return lengths.index(length)

    return [tuple(map(number, shape)) for shape in shapes], lengths


def stand_in(shape: Shape, dtype: str) -> Any:
    return np.broadcast_to(np.zeros((), "float32" if dtype == "bfloat16" else dtype), shape)


@functools.lru_cache(maxsize=256)
def _backward(
    forward: _core.Formula,
    layouts: tuple[tuple[str, Shape, str], ...],
    outputs: tuple[str, ...],
    wanted: tuple[str, ...],
) -> tuple[_core.Formula, list[str], list[str], list[tuple[str, str, list[bool]]]]:
    read = Dependencies(*forward.dependencies(list(outputs))).inputs
    used = [name for name in wanted if name in read]
    stand_ins = {name: stand_in(shape, kind) for name, shape, kind in layouts}
    formula, weights, views = _core.backward(forward, stand_ins, list(outputs), used)
    return formula, used, weights, views


class _Node(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, job: Job, names: list[str], *values: Any) -> tuple[Any, ...]:
        context.job, context.others, context.tensor_names = job, {}, []
        for name, value in zip(names, values, strict=True):
            if isinstance(value, torch.Tensor):
                context.tensor_names.append(name)
            elif isinstance(value, Masked):
                raise Error(f"{input_label(name)} has missing values, which gradients cannot skip")
            else:  # autograd would not notice if it were overwritten
                context.others[name] = copy.copy(value)
        context.names = names
        context.save_for_backward(*(value for value in values if isinstance(value, torch.Tensor)))
        context.set_materialize_grads(False)
        results = job.run(dict(zip(names, values, strict=True)))
        if not isinstance(results[0], torch.Tensor):
            raise Error("beside a tensor that needs gradients, an array on a GPU must be a tensor")
        return tuple(results)

    @staticmethod
    def backward(context: Any, *weights: Any) -> tuple[Any, ...]:
        values = context.others | dict(
            zip(context.tensor_names, context.saved_tensors, strict=True)
        )
        needs = zip(context.names, context.needs_input_grad[2:], strict=True)
        found = context.job.gradients(values, weights, [name for name, needed in needs if needed])
        return None, None, *map(found.get, context.names)

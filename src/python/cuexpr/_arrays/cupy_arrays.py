"""CuPy's arrays."""

import weakref
from typing import Any

import cupy

from .. import _core
from .._errors import Error
from .._options import stream_handle
from .holding import Memory, hold
from .library import Layout, Library


def _memory_of(array: Any) -> Memory:
    base = array if array.base is None else array.base
    return Memory(base.data, base.nbytes, weakref.ref(base))


def _hold(arrays: list[Any], gpu: int, stream: int) -> None:
    hold(arrays, _memory_of, gpu, stream)


class Cupy(Library):
    def check(self, array: Any, label: str, is_output: bool) -> None:
        # DLPack counts strides in elements, and CuPy rounds those that aren't whole.
        axes = zip(array.shape, array.strides, strict=True)
        if any(length > 1 and stride % array.itemsize for length, stride in axes):
            raise Error(f"{label} has a stride that a GPU cannot use for {array.dtype}")

    def gpu_of(self, array: Any) -> int:
        return int(array.device.id)

    def current_stream(self, gpu: int) -> int:
        return stream_handle(cupy.cuda.get_current_stream(gpu).ptr)

    def export(self, array: Any, stream: int) -> Any:
        return array.__dlpack__(stream=-1)

    def allocate(self, layout: Layout, like: Any) -> Any:
        with like.device:
            return cupy.empty(layout.shape, layout.dtype, "F" if layout.in_fortran_order else "C")

    def protect(self, given: list[Any], made: list[Any], gpu: int, stream: int) -> None:
        _hold(given, gpu, stream)


CUPY = Cupy()
_core.enable_cupy_shortcut(cupy, _hold)

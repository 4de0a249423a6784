"""CuPy's arrays."""

from typing import Any

import cupy

from . import _core
from ._holding import hold
from ._library import Layout, Library, refuse_type
from ._options import DEFAULT_STREAM, stream_handle


def _hold(arrays: list[Any], gpu: int, stream: int) -> None:
    hold(arrays, sum(array.nbytes for array in arrays), gpu, stream)


class Cupy(Library):
    def check(self, array: Any, label: str, is_output: bool) -> None:
        if array.dtype.kind == "c":
            raise refuse_type(label, array.dtype)

    def gpu_of(self, array: Any) -> int:
        return int(array.device.id)

    def current_stream(self, gpu: int) -> int:
        return stream_handle(cupy.cuda.get_current_stream(gpu).ptr)

    def export(self, array: Any, stream: int) -> Any:
        return array.__dlpack__(stream=-1)

    def allocate(self, layout: Layout, like: Any) -> Any:
        with like.device:
            return cupy.empty(layout.shape, layout.dtype, "F" if layout.in_fortran_order else "C")

    def protect(self, arrays: list[Any], exports: list[Any], gpu: int, stream: int) -> None:
        # The pool reuses a block at once on the stream that allocated it, and doesn't say which
        # that was. The default stream needs no holding: other blocking streams wait for it.
        if self.current_stream(gpu) != DEFAULT_STREAM or stream != DEFAULT_STREAM:
            _hold(arrays, gpu, stream)


CUPY = Cupy()
_core.enable_cupy_shortcut(cupy, _hold)

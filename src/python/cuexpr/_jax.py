"""JAX's arrays."""

import math
from typing import Any

import jax
import numpy as np

from . import _core
from ._errors import Error
from ._holding import hold
from ._library import Layout, Library, refuse_type
from ._options import LEGACY_STREAM, stream_handle

_DLPACK_CUDA = 2
# JAX copies host memory that is aligned to less.
_HOST_ALIGNMENT = 64


class _Written:
    """Offers JAX one of its own buffers again, as ready only once `stream` has written it."""

    def __init__(self, buffer: Any, stream: int) -> None:
        self._buffer = buffer
        self._stream = stream

    def __dlpack_device__(self) -> Any:
        return self._buffer.__dlpack_device__()

    def __dlpack__(self, *, stream: int | None = None, **_: Any) -> Any:
        written = _core.Event(self.__dlpack_device__()[1], self._stream)
        written.precede(stream_handle(stream or LEGACY_STREAM))
        return self._buffer.__dlpack__(stream=self._stream or LEGACY_STREAM)


class Jax(Library):
    def check(self, array: Any, label: str, is_output: bool) -> None:
        if is_output:
            raise Error(f"{label} is a JAX array, which is immutable; use the returned array")
        if isinstance(array, jax.core.Tracer):
            raise Error(f"{label} is being traced; call outside jax.jit, jax.grad and jax.vmap")
        if array.is_deleted():
            raise Error(f"{label} has been deleted or donated")
        if getattr(array.dtype, "kind", None) not in tuple("biuf") and array.dtype != "bfloat16":
            raise refuse_type(label, array.dtype)
        if len(array.devices()) != 1:
            raise Error(f"{label} is spread over several devices; evaluate each shard")

    def gpu_of(self, array: Any) -> int | None:
        kind, index = array.__dlpack_device__()
        return index if kind == _DLPACK_CUDA else None

    def export(self, array: Any, stream: int) -> Any:
        if isinstance(array, np.ndarray):
            return array
        if self.gpu_of(array) is None:
            return array.__dlpack__()
        return array.__dlpack__(stream=stream or LEGACY_STREAM)

    def allocate(self, layout: Layout, like: Any) -> Any:
        # Unless 64-bit types are enabled, JAX cannot hold them, and the store narrows.
        dtype = np.dtype(jax.dtypes.canonicalize_dtype(layout.dtype))
        if self.gpu_of(like) is not None:
            # JAX's allocator knows when its own kernels are done with memory, and no other does.
            with jax.ensure_compile_time_eval():
                return jax.numpy.empty(layout.shape, dtype, device=next(iter(like.devices())))
        memory = np.empty(math.prod(layout.shape) * dtype.itemsize + _HOST_ALIGNMENT, np.uint8)
        return np.ndarray(layout.shape, dtype, memory, -memory.ctypes.data % _HOST_ALIGNMENT)

    def protect(self, arrays: list[Any], exports: list[Any], gpu: int, stream: int) -> None:
        # A capsule keeps the buffer even if its array is deleted.
        hold(exports, sum(array.nbytes for array in arrays), gpu, stream)

    def finish(self, array: Any, export: Any, stream: int) -> Any:
        if isinstance(array, np.ndarray):
            return jax.dlpack.from_dlpack(array)
        return jax.dlpack.from_dlpack(_Written(array, stream)) if array.size else array


JAX = Jax()

"""JAX's arrays."""

import functools
import math
from typing import Any

import jax
import numpy as np

from .. import _core
from .._errors import Error
from .._options import LEGACY_STREAM, dtype_name, stream_handle
from .library import Layout, Library, refuse_type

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
        written = _core.record_event(self.__dlpack_device__()[1], self._stream)
        written.precede(stream_handle(stream or LEGACY_STREAM))
        return self._buffer.__dlpack__(stream=self._stream or LEGACY_STREAM)


@functools.cache
def _token(device: Any) -> Any:
    with jax.ensure_compile_time_eval():
        return jax.device_put(np.zeros(1, np.int32), device)


# To JAX this reads the arrays, and cannot start before the token is ready.
_use_after = jax.jit(lambda token, *arrays: token + 1, keep_unused=True)


class Jax(Library):
    def check(self, array: Any, label: str, is_output: bool) -> None:
        if is_output:
            raise Error(f"{label} is a JAX array, which is immutable; use the returned array")
        if isinstance(array, jax.core.Tracer):
            raise Error(f"{label} is being traced; call outside jax.jit, jax.grad and jax.vmap")
        if array.is_deleted():
            raise Error(f"{label} has been deleted or donated")
        if getattr(array.dtype, "kind", None) not in tuple("biufc") and array.dtype != "bfloat16":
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

    def check_result(self, dtype: str, inputs: dict[str, Any]) -> None:
        narrowed = np.dtype(jax.dtypes.canonicalize_dtype(dtype))
        if narrowed.kind in "fc" or narrowed.name == dtype:
            return
        for label, array in inputs.items():
            given = dtype_name(array.dtype)
            if given in ("uint32", "int64", "uint64") and given != narrowed.name:
                raise Error(
                    f"JAX would narrow the {dtype} result to {narrowed}, which cannot hold the "
                    f"{given} of {label}; turn on jax_enable_x64, or cast the result with int32()"
                )

    def allocate(self, layout: Layout, like: Any) -> Any:
        # Unless 64-bit types are enabled, JAX cannot hold them, and the store narrows.
        dtype = np.dtype(jax.dtypes.canonicalize_dtype(layout.dtype))
        if self.gpu_of(like) is not None:
            # JAX's allocator knows when its own kernels are done with memory, and no other does.
            with jax.ensure_compile_time_eval():
                return jax.numpy.empty(layout.shape, dtype, device=next(iter(like.devices())))
        memory = np.empty(math.prod(layout.shape) * dtype.itemsize + _HOST_ALIGNMENT, np.uint8)
        return np.ndarray(layout.shape, dtype, memory, -memory.ctypes.data % _HOST_ALIGNMENT)

    def protect(self, given: list[Any], made: list[Any], gpu: int, stream: int) -> None:
        # JAX is told of the use, and then keeps the memory as it would for a step of its own.
        # Holding a capsule instead would forbid donating the array to the next step.
        arrays = [*given, *made]
        token = _token(next(iter(arrays[0].devices())))
        with jax.ensure_compile_time_eval():
            _use_after(jax.dlpack.from_dlpack(_Written(token, stream)), *arrays)

    def finish(self, array: Any, export: Any, like: Any, stream: int) -> Any:
        if not isinstance(array, np.ndarray):
            return jax.dlpack.from_dlpack(_Written(array, stream)) if array.size else array
        result = jax.dlpack.from_dlpack(array)
        (device,) = like.devices()
        return result if result.devices() == {device} else jax.device_put(result, device)


JAX = Jax()

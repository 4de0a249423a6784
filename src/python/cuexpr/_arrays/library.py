"""What the package needs of an array library, and how NumPy provides it."""

from typing import Any, NamedTuple

import numpy as np

from .._errors import Error


class Layout(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    in_fortran_order: bool
    may_be_missing: bool = False


class Library:
    """A stream is a CUDA stream's handle. A label names an array in messages."""

    def check(self, array: Any, label: str, is_output: bool) -> None:
        """Raises if the array cannot be used."""

    def gpu_of(self, array: Any) -> int | None:
        """CUDA's number for the GPU that holds the array, or None for host memory."""
        return None

    def current_stream(self, gpu: int) -> int | None:
        """Where the library queues its own work, or None if it orders each array by itself."""
        return None

    def export(self, array: Any, stream: int) -> Any:
        """The array as the core takes it: a NumPy array or a DLPack capsule."""
        raise NotImplementedError

    def check_result(self, dtype: str, inputs: dict[str, Any]) -> None:
        """Raises if the library has no type for a result of the `inputs`, which are by label."""

    def allocate(self, layout: Layout, like: Any) -> Any:
        """An uninitialised array, on the same device as `like`."""
        raise NotImplementedError

    def protect(self, given: list[Any], made: list[Any], gpu: int, stream: int) -> None:
        """Keeps GPU arrays' memory from being reused until the work on `stream` is done.

        Those in `made` come from `allocate`, on a current stream that now waits for that work.
        """

    def finish(self, array: Any, export: Any, like: Any, stream: int) -> Any:
        """What the caller gets for an output, whose writing is queued on `stream`."""
        return array


def refuse_type(label: str, dtype: object) -> Error:
    return Error(
        f"{label} holds {dtype}, but formulas take only bools, integers, and real or complex floats"
    )


class Numpy(Library):
    def check(self, array: Any, label: str, is_output: bool) -> None:
        dtype = array.dtype
        if dtype.kind not in "biufc" or dtype.itemsize > (16 if dtype.kind == "c" else 8):
            kinds = {"O": "Python objects", "S": "text", "T": "text", "U": "text"}
            raise refuse_type(label, kinds.get(dtype.kind, dtype))
        if is_output and not (isinstance(array, np.ndarray) and array.flags.writeable):
            raise Error(f"{label} is read-only")

    def export(self, array: Any, stream: int) -> Any:
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))

    def allocate(self, layout: Layout, like: Any) -> Any:
        return np.empty(layout.shape, layout.dtype, "F" if layout.in_fortran_order else "C")

    def finish(self, array: Any, export: Any, like: Any, stream: int) -> Any:
        if export is not array:
            array[...] = export
        return array


NUMPY = Numpy()

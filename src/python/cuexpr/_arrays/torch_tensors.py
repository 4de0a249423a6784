"""PyTorch's tensors."""

import weakref
from typing import Any

import torch
import torch.utils.dlpack

from .._errors import Error
from .._options import stream_handle
from .holding import Memory, hold
from .library import Layout, Library, refuse_type


def _memory_of(tensor: Any) -> Memory:
    storage = tensor.untyped_storage()
    base = tensor if tensor._base is None else tensor._base
    return Memory(storage, storage.nbytes(), weakref.ref(base))


class Torch(Library):
    def check(self, array: Any, label: str, is_output: bool) -> None:
        if array.requires_grad and torch.is_grad_enabled():
            raise Error(
                f"{label} needs gradients, which only evaluate without 'out' records; "
                "detach it, or call under torch.no_grad()"
            )
        if torch.jit.is_tracing():
            raise Error(f"{label} is being traced, but torch.jit.trace cannot record a formula")
        if torch._C._functorch.is_functorch_wrapped_tensor(array):
            raise Error(f"{label} is being transformed; call outside torch.func and torch.vmap")
        if torch.autograd.forward_ad.unpack_dual(array).tangent is not None:
            raise Error(
                f"{label} has a forward-mode tangent, which formulas don't carry; pass "
                "unpack_dual(x).primal, and use diff in the formula"
            )
        if any(getattr(array, "names", ())):
            raise Error(f"{label} has named dimensions; align them, and pass x.rename(None)")
        if array.dtype == torch.complex32 or array.is_quantized:
            raise refuse_type(label, array.dtype)
        if array.layout != torch.strided or array.is_nested:
            raise Error(f"{label} is not a dense tensor")
        if not (array.is_cuda or array.is_cpu):
            raise Error(f"{label} is on the device {array.device}; move it to the CPU or to CUDA")
        if is_output and (array.is_neg() or array.is_conj()):
            raise Error(f"{label} is a negated or conjugated view, which cannot be written to")

    def gpu_of(self, array: Any) -> int | None:
        return array.get_device() if array.is_cuda else None

    def current_stream(self, gpu: int) -> int:
        return stream_handle(torch.cuda.current_stream(gpu).cuda_stream)

    def export(self, array: Any, stream: int) -> Any:
        # DLPack would lose a lazy negation or conjugate. Unlike __dlpack__, to_dlpack orders no
        # streams, and takes a tensor on any GPU.
        return torch.utils.dlpack.to_dlpack(array.resolve_neg().resolve_conj())

    def allocate(self, layout: Layout, like: Any) -> Any:
        options = {"dtype": getattr(torch, layout.dtype), "device": like.device}
        if not layout.in_fortran_order:
            return torch.empty(layout.shape, **options)
        axes = tuple(reversed(range(len(layout.shape))))
        return torch.empty_permuted(layout.shape, axes, **options)

    def protect(self, given: list[Any], made: list[Any], gpu: int, stream: int) -> None:
        # Not by record_stream, which touches the stream again when the tensor is freed, however
        # long after the stream was destroyed, and which some allocators refuse foreign memory.
        hold(given, _memory_of, gpu, stream)

    def finish(self, array: Any, export: Any, like: Any, stream: int) -> Any:
        # Autograd then notices if a tensor that it saved has been overwritten.
        torch.autograd.graph.increment_version(array)
        return array


TORCH = Torch()

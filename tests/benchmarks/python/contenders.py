"""cuexpr and its peers behind one interface. Every call allocates its result.

Libraries are imported late: they read their settings then, and one may be missing.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import suite

Arrays = dict[str, Any]
Call = Callable[[], Any]


def set_up_environment(cache: str) -> None:
    for name in (
        "CUDA_CACHE_PATH",
        "CUPY_CACHE_DIR",
        "TORCHINDUCTOR_CACHE_DIR",
        "TRITON_CACHE_DIR",
    ):
        os.environ[name] = f"{cache}/{name}"
    os.environ.update(
        JAX_ENABLE_COMPILATION_CACHE="false",
        JAX_ENABLE_X64="true",
        XLA_PYTHON_CLIENT_PREALLOCATE="false",
        # A formula is one kernel, so a pool of compilers would only start up during our timings.
        TORCHINDUCTOR_COMPILE_THREADS="1",
    )


@dataclass
class Contender:
    version: str
    # Turns a formula and its inputs into a call. Compiling may be left to the first call.
    prepare: Callable[[str, Arrays], Call]
    # Waits for a result, and so for all the calls before it.
    wait: Callable[[Any], object]
    to_numpy: Callable[[Any], Any]
    from_cupy: Callable[[Any], Any] = lambda array: array
    on_gpu: bool = True


def _on_cupy_arrays(version: str, prepare: Callable[[str, Arrays], Call]) -> Contender:
    import cupy

    return Contender(
        version, prepare, lambda _: cupy.cuda.runtime.deviceSynchronize(), cupy.asnumpy
    )


def cuexpr_auto(fast: bool) -> Contender:
    import cuexpr

    def prepare(formula: str, inputs: Arrays) -> Call:
        return partial(cuexpr.Formula(formula, fast=fast).evaluate, inputs)

    return _on_cupy_arrays(cuexpr.__version__, prepare)


def cupy_eager() -> Contender:
    import cupy
    from cupyx.scipy.special import erf

    def prepare(formula: str, inputs: Arrays) -> Call:
        return partial(suite.for_python(formula, list(inputs), cupy, erf), *inputs.values())

    return _on_cupy_arrays(cupy.__version__, prepare)


def cupy_kernel() -> Contender:
    import cupy

    def prepare(formula: str, inputs: Arrays) -> Call:
        parameters = ", ".join(f"T {name}" for name in inputs)
        body = f"result = {suite.for_cpp(formula)}"
        kernel = cupy.ElementwiseKernel(
            parameters, "T result", body, "formula", preamble=suite.CPP_PREAMBLE
        )
        return partial(kernel, *inputs.values())

    return _on_cupy_arrays(cupy.__version__, prepare)


def torch_compile() -> Contender:
    import torch

    def prepare(formula: str, inputs: Arrays) -> Call:
        function = suite.for_python(formula, list(inputs), torch, torch.erf)
        return partial(torch.compile(function, fullgraph=True, dynamic=False), *inputs.values())

    return Contender(
        torch.__version__,
        prepare,
        wait=lambda _: torch.cuda.synchronize(),
        to_numpy=lambda tensor: tensor.cpu().numpy(),
        from_cupy=torch.from_dlpack,
    )


def jax_jit() -> Contender:
    import jax
    import jax.numpy as jnp
    import numpy as np

    def prepare(formula: str, inputs: Arrays) -> Call:
        function = suite.for_python(formula, list(inputs), jnp, jax.lax.erf)
        return partial(jax.jit(function), *inputs.values())

    return Contender(
        jax.__version__,
        prepare,
        wait=lambda array: array.block_until_ready(),
        to_numpy=np.asarray,
        from_cupy=jnp.from_dlpack,
    )


def numexpr_threads() -> Contender:
    import cupy
    import numexpr

    numexpr.set_num_threads(min(len(os.sched_getaffinity(0)), numexpr.MAX_THREADS))

    def prepare(formula: str, inputs: Arrays) -> Call:
        text = suite.for_numexpr(formula, next(iter(inputs.values())).dtype.name)
        return partial(numexpr.evaluate, text, inputs)

    return Contender(
        f"{numexpr.__version__}, {numexpr.get_num_threads()} threads",
        prepare,
        wait=lambda _: None,
        to_numpy=lambda array: array,
        from_cupy=cupy.asnumpy,
        on_gpu=False,
    )


OURS = ("exact", "fast")
COMPILERS = ("cupy-kernel", "torch.compile", "jax.jit")
MAKERS: dict[str, Callable[[], Contender]] = {
    "exact": partial(cuexpr_auto, fast=False),
    "fast": partial(cuexpr_auto, fast=True),
    "cupy-kernel": cupy_kernel,
    "torch.compile": torch_compile,
    "jax.jit": jax_jit,
    "cupy-eager": cupy_eager,
    "numexpr": numexpr_threads,
}

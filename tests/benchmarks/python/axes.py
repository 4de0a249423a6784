"""Times work along axes beside torch.compile and CuPy on a GPU, or beside NumPy on the CPU."""

import argparse
import concurrent.futures
import functools
import multiprocessing
import re
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import cuexpr

Shape = tuple[int, ...]


@dataclass
class Job:
    name: str
    formula: str
    peer: str
    """The same for PyTorch and NumPy. `m` is the module, and `amax` a maximum without an index."""
    shapes: dict[str, Shape]
    view: str = "x"
    """What the input `x` is of the array that is made for it."""
    dtype: str | None = None
    """If it is not run in both float types."""
    cupy_peer: str | None = None
    """The same for CuPy, which is `m` here. On a GPU the faster peer counts."""


def along(name: str, shape: Shape, axis: int | Shape = -1, view: str = "x") -> Job:
    keep = f"axis={axis}, keepdims=True"
    formula, peer = {
        "softmax": (
            f"p = exp(x - max(x, {keep})); p / sum(p, {keep})",
            f"(p := m.exp(x - m.amax(x, {keep}))) / m.sum(p, {keep})",
        ),
        "z-score": (
            f"(x - mean(x, {keep})) / std(x, {keep}, ddof=1)",
            f"(x - m.mean(x, {keep})) / m.std(x, {keep}, correction=1)",
        ),
        "log-sum-exp": (
            f"top = max(x, {keep}); top + log(sum(exp(x - top), {keep}))",
            f"(top := m.amax(x, {keep})) + m.log(m.sum(m.exp(x - top), {keep}))",
        ),
        "unit": (f"x / sqrt(sum(x*x, {keep}))", f"x / m.sqrt(m.sum(x*x, {keep}))"),
        "anomaly": (f"x - mean(x, {keep})", f"x - m.mean(x, {keep})"),
        "sum": (f"sum(x, axis={axis})", f"m.sum(x, axis={axis})"),
        "std": (f"std(x, axis={axis}, ddof=1)", f"m.std(x, axis={axis}, correction=1)"),
        "argmax": (f"argmax(x, axis={axis})", f"m.argmax(x, axis={axis})"),
    }[name]
    label = f"{name} {'x'.join(map(str, shape))}"
    label += "" if axis == -1 else f" along {axis}"
    return Job(label + ("" if view == "x" else f" {view}"), formula, peer, {"x": shape}, view)


def jobs(rows: int) -> Iterator[Job]:
    for name, lengths in {
        "softmax": (10, 128, 1000, 4096, 50257),
        "z-score": (50, 768, 4099),
        "log-sum-exp": (21, 1024),
        "unit": (2, 3, 384),
        "argmax": (37, 1000),
        "sum": (3, 1_000_003),
        "std": (100,),
    }.items():
        yield from (along(name, (rows // length, length)) for length in lengths)
    side = round(rows**0.5)
    yield along("softmax", (rows // 21 // 4096, 21, 4096), 1)
    yield along("z-score", (rows // 365 // 1001, 365, 1001), 1)
    yield along("anomaly", (side, side), 0)
    yield along("anomaly", (rows // 64 // 3136, 64, 3136), (0, 2))
    yield along("std", (rows,), 0)
    yield along("softmax", (500, rows // 500), view="x.T")
    yield along("sum", (side, side), (0, 1), view="x.T")

    def plain(name: str, text: str, shapes: dict[str, Shape], **more: str) -> Job:
        return Job(name, text, re.sub(r"\b([a-z]+)\(", r"m.\1(", text), shapes, **more)

    image = {"x": (rows // 3 // 2001, 2001, 3), "w": (3,)}
    yield plain("scale channels", "x*w + 1", image)
    yield plain("weigh channels", "sum(x*w, axis=-1)", image)
    yield plain("add a row of 100", "x + w", {"x": (rows // 100, 100), "w": (100,)})
    yield plain("cropped", "2*x + 1", {"x": (side, side)}, view="x[1:-1, 1:-2]")
    points = {"x": (rows // 64, 1), "y": (rows // 64, 1), "u": (256,), "v": (256,)}
    yield plain("nearest centre", "argmin((x - u)**2 + (y - v)**2, axis=1)", points)
    samples = {"x": (rows // 1024, 1), "u": (4001,)}
    yield plain("sum of kernels", "sum(exp(-8*(x - u)**2), axis=1)", samples)
    flat = {"x": (rows,)}
    yield plain("int64 // and %", "x // 3600 % 24", flat, dtype="int64")
    yield plain("int32 //", "x // 7", flat, dtype="int32")
    yield plain("uint8 mask", "(x > 20) & (x < 200)", flat, dtype="uint8")
    yield plain("int16 mask", "(x & 8) != 0", flat, dtype="int16")
    yield plain("bfloat16 in and out", "x*tanh(x) + 1", flat, dtype="bfloat16")

    turns = [(n, axis) for n in (1, -1) for axis in (0, 1)]
    rolled = " + ".join(f"roll(x, {n}, axis={axis})" for n, axis in turns) + " - 4*x"
    peer = rolled.replace("roll", "m.roll").replace("axis=", "")
    yield Job("Laplacian, wrapped", rolled, peer, {"x": (side, side)}, cupy_peer=peer)
    shifted = " + ".join(f"shift(x, {n}, axis={axis}, fill=0)" for n, axis in turns) + " - 4*x"
    peer = "(p := pad(x))[:-2, 1:-1] + p[1:-1, :-2] + p[2:, 1:-1] + p[1:-1, 2:] - 4*x"
    yield Job("Laplacian, zero edges", shifted, peer, {"x": (side - 1, side + 3)})
    yield Job("look up in 300", "t[i]", "t[i]", {"i": (rows,), "t": (300,)}, cupy_peer="t[i]")
    tables = {"x": (rows,), "xp": (300,), "fp": (300,)}
    call = "interp(x, xp, fp)"
    yield Job("interp in 300", call, call, tables, cupy_peer=f"m.{call}")
    for dtype in "complex64", "complex128":
        for text in "x*w + x", "x/(w + 1)", "abs(exp(x)*w)":
            job = plain(
                f"complex {text}", text, {"x": (rows // 2,), "w": (rows // 2,)}, dtype=dtype
            )
            job.cupy_peer = job.peer
            yield job


def inputs_of(job: Job, dtype: str, module: Any) -> dict[str, Any]:
    def random(shape: Shape) -> Any:
        if module is np:
            values = np.random.default_rng(len(shape)).random(shape)
        else:
            values = module.rand(shape, dtype=module.float64, device="cuda")
        if "complex" in dtype:
            return module.asarray(values + 1j * (1 - values) ** 2, dtype=getattr(module, dtype))
        top = 1 if "float" in dtype else np.iinfo(dtype).max // 2
        return module.asarray(values * top, dtype=getattr(module, dtype))

    inputs = {name: random(shape) for name, shape in job.shapes.items()}
    if "xp" in inputs:
        inputs["xp"] = module.cumsum(inputs["xp"] + 0.1, 0) / 170
    if "i" in inputs:
        return inputs | {"i": module.asarray(inputs["i"] * 299, dtype=module.int32)}
    return inputs | {"x": eval(job.view, {}, inputs)}


def torch_interp(x: Any, xp: Any, fp: Any) -> Any:
    import torch

    x = x.clamp(xp[0], xp[-1])
    j = (torch.bucketize(x, xp, right=True) - 1).clamp(0, len(xp) - 2)
    return fp[j] + (x - xp[j]) * (fp[j + 1] - fp[j]) / (xp[j + 1] - xp[j])


def peer_of(job: Job, module: Any) -> Callable[..., Any]:
    text = f"lambda {', '.join(job.shapes)}: {job.peer}"
    if module is np:
        return eval(text, {"m": np, "interp": np.interp, "pad": lambda x: np.pad(x, 1)})
    pad = functools.partial(module.nn.functional.pad, pad=(1, 1, 1, 1))
    peer = eval(text, {"m": module, "interp": torch_interp, "pad": pad})
    module.compiler.reset()  # or after a few functions it would stop compiling them
    return module.compile(peer, dynamic=False, fullgraph=True)


def cupy_milliseconds(job: Job, inputs: dict[str, Any]) -> float:
    import cupy

    if job.cupy_peer is None:
        return float("inf")
    peer = eval(f"lambda {', '.join(inputs)}: {job.cupy_peer}", {"m": cupy})
    if inputs.keys() == {"x", "w"}:  # CuPy fuses only what is elementwise
        peer = cupy.fuse(kernel_name="peer")(peer)
    call = functools.partial(peer, *map(cupy.from_dlpack, inputs.values()))
    call()
    return gpu_milliseconds(call)


def check(got: Any, expected: Any, module: Any) -> None:
    tolerance = 1e-2 if got.itemsize == 2 else 1e-3
    got, expected = (module.asarray(each, dtype=module.complex128) for each in (got, expected))
    differs = ~module.isclose(got, expected, rtol=tolerance, atol=1e-4)
    # An index may differ where two values are within rounding of each other.
    assert got.shape == expected.shape and differs.sum() <= 1e-4 * np.prod(got.shape)


def gpu_milliseconds(call: Callable[[], object]) -> float:
    """The calls are queued behind a wait, so that the host's time doesn't count."""
    import torch

    events = [torch.cuda.Event(enable_timing=True) for _ in range(10)]
    torch.cuda._sleep(30_000_000)
    for event in events:
        call()
        event.record()
    torch.cuda.synchronize()
    return statistics.median(map(torch.cuda.Event.elapsed_time, events, events[1:]))


def cpu_milliseconds(call: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        call()
        return 1e3 * (time.perf_counter() - start)

    return statistics.median(once() for _ in range(3))


def fill_compiler_cache(job: Job, dtype: str) -> None:
    import torch

    peer_of(job, torch)(**inputs_of(job, dtype, torch))
    torch.cuda.empty_cache()


def measure(job: Job, dtype: str, module: Any) -> list[float]:
    """The peer's time, and then that of the CPU, or those of the tiers, the better, and `auto`."""
    inputs, peer = inputs_of(job, dtype, module), peer_of(job, module)

    def call(**options: str) -> Callable[[], Any]:
        formula = cuexpr.Formula(job.formula)  # a new one, which has no kernel yet
        out = module.empty_like(inputs["x"]) if dtype == "bfloat16" else None
        return lambda: formula.evaluate(inputs, out=out, **options)

    if module is np:
        on_cpu = call(device="cpu")
        check(on_cpu(), peer(**inputs), module)
        return [cpu_milliseconds(lambda: peer(**inputs)), cpu_milliseconds(on_cpu)]

    interpreted, compiled, auto = call(dispatch="switch"), call(dispatch="jit"), call()
    check(interpreted(), peer(**inputs), module)
    assert (interpreted() == compiled()).all(), "the tiers differ"
    # A pass may be compiled before the kernel that joins it with others, so wait for both.
    settled = time.perf_counter() + 0.6
    while time.perf_counter() < settled:
        auto()
    times = [gpu_milliseconds(each) for each in (lambda: peer(**inputs), interpreted, compiled)]
    times[0] = min(times[0], cupy_milliseconds(job, inputs))
    return [*times, min(times[1:]), gpu_milliseconds(auto)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["gpu", "cpu"])
    parser.add_argument("--rows", type=int, default=1 << 26)
    parser.add_argument("--only", default="", help="a pattern for the jobs' names")
    options = parser.parse_args()
    cases = [
        (job, dtype)
        for job in jobs(options.rows)
        for dtype in ([job.dtype] if job.dtype else ["float32", "float64"])
        if re.search(options.only, job.name) and (options.device, dtype) != ("cpu", "bfloat16")
    ]
    module: Any = np
    if options.device == "gpu":
        import torch as module

        with concurrent.futures.ProcessPoolExecutor(
            12, multiprocessing.get_context("spawn")
        ) as pool:
            list(pool.map(fill_compiler_cache, *zip(*cases, strict=True)))
        print(module.cuda.get_device_name(), "PyTorch", module.__version__)

    ways = ["CPU"] if module is np else ["interpreter", "compiled", "better", "auto"]
    print(f"{'job':<44}{'type':<9}{'peer ms':>8}", *(f"{way:>12}" for way in ways))
    table = []
    for job, dtype in cases:
        peer, *times = measure(job, dtype, module)
        table.append([each / peer for each in times])
        print(
            f"{job.name:<44}{dtype:<9}{peer:>8.3f}", *(f"{r:>12.2f}" for r in table[-1]), flush=True
        )
    for name, summary in {"geometric mean": statistics.geometric_mean, "worst": max}.items():
        print(f"{name:<61}", *(f"{summary(column):>12.2f}" for column in zip(*table, strict=True)))


if __name__ == "__main__":
    main()

"""Times many fits of a 2-D Gaussian: on a GPU beside Gpufit, or on the CPU beside curve_fit."""

import argparse
import ctypes
from typing import Any

import numpy as np

import cuexpr
from timing import median_seconds

MODEL = "a*exp(-((x - x0)^2 + (y - y0)^2)/(2*s^2)) + c"
NAMES = ("a", "x0", "y0", "s", "c")
TOLERANCE = 1e-4


def gaussian(grid: Any, a: Any, x0: Any, y0: Any, s: Any, c: Any) -> Any:
    return a * np.exp(-((grid[1] - x0) ** 2 + (grid[0] - y0) ** 2) / (2 * s * s)) + c


def problem(xp: Any, side: int, fits: int) -> tuple[Any, Any, Any]:
    """The points' coordinates, noisy images, and starts within 20% of the truth."""
    random = xp.random.default_rng(1)
    grid = xp.indices((side, side), dtype="float32").reshape(2, -1)
    centre = (side - 1) / 2
    usual = xp.asarray([500, centre, centre, side / 5, 10])
    truth = (usual * random.uniform(0.9, 1.1, (fits, 5))).astype("float32")
    images = gaussian(grid, *truth.T[..., None])
    images += xp.sqrt(images) * random.standard_normal(images.shape, dtype="float32")
    return grid, images, (truth * random.uniform(0.8, 1.2, truth.shape)).astype("float32")


def mean_loss(grid: Any, images: Any, values: Any) -> float:
    residuals = gaussian(grid, *(each[:, None] for each in values)) - images
    return float((residuals**2).mean(dtype="float64"))


def by_gpufit(library: str, images: Any, starts: Any) -> tuple[float, Any]:
    import cupy

    fits, points = images.shape
    values = starts.copy()
    states, squares, iterations = (cupy.empty(fits, kind) for kind in "ifi")
    call = ctypes.CDLL(library).gpufit_cuda_interface
    size, address = ctypes.c_size_t, lambda array: ctypes.c_void_p(array.data.ptr)

    def run() -> None:
        values[...] = starts
        shape = size(fits), size(points), address(images), None
        options = 1, ctypes.c_float(TOLERANCE), 25, (ctypes.c_int * 5)(*[1] * 5), 0, size(0), None
        assert call(*shape, *options, *map(address, (values, states, squares, iterations))) == 0
        cupy.cuda.Device().synchronize()

    return median_seconds(run, 5), values.T


def by_curve_fit(grid: Any, images: Any, starts: Any) -> tuple[float, Any]:
    """It fits only the first few, and scales its time."""
    from scipy.optimize import curve_fit

    few = list(zip(images[:500], starts.astype(float), strict=False))
    values = []

    def run() -> None:
        values[:] = [curve_fit(gaussian, grid, *each, ftol=TOLERANCE)[0] for each in few]

    return median_seconds(run, 3) * len(images) / len(few), np.array(values).T


def compare(options: argparse.Namespace, side: int) -> None:
    xp: Any = np
    if options.device == "gpu":
        import cupy as xp
    grid, images, starts = problem(xp, side, options.fits)

    def ours() -> Any:
        inputs, start = {"y": grid[0], "x": grid[1]}, dict(zip(NAMES, starts.T, strict=True))
        settings = {"dtype": "float32", "tolerance": TOLERANCE, "device": options.device}
        return cuexpr.fit(MODEL, inputs, images, start, axis=1, **settings)

    first, own, found = median_seconds(ours, 1), median_seconds(ours, 5), ours()
    print(
        f"{side}x{side}: {1e3 * own:.2f} ms, and {1e3 * first:.0f} ms the first time;",
        f"{float(found.converged.mean()):.3%} converged,",
        f"in {float(found.iterations.mean()):.1f} passes and at most {int(found.iterations.max())}",
        flush=True,
    )
    if xp is np:
        peer, values = by_curve_fit(grid, images, starts)
    else:
        peer, values = by_gpufit(options.gpufit, images, starts)
    count = len(values[0])
    losses = [
        mean_loss(grid, images[:count], [each[:count] for each in fitted])
        for fitted in (found.values.values(), values)
    ]
    print(f"  the peer: {1e3 * peer:.1f} ms, {peer / own:.1f} times as long; losses {losses}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["gpu", "cpu"])
    parser.add_argument("--fits", type=int, default=1 << 20)
    parser.add_argument("--gpufit", help="Gpufit's shared library, for the GPU")
    options = parser.parse_args()
    for side in (5, 15):
        compare(options, side)


if __name__ == "__main__":
    main()

"""Times `fit` against SciPy's curve_fit, and batches from their strings to their losses."""

import argparse
import random
import runpy
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from scipy.optimize import curve_fit

import cuexpr

MODELS = runpy.run_path(str(Path(__file__).resolve().parents[2] / "python/fit_models.py"))["MODELS"]
VARIABLES = "wxyz"


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return 1e3 * (time.perf_counter() - start), result


def median_milliseconds(call: Callable[[], Any], repeats: int) -> float:
    return statistics.median(timed(call)[0] for _ in range(repeats))


def to_host(array: Any) -> Any:
    return array if isinstance(array, np.ndarray) else array.get()


def routes(library: Any) -> Iterator[tuple[str, Any, str]]:
    yield "NumPy, cpu", np, "cpu"
    if cuexpr.gpus():
        yield "NumPy, gpu", np, "gpu"
        yield "NumPy, auto", np, "auto"
    if library is not np:
        yield "CuPy", library, "auto"


def compare_fits(library: Any, rows: int, repeats: int) -> None:
    print(f"fit on {rows} float64 rows, against one call of SciPy {scipy.__version__}'s curve_fit")
    print(
        f"{'model':<13}{'arrays':<13}{'passes':>7}{'first ms':>10}{'ms':>9}{'SciPy ms':>10}  ratio"
    )
    for name, model in MODELS.items():
        x, y = model.sample(rows)
        start = list(model.start.values())
        theirs, (values, covariance) = timed(partial(curve_fit, model.function, x, y, start))
        errors = np.sqrt(np.diag(covariance))
        for route, arrays, device in routes(library):
            inputs, target = {"x": arrays.asarray(x)}, arrays.asarray(y)
            call = partial(cuexpr.fit, model.text, inputs, target, model.start, device=device)
            first, result = timed(call)
            if not (
                result.converged
                and np.allclose(list(result.values.values()), values, rtol=0, atol=0.1 * errors)
                and np.allclose(list(result.standard_errors.values()), errors, rtol=1e-3, atol=0)
            ):
                raise SystemExit(f"{name}, {route}: {result}, but SciPy has {values}, {errors}")
            ours = median_milliseconds(call, repeats)
            times = f"{first:>10.1f}{ours:>9.1f}{theirs:>10.0f}{theirs / ours:>7.1f}"
            print(f"{name:<13}{route:<13}{result.iterations:>7}{times}", flush=True)


def random_formula(number: Callable[[], str], depth: int = 0) -> str:
    """A tree of 41 nodes on average."""
    if depth == 6 or (depth > 0 and random.random() < 0.15):
        return random.choice(VARIABLES) if random.random() < 0.7 else number()
    operand = partial(random_formula, number, depth + 1)
    if random.random() < 0.2:
        return f"{random.choice(['sin', 'cos', 'tanh'])}({operand()})"
    return f"({operand()} {random.choice('++--**/')} {operand()})"


def random_columns(library: Any, rows: int) -> dict[str, Any]:
    columns = np.random.default_rng(1).uniform(0.2, 1, (5, rows)).astype(np.float32)
    return dict(zip([*VARIABLES, "target"], map(library.asarray, columns), strict=True))


def check_losses(texts: list[str], inputs: dict[str, Any], losses: Any) -> None:
    for index in range(0, len(texts), len(texts) // 50 + 1):
        alone = float(cuexpr.evaluate(f"mean(({texts[index]} - target)^2)", inputs))
        if losses[index] != (np.inf if np.isnan(alone) else alone):
            raise SystemExit(f"{texts[index]} has the loss {losses[index]}, but {alone} alone")


def time_losses(library: Any, formulas: int, rows: int, repeats: int) -> None:
    inputs = random_columns(library, rows)

    def losses_of(batch: cuexpr.Batch) -> Any:
        return to_host(batch.loss(inputs, "target"))

    times = []
    for _ in range(1 + repeats):
        texts = [random_formula(lambda: f"{random.uniform(0.1, 2):.4f}") for _ in range(formulas)]
        parsing, batch = timed(partial(cuexpr.Batch, texts))
        first, losses = timed(partial(losses_of, batch))
        again, _ = timed(partial(losses_of, batch))
        check_losses(texts, inputs, losses)
        freeing = time.perf_counter()
        del batch
        times.append(
            (parsing + first, parsing, first, again, 1e3 * (time.perf_counter() - freeing))
        )
    print(f"\n{formulas} new formulas over {rows} float32 rows of {library.__name__}, in ms")
    stages = "strings to losses", "  parsing", "  first call", "another call", "freeing"
    for stage, column in zip(stages, zip(*times[1:], strict=True), strict=True):
        print(f"{stage:<20}{statistics.median(column):>10.2f}")


def time_batch_fit(library: Any, formulas: int, rows: int) -> None:
    inputs = random_columns(library, rows)
    texts = [f"a*{random_formula(lambda: 'b')} + c" for _ in range(formulas)]
    batch = cuexpr.Batch(texts, ["a", "b", "c"])
    before = to_host(batch.loss(inputs, "target", values=[1, 1, 0]))
    fitting, fits = timed(partial(batch.fit, inputs, "target", [1, 1, 0], max_iterations=20))
    finite = np.isfinite(fits.loss)
    if not finite.any() or (fits.loss[finite] > before[finite] * (1 + 1e-6)).any():
        raise SystemExit("Batch.fit made a loss worse")
    print(f"\nBatch.fit of {formulas} new formulas over {rows} rows, in at most 20 passes")
    print(f"{fitting:.1f} ms, {fits.iterations.mean():.1f} passes on average")
    for status, count in zip(*np.unique(fits.status, return_counts=True), strict=True):
        print(f"{status:<20}{count:>10}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10**7, help="for fit")
    parser.add_argument("--formulas", type=int, default=10_000)
    parser.add_argument("--batch-rows", type=int, default=131_072)
    parser.add_argument("--batch-fit-rows", type=int, default=4096)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    library: Any = np
    if gpus := cuexpr.gpus():
        import cupy as library

        print(gpus[0].name)
        float(cuexpr.evaluate("sum(x)", {"x": library.ones(1)}))  # starts CUDA
    random.seed(1)
    compare_fits(library, options.rows, options.repeats)
    time_losses(library, options.formulas, options.batch_rows, options.repeats)
    time_batch_fit(library, options.formulas, options.batch_fit_rows)


if __name__ == "__main__":
    main()

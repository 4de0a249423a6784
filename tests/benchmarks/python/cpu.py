"""Times the CPU against numexpr or torch.compile on the suite, and against NumPy on shapes."""

import argparse
import importlib
import os
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numexpr
import numpy as np

import cuexpr
import suite
from timing import median_seconds

Arrays = dict[str, Any]


@dataclass
class Case:
    name: str
    formula: str
    inputs: Arrays
    output: Any
    peer: Callable[[], object]


def suite_cases(columns: Arrays, output: Any) -> Iterator[Case]:
    for name, formula in suite.formulas().items():
        if "erf" in formula:  # numexpr has none
            continue
        inputs = suite.used(formula, columns)
        text = suite.for_numexpr(formula, output.dtype.name)
        peer = partial(numexpr.evaluate, text, inputs, out=output, casting="safe")
        yield Case(name, formula, inputs, output, peer)


def torch_cases(columns: Arrays, output: Any) -> Iterator[Case]:
    import torch

    def writing(function: Callable[..., Any]) -> Callable[..., Any]:
        return torch.compile(lambda out, *arrays: out.copy_(function(*arrays)), dynamic=False)

    for name, formula in suite.formulas().items():
        torch.compiler.reset()
        inputs = suite.used(formula, columns)
        compiled = writing(suite.for_python(formula, list(inputs), torch, torch.erf))
        peer = partial(compiled, *map(torch.from_numpy, (output, *inputs.values())))
        yield Case(name, formula, inputs, output, peer)


def shape_cases(columns: Arrays, output: Any) -> Iterator[Case]:
    def table(array: Any, width: int) -> Any:
        return array[: array.size // width * width].reshape(-1, width)

    def added(name: str, x: Any, y: Any) -> Case:
        out = table(output, x.shape[1])
        return Case(name, "x+y", {"x": x, "y": y}, out, partial(np.add, x, y, out=out))

    a, b = columns["a"], columns["b"]
    total = output[:1].reshape(())
    yield Case("sum", "sum(x)", {"x": a}, total, partial(np.sum, a, out=total))
    yield Case("max", "max(x)", {"x": a}, total, partial(np.max, a, out=total))
    square = 1 << (a.size.bit_length() // 2)
    for width in (square, 32, 3):
        x = table(a, width)
        yield added(f"Nx{width} + row", x, b[:width])
        yield added(f"Nx{width} + column", x, b[: len(x), None])
        yield added(f"Nx{width} + transposed", x, b[: x.size].reshape(width, -1).T)
        for axis in (0, 1):
            out = output[: x.shape[1 - axis]]
            # Down a long first axis, NumPy's float32 sum is too rough to check against.
            peer = partial(np.sum, x, axis, np.float64 if axis == 0 else None, out)
            yield Case(
                f"Nx{width} sum axis {axis}",
                f"sum(x, axis={axis})",
                {"x": x},
                out,
                peer,
            )


def check(case: Case, ours: Callable[[], object]) -> None:
    case.peer()
    expected = case.output.flatten()
    case.output[...] = np.nan
    ours()
    actual = case.output.reshape(-1)
    tolerance = np.finfo(actual.dtype).eps ** 0.7
    step = 1 << 16
    for at in range(0, actual.size, step):
        wanted = expected[at : at + step]
        if not (abs(actual[at : at + step] - wanted) <= tolerance * (1 + abs(wanted))).all():
            raise SystemExit(f"{case.name}: the results differ")


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1 << 26)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--shapes",
        action="store_true",
        help="broadcasts and sums, against NumPy's one thread",
    )
    parser.add_argument("--torch", action="store_true", help="the suite, against torch.compile")
    return parser.parse_args()


def main() -> None:
    options = read_options()
    numexpr.set_num_threads(options.threads)
    if numexpr.get_num_threads() != options.threads:
        raise SystemExit("numexpr refused that many threads")

    peer, cases = (np, shape_cases) if options.shapes else (numexpr, suite_cases)
    if options.torch:
        peer, cases = importlib.import_module("torch"), torch_cases
        peer.set_num_threads(options.threads)
    print(f"{options.rows} rows, {options.threads} threads, {peer.__name__} {peer.__version__}")
    print(f"{'case':<22}{'type':<9}{'cuexpr ms':>10}{'GB/s':>7}{'peer ms':>10}{'speed-up':>10}")
    random = np.random.default_rng(1)
    ratios = []
    for dtype in suite.DTYPES:
        columns = {name: 0.2 + 0.8 * random.random(options.rows, dtype) for name in "abcd"}
        output = np.empty(options.rows, dtype)
        for case in cases(columns, output):
            formula = cuexpr.Formula(case.formula)
            call = partial(
                formula.evaluate,
                case.inputs,
                out=case.output,
                device="cpu",
                threads=options.threads,
            )
            check(case, call)
            ours = 1e3 * median_seconds(call, options.repeats)
            theirs = 1e3 * median_seconds(case.peer, options.repeats)
            rate = sum(array.nbytes for array in (*case.inputs.values(), case.output)) / ours / 1e6
            ratios.append(theirs / ours)
            figures = f"{ours:>10.3f}{rate:>7.1f}{theirs:>10.3f}{ratios[-1]:>10.2f}"
            print(f"{case.name:<22}{dtype:<9}{figures}", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()

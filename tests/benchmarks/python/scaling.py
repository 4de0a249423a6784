"""Measures how each feature's time and memory grow with its size, on the CPU.

Each job runs at a size and at ten times that size, in a process of its own, from a new formula to
its result. Where the size has a limit, the job is also tried beyond it.
"""

import argparse
import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import cuexpr

Work = Callable[[], object]
RANDOM = np.random.default_rng(0)


def evaluating(text: str, **inputs: Any) -> Work:
    return partial(cuexpr.evaluate, text, inputs, device="cpu")


def masked(*shape: int) -> Any:
    return np.ma.array(RANDOM.random(shape), mask=RANDOM.random(shape, "float32") < 0.1)


def steps(statement: str, count: int) -> str:
    """`statement` assigns to y, and may hold its own number as {k}."""
    return "y = x\n" + "\n".join(statement.format(k=k) for k in range(count))


def long_formula(statement: str, x: Any) -> Callable[[int], Work]:
    tables = {"t": np.arange(300.0), "n": np.arange(300), "i": np.arange(len(x))}
    return lambda count: evaluating(steps(statement, count), x=x, **tables)


def interpolation(knots: int) -> Work:
    x = RANDOM.uniform(0, knots, 1000)
    return evaluating("interp(x, t, t)", x=x, t=np.arange(float(knots)))


def many_fits(count: int) -> Work:
    t = np.linspace(0, 1, 32)
    y = 2 * np.exp(-3 * t) + RANDOM.normal(0, 0.01, (count, t.size))
    return partial(cuexpr.fit, "a*exp(-k*t)", {"t": t}, y, {"a": 1, "k": 1}, axis=1, device="cpu")


def robust_fit(rows: int) -> Work:
    t = np.linspace(0, 1, rows)
    y = 2 * np.exp(-3 * t) + RANDOM.normal(0, 0.01, rows)
    start = {"a": 1, "k": 1}
    return partial(cuexpr.fit, "a*exp(-k*t)", {"t": t}, y, start, loss="huber", device="cpu")


def on_lines(text: str, make: Callable[..., Any] = RANDOM.standard_normal) -> Callable[[int], Work]:
    return lambda elements: evaluating(text, x=make(elements).reshape(-1, 1000))


class Job(NamedTuple):
    make: Callable[[int], Work]
    size: int
    beyond_limit: int | None = None


FEW = RANDOM.random(64)
JOBS = {
    "elements, softmax": Job(on_lines("w = exp(x); w/sum(w, axis=1, keepdims=True)"), 10**7),
    "elements, std with a mask": Job(on_lines("std(x, axis=0)", masked), 10**7),
    "elements, stencil": Job(on_lines("roll(x, 1, axis=0) + shift(x, 1, axis=1)"), 10**7),
    "elements, complex": Job(on_lines("abs(sum(exp(1j*x)))"), 10**7),
    "elements, noise": Job(on_lines("sum(normal(1, int64(1e9*x)))"), 10**7),
    "knots of interp": Job(interpolation, 10**7),
    "rows of a robust fit": Job(robust_fit, 10**6),
    "many fits": Job(many_fits, 10**5),
    "steps with a mask": Job(long_formula("y = coalesce(y*{k}, x)", masked(64)), 10**4, 10**6),
    "complex steps": Job(long_formula("y = y*x + {k}j", FEW + 1j), 2_000, 200_000),
    "shifts": Job(long_formula("y = y + roll(x, {k})", np.zeros(10_000)), 400, 5_000),
    "look-ups": Job(long_formula("y = y + t[i + {k}]", FEW), 1_500, 10**6),
    "checked look-ups": Job(long_formula("y = y + n[i + {k}//1000]", FEW), 1_500, 10**6),
    "calls of interp": Job(long_formula("y = interp(y + {k}, t, t)", FEW), 1_000, 10**5),
    "calls of normal": Job(long_formula("y = y + normal(1, i, {k})", FEW), 1_000, 10**6),
    "reductions": Job(long_formula("y = y + var(x*{k})", FEW), 1_000, 10**5),
}


def mebibytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024


def measure(name: str, size: int) -> tuple[float, float, str]:
    """The seconds, the growth of memory over the inputs', and the error if there is one."""
    work = JOBS[name].make(size)
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    before, start, refusal = mebibytes("VmRSS"), time.perf_counter(), ""
    try:
        work()
    except cuexpr.Error as error:
        refusal = str(error).splitlines()[0]
    return time.perf_counter() - start, mebibytes("VmHWM") - before, refusal


def measure_apart(name: str, size: int, is_refused: bool) -> str:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        seconds, memory, refusal = process.submit(measure, name, size).result()
    if bool(refusal) != is_refused or (is_refused and "limit" not in refusal):
        raise SystemExit(f"{name}, {size}: {refusal or 'it was not refused'}")
    return f"{seconds:>9.3f}{memory:>7.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=JOBS, help="by default, all")
    headings = "".join(f"{heading:>9}{'MiB':>7}" for heading in ("s", "10x, s", "refusal"))
    print(f"{'job':<28}{'size':>10}{headings}")
    for name in parser.parse_args().jobs:
        job = JOBS[name]
        sizes = [job.size, 10 * job.size, job.beyond_limit]
        cells = [measure_apart(name, size, size == job.beyond_limit) for size in sizes if size]
        print(f"{name:<28}{job.size:>10}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()

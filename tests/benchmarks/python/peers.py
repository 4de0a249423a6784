"""Times cuexpr on a GPU beside CuPy, torch.compile, jax.jit and numexpr."""

import argparse
import math
import random
import statistics
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

import contenders
import suite
from contenders import COMPILERS, OURS, Arrays, Call, Contender

Contenders = dict[str, Contender]

FIRST_CALL_ROWS = 1 << 20
SMALL_CALL_ROWS = 1 << 10
CPU_ROWS = 1 << 23
# Dispatch::Auto compiles only once that has paid for itself, and some formulas never do.
MOST_SECONDS_TO_SETTLE = 2.0

say = partial(print, flush=True)
failures: list[str] = []


@contextmanager
def surviving(what: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        failures.append(what)
        say(f"FAILED {what}\n{traceback.format_exc(limit=-2)[-800:]}")


def random_columns(rows: int, dtype: str) -> Arrays:
    import cupy

    columns = {name: cupy.random.uniform(0.2, 1.0, rows, dtype=dtype) for name in "abcd"}
    cupy.cuda.runtime.deviceSynchronize()
    return columns


def inputs_for(contender: Contender, formula: str, columns: Arrays) -> Arrays:
    rows = None if contender.on_gpu else CPU_ROWS
    return {k: contender.from_cupy(v[:rows]) for k, v in suite.used(formula, columns).items()}


def poison_next_result(like: Any) -> None:
    """CuPy's pool would otherwise hand out the memory of an earlier, right, result."""
    import cupy

    cupy.full_like(like, np.nan)
    cupy.cuda.runtime.deviceSynchronize()


def check(name: str, contender: Contender, formula: str, inputs: Arrays, result: Any) -> None:
    """Compares some 4,000 rows with NumPy's, in float64."""
    rows = slice(None, None, len(result) // 4096 + 1)
    sample = [contender.to_numpy(array[rows]) for array in inputs.values()]
    reference = suite.for_python(formula, list(inputs), np, np.vectorize(math.erf))
    expected = reference(*(array.astype(np.float64) for array in sample))
    actual = contender.to_numpy(result[rows])
    if actual.dtype != sample[0].dtype:
        raise TypeError(f"the result is {actual.dtype}")
    # Fast float32 sines have an absolute error, which haversine multiplies by 12,742.
    tolerance = 1e-9 if actual.dtype == np.float64 else 2e-2 if name == "fast" else 1e-4
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def seconds_a_call(contender: Contender, call: Call, count: int) -> float:
    start = time.perf_counter()
    for _ in range(count - 1):
        call()
    contender.wait(call())
    return (time.perf_counter() - start) / count


def last_tier() -> str:
    import cuexpr

    return cuexpr.last_call().dispatch


def settle(contender: Contender, call: Call) -> str:
    deadline = time.perf_counter() + MOST_SECONDS_TO_SETTLE
    while True:
        seconds_a_call(contender, call, 10)
        if last_tier() == "jit" or time.perf_counter() > deadline:
            return last_tier()


def row(first: str, second: str, cells: list[str]) -> str:
    return f"{first:<14}{second:<8}" + "".join(f"{cell:>14}" for cell in cells)


def cells_of(times: dict[str, float], field: Contenders) -> list[str]:
    return [f"{1e3 * times[name]:.3f}" if name in times else "-" for name in field]


def entrants(field: Contenders, formula: str) -> Contenders:
    return {name: c for name, c in field.items() if name != "numexpr" or "erf" not in formula}


def steady_case(field: Contenders, case: str, formula: str, columns: Arrays) -> Any:
    """Returns each contender's seconds a call, and the tiers that ours ran."""
    timers, tiers = {}, {}
    for name, contender in entrants(field, formula).items():
        with surviving(f"steady {case} {name}"):
            inputs = inputs_for(contender, formula, columns)
            call = contender.prepare(formula, inputs)
            if name in OURS:
                tiers[name] = settle(contender, call)
            poison_next_result(columns["a"])
            check(name, contender, formula, inputs, call())
            count = math.ceil(0.02 / seconds_a_call(contender, call, 2))
            scale = len(columns["a"]) / len(next(iter(inputs.values())))
            timers[name] = partial(seconds_a_call, contender, call, count), scale

    # A long run makes a card lower its clock, so the contenders rest first, and take turns.
    rounds: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(3):
        for name, (timer, scale) in timers.items():
            time.sleep(0.015)
            rounds[name].append(scale * timer())
            if name in OURS and last_tier() not in tiers[name]:
                tiers[name] += f">{last_tier()}"
    return {name: statistics.median(times) for name, times in rounds.items()}, tiers


def steady(field: Contenders, formulas: dict[str, str], rows: int) -> None:
    say(f"\nSteady state: ms a call on {rows} rows; numexpr's are scaled up from {CPU_ROWS} rows")
    say(row("formula", "type", [*field, "tiers", "fast/best"]))
    ratios = []
    for dtype in suite.DTYPES:
        columns = random_columns(rows, dtype)
        for case, formula in formulas.items():
            with surviving(f"steady {case} {dtype}"):
                times, tiers = steady_case(field, f"{case} {dtype}", formula, columns)
                best = min((times[name] for name in times if name not in OURS), default=math.nan)
                ratios.append(times.get("fast", math.nan) / best)
                notes = ["/".join(tiers.values()), f"{ratios[-1]:.3f}"]
                say(row(case, dtype, cells_of(times, field) + notes))
    say(f"fast over the fastest peer: worst {np.max(ratios):.3f}")


def first_result(name: str, contender: Contender, formula: str, columns: Arrays) -> float:
    fresh = f"({formula})*{random.uniform(1, 2):.6f}"
    inputs = inputs_for(contender, fresh, columns)
    poison_next_result(columns["a"])
    start = time.perf_counter()
    call = contender.prepare(fresh, inputs)
    result = call()
    contender.wait(result)
    seconds = time.perf_counter() - start
    check(name, contender, fresh, inputs, result)
    return seconds


def first_results_in_a_loop(contender: Contender, formula: str, columns: Arrays) -> float:
    """With no check between the formulas to empty the processor's caches. The last is checked."""
    inputs = inputs_for(contender, formula, columns)
    samples = []
    for fresh in [f"({formula})*{random.uniform(1, 2):.6f}" for _ in range(21)]:
        start = time.perf_counter()
        result = contender.prepare(fresh, inputs)()
        contender.wait(result)
        samples.append(time.perf_counter() - start)
    check("exact", contender, fresh, inputs, result)
    return statistics.median(samples)


def first_call(field: Contenders, formulas: dict[str, str], _rows: int) -> None:
    say(f"\nFirst call: ms from a new string to its finished result, on {FIRST_CALL_ROWS} rows")
    say("Ours are medians of 5 new formulas, and `in a loop` is exact's for 21 back to back.")
    say("torch.compile, by far the slowest, is timed in float32 only.")
    say(row("formula", "type", [*field, "in a loop", "over exact", "over loop"]))
    ratios: dict[str, list[float]] = {"exact": [], "in a loop": []}
    for dtype in suite.DTYPES:
        columns = random_columns(FIRST_CALL_ROWS, dtype)
        present = {n: c for n, c in field.items() if n != "torch.compile" or dtype == "float32"}
        for name, contender in present.items():
            # A process is warm once its compiler has been through every function.
            warming = "asin(a/2) + sqrt(b)*sin(c)**2 - cos(d)/exp(-a) + log(b)"
            with surviving(f"warming {dtype} {name}"):
                first_result(name, contender, warming + " + erf(c)" * contender.on_gpu, columns)
        for case, formula in formulas.items():
            tries = {}
            for name, contender in entrants(present, formula).items():
                with surviving(f"first {case} {dtype} {name}"):
                    count = 5 if name in OURS else 1
                    tries[name] = [
                        first_result(name, contender, formula, columns) for _ in range(count)
                    ]
            times = {name: statistics.median(seconds) for name, seconds in tries.items()}
            quickest = min((times[name] for name in times if name in COMPILERS), default=math.nan)
            looped = first_results_in_a_loop(field["exact"], formula, columns)
            ratios["exact"].append(quickest / times.get("exact", math.nan))
            ratios["in a loop"].append(quickest / looped)
            notes = [f"{1e3 * looped:.3f}", *(f"{each[-1]:.0f}" for each in ratios.values())]
            say(row(case, dtype, cells_of(times, field) + notes))
    for way, each in ratios.items():
        summary = f"least {np.min(each):.0f}, median {np.median(each):.0f}"
        say(f"the quickest compiler over ours, {way}: {summary}")


def small_call(_field: Contenders, _formulas: dict[str, str], _rows: int) -> None:
    import cupy

    import cuexpr

    text = "a*sin(b) + c"
    a, b, c, out = random_columns(SMALL_CALL_ROWS, "float32").values()
    inputs = {"a": a, "b": b, "c": c}
    formula = cuexpr.Formula(text)
    kernel = cupy.ElementwiseKernel("T a, T b, T c", "T result", f"result = {text}", "small")
    # For each way to call: without out, and with it.
    ways = {
        "ElementwiseKernel": (lambda: kernel(a, b, c), lambda: kernel(a, b, c, out)),
        "formula(a=a, ...)": (lambda: formula(a=a, b=b, c=c),),
        "formula.evaluate": (
            lambda: formula.evaluate(inputs),
            lambda: formula.evaluate(inputs, out=out),
        ),
        "cuexpr.evaluate": (
            lambda: cuexpr.evaluate(text, inputs),
            lambda: cuexpr.evaluate(text, inputs, out=out),
        ),
    }
    calls = {(way, bool(i)): call for way, pair in ways.items() for i, call in enumerate(pair)}
    expected = a.get() * np.sin(b.get()) + c.get()
    for call in calls.values():
        out.fill(np.nan)
        poison_next_result(out)
        np.testing.assert_allclose(call().get(), expected, rtol=1e-5)

    rounds: dict[tuple[str, bool], list[float]] = {key: [] for key in calls}
    for _ in range(31):
        # A call's time depends on which ran before it.
        for key, call in random.sample(list(calls.items()), len(calls)):
            start = time.perf_counter()
            for _ in range(200):  # too few to fill the launch queue
                call()
            rounds[key].append((time.perf_counter() - start) / 200)
            cupy.cuda.runtime.deviceSynchronize()
    say(f"\nSmall call: host time on {SMALL_CALL_ROWS} rows, and over the kernel's")
    times = {key: statistics.median(seconds) for key, seconds in rounds.items()}
    for (way, has_out), seconds in times.items():
        ratio = seconds / times["ElementwiseKernel", has_out]
        say(f"{way:<20}{'out=' if has_out else '':<6}{1e6 * seconds:>8.2f} us{ratio:>8.2f}")


SECTIONS = {"small": small_call, "first": first_call, "steady": steady}


def main() -> None:
    formulas = suite.formulas()
    parser = argparse.ArgumentParser(description=__doc__)
    peers = [name for name in contenders.MAKERS if name not in OURS]
    for option, choices in (("--only", SECTIONS), ("--formulas", formulas), ("--peers", peers)):
        parser.add_argument(option, nargs="+", choices=list(choices), default=list(choices))
    parser.add_argument("--rows", type=int, default=1 << 27, help="for the steady state")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        contenders.set_up_environment(cache)
        import cupy

        say(cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode())
        field = {}
        for name in (*OURS, *options.peers) if options.only != ["small"] else ():
            with surviving(f"loading {name}"):
                field[name] = contenders.MAKERS[name]()
                say(f"{name}: {field[name].version}")
        for section in options.only:
            with surviving(section):
                chosen = {name: formulas[name] for name in options.formulas}
                SECTIONS[section](field, chosen, options.rows)
    if failures:
        sys.exit(f"failed: {', '.join(failures)}")


if __name__ == "__main__":
    main()

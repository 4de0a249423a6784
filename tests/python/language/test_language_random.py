"""Random formulas that mix the whole language, on every strategy, against NumPy's masked arrays."""

import os
import random

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr
from array_libraries import load
from neighbours import shift

SHAPES = [(5, 3), (2, 70), (33, 64), (130, 7), (3, 1031)]


def missing_with(values, *operands):
    gaps = [np.ma.getmaskarray(operand) for operand in (values, *operands)]
    return np.ma.array(values, mask=np.logical_or.reduce(gaps))


def uniform(seed, i):
    """The tests of noise check the values. Here they must not depend on what is round them."""
    return missing_with(cuexpr.evaluate("uniform(s, i)", {"s": seed, "i": i.data}, device="cpu"), i)


def masked_shift(x, n, axis, fill):
    gaps = shift(np.ma.getmaskarray(x), n, axis, np.ma.getmaskarray(fill))
    return np.ma.array(shift(x.data, n, axis, fill.data), mask=gaps)


class Table:
    def __init__(self, entries):
        self.entries = entries

    def __getitem__(self, key):
        positions = key if isinstance(key, tuple) else (key,)
        return missing_with(self.entries[tuple(i.filled(0) for i in positions)], *positions)


MEANINGS = vars(np.ma) | {
    "coalesce": lambda x, y: np.ma.where(np.ma.getmaskarray(x), y, x),
    "conj": np.conj,
    "interp": lambda x, xp, fp: missing_with(np.interp(x.data, xp, fp.entries), x),
    "roll": np.roll,
    "shift": masked_shift,
    "uniform": uniform,
}


def by_numpy(text, inputs):
    values = {name: x if name == "n" else np.ma.array(x) for name, x in inputs.items()}
    return eval(text, MEANINGS, values | {name: Table(values[name]) for name in "tmk"})


# Each kind of value is made of others. The text means the same to NumPy.
PATTERNS = {
    "real": [
        "({real} - {real})",
        "({real}*{real})",
        "({real} + row)",
        "where({whole} > 2, {real}, {real})",
        "t[{whole} % 11 - 4]",
        "m[{whole} % 3, clip({whole}, -2, 4)]",
        "interp({real}, xp, t)",
        "uniform(5, {whole})",
        "abs({complex})",
        "({complex}).imag",
        "({real} - max({real}, axis={axis}, keepdims=True))",
        "({real} + std({real}, axis={axis}, keepdims=True))",
        "coalesce({real}, sin({real}))",
    ],
    "whole": [
        "({whole} + {whole})",
        "({whole}*3 - 7)",
        "k[{whole} % 6]",
        "({whole} - sum({whole}, axis={axis}, keepdims=True) // 99)",
    ],
    "complex": [
        "({complex}*{complex})",
        "({real}*1j - {complex})",
        "conj({complex})",
        "({complex}/(abs({real}) + 1 + 2j))",
        "({complex} + mean({complex}, axis={axis}, keepdims=True))",
    ],
}
LEAVES = {"real": "xy", "whole": "ij", "complex": "z"}


def random_text(draw, kind, depth):
    if depth == 0:
        return draw.choice(LEAVES[kind])
    patterns = PATTERNS[kind]
    if draw.random() < 0.35:
        moved = f"{{{kind}}}, {draw.choice([1, -1, 2, -9, 'n'])}, axis={{axis}}"
        patterns = [f"roll({moved})", f"shift({moved}, fill={{{kind}}})"]

    class Parts(dict):
        def __missing__(self, part):
            return draw.randrange(-2, 2) if part == "axis" else random_text(draw, part, depth - 1)

    return draw.choice(patterns).format_map(Parts())


def random_inputs(seed):
    draw, shape = np.random.default_rng(seed), SHAPES[seed % len(SHAPES)]
    return {
        "x": draw.normal(size=shape),
        "y": draw.normal(size=shape[::-1]).T,
        "row": draw.normal(size=shape[1]),
        "z": draw.normal(size=(*shape, 2)) @ [1, 1j],
        "i": draw.integers(-9, 9, shape),
        "j": draw.integers(-9, 9, shape, "int32")[::-1],
        "n": int(draw.integers(-4, 4)),
        "t": draw.normal(size=7),
        "xp": np.sort(draw.normal(size=7)),
        "m": draw.normal(size=(3, 5)),
        "k": draw.integers(-5, 5, 6),
    }


def with_gaps(inputs, seed):
    draw = np.random.default_rng(seed)
    share = draw.choice([0.02, 0.3, 0.9])
    return inputs | {
        name: np.ma.array(inputs[name], mask=draw.random(inputs[name].shape) < share)
        for name in draw.choice(["x", "y", "row", "z", "i", "m", "k"], 3)
    }


def evaluate_on_gpu(text, inputs, out, way):
    """With `out`, the inputs are on the GPU and the result is on the host."""
    library = load("cupy")
    placed = {name: x if name == "n" else library.array(x) for name, x in inputs.items()}
    result = cuexpr.evaluate(text, placed, out=out, **way)
    return library.host(result) if out is None else out


def test_against_numpy_and_the_interpreter(way):
    first = int(os.environ.get("CUEXPR_SEED", "1"))
    count = {None: 500, "jit": 40}.get(way.get("dispatch"), 250)
    for seed in range(
        first, first + int(count * float(os.environ.get("CUEXPR_RANDOM_SCALE", "1")))
    ):
        draw, inputs = random.Random(seed), random_inputs(seed)
        text = random_text(draw, draw.choice(["real", "real", "complex"]), draw.randint(2, 4))
        has_gaps = draw.random() < 0.4
        if has_gaps:
            inputs = with_gaps(inputs, seed)
        expected = by_numpy(text, inputs)
        if "dispatch" in way and not has_gaps and seed % 3:
            out = np.empty_like(expected.data, order="C") if seed % 3 == 1 else None
            result = evaluate_on_gpu(text, inputs, out, way)
        else:
            result = cuexpr.evaluate(text, inputs, **way)

        label, values = f"seed {seed}: {text}", np.ma.filled(result, 0)
        assert_array_equal(np.ma.getmaskarray(result), np.ma.getmaskarray(expected), label)
        assert_allclose(values, expected.filled(0), 1e-10, 1e-10, err_msg=label, strict=True)
        if "dispatch" in way:
            interpreted = cuexpr.evaluate(text, inputs, dispatch="switch")
            assert values.tobytes() == np.ma.filled(interpreted, 0).tobytes(), label


def test_cheap_values_that_are_used_far_apart(way):
    """There are too many to keep, so the interpreters compute them again."""
    steps = ["{} + {}", "{1} - {0}", "{}*{}", "-{}", "square({})"]
    for seed in range(2 if way.get("dispatch") == "jit" else 12):
        draw, dtype = random.Random(seed), ["float32", "float64", "int64"][seed % 3]
        names, lines = ["x", "y"], ["total = x"]
        for index in range(120):
            value = draw.choice(steps).format(draw.choice(names[:30]), draw.randint(2, 9))
            names.append(f"v{index}")
            lines.append(f"v{index} = {value}")
        for _ in range(300):
            a, b, c = draw.choices(names, k=3)
            lines.append(f"total = where({a} > {b}, total - {c}, {a} - total)")
        x, y = np.random.default_rng(seed).uniform(-3, 3, (2, 700)).astype(dtype)
        inputs = {"x": x, "y": y}
        expected = dict(inputs)
        exec("\n".join(lines), vars(np).copy(), expected)

        outputs = ["total", "v7", "v99"]
        expected = {name: expected[name].copy() for name in outputs}
        results = cuexpr.evaluate("\n".join(lines), inputs, outputs=outputs, out={"v7": x}, **way)
        for name in outputs:
            assert_array_equal(results[name], expected[name], f"seed {seed}", strict=True)

"""Random formulas of complex numbers, neighbours, look-ups and noise, on every strategy."""

import random

import numpy as np
from numpy.testing import assert_allclose

import cuexpr
from array_libraries import load
from neighbours import shift

SHAPES = [(5, 3), (2, 70), (33, 64), (130, 7), (3, 1031)]


def uniform(seed, i):
    """The tests of noise check the values. Here they must not depend on what is round them."""
    return cuexpr.evaluate("uniform(seed, i)", {"seed": seed, "i": i}, device="cpu")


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
    ],
    "whole": ["({whole} + {whole})", "({whole}*3 - 7)", "k[{whole} % 6]"],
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
        turned = f"{{{kind}}}, {draw.choice([1, -1, 2, -9, 'n'])}, axis={{axis}}"
        patterns = [f"roll({turned})", f"shift({turned}, fill={{{kind}}})"]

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


def test_against_numpy_and_the_interpreter(way):
    for seed in range({None: 500, "jit": 40}.get(way.get("dispatch"), 250)):
        draw, inputs = random.Random(seed), random_inputs(seed)
        text = random_text(draw, draw.choice(["real", "real", "complex"]), draw.randint(2, 4))
        library = load("cupy" if "dispatch" in way and seed % 2 else "numpy")
        placed = {name: x if name == "n" else library.array(x) for name, x in inputs.items()}
        result = library.host(cuexpr.evaluate(text, placed, **way))
        expected = eval(text, vars(np) | {"shift": shift, "uniform": uniform}, inputs)
        assert_allclose(result, expected, rtol=1e-10, atol=1e-10, err_msg=text, strict=True)
        if "dispatch" in way:
            interpreted = cuexpr.evaluate(text, inputs, dispatch="switch")
            assert result.tobytes() == interpreted.tobytes(), text

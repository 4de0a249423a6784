"""Several axes, variances and division by one integer, with NumPy as the oracle."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr

CUBE = np.random.default_rng(5).normal(3, 2, (4, 5, 6))
GAPS = np.where(CUBE > 6, np.nan, CUBE)


@pytest.mark.parametrize("name", ["sum", "mean", "max", "var", "std", "nanvar", "nanstd"])
@pytest.mark.parametrize("axis", [None, 1, (0, 2), (-1, 0), (1,), (2, 1, 0)])
@pytest.mark.parametrize("keepdims", [False, True])
def test_axes(library, name, axis, keepdims):
    x = GAPS if name.startswith("nan") else CUBE
    text = f"{name}(x, axis={axis}, keepdims={keepdims})"
    result = library.host(cuexpr.evaluate(text, {"x": library.array(x)}))
    assert_allclose(result, getattr(np, name)(x, axis, keepdims=keepdims), rtol=1e-13, strict=True)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["var", "std", "nanvar", "nanstd"])
@pytest.mark.parametrize("ddof", [1, 1.5, 4, 9])
def test_ddof(name, ddof):
    result = cuexpr.evaluate(f"{name}(x, axis=0, ddof={ddof})", {"x": GAPS})
    assert_allclose(result, getattr(np, name)(GAPS, 0, ddof=ddof), rtol=1e-13)


def test_count_leaves_out_nan_and_is_still_a_free_name():
    result = cuexpr.evaluate("count(x, axis=(0, 1)) * count", {"x": GAPS, "count": 2})
    assert_array_equal(result, 2 * np.sum(~np.isnan(GAPS), (0, 1)), strict=True)


@pytest.mark.parametrize("length", [3, 7, 1000, 100_003])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_equal_values_have_no_spread(library, length, dtype):
    x = library.array(np.full(length, 0.1, dtype))
    assert library.host(cuexpr.evaluate("std(x)", {"x": x})) == 0


def test_spread_neither_overflows_nor_cancels():
    assert cuexpr.evaluate("std(x)", {"x": np.float32([-3e38, 3e38])}) == np.float32(3e38)
    assert cuexpr.evaluate("var(x)", {"x": 1e9 + np.array([4.0, 7, 13, 16])}) == 22.5
    assert np.isnan(cuexpr.evaluate("var(x)", {"x": np.array([1, np.inf])}))


@pytest.mark.parametrize("name", ["var", "std", "nanvar", "nanstd"])
@pytest.mark.parametrize("order", [1, 2])
def test_slope_of_a_spread(name, order):
    def at(k):
        return cuexpr.evaluate(text, {"x": GAPS, "k": k})

    text = f"{name}(sin(k*x), axis=1, ddof=1)"
    text = f"diff({text}, k)" if order == 2 else text
    expected = (at(0.5 + 1e-6) - at(0.5 - 1e-6)) / 2e-6
    text = f"diff({text}, k)"
    assert_allclose(at(0.5), expected, rtol=1e-6, atol=1e-7)


def test_axes_that_are_the_same_are_refused():
    with pytest.raises(cuexpr.Error, match="are the same"):
        cuexpr.evaluate("sum(x, axis=(2, -1))", {"x": CUBE})


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", ["int32", "int64", "uint64"])
def test_division_by_one_integer(library, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    edges = [low, low + 1, -7, -2, -1, 0, 1, 2, 3, 7, 641, 2**30, high // 2 + 1, high - 1, high]
    edges = np.array([edge for edge in edges if edge >= low], dtype)
    x = np.append(edges, np.random.default_rng(6).integers(low, high, 500, dtype))
    for divisor in edges:
        for text, expected in ("x // d", x // divisor), ("x % d", x % divisor):
            result = cuexpr.evaluate(text, {"x": library.array(x), "d": divisor})
            assert_array_equal(library.host(result), expected, strict=True)


@pytest.mark.parametrize("name", ["argmin", "argmax"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64", "uint64", "bool"])
@pytest.mark.parametrize("shape", [(900, 3), (70, 37), (9, 5000), (5000, 9)])
def test_position_is_the_first_of_equals(library, name, dtype, shape):
    if dtype.startswith("float"):
        choices = [-np.inf, -0.0, 0.0, np.inf, np.nan]
    else:
        choices = [0, 1] if dtype == "bool" else [np.iinfo(dtype).min, 1, np.iinfo(dtype).max]
    random = np.random.default_rng(7)
    for first in range(len(choices)):
        # One value fills the array, and the next two are rare.
        values = np.roll(np.array(choices, dtype), -first)
        x = values[random.choice(3, shape, p=[0.998, 0.001, 0.001]) % len(values)]
        for axis in None, 0, 1:
            result = cuexpr.evaluate(f"{name}(x, axis={axis})", {"x": library.array(x)})
            assert_array_equal(library.host(result), getattr(np, name)(x, axis))


@pytest.mark.parametrize("size", [5, 2**53, 2**62, 2**63 - 8])
@pytest.mark.parametrize("factor", [1, 2, -1])
def test_position_among_integers_that_no_float_tells_apart(library, size, factor):
    x = library.array(np.array([size, size + 2, size - 1, size + 2, size - 1]))
    inputs = {"x": x, "k": library.array(np.full(5, factor))}
    places = [
        int(library.host(cuexpr.evaluate(f"{name}(x*k)", inputs))) for name in ("argmax", "argmin")
    ]
    assert places == ([1, 2] if factor > 0 else [2, 1])


def test_a_reduction_that_only_lends_its_shape_takes_no_pass():
    formula = cuexpr.Formula("where(1, 2, sum(x, axis=0)) * max(x, axis=0)")
    assert_array_equal(formula(x=CUBE), 2 * CUBE.max(0))
    assert formula.explain({"x": CUBE}).count("Reduce") == 1

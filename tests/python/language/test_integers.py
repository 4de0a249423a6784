"""Integers that are used as floats, in each kind of call, against Python's own."""

import numpy as np
import pytest

import cuexpr

EARTH = {"r": [6_371_000, -3]}
NANOSECONDS = 1_700_000_000 * 10**9


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_a_float_result_sees_no_wrapped_integer(library, dtype):
    def value(text, **lists):
        inputs = {name: library.array(np.array(items, dtype)) for name, items in lists.items()}
        return library.host(cuexpr.evaluate(text, inputs)).tolist()

    least = np.iinfo(dtype).min
    assert value("4/3*pi*r^3", **EARTH) == pytest.approx([1.0832069168457536e21, -36 * np.pi])
    assert value("sqrt(x^2 + y^2)", x=[least, 3], y=[least, 4]) == [-(2**0.5) * least, 5]
    assert value("10^(-pH)", pH=[7, 3, -15]) == [1e-7, 1e-3, 1e15]
    assert value("sum(x)/3 + mean(x*x)/x", x=[least] * 3) == [2.0 * least] * 3
    assert value("x*x > 0", x=[least, 0]) == [True, False]


@pytest.mark.parametrize("dtype", ["uint32", "int64"])
def test_a_product_with_a_zero_is_zero_however_large_the_rest(library, dtype):
    large = np.full((2, 99), 4_000_000_000, dtype)
    large[0, 70] = 0
    inputs = {"x": library.array(large), "n": library.array(np.array([0, 1], dtype))}
    for product in "prod(x, axis=1)", "max(x, axis=1)^40*n", "n*max(x, axis=1)^40":
        assert library.host(cuexpr.evaluate(f"{product}/2", inputs)).tolist() == [0, np.inf]
        assert library.host(cuexpr.evaluate(f"{product} == 0", inputs)).tolist() == [True, False]


def test_an_integer_result_wraps_as_numpys_does(library):
    x = np.array([2**62 + 1, -7])
    result = cuexpr.evaluate("max(x*x, x*4) // 3", {"x": library.array(x)})
    np.testing.assert_array_equal(library.host(result), np.maximum(x * x, x * 4) // 3, strict=True)


def test_a_difference_of_large_integers_stays_exact():
    data = {"s": np.int32([1_700_000_000] * 3), "n": np.int32([1, 3, 5]), "t": [NANOSECONDS] * 3}
    text, halves = "(s*1000000000 + n - t)/2", [0.5, 1.5, 2.5]
    assert cuexpr.evaluate(text, data).tolist() == halves
    assert cuexpr.Batch([text]).evaluate(data).tolist() == [halves]
    assert cuexpr.fit(f"k*{text}", data, [1, 3, 5], {"k": 1}).values["k"] == pytest.approx(2)
    fits = cuexpr.Batch([f"k*{text}"], ["k"]).fit(data, [1, 3, 5], [1])
    assert fits.values[0, 0] == pytest.approx(2)


def test_a_batch_stores_and_compares_true_values():
    batch, cubes = cuexpr.Batch(["r^3"]), [float(r**3) for r in EARTH["r"]]
    assert batch.evaluate(EARTH)[0].tolist() == pytest.approx(cubes)
    assert batch.loss(EARTH, cubes, "mae")[0] <= 1e-15 * cubes[0]


def test_scalars_overflow_only_as_integers():
    assert cuexpr.evaluate("r^3 * 10^(-n) * 1.0", {"r": 10**7, "n": 7}) == pytest.approx(1e14)
    with pytest.raises(cuexpr.FormulaError, match="overflows"):
        cuexpr.evaluate("r^3", {"r": 10**7})


@pytest.mark.parametrize(
    "text",
    [
        "(2**63-1) % 10",
        "2**63-1",
        "2**64-1",
        "-2**63",
        "(10**30 + 7) % 10**9",
        "100000000000000000001 // 100 % 7",
        "(1 << 100) + 5 - (1 << 100)",
        "2**64 + 1 > 2**64",
        "(2**70 + 12) & 0xff",
    ],
)
def test_literal_arithmetic_is_exact(text):
    assert cuexpr.evaluate(text).item() == eval(text)


@pytest.mark.parametrize("text", ["2**200 % 7", "10**40 + 1 - 10**40", "10**40 + 1 > 10**40"])
def test_digits_that_a_literal_has_lost_are_not_made_up(text):
    with pytest.raises(cuexpr.FormulaError, match=r"exact only below 2\^127"):
        cuexpr.evaluate(text)


def test_long_literals_beside_a_uint64():
    u = np.array([2**64 - 1, 2**64 - 2], "uint64")
    assert cuexpr.evaluate("(u == 2**64-1) and u < 2**64", {"u": u}).tolist() == [True, False]
    assert cuexpr.evaluate("u*u % 2**64", {"u": u}).tolist() == [1, 4]


def test_a_list_is_never_rounded():
    for items in [2**53 + 1, float("nan")], [[2**63 + 1], [-1]]:
        with pytest.raises(cuexpr.Error, match="float64 would round"):
            cuexpr.evaluate("id", {"id": items})
    assert cuexpr.evaluate("id", {"id": [2**53 + 1, None]}).tolist() == [2**53 + 1, None]
    assert cuexpr.evaluate("id", {"id": [2**60, 0.5]}).tolist() == [2**60, 0.5]

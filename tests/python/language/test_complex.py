"""Complex numbers, against NumPy and mpmath."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TRIGONOMETRY = ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
FUNCTIONS = ["sqrt", "exp", "log", *TRIGONOMETRY, *(f"a{name}" for name in TRIGONOMETRY)]
TYPES = ["complex64", "complex128"]


def grid(parts, dtype):
    pairs = np.array(list(itertools.product(parts, parts)), np.finfo(dtype).dtype)
    return pairs.view(dtype)[:, 0]


def both_signs(sizes):
    return [*sizes, *(-size for size in sizes)]


def noise(shape, dtype="complex128", seed=1):
    return (np.random.default_rng(seed).normal(size=(*shape, 2)) @ [1, 1j]).astype(dtype)


def assert_parts_agree(result, expected, z, steps=8):
    """Each part on its own, with the signs of zeros and infinities."""
    assert result.dtype == expected.dtype
    limits = np.finfo(result.dtype)
    for got, want in (result.real, expected.real), (result.imag, expected.imag):
        is_right = np.isclose(got, want, steps * limits.eps, limits.tiny, equal_nan=True)
        is_right &= np.isnan(want) | (np.signbit(got) == np.signbit(want))
        assert is_right.all(), np.stack([z, result, expected], 1)[~is_right]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", [*FUNCTIONS, "abs", "angle", "log2", "log10", "conj"])
def test_cuts_zeros_and_extremes(way, name, dtype):
    limits = np.finfo(dtype)
    overflows = np.log(limits.max) + 0.2
    sizes = [0.0, limits.tiny, 1e-9, 0.5, 1, 1 + 8 * limits.eps, 2, 30, overflows, limits.max * 0.9]
    z = grid(both_signs(sizes), dtype)
    expected = getattr(np, name)(z.astype(np.clongdouble))
    expected = expected.astype(dtype if np.iscomplexobj(expected) else limits.dtype)
    assert_parts_agree(cuexpr.evaluate(f"{name}(z)", {"z": z}, **way), expected, z)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", [*FUNCTIONS, "abs", "angle"])
def test_infinities_and_nan(way, name, dtype):
    z = grid([*both_signs([0.0, 0.5, 2, np.inf]), np.nan], dtype)
    z = z[~np.isfinite(z)]
    result, expected = cuexpr.evaluate(f"{name}(z)", {"z": z}, **way), getattr(np, name)(z)
    # C leaves the other part's sign open where one is NaN, or is the cosine of an infinity.
    for each in result, expected:
        is_open = np.isnan(z) | np.isnan(expected)
        is_open |= np.isinf(z.real) & np.isinf(z.imag) & (name in ["exp", "tan", "tanh"])
        each.real[is_open] = abs(each.real[is_open])
        if np.iscomplexobj(each):
            each.imag[is_open] = abs(each.imag[is_open])
    assert_parts_agree(result, expected, z)


@pytest.mark.parametrize("name", [*FUNCTIONS, "expm1", "log1p"])
@pytest.mark.parametrize("scale", [1e-12, 1e-3, 1, 50])
def test_against_mpmath(name, scale):
    mpmath = pytest.importorskip("mpmath")
    z = noise((40,)) * scale
    with mpmath.workdps(50):
        expected = [complex(getattr(mpmath, name)(mpmath.mpc(each))) for each in z]
    assert_allclose(cuexpr.evaluate(f"{name}(z)", {"z": z}), expected, rtol=2e-15)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "text",
    [
        "z*w + 2j*z - x",
        "z/w - x/z + z/x",
        "z**2 + w**-3 + z**0.5 + z**w + 2**z + z**7",
        "where(x > 0, z, x) * (z == z) + (z != w)",
        "z.real*w.imag + conj(z)*real(x) + imag(x)",
        "abs(z) + angle(w)",
        "sum(z*w, axis=0) + mean(z) + prod(w, axis=1, keepdims=True)",
        "isnan(z) | isinf(w) | isfinite(z/0)",
    ],
)
def test_arithmetic(library, text, dtype):
    inputs = {"z": noise((7, 9), dtype), "w": noise((9, 7), dtype, 2).T}
    inputs["x"] = inputs["z"].real[0].copy()
    result = cuexpr.evaluate(text, {name: library.array(x) for name, x in inputs.items()})
    expected = eval(text, vars(np), inputs)
    tolerance = 200 * np.finfo(dtype).eps
    assert_allclose(library.host(result), expected, tolerance, tolerance, strict=True)


@pytest.mark.parametrize("dtype", TYPES)
def test_division_neither_overflows_nor_underflows(way, dtype):
    limits = np.finfo(dtype)
    z = np.array([limits.max / 4, limits.tiny * 4, 1], dtype) * (1 + 2j)
    assert_allclose(cuexpr.evaluate("z/conj(z)", {"z": z}, **way), -0.6 + 0.8j, rtol=1e-6)
    assert_array_equal(cuexpr.evaluate("z/(z*0)", {"z": z}, **way), z / (z * 0))


def test_scalars_are_weak_and_outputs_may_be_wider():
    x = np.float32([1, 2])
    result = cuexpr.evaluate("k*x + c", {"x": x, "k": 1 + 2j}, constants={"c": 1j})
    assert_array_equal(result, np.complex64([1 + 3j, 2 + 5j]), strict=True)
    assert cuexpr.evaluate("k*x", {"x": x, "k": np.complex128(2j)}).dtype == np.complex128
    out = np.ones(2, complex)
    cuexpr.evaluate("x + 1", {"x": x}, out=out)
    assert out.tolist() == [2, 3]
    with pytest.raises(cuexpr.Error, match="complex"):
        cuexpr.evaluate("x*1j", {"x": x}, out=x)


def test_the_output_may_be_the_input(way):
    z = noise((3000,))
    expected = z * 1j * z
    cuexpr.evaluate("z*1j*z", {"z": z}, out=z, **way)
    assert_allclose(z, expected, rtol=1e-14)


def test_missing_values():
    z = np.ma.array([1 + 1j, 2j, 3], mask=[0, 1, 0])
    assert cuexpr.evaluate("z*z", {"z": z}).tolist() == [2j, None, 9]
    assert cuexpr.evaluate("coalesce(z, mean(z))", {"z": z}).tolist() == [1 + 1j, 2 + 0.5j, 3]


@pytest.mark.parametrize("name", [*FUNCTIONS, "expm1", "log1p", "abs", "angle", "conj", "imag"])
def test_slope_by_a_real_name(name):
    z, text = noise((20,)), f"{name}(z*t + t*t*0.1j)"
    above, below = (cuexpr.evaluate(text, {"z": z, "t": t}) for t in (0.7 + 1e-6, 0.7 - 1e-6))
    slope = cuexpr.evaluate(f"diff({text}, t)", {"z": z, "t": 0.7})
    assert_allclose(slope, (above - below) / 2e-6, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("1 + (z < 1)", 8, "no order"),
        ("1 + max(z, 1)", 5, "no order"),
        ("1 + argmax(z)", 5, "complex"),
        ("1 + erf(z)", 5, "complex"),
        ("1 + z % 2", 7, "complex"),
        ("1 + diff(z*z, z)", 5, "real"),
    ],
)
def test_refusals(text, column, cause):
    with pytest.raises(cuexpr.FormulaError, match=cause) as caught:
        cuexpr.evaluate(text, {"z": noise((3,))})
    assert caught.value.column == column


def test_a_complex_target_fits_both_parts(fit):
    w = np.linspace(0.1, 9, 60)
    result = fit("r/(1 + 1j*w*tau)", {"w": w}, 3 / (1 + 0.4j * w), {"r": 1, "tau": 1})
    assert_allclose([result.values["r"], result.values["tau"]], [3, 0.4], rtol=1e-8)


def test_in_a_batch():
    z = noise((50,))
    result = cuexpr.Batch(["abs(z*z)", "real(exp(z*1j))"]).evaluate({"z": z})
    assert_allclose(result, [abs(z * z), np.exp(z * 1j).real], rtol=1e-13)

"""diff against mpmath's finite differences, and its rules for names, types and shapes."""

import csv
import itertools
import os
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr
from manual import ROOT

mpmath = pytest.importorskip("mpmath")
mp = mpmath.mp.clone()
mp.dps = 40

SAME_NAME = """sin cos tan cot asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp expm1 log
    log10 log1p sqrt hypot erf erfc gamma sigmoid pi"""
MEANINGS = {name: getattr(mp, name) for name in SAME_NAME.split()} | {
    "arcsin": mp.asin,
    "arccos": mp.acos,
    "ln": mp.log,
    "deg2rad": mp.radians,
    "rad2deg": mp.degrees,
    "exp2": lambda x: 2**x,
    "exp10": lambda x: 10**x,
    "log2": lambda x: mp.log(x, 2),
    "logaddexp": lambda a, b: mp.log(mp.exp(a) + mp.exp(b)),
    "rsqrt": lambda x: 1 / mp.sqrt(x),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "square": lambda x: x * x,
    "copysign": lambda x, y: abs(x) * mp.sign(y),
    "nextafter": lambda x, _: x,
    "mod": lambda a, b: a - b * mp.floor(a / b),
    "fmod": lambda a, b: a - b * int(a / b),
    "where": lambda c, a, b: a if c else b,
    "fmin": min,
    "fmax": max,
    "clip": lambda x, low, high: min(max(x, low), high),
    "fma": lambda a, b, c: a * b + c,
    "lerp": lambda a, b, t: a + t * (b - a),
    "smoothstep": lambda a, b, x: (t := min(max((x - a) / (b - a), 0), 1)) * t * (3 - 2 * t),
    "lgamma": lambda x: mp.log(abs(mp.gamma(x))),
    "j0": lambda x: mp.besselj(0, x),
    "j1": lambda x: mp.besselj(1, x),
    "y0": lambda x: mp.bessely(0, x),
    "y1": lambda x: mp.bessely(1, x),
    "jn": mp.besselj,
    "yn": mp.bessely,
    "comp_ellint_1": lambda k: mp.ellipk(k * k),
    "comp_ellint_2": lambda k: mp.ellipe(k * k),
}


def calls(functions, arguments, values):
    return [(f"{function}({arguments})", values) for function in functions.split()]


ANY = (-6.75, -1.375, 0.3125, 2.625)
POSITIVE = (0.3125, 1.125, 7.5)
SMALL = (-0.875, -0.25, 0.0, 2**-20, 0.234375, 0.625)
CALLS = [
    *calls("sin cos tan cot atan sinh cosh tanh asinh deg2rad rad2deg exp exp2 exp10", "x", ANY),
    *calls("expm1 cbrt square abs sigmoid erf erfc gamma lgamma j0 j1 + -", "x", ANY),
    *calls("log log2 log10 log1p sqrt rsqrt y0 y1", "x", POSITIVE),
    *calls("asin acos atanh comp_ellint_1 comp_ellint_2", "x", SMALL),
    *calls("acosh", "x", (1.125, 7.5)),
    *calls("jn yn", "3, x", POSITIVE),
    *calls("jn yn", "-2, x", POSITIVE),
    *calls("atan2 logaddexp hypot copysign nextafter mod fmod min max fmin fmax", "x, y", ANY),
    *calls("pow", "x, y", POSITIVE),
    *calls("clip fma lerp smoothstep", "x, y, z", ANY),
    *calls("where", "x > 0, x*y, y/z", ANY),
    *((f"x {operator} y", ANY) for operator in "+-*/"),
    *((f"x**{n}", ANY) for n in range(-5, 7)),
    *((f"x**{n}", POSITIVE) for n in ("0.5", "-0.5", "(3/2)", "x")),
]


def check_against_differences(text, points, names, dtype, tolerance):
    """`points` has each variable's values, and the derivative is by each of `names` in turn."""
    derivative = text
    for name in names:
        derivative = f"diff({derivative}, {name})"
    got = cuexpr.evaluate(derivative, {name: np.array(x, dtype) for name, x in points.items()})
    assert got.dtype == dtype

    def function(*values):
        return eval(text, MEANINGS | dict(zip(points, values, strict=True)))

    orders = [names.count(name) for name in points]
    rows = [[mp.mpf(x) for x in row] for row in zip(*points.values(), strict=True)]
    expected = [float(mp.diff(function, row, orders)) for row in rows]
    assert_allclose(got, expected, rtol=tolerance, atol=tolerance / 100, err_msg=derivative)


@pytest.mark.parametrize(("text", "values"), CALLS, ids=[text for text, _ in CALLS])
def test_first_and_second_derivatives_of_every_function(text, values):
    names = sorted(set(re.findall(r"\b[xyz]\b", text)))
    rows = itertools.permutations(values, len(names))
    points = dict(zip(names, zip(*rows, strict=True), strict=True))
    for by in (*itertools.product(names), *itertools.product(names, repeat=2)):
        check_against_differences(text, points, by, np.float64, 1e-12)
        check_against_differences(text, points, by, np.float32, 2e-4)


LISTED = re.findall(
    r"^(\w+)\(([\w, ]+)\) ", (ROOT / "docs/functions.txt").read_text(), re.MULTILINE
)


@pytest.mark.parametrize(("name", "parameters"), [row for row in LISTED if row[0] != "diff"])
def test_every_listed_function_has_the_slope_of_its_own_values(name, parameters):
    names = parameters.split(", ")
    rows = np.array(list(itertools.permutations((0.3125, 0.8125, 1.375, 2.0), len(names))))
    points = dict(zip(names, rows.T, strict=True))
    call = f"{name}({parameters})"
    if name == "xor":
        call = "xor(int64(a), int64(b))"
    for by in names:
        step = 2**-10
        below, at, above = (
            cuexpr.evaluate(f"1.0*{call}", points | {by: points[by] + offset})
            for offset in (-step, 0, step)
        )
        is_smooth = np.abs(above - 2 * at + below) < 1e-4
        slope = cuexpr.evaluate(f"diff({call}, {by})", points)
        assert_allclose(slope[is_smooth], ((above - below) / (2 * step))[is_smooth], 1e-3, 1e-4)
        assert is_smooth.any() or (name, by) in {("jn", "n"), ("yn", "n")}


def test_every_feynman_formula_by_each_variable():
    if not os.environ.get("CUEXPR_CORPUS"):
        pytest.skip("CUEXPR_CORPUS is not set")
    with (Path(os.environ["CUEXPR_CORPUS"]) / "feynman.tsv").open() as file:
        formulas = list(csv.DictReader(file, delimiter="\t"))
    assert len(formulas) == 120
    random = np.random.default_rng(1)
    for formula in formulas:
        # Variables get a suffix, since Python keeps some of their names for itself.
        ranges = re.findall(r"(\w+)=\[(.*?),(.*?)\]", formula["variables"])
        points = {f"{name}_": random.uniform(float(a), float(b), 5) for name, a, b in ranges}
        names = "|".join(name for name, _, _ in ranges)
        text = re.sub(rf"\b({names})\b(?!\()", r"\1_", formula["formula"])
        for name in points:
            check_against_differences(text, points, [name], np.float64, 1e-11)


X = np.array([1.0, 2.0, 4.0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("u = x^2; v = u*x; diff(v, x)", 3 * X**2),
        ("u = x^2; v = u*x; diff(v, u)", X),
        ("u = x; diff(u*x, u)", X),
        ("u = x; diff(u*x, x)", 2 * X),
        ("u = x; w = u; diff(w*u*x, u) + diff(u, w)", 2 * X**2),
        ("u = x; v = 3*u; u = 2*x; diff(v + u^2, u)", 4 * X),
        ("x = 2*x; diff(x^2, x)", 4 * X),
        ("n = 2; diff(diff(x^n, x), n)", X * (1 + 2 * np.log(X))),
        ("f(t) = t^3; diff(f(2*x), x)", 24 * X**2),
        ("f(a, b) = diff(a*a*b, a); f(x, x)", 2 * X**2),
        ("f(t) = diff(t^2, t); f(3) + diff(f(x*x), x)", 6 + 4 * X),
        ("g(a, b) = diff(a*b*x, a); f(t) = g(t, t); f(5)", 5 * X),
        ("u = x; f(t) = diff(t*u, u); u = 7; f(x)", X),
        ("diff(k*k*x, k) + diff(diff(x^k, x), k)", 6 * X + X**2 * (1 + 3 * np.log(X))),
        ("diff(pi*x, pi)", X),
        ("diff(a, b) = a - b; diff(x, 1)", X - 1),
        ("diff = 2*x; diff(diff^2, diff)", 4 * X),
    ],
)
def test_a_name_means_the_value_that_it_has_at_that_point(text, expected):
    got = cuexpr.evaluate(text, {"x": X}, constants={"k": 3})
    assert_allclose(got, expected, rtol=1e-14, strict=True)


def test_an_unknown_name_is_a_missing_input():
    with pytest.raises(cuexpr.Error, match="missing input 'z'"):
        cuexpr.evaluate("diff(x^2, z)", {"x": X})
    assert_array_equal(cuexpr.evaluate("diff(x^2, z)", {"x": X, "z": 1.0}), 0 * X, strict=True)


TYPED = [2, 2.0, *(np.array([1, 2], kind) for kind in ("u1", "i4", "u8", "f2", "f4", "f8"))]


@pytest.mark.parametrize(
    "text",
    ["x + y", "x*y", "x/y", "x**y", "max(x, y)", "if(x > 1, x, y)", "(x + s)*y", "float32(x)*y"],
)
def test_the_type_and_shape_are_those_of_the_expression(text):
    for x, y, name in itertools.product(TYPED, TYPED, "xy"):
        inputs = {"x": x, "y": y, "s": np.ones((3, 1), np.float32)}
        value = cuexpr.evaluate(text, inputs)
        slope = cuexpr.evaluate(f"diff({text}, {name})", inputs)
        assert slope.dtype == (np.float32 if value.dtype == np.float32 else np.float64), inputs
        assert slope.shape == value.shape


def test_integers_neither_wrap_nor_truncate():
    n = np.array([100_000], np.int32)
    assert cuexpr.evaluate("diff(n^3, n)", {"n": n}) == 3e10
    assert cuexpr.evaluate("diff(atan(n), n)", {"n": n}) == 1 / (1 + 1e10)
    assert cuexpr.evaluate("diff(cos(n) - n, n)", {"n": np.array([0], np.uint64)}) == -1
    assert cuexpr.evaluate("diff(int32(x), x)", {"x": 1.5}) == 0


def test_a_gradient_is_several_outputs():
    text = "f = a*exp(-k*x); by_a = diff(f, a); by_k = diff(f, k)"
    got = cuexpr.evaluate(text, {"x": X, "a": 3, "k": 0.5}, outputs=["by_a", "by_k"])
    assert_allclose(got["by_a"], np.exp(-X / 2), rtol=1e-15)
    assert_allclose(got["by_k"], -3 * X * np.exp(-X / 2), rtol=1e-15)


GRID = np.array([[1.0, 2.5, -4.0], [0.5, -3.0, 2.0]])


@pytest.mark.parametrize("along", ["", ", axis=0", ", axis=1, keepdims=true"])
@pytest.mark.parametrize(
    "function",
    ["sum", "mean", "var", "std", "min", "max", "argmax", "nansum", "nanmean", "nanmin", "nanmax"],
)
def test_reductions_by_a_scalar(function, along):
    x = np.where(GRID == 2.5, np.nan, GRID) if "nan" in function else GRID
    for text in (f"{function}(sin(a*x){along})", f"x*{function}(x + a{along})^2"):
        for value in (text, f"diff({text}, a)"):
            below, above = (cuexpr.evaluate(value, {"x": x, "a": 0.7 + h}) for h in (-1e-6, 1e-6))
            got = cuexpr.evaluate(f"diff({value}, a)", {"x": x, "a": 0.7})
            assert_allclose(got, (above - below) / 2e-6, rtol=1e-6, atol=1e-7, strict=True)


def test_reductions_that_are_constant_or_have_no_derivative():
    assert_array_equal(cuexpr.evaluate("diff(x*prod(y), x)", {"x": X, "y": X}), [8, 8, 8])
    assert cuexpr.evaluate("diff(max(a*x), a)", {"x": X, "a": 0.0}) == X.mean()
    with pytest.raises(cuexpr.Error, match="only by a scalar"):
        cuexpr.evaluate("diff(x - mean(x), x)", {"x": X})
    with pytest.raises(cuexpr.Error, match="through 'prod'"):
        cuexpr.Formula("diff(prod(a*x), a)")


def test_a_derivative_is_missing_where_its_expression_is():
    pa = pytest.importorskip("pyarrow")
    inputs = {"x": pa.array([1.0, None, 3.0]), "y": pa.array([None, 1.0, 1.0])}
    assert cuexpr.evaluate("diff(2*x + y, x)", inputs).to_pylist() == [None, None, 2]


def test_dask_arrays():
    da = pytest.importorskip("dask.array")
    lazy = {"x": da.from_array(X, 1), "a": 0.5}
    for text in (
        "u = a*x; diff(diff(gamma(u), u), u) - mean(x)",
        "diff(sum((a*x - 1)^2) + max(a*x), a)",
    ):
        expected = cuexpr.evaluate(text, {"x": X, "a": 0.5})
        assert_allclose(cuexpr.evaluate(text, lazy).compute(), expected, rtol=1e-14, strict=True)
    with pytest.raises(cuexpr.Error, match="only by a scalar"):
        cuexpr.evaluate("diff(sum(x^2), x)", lazy).compute()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("text", "x", "slope"),
    [
        ("diff(sqrt(k*x), k)", 0, 0),
        ("diff(cbrt(x*k*n + x/k), k)", 0, 0),
        ("diff((x/k)^n, k)", 0, 0),
        ("diff((x/k)^n, n)", 0, 0),
        ("diff(log(k*x), k)", 0, 0),
        ("diff(exp(-k/x), k)", 0, 0),
        ("diff(sqrt(k*x) + 3*k, k)", 0, 3),
        ("diff(sqrt(where(k > 1, k*x, k)), k)", 0, 0),
        ("diff(1/(1 + exp(-x)), x)", -800, 0),
        ("diff(1/(1 + exp(-k*x)), k)", -354.5, 0),
        ("diff((1 + exp(-x))^-2, x)", -800, 0),
        ("diff(1/(1 + (k/x)^n), k)", 0, 0),
        ("diff(1/(1 + (k/x)^n), n)", 0, 0),
        ("diff(x/(1 + sqrt(x)), x)", 0, 1),
        ("diff(std(k*x), k)", 5, 0),
        ("diff(diff(sin(k*x), k), x)", 0, 1),
        ("diff(diff(exp(k*x), k), x)", 0, 1),
        ("diff(sqrt(k*x), x)", 0, np.inf),
        ("diff(sqrt(x)*sqrt(x), x)", 0, np.nan),
        ("diff(sqrt(x)^2, x)", 0, np.nan),
        ("diff(1/(1 + k/x), x)", 0, np.nan),
        ("diff((1 + x^-1)^-1, x)", 0, np.nan),
        ("diff(exp(-(log(x) - k)^2), k)", 0, 0),
        ("diff(exp(-exp(x)), x)", 800, 0),
        ("diff(sqrt(x*x), x)", 0, np.nan),
        ("diff(exp(log(x)), x)", 0, np.nan),
    ],
)
def test_a_part_that_does_not_vary_has_no_slope(text, x, slope, dtype):
    found = cuexpr.evaluate(text, {"x": np.full(2, x, dtype), "k": 2.0, "n": 0.5})
    assert_allclose(found, slope, atol=1e-300)

"""What SymPy prints for C, Fortran and Python, and the functions that are spelt out in others."""

import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr

sympy = pytest.importorskip("sympy")
X, Y = sympy.symbols("x y", real=True)

UNARY = "sin cos tan cot sec csc asin acos atan acot asec acsc sinh cosh tanh coth sech csch asinh"
UNARY += " acosh atanh acoth asech acsch exp log sqrt cbrt Abs sign floor ceiling erf erfc"
UNARY += " gamma loggamma factorial Heaviside"
LEAVES = [X, Y, X, Y, X + Y, X * Y, sympy.pi, sympy.Rational(2, 7), sympy.Float(1.5e-3)]
# SymPy misprints a remainder of negative numbers for C, and one without brackets for Python.
LEAVES += [sympy.exp(sympy.Mod(X, Y)), sympy.sqrt(2), sympy.log(2), sympy.Integer(3)]
PRINTERS = {
    "C": sympy.ccode,
    "Fortran": lambda expression: sympy.fcode(expression, standard=95, source_format="free"),
    "fixed Fortran": lambda expression: sympy.fcode(expression, standard=95),
    "Python": sympy.pycode,
    "text": str,
}


def random_expression(draw, depth):
    if depth == 0:
        return draw.choice(LEAVES)
    a, b = random_expression(draw, depth - 1), random_expression(draw, draw.randrange(depth))
    kind = draw.choice([0, 0, 0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 7, 8])
    return [
        lambda: getattr(sympy, draw.choice(UNARY.split()))(a),
        lambda: a - b,
        lambda: a * b,
        lambda: a / b,
        lambda: a ** draw.choice([2, -3, sympy.Rational(3, 2), Y]),
        lambda: draw.choice([sympy.Max, sympy.Min])(a, b, Y),
        lambda: sympy.atan2(a, b),
        lambda: sympy.Piecewise((a, (X < Y) & (Y > 0.5)), (b, sympy.Ne(X, 1) | (Y < 0)), (1, True)),
        lambda: sympy.besselj(2, a),
    ][kind]()


def is_real_throughout(expression, point):
    parts = (part for part in sympy.preorder_traversal(expression) if isinstance(part, sympy.Expr))
    values = (part.subs(point) for part in parts)
    return all(value.is_real and (value == 0 or 1e-9 < abs(value) < 1e9) for value in values)


@pytest.fixture(scope="module")
def cases():
    """Expressions, each with a point and its value there."""
    draw, found = random.Random(22), []
    while len(found) < 150:
        point = {X: draw.uniform(0.1, 2), Y: draw.uniform(0.1, 2)}
        try:
            expression = random_expression(draw, 3)
            if is_real_throughout(expression, point):
                found.append((expression, point, float(expression.subs(point))))
        except (TypeError, ValueError, ZeroDivisionError):  # it ordered what isn't real
            continue
    return found


@pytest.mark.parametrize("printer", PRINTERS)
def test_printed_expressions(cases, printer):
    printed = 0
    for expression, point, expected in cases:
        try:
            text = PRINTERS[printer](expression)
        except (NotImplementedError, ValueError):
            continue
        inputs = {str(name): np.array([value]) for name, value in point.items()}
        result = cuexpr.evaluate(text, inputs, constants={"E": np.e, "I": 1j})
        assert_allclose(result, expected, rtol=1e-7, atol=1e-9, err_msg=text)
        printed += 1
    assert printed > 75


@pytest.mark.parametrize(
    "name",
    [
        "erfinv",
        "erfcinv",
        "erfcx",
        "normcdf",
        "normcdfinv",
        "i0",
        "i1",
        "sinc",
        "sec",
        "csc",
        "sech",
        "csch",
        "coth",
        "factorial",
    ],
)
def test_values_and_slopes(way, name):
    mpmath = pytest.importorskip("mpmath")
    exact = {
        "erfcinv": lambda x: mpmath.erfinv(1 - x),
        "erfcx": lambda x: mpmath.exp(x * x) * mpmath.erfc(x),
        "normcdf": mpmath.ncdf,
        "normcdfinv": lambda p: mpmath.sqrt(2) * mpmath.erfinv(2 * p - 1),
        "i0": lambda x: mpmath.besseli(0, x),
        "i1": lambda x: mpmath.besseli(1, x),
        "sinc": mpmath.sincpi,
    }.get(name) or getattr(mpmath, name)
    x = [1e-7, 0.003, 0.09, 0.1, 0.37, 0.93] + ([] if "inv" in name else [-2.4, 3.3, 12.7, 30.2])
    for text, order, tolerance in (f"{name}(x)", 0, 4e-14), (f"diff({name}(x), x)", 1, 1e-12):
        with mpmath.workdps(450 if name == "normcdf" else 60):
            expected = [float(mpmath.diff(exact, mpmath.mpf(each), order)) for each in x]
        assert_allclose(cuexpr.evaluate(text, {"x": np.array(x)}, **way), expected, tolerance)


def test_whole_factorials_and_sinc_at_zero(way):
    n = np.arange(15)
    assert_array_equal(cuexpr.evaluate("factorial(n)", {"n": n}, **way), np.cumprod(n.clip(1)))
    assert cuexpr.evaluate("sinc(n) + diff(sinc(n), n)", {"n": n[:1]}, **way) == 1


@pytest.mark.parametrize("digits", [-400, -2, 0, 1, 3, 400])
def test_rounding_to_digits(way, digits):
    x = np.array([0.125, 0.25, 2.5, -1250.0, 1234.5678, 1e300, np.inf, np.nan])
    exact = [round(float(each), digits) for each in x]
    assert_array_equal(cuexpr.evaluate(f"round(x, {digits})", {"x": x}, **way), exact)
    n = np.array([1250, -351, 2**62 + 1])
    result = cuexpr.evaluate(f"round(n, {digits})", {"n": n}, **way)
    assert result.tolist() == [round(int(each), digits) for each in n]

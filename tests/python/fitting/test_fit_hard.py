"""Fits that are ill-conditioned, start badly, or have rows where a slope is hard to tell."""

import os

import numpy as np
import pytest
from nist import read_problems
from numpy.testing import assert_allclose

import cuexpr

X = np.linspace(0, 10, 41)
WIGGLE = np.sin(np.arange(41.0) ** 2)


def values_of(result):
    assert result.status == "converged"
    return list(result.values.values())


@pytest.mark.parametrize(
    ("text", "x", "truth", "start"),
    [
        ("top/(1+(k/x)^n)", X, {"top": 5, "k": 2, "n": 1.7}, [1, 1, 1]),
        ("top*x^n/(k^n + x^n)", X, {"top": 5, "k": 2, "n": 0.7}, [1, 1, 1]),
        ("a*exp(-(x/tau)^b)", X, {"a": 3, "tau": 2, "b": 0.6}, [1, 1, 1]),
        ("sqrt(d*x)", X, {"d": 2.5}, [1]),
        ("a*exp(-k/x)", X, {"a": 2, "k": 3}, [1, 1]),
        ("(a*b*x)^0.3 + b", X, {"a": 2, "b": 3}, [1, 1]),
        ("a/(1+exp(-k*(x-m)))", np.arange(-2000.0, 2000), {"a": 2, "k": 0.5, "m": 3}, [1, 1, 0]),
        ("a*(1+exp(-k*x))^-n", np.arange(-900.0, 900), {"a": 2, "k": 0.5, "n": 3}, [1, 1, 1]),
    ],
)
def test_rows_at_zero_and_overflow(fit, text, x, truth, start):
    target = cuexpr.evaluate(text, {"x": x} | {name: float(v) for name, v in truth.items()})
    found = fit(text, {"x": x}, target, dict(zip(truth, start, strict=True)))
    assert_allclose(values_of(found), list(truth.values()), rtol=1e-9)


@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_a_line_over_unix_times(fit, dtype):
    seconds = np.arange(11)
    found = fit(
        "m*t + c",
        {"t": (1_700_000_000 + seconds).astype(dtype)},
        2.0 * seconds + 5,
        {"m": 1, "c": 0},
    )
    assert_allclose(values_of(found), [2, 5 - 3.4e9], rtol=1e-7)


def test_float32_data_are_fitted_in_float64(fit):
    t = np.float32(1.7e9) + np.arange(41, dtype=np.float32) * 128
    y = (2 * (t - t[0]) + WIGGLE).astype(np.float32)
    slope = np.polyfit(t.astype(float) - 1.7e9, y.astype(float), 1)[0]
    assert_allclose(values_of(fit("m*t + c", {"t": t}, y, {"m": 1, "c": 0}))[0], slope, rtol=1e-8)


def test_a_quartic_in_years(fit):
    t = np.arange(1990.0, 2025)
    y = 1e-3 * (t - 2003) ** 4 - 0.2 * (t - 2010) ** 2 + 0.3 * WIGGLE[:35]
    best = np.mean((np.polyval(np.polyfit(t - 2007, y, 4), t - 2007) - y) ** 2)
    found = fit("a*t^4 + b*t^3 + c*t^2 + d*t + f", {"t": t}, y, dict.fromkeys("abcdf", 1))
    assert found.status == "converged"
    assert_allclose(found.loss, best, rtol=1e-3)


@pytest.mark.parametrize("scale", [1e-100, 1e-12, 1e12, 1e100])
def test_data_of_any_size(fit, scale):
    found = fit("a*x + b", {"x": X}, scale * (3 * X - 2), {"a": 1, "b": 1})
    assert_allclose(values_of(found), [3 * scale, -2 * scale], rtol=1e-9)


@pytest.mark.parametrize(
    ("text", "start"),
    [("a*b*x + b", [0, 0]), ("exp(-a*x) + exp(-b*x)", [1, 1]), ("cos(a*x/9) + b", [0, 0])],
)
def test_a_saddle_is_left(fit, text, start):
    target = cuexpr.evaluate(text, {"x": X, "a": 2.0, "b": 0.5})
    assert fit(text, {"x": X}, target, dict(zip("ab", start, strict=True))).loss < 1e-20


def test_a_plateau_is_no_minimum(fit):
    found = fit("a*(1 - exp(-k*x))", {"x": X[1:]}, 5 - 1e-3 * X[1:], {"a": 1, "k": 1})
    assert not found.converged


def test_not_finite_names_the_row_and_the_parameter():
    def message(text, y=X, **options):
        found = cuexpr.fit(text, {"x": X}, y, {"a": 1, "k": 2}, **options)
        assert found.status == "not_finite"
        return found.message

    assert "derivative by 'k' is NaN or infinite in row 8," in message("a*sqrt(abs(x - k))")
    assert "formula's value is NaN or infinite in row 9," in message("a*sqrt(k - x)")
    gap = np.where(X == 3, np.nan, X)
    assert "target is NaN or infinite in row 12," in message("a*x + k", gap)
    assert "in row (1, 12)," in message("a*x + k", np.stack([X, gap]))
    assert "loss is NaN or infinite in row 8," in message("a*k - x", loss="poisson")


def test_nist():
    if not os.environ.get("CUEXPR_CORPUS"):
        pytest.skip("CUEXPR_CORPUS is not set")
    reached = 0
    for problem in read_problems(os.environ["CUEXPR_CORPUS"]):
        for start in problem.starts:
            found = cuexpr.fit(problem.text, problem.inputs, problem.target, start)
            if not found.converged:
                continue
            reached += 1
            for ours, certified, tolerance in (
                (found.values, problem.values, 1e-6),
                (found.standard_errors, problem.errors, 1e-2),
            ):
                assert_allclose(list(ours.values()), list(certified.values()), tolerance)
    assert reached >= 53


def test_a_pole_on_a_bound_is_no_trap(fit):
    x = np.arange(1.0, 9)
    start, bounds = {"v": 5, "k": 50, "c": 1}, {"k": (0, None)}
    found = fit("v/(1 + x/k) + c", {"x": x}, 2 / (1 + x / 0.3) + 1, start, bounds=bounds)
    assert_allclose(values_of(found), [2, 0.3, 1], rtol=1e-8)


def test_a_minimum_on_a_bound_without_a_slope(fit):
    found = fit("sqrt(d*x) + c", {"x": X}, 5 - X / 10, {"d": 1, "c": 1}, bounds={"d": (0, None)})
    assert_allclose(values_of(found), [0, 4.5], atol=1e-12)
    assert found.at_bound["d"]


@pytest.mark.parametrize(
    ("counts", "start", "best"),
    [([0, 3, 3, 3, 4, 4], 0, [0.940, 0.483]), ([0, 3, 3, 6, 5, 6, 10, 8, 9, 16], 1, [66 / 45, 0])],
)
def test_counts_whose_model_is_near_zero(fit, counts, start, best):
    x = np.arange(len(counts))
    options = {"loss": "poisson", "bounds": {"b": (0, None)}}
    found = fit("a*x + b", {"x": x}, np.array(counts), {"a": 1, "b": start}, **options)
    assert_allclose(values_of(found), best, atol=1e-3)
    assert found.iterations < 30 and found.standard_errors["b"] > 0.1

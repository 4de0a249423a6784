"""`fit` and `Batch.fit`, against SciPy's curve_fit."""

import dataclasses
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cuexpr
from array_libraries import require_gpu
from fit_kinds import fit_in_batch
from fit_models import MODELS

curve_fit = pytest.importorskip("scipy.optimize").curve_fit

ROWS = 3001
DECAY = MODELS["exponential"]
X, Y = DECAY.sample(ROWS)


@pytest.fixture(params=[cuexpr.fit, fit_in_batch])
def fit(request):
    return request.param


def check_against_scipy(result, model, x, y, sigma=None, tolerance=1e-6):
    start = list(model.start.values())
    values, covariance = curve_fit(model.function, x, y, start, sigma, ftol=1e-14, xtol=1e-14)
    assert result.converged and list(result.values) == list(model.start)
    assert_allclose(list(result.values.values()), values, rtol=tolerance)
    errors = np.sqrt(np.diag(covariance))
    assert_allclose(list(result.standard_errors.values()), errors, rtol=10 * tolerance)
    squares = (model.function(x, *values) - y) ** 2
    weights = None if sigma is None else sigma**-2
    assert_allclose(result.loss, np.average(squares, weights=weights), rtol=tolerance)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_agrees_with_scipy(fit, library, model):
    x, y = model.sample(ROWS)
    result = fit(model.text, {"x": library.array(x)}, library.array(y), model.start)
    check_against_scipy(result, model, x, y)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_agrees_with_scipy_when_weighted(fit, library, model):
    sigma = np.geomspace(0.01, 0.3, ROWS)
    x, y = model.sample(ROWS, sigma)
    x_there, y_there, weights = map(library.array, (x, y, sigma**-2))
    result = fit(model.text, {"x": x_there}, y_there, model.start, weights=weights)
    check_against_scipy(result, model, x, y, sigma)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("dtype, tolerance", [("float32", 1e-3), ("float64", 1e-6)])
def test_float32_rows(fit, library, model, dtype, tolerance):
    x, y = np.float32(model.sample(ROWS))
    result = fit(model.text, {"x": library.array(x)}, library.array(y), model.start, dtype=dtype)
    check_against_scipy(result, model, np.float64(x), np.float64(y), tolerance=tolerance)


def test_host_arrays_on_the_gpu(fit):
    require_gpu()
    check_against_scipy(fit(DECAY.text, {"x": X}, Y, DECAY.start, device="gpu"), DECAY, X, Y)


def test_a_singular_problem_says_so(fit):
    result = fit("a*b*x + c", {"x": X}, Y, {"a": 1.0, "b": 2.0, "c": 0.0})
    slope, intercept = np.polyfit(X, Y, 1)
    assert (result.status, result.converged) == ("singular", False)
    assert "don't determine" in result.message
    a, b, c = result.values.values()
    assert_allclose([a * b, c], [slope, intercept], rtol=1e-6)
    assert np.isinf(list(result.standard_errors.values())).tolist() == [True, True, False]


def test_running_out_of_iterations_says_so(fit):
    result = fit(DECAY.text, {"x": X}, Y, DECAY.start, max_iterations=2)
    assert (result.status, result.converged, result.iterations) == ("not_converged", False, 2)
    assert "ran out" in result.message
    assert_allclose(result.loss, np.mean((DECAY.function(X, **result.values) - Y) ** 2))


def test_a_start_that_is_not_finite_says_so(fit):
    result = fit("sqrt(k*x)", {"x": X}, Y, {"k": -1.0})
    assert (result.status, result.values) == ("not_finite", {"k": -1.0})
    assert "NaN" in result.message


def test_a_loose_tolerance_stops_sooner(fit):
    loose, tight = (fit(DECAY.text, {"x": X}, Y, DECAY.start, tolerance=t) for t in (0.1, None))
    assert loose.converged and loose.iterations < tight.iterations


def test_a_formula_with_options_and_a_parameter_named_like_a_constant():
    formula = cuexpr.Formula("e*x*two + c", constants={"two": 2})
    result = cuexpr.fit(formula, {"x": [1, 2, 3], "c": 1}, [7, 13, 19], {"e": np.float32(1)})
    assert_allclose(result.values["e"], 3)
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.loss = 0
    with pytest.raises(cuexpr.Error, match="go to the Formula"):
        cuexpr.fit(formula, {"x": X, "c": 1}, Y, {"e": 1}, dtype="float32")


def test_each_formula_of_a_batch_has_its_own_start(library):
    batch = cuexpr.Batch(["k^2 * x", "k^2 * x", "c", "k*", "z"], ["k", "c"], skip_bad=True)
    inputs, start = {"x": library.array(X)}, np.array([[1.0, 7], [-1, 8], [9, 0], [1, 1], [1, 1]])
    found = batch.fit(inputs, library.array(4 * X), library.array(start))
    assert_allclose(found.values[:3], [[2, 7], [-2, 8], [9, 4 * X.mean()]])
    assert np.isnan(found.standard_errors[:3]).tolist() == [[0, 1], [0, 1], [1, 0]]
    assert found.converged.tolist() == [True, True, True, False, False]
    assert list(batch.skipped) == [3, 4]
    losses = batch.loss(inputs, library.array(4 * X), values=found.values)
    assert_allclose(found.loss, library.host(losses), atol=1e-20)


@pytest.mark.parametrize(
    "change, words",
    [
        ({"start": [1.0]}, "by name"),
        ({"start": {"k": [1, 2]}}, "give one number"),
        ({"start": {"k": "1"}}, "the start value of 'k' holds text"),
        ({"start": {"k": 1, "q": 1}}, "'q'"),
        ({"inputs": {"xx": X}}, "missing input 'x'"),
        ({"target": Y[1:]}, "shape"),
        ({"target": np.ma.masked_all_like(Y)}, "every row has a missing value"),
        ({"max_iterations": -5}, "max_iterations is -5"),
        ({"tolerance": -1}, "tolerance"),
    ],
)
def test_bad_calls(change, words):
    with pytest.raises(cuexpr.Error, match=words):
        cuexpr.fit("k*x", **({"inputs": {"x": X}, "target": Y, "start": {"k": 1}} | change))

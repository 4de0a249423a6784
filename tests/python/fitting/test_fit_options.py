"""Bounds, sigma and the losses, in every kind of fit, against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cuexpr
from fit_models import MODELS

optimize = pytest.importorskip("scipy.optimize")

DECAY = MODELS["exponential"]
X, Y = DECAY.sample(201)
TIGHT = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15}


def check(found, model, x, y, tolerance=1e-6, start=None, **options):
    start = list((start or model.start).values())
    values, covariance = optimize.curve_fit(
        model.function, x, y, start, method="trf", jac="3-point", **TIGHT, **options
    )
    assert found.converged
    assert_allclose(list(found.values.values()), values, rtol=tolerance, atol=1e-9)
    assert_allclose(found.covariance, covariance, rtol=1e-3, atol=1e-3 * abs(covariance).min())
    assert_allclose(list(found.standard_errors.values()), np.diag(found.covariance) ** 0.5)
    residuals = (model.function(x, *values) - y) / options.get("sigma", 1)
    assert_allclose(found.chi_square, np.sum(residuals**2), rtol=1e-5)
    assert found.degrees_of_freedom == len(x) - len(start)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_sigma_gives_absolute_errors(fit, model):
    sigma = np.linspace(0.02, 0.2, 201)
    x, y = model.sample(201, 3 * sigma)
    found = fit(model.text, {"x": x, "s_y": sigma}, y, model.start, sigma="s_y")
    check(found, model, x, y, sigma=sigma, absolute_sigma=True)


def test_sigma_with_weights_gaps_and_one_number(fit):
    kept = np.arange(201) % 3 != 0
    gaps = np.ma.masked_array(np.where(kept, 0.1, -1), ~kept)
    for options in ({"sigma": 0.1, "weights": kept}, {"sigma": gaps}):
        found = fit(DECAY.text, {"x": X}, np.where(kept, Y, np.nan), DECAY.start, **options)
        check(found, DECAY, X[kept], Y[kept], sigma=np.full(134, 0.1), absolute_sigma=True)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_random_bounds(fit, model, seed):
    x, y = model.sample(201)
    truth = np.array(list(model.truth.values()))
    lower = truth * np.random.default_rng(seed).uniform(0.5, 1.2, len(truth))
    upper = lower * 1.4
    start = dict(zip(model.start, [lower, upper, lower * 1.2][seed % 3], strict=True))
    bounds = dict(zip(start, zip(lower, upper, strict=True), strict=True))
    found = fit(model.text, {"x": x}, y, start, bounds=bounds)
    check(found, model, x, y, 1e-5, start, bounds=(lower, upper))
    assert found.at_bound == {name: found.values[name] in bounds[name] for name in start}


def test_open_and_equal_bounds(fit):
    found = fit(DECAY.text, {"x": X}, Y, DECAY.start, bounds={"k": (None, 1.1), "c": (0, 0)})
    basis = np.exp(-1.1 * X)
    free = fit(DECAY.text, {"x": X}, Y, DECAY.start, bounds={"c": (0, 0)})
    without = cuexpr.fit("a*exp(-k*x)", {"x": X}, Y, {"a": 1, "k": 1})
    assert free.at_bound == {"a": False, "k": False, "c": True} and found.values["c"] == 0
    assert_allclose(free.covariance[:2, :2], without.covariance, rtol=1e-6)
    assert (free.standard_errors["c"], free.degrees_of_freedom) == (0, 199)
    held = fit("a*exp(-k*x)", {"x": X}, Y, {"a": 1, "k": 2}, bounds={"k": (1.1, None)})
    assert held.converged and held.values["k"] == 1.1
    assert_allclose(held.values["a"], basis @ Y / (basis @ basis))


@pytest.mark.parametrize("scale", [0.01, 0.1, 1])
@pytest.mark.parametrize("loss", ["huber", "soft_l1", "cauchy"])
@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_robust_losses(fit, model, loss, scale):
    x, y = model.sample(201)
    y[::13] += 4
    found = fit(model.text, {"x": x}, y, model.start, loss=loss, loss_scale=scale)
    check(found, model, x, y, 1e-5, found.values, loss=loss, f_scale=scale)


def test_a_robust_loss_is_of_the_weighted_residual(fit):
    sigma = np.linspace(0.02, 0.2, 201)
    found = fit(DECAY.text, {"x": X}, Y, DECAY.start, sigma=sigma, loss="soft_l1")
    check(found, DECAY, X, Y, sigma=sigma, absolute_sigma=True, loss="soft_l1")


def test_poisson_is_the_greatest_likelihood(fit):
    x = np.linspace(-40, 40, 321)
    counts = np.random.default_rng(3).poisson(9 * np.exp(-((x - 0.4) ** 2) / 2))

    def deviance(p):
        logs = np.log(p[0]) - (x - p[1]) ** 2 / (2 * p[2] ** 2)
        own = np.log(np.maximum(counts, 1))
        return 2 * np.sum(np.exp(logs) - counts + counts * (own - logs))

    best = optimize.minimize(deviance, [5, 0, 2], method="Nelder-Mead", tol=1e-11)
    start = {"a": 5, "m": 0, "s": 2}
    found = fit("a*exp(-(x - m)^2/(2*s^2))", {"x": x}, counts, start, loss="poisson")
    assert found.converged
    assert_allclose([*found.values.values(), found.chi_square], [*best.x, best.fun], rtol=1e-6)
    assert_allclose(found.standard_errors["m"], best.x[2] / counts.sum() ** 0.5, rtol=1e-5)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"bounds": {"kk": (0, 1)}}, "'kk' has a bound, but is not a parameter"),
        ({"bounds": {"k": (2, 1)}}, "not in order"),
        ({"bounds": {"k": (np.nan, 1)}}, "not in order"),
        ({"bounds": {"k": (2, 3)}}, "'k' starts at 1, outside its bounds"),
        ({"bounds": ([0, 0, 0], [1, 1, 1])}, "a pair by name"),
        ({"sigma": -X}, "a sigma is"),
        ({"sigma": X[:5]}, r"sigma.* shape \(5,\)"),
        ({"weights": -X}, "a weight is negative"),
        ({"loss": "l1"}, "unknown loss 'l1'"),
        ({"loss": "huber", "loss_scale": 0}, "loss_scale is 0"),
        ({"loss_scale": 2}, "needs one of the losses"),
        ({"loss": "poisson", "sigma": 1.0}, "takes no sigma"),
    ],
)
def test_bad_options(fit, options, words):
    with pytest.raises(cuexpr.Error, match=words):
        fit(DECAY.text, {"x": X}, Y, DECAY.start, **options)

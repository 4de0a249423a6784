"""Formulas, their options and their errors."""

import gc
import pickle
import weakref
from pathlib import Path

import numpy as np
import pytest

import cuexpr
from array_libraries import load
from cuexpr import _formula

X = np.arange(4.0)


def test_names():
    formula = cuexpr.Formula("r = hypot(y, x); s = r*pi*k; s + z", constants={"k": 2})
    assert formula.variables == ["y", "x", "z"]
    assert formula.assigned_names == ["r", "s"]


def test_every_keyword_of_a_call_is_an_input():
    assert cuexpr.Formula("self + out + θ + e")(self=1, out=2, θ=3, e=4) == 10


@pytest.mark.parametrize("dtype", ["float32", np.float32, np.dtype("float32")])
def test_dtype(dtype):
    assert cuexpr.evaluate("x + 1", {"x": X}, dtype=dtype).dtype == "float32"


def test_explain_and_warm_up():
    formula = cuexpr.Formula("sin(x)")
    assert "float32" in formula.explain({"x": X.astype("float32")})
    assert formula.warm_up({"x": X}) == ("cpu", "auto")


@pytest.mark.parametrize("dispatch", ["switch", "pointers", "virtual", "jit"])
def test_a_named_dispatch_is_the_one_that_runs(dispatch):
    formula, inputs = cuexpr.Formula("3*x"), {"x": load("cupy").array(X)}
    assert formula.warm_up(inputs, dispatch=dispatch) == ("gpu", dispatch)
    assert formula.evaluate(inputs, dispatch=dispatch).tolist() == [0, 3, 6, 9]
    assert cuexpr.last_call() == ("gpu", dispatch)


def test_the_cache_tells_equal_constants_apart():
    for value in 1, 1.0, True, 0.0, -0.0:
        assert repr(cuexpr.evaluate("k", constants={"k": value}).item()) == repr(value)


def test_the_cache_keeps_recent_formulas_only():
    first = weakref.ref(_formula._parse_short("0.5", None, None, False))
    cuexpr.evaluate("1")
    assert first() is not None
    for number in range(300):
        cuexpr.evaluate(str(number))
    gc.collect()
    assert first() is None


def test_a_formula_pickles_with_its_options():
    formula = cuexpr.Formula("k*x", constants={"k": np.float32(2)}, dtype="float32", fast=True)
    copy = pickle.loads(pickle.dumps(formula))
    assert repr(copy) == "Formula('k*x', constants={'k': 2.0}, dtype='float32', fast=True)"
    np.testing.assert_array_equal(copy(x=X), 2 * X.astype("float32"), strict=True)


def test_pickles_of_format_1_open():
    """The file was made by cuexpr 0.1.0, at commit 15145d9."""
    stored = pickle.loads((Path(__file__).parents[1] / "data/pickles/format_1.pickle").read_bytes())
    formula, batch, x = stored["formula"], stored["batch"], np.array([1.0, 2.0])
    assert (
        repr(formula) == "Formula('r = k*x; r + 1', constants={'k': 2}, dtype='float32', fast=True)"
    )
    np.testing.assert_array_equal(formula(x=x), np.float32([3, 5]), strict=True)
    assert stored["two_readings"](x=x).tolist() == [-2, -4]
    np.testing.assert_array_equal(
        batch.evaluate({"x": x}, [3]), [[3.5, 6.5], [np.nan] * 2, [-2, -4]]
    )
    assert list(batch.skipped) == [1]


@pytest.mark.parametrize("name", ["E", "PI"])
def test_a_constant_that_looks_like_an_unused_input_is_asked_about(name):
    text, inputs = f"{name.lower()}*m", {name: X, "m": X}
    for call in (
        lambda: cuexpr.evaluate(text, inputs),
        lambda: cuexpr.evaluate(f"r = {text}", inputs, outputs=["r"]),
        lambda: cuexpr.evaluate(text, np.rec.fromarrays([X, X], names=[name, "m"])),
        lambda: cuexpr.Batch([text, name]).evaluate(inputs),
        lambda: cuexpr.fit(f"k*{text}", inputs, X, {"k": 1}),
    ):
        with pytest.raises(cuexpr.FormulaError, match=f"built-in constant, or the input '{name}'"):
            call()
    np.testing.assert_allclose(cuexpr.evaluate("e^m", inputs), np.exp(X))


def test_a_later_pickle_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("cuexpr._pickles.FORMAT", 99)
        pickled = pickle.dumps(cuexpr.Formula("x"))
    with pytest.raises(cuexpr.Error, match="format 99"):
        pickle.loads(pickled)


def test_an_error_keeps_its_position_through_a_pickle():
    with pytest.raises(ValueError, match="did you mean 'sin'") as caught:
        cuexpr.Formula("θ = 1\nθ*sine(x)")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert type(copy) is cuexpr.FormulaError
    assert (str(copy), copy.line, copy.column) == (str(caught.value), 2, 3)


@pytest.mark.parametrize("text", ["", "x +", "x\0", "x + \ud800"])
def test_bad_text(text):
    with pytest.raises(cuexpr.FormulaError):
        cuexpr.Formula(text)


def test_a_misspelt_input_gets_a_suggestion():
    with pytest.raises(cuexpr.FormulaError, match=r"(?s)missing input 'speed'.*'sped'"):
        cuexpr.evaluate("2*speed", {"sped": X, 7: None})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "tpu"}, "unknown device 'tpu'"),
        ({"dispatch": "fast"}, "unknown dispatch 'fast'"),
        ({"dtype": "int32"}, "dtype is int32"),
        ({"constants": {"k": X}}, "constant 'k'"),
        ({"threads": -1}, "threads"),
        ({"working_bytes": 10}, "working_bytes"),
        ({"stream": "default"}, "stream"),
        ({"outputs": "y"}, "list of names"),
        ({"outputs": []}, "one or more"),
        ({"outputs": ["z"]}, "'z'"),
        ({"outputs": ["y"], "out": X.copy()}, "dict"),
        ({"outputs": ["y"], "out": {"z": X.copy()}}, "'z'"),
        ({"out": {"y": X.copy()}}, "dict"),
        ({"out": [0.0] * 4}, "list"),
        ({"out": np.zeros(3)}, "shape"),
        ({"out": np.zeros(4, int)}, "int64"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(cuexpr.Error, match=message):
        cuexpr.evaluate("y = x + 1", {"x": X}, **options)

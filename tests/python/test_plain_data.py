"""Inputs that carry more than their numbers are refused, and plain ones are taken."""

import array
import collections
import ctypes

import numpy as np
import pytest

import cuexpr
from array_libraries import load, require_module

X = np.array([1.0, 2.0])


class Kilometres(np.ndarray):
    pass


class Wrapper:
    def __array__(self, dtype=None, copy=None):
        return X


def check_refused(value, advice):
    batch = cuexpr.Batch(["k*x"], ["k"])
    for call in (
        lambda: cuexpr.evaluate("x", {"x": value}),
        lambda: cuexpr.evaluate("x", {"x": [value, value]}),
        lambda: cuexpr.Formula("x").explain({"x": value}),
        lambda: batch.evaluate({"x": value}, [1]),
        lambda: batch.loss({"x": X}, value, values=[1]),
        lambda: batch.evaluate({"x": X}, value),
        lambda: cuexpr.fit("k*x", {"x": value}, X, {"k": 1}),
        lambda: cuexpr.fit("k*x", {"x": X}, X, {"k": 1}, weights=value),
    ):
        with pytest.raises(cuexpr.Error, match=f"more than its numbers.*{advice}"):
            call()


@pytest.mark.parametrize("value", [X.view(Kilometres), np.ma.array(X.view(Kilometres)), Wrapper()])
def test_an_unknown_type_is_refused(value):
    check_refused(value, "asarray")


def test_labels_are_not_dropped():
    labelled = pytest.importorskip("xarray").DataArray(X, dims="time")
    check_refused(labelled.variable, "pass a DataArray")
    with pytest.raises(cuexpr.Error, match="more than its numbers"):
        cuexpr.evaluate("x", {"x": [labelled, labelled]})


def test_units_are_not_dropped():
    check_refused(pytest.importorskip("pint").Quantity(X, "km"), "m_as")


@pytest.mark.parametrize(
    "value",
    [
        (1, 2),
        range(1, 3),
        collections.deque([1, 2]),
        array.array("h", [1, 2]),
        memoryview(X),
        (ctypes.c_double * 2)(1, 2),
        [np.float32(1), np.array(2)],
    ],
)
def test_plain_data_is_taken(value):
    assert cuexpr.evaluate("2*x", {"x": value}).tolist() == [2, 4]


def test_pandas_na_in_a_list_is_missing():
    missing = require_module("pandas").NA
    assert cuexpr.evaluate("x + 1", {"x": [[1, missing], [None, 4]]}).tolist() == [
        [2, None],
        [None, 5],
    ]


class TestTorch:
    @pytest.fixture(autouse=True, params=["torch-cpu", "torch-cuda"])
    def tensor(self, request):
        library = load(request.param)
        self.torch, self.x = library.module, library.array(X)

    def twice(self, x):
        return cuexpr.evaluate("2*x", {"x": x})

    def test_a_subclass_is_refused_but_a_parameter_is_not(self):
        check_refused(self.x.as_subclass(type("Tagged", (self.torch.Tensor,), {})), "as_subclass")
        assert self.twice(self.torch.nn.Parameter(self.x, requires_grad=False)).tolist() == [2, 4]

    def test_a_tangent_is_not_dropped(self):
        forward = self.torch.autograd.forward_ad
        with forward.dual_level(), pytest.raises(cuexpr.Error, match="tangent"):
            self.twice(forward.make_dual(self.x, self.x))
        with pytest.raises(cuexpr.Error, match=r"torch\.func"):
            self.torch.func.jvp(self.twice, (self.x,), (self.x,))

    @pytest.mark.filterwarnings("ignore")
    def test_tracing_is_refused(self):
        with pytest.raises(cuexpr.Error, match="trace"):
            self.torch.jit.trace(self.twice, self.x)


def test_cupy_strides_that_are_not_whole_elements_are_refused():
    cupy = load("cupy").module
    x = cupy.ndarray((4,), "float64", cupy.zeros(8).data, (12,))
    for call in (
        lambda: cuexpr.evaluate("2*x", {"x": x}),
        lambda: cuexpr.evaluate("2*x", {"x": cupy.ones(4)}, out=x),
        lambda: cuexpr.Batch(["x"]).evaluate({"x": x}),
    ):
        with pytest.raises(cuexpr.Error, match="stride"):
            call()

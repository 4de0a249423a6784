"""Where results go, and arrays that are unusual or unusable."""

import enum
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cuexpr
from array_libraries import load, require_gpu

X = np.arange(12.0).reshape(3, 4)


def test_the_call_runs_where_the_arrays_are(library):
    cuexpr.evaluate("x + 1", {"x": library.array(X)})
    assert cuexpr.last_call().device == ("gpu" if library.on_gpu else "cpu")


def test_numpy_arrays_mix_with_the_others(library):
    result = cuexpr.evaluate("a + b", {"a": X[0], "b": library.array(X)})
    assert library.owns(result)
    assert_array_equal(library.host(result), X[0] + X)


@pytest.mark.parametrize("text", ["k*x", "k*sum(x)"])
def test_results_share_no_memory(library, text):
    first, second = (cuexpr.evaluate(text, {"k": k, "x": library.array(X)}) for k in (1, 2))
    assert (library.host(second).sum(), library.host(first).sum()) == (132, 66)


def test_out_may_be_an_input(library):
    x = library.array(X)
    if not library.is_mutable:
        with pytest.raises(cuexpr.Error, match="immutable"):
            cuexpr.evaluate("x + 1", {"x": x}, out=x)
        return
    assert cuexpr.evaluate("x + 1", {"x": x}, out=x) is x
    assert_array_equal(library.host(x), X + 1)


def test_named_outputs_are_allocated_unless_given(library):
    out = {"b": np.zeros((3, 4), "float32")}
    text = "a = x + 1; b = 2*a; total = sum(x); unused = y"
    results = cuexpr.evaluate(text, {"x": library.array(X)}, outputs=["total", "b", "a"], out=out)
    assert list(results) == ["total", "b", "a"]
    assert results["b"] is out["b"]
    assert_array_equal(out["b"], 2 * X + 2)
    assert library.owns(results["a"])
    assert_array_equal(library.host(results["a"]), X + 1)
    assert library.host(results["total"]) == 66


@pytest.mark.parametrize("name", ["numpy", "cupy", "torch-cpu", "torch-cuda"])
def test_fortran_order_is_kept(name):
    library = load(name)
    inputs = {"x": library.array(X).T, "row": library.array(X[:, 0])}
    formula = cuexpr.Formula("y = x + row")
    for result in formula.evaluate(inputs), formula.evaluate(inputs, outputs=["y"])["y"]:
        assert library.host(result).flags.f_contiguous
        assert_array_equal(library.host(result), X.T + X[:, 0])
    inputs["row"] = library.array(X.T.copy())
    assert library.host(formula.evaluate(inputs)).flags.c_contiguous


def test_a_call_leaves_no_reference_behind():
    x = X.copy()
    before = sys.getrefcount(x)
    cuexpr.evaluate("y = x", {"x": x})
    cuexpr.evaluate("y = x", {"x": x}, outputs=["y"])
    assert sys.getrefcount(x) == before


def test_host_arrays_pass_through_a_gpu():
    require_gpu()
    x = np.arange(1e6)
    assert_array_equal(cuexpr.evaluate("2*x", {"x": x}, device="gpu", working_bytes=2**20), 2 * x)
    assert cuexpr.last_call().device == "gpu"


@pytest.mark.parametrize("dtype", [">f8", "<f8", ">i4", "<f4"])
def test_unaligned_and_big_endian_arrays(dtype):
    records = np.zeros(1000, [("pad", "u1"), ("x", dtype), ("y", dtype)])
    records["x"] = np.arange(1000)
    cuexpr.evaluate("3*x", {"x": records["x"]}, out=records["y"])
    assert_array_equal(records["y"], 3 * np.arange(1000))
    shifted = np.frombuffer(b"\0" + records["x"].tobytes(), dtype, offset=1)
    assert_array_equal(cuexpr.evaluate("3*x", {"x": shifted}), records["y"])


def test_a_read_only_array_is_an_input_but_no_output():
    x = np.broadcast_to(X, (2, 3, 4))
    assert_array_equal(cuexpr.evaluate("-x", {"x": x}), -x)
    for dtype in "<f8", ">f8":
        with pytest.raises(cuexpr.Error, match="read-only"):
            cuexpr.evaluate("x", {"x": X[0]}, out=np.frombuffer(bytes(32), dtype))


def test_lists_and_subclasses_of_numbers():
    level = enum.IntEnum("Level", ["LOW", "HIGH"]).HIGH
    assert_array_equal(cuexpr.evaluate("k*x", {"k": level, "x": [1, 2]}), [2, 4], strict=True)


@pytest.mark.parametrize("dtype", ["U2", "S2", "T", "O", "G", "M8[s]", "m8[s]", "g", "f4,f4"])
def test_other_types_are_refused_by_name(dtype):
    array = np.zeros(3, dtype)
    with pytest.raises(cuexpr.Error, match="'price' holds"):
        cuexpr.evaluate("price + 1", {"price": array})
    assert cuexpr.evaluate("x", {"x": 1, "unused": array}) == 1


@pytest.mark.parametrize("value", [np.timedelta64(1, "s"), np.bytes_(b"12"), "1", 2**64])
def test_other_scalars_are_refused_by_name(value):
    with pytest.raises(cuexpr.Error, match="'price'"):
        cuexpr.evaluate("price + 1", {"price": value})


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda"])
class TestTorch:
    def test_bfloat16(self, name):
        library = load(name)
        x = library.array(X).bfloat16()
        result = library.host(cuexpr.evaluate("x + 1", {"x": x}))
        assert_array_equal(result, X.astype("float32") + 1, strict=True)
        cuexpr.evaluate("2*x", {"x": x}, out=x)
        assert_array_equal(library.host(x.double()), 2 * X)

    def test_gradients_are_never_dropped_in_silence(self, name):
        library = load(name)
        weight = library.module.nn.Parameter(library.array(X))
        with pytest.raises(cuexpr.Error, match="'weight' needs gradients"):
            cuexpr.evaluate("weight + 1", {"weight": weight}, out=library.array(X))
        with pytest.raises(cuexpr.Error, match="'weight' needs gradients"):
            cuexpr.Batch(["weight + 1"]).evaluate({"weight": weight})
        for mode in library.module.no_grad, library.module.inference_mode:
            with mode():
                assert_array_equal(library.host(cuexpr.evaluate("w + 1", {"w": weight})), X + 1)

    def test_autograd_notices_an_overwritten_tensor(self, name):
        library = load(name)
        x = library.array(X)
        loss = (library.array(X).requires_grad_() * x).sum()
        cuexpr.evaluate("x + 1", {"x": x}, out=x)
        with pytest.raises(RuntimeError, match="inplace"):
            loss.backward()

    def test_a_lazily_negated_view(self, name):
        library = load(name)
        x = library.array(1j * X).conj().imag
        assert_array_equal(library.host(cuexpr.evaluate("x + 1", {"x": x})), 1 - X)


@pytest.mark.parametrize("name", ["jax-cpu", "jax-cuda"])
class TestJax:
    def test_results_are_32_bits_unless_64_are_enabled(self, name):
        library = load(name)
        with library.module.enable_x64(False):
            result = cuexpr.evaluate("n / 2", {"n": library.array(X.astype("int32"))})
            assert_array_equal(library.host(result), (X / 2).astype("float32"), strict=True)

    def test_bfloat16(self, name):
        library = load(name)
        result = cuexpr.evaluate("x + 1", {"x": library.array(X).astype("bfloat16")})
        assert_array_equal(library.host(result), X.astype("float32") + 1, strict=True)

    def test_tracers_are_refused_by_name(self, name):
        library = load(name)
        with pytest.raises(cuexpr.Error, match="'x' is being traced"):
            library.module.jit(lambda x: cuexpr.evaluate("x + 1", {"x": x}))(library.array(X))

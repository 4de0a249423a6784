"""A small call on CuPy's arrays that comes again is not planned again, and must not go stale."""

import concurrent.futures

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cuexpr
from array_libraries import load


@pytest.fixture
def cupy():
    return load("cupy").module


def check_each_often(text, calls, make_out=lambda: None):
    """`calls` differ in one respect. The CPU says what each must give."""
    formula, out = cuexpr.Formula(text), make_out()
    for inputs in calls * 2:
        on_host = {name: x.get() if hasattr(x, "get") else x for name, x in inputs.items()}
        expected = cuexpr.evaluate(text, on_host, out=None if out is None else out.get())
        for _ in range(5):
            result = formula.evaluate(inputs, out=out).get()
            assert_array_equal(result, expected, strict=True)
            assert result.tobytes() == expected.tobytes()
            assert cuexpr.last_call().device == "gpu"


def test_other_scalars(cupy):
    x = cupy.arange(1, 9, dtype="int64")
    numbers = [2, 2.0, 1, True, 0.0, -0.0, 2 + 0j, 2 + 1j, np.float32(2), np.float32(3)]
    calls = [{"x": x, "k": k} for k in numbers]
    check_each_often("x*k", calls)
    check_each_often("x*k", calls, lambda: cupy.zeros(8, "complex128"))


def test_other_views_of_the_same_memory(cupy):
    x = cupy.arange(1, 33, dtype="float32")
    square = x[:16].reshape(4, 4)
    views = [square, square.T, square.view("int32"), x.reshape(4, 8)[:, :4], x[:4], square[:, :1]]
    check_each_often("x + 1", [{"x": view} for view in views], lambda: cupy.zeros((4, 4)))


def test_other_types_and_layouts(cupy):
    x = cupy.arange(12).reshape(3, 4)
    arrays = [x.astype(code) for code in "?bBhHiIlLqQefdFD"]
    arrays += [x[::-1, ::-2], x[1, 2], x[:0], cupy.broadcast_to(x[0], (5, 4))]
    check_each_often("x*x", [{"x": array} for array in arrays])


def test_an_input_that_overrides_a_constant(cupy):
    x = cupy.arange(8.0)
    check_each_often("x*pi + e", [{"x": x}, {"x": x, "pi": 3.0}, {"x": x, "e": 3.0}])


@pytest.mark.parametrize("text", ["u/2 + 1", "roll(u, 1) + 1", "u - max(u)/2", "t[int32(u) % 7]"])
def test_time_steps_see_the_last_result(cupy, text):
    formula, table = cuexpr.Formula(text), np.array([1.0, 2, 3, 4, 5, 6, 0])
    expected = np.arange(100.0)
    u, t = cupy.array(expected), cupy.array(table)
    for _ in range(9):
        formula.evaluate({"u": u, "t": t}, out=u)
        expected = formula(u=expected, t=table)
    assert_array_equal(u.get(), expected)


def test_positions_are_checked_every_time(cupy):
    formula = cuexpr.Formula("t[i]")
    t, i, out = cupy.arange(5), cupy.zeros(9, "int32"), cupy.zeros(9, "int64")
    for _ in range(4):
        formula.evaluate({"t": t, "i": i}, out=out)
    i[3] = 5
    with pytest.raises(cuexpr.Error, match="position"):
        formula.evaluate({"t": t, "i": i}, out=out)


@pytest.mark.parametrize("text", ["x + 1", "x + 1 + 0*sum(x)"])
def test_threads_share_a_formula_on_streams_that_end(cupy, text):
    formula = cuexpr.Formula(text)

    def count_from(start):
        with cupy.cuda.Stream(non_blocking=True):
            x = cupy.full(3000, float(start))
            for _ in range(200):
                formula.evaluate({"x": x}, out=x)
            return set(x.tolist())

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        assert list(pool.map(count_from, range(9))) == [{start + 200} for start in range(9)]


def test_a_warm_up_still_takes_effect(cupy):
    formula, inputs = cuexpr.Formula("sin(x)"), {"x": cupy.arange(8.0)}
    out = cupy.zeros(8)

    def strategy_of_repeats():
        for _ in range(4):
            formula.evaluate(inputs, out=out)
        return cuexpr.last_call().dispatch

    assert strategy_of_repeats() == "switch"
    assert formula.warm_up(inputs).dispatch == strategy_of_repeats() == "jit"

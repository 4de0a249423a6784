"""Values, types and shapes, with NumPy as the oracle."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import cuexpr

WIDE_TYPES = ["int32", "int64", "float32", "float64"]
RESULT_OF_STORAGE = {
    **{name: name for name in [*WIDE_TYPES, "uint64"]},
    **dict.fromkeys(["int8", "int16", "uint8", "uint16", "uint32"], "int64"),
    "float16": "float32",
}
EXACT_FORMULAS = ["a + b", "a*b - a", "a / b", "a < b", "where(a > b, a, b)", "-a + abs(b)"]

shapes = hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=5)


def check(library, result, expected):
    assert library.owns(result)
    np.testing.assert_array_equal(library.host(result), np.asarray(expected), strict=True)


def numpy_value(text, **inputs):
    with np.errstate(all="ignore"):
        return eval(text, vars(np).copy(), inputs)


@given(data=st.data(), text=st.sampled_from(EXACT_FORMULAS))
def test_mixed_types_broadcast_as_in_numpy(library, data, text):
    pair = data.draw(hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=0))
    a, b = (data.draw(hnp.arrays(st.sampled_from(WIDE_TYPES), s)) for s in pair.input_shapes)
    result = cuexpr.evaluate(text, {"a": library.array(a), "b": library.array(b)})
    check(library, result, numpy_value(text, a=a, b=b))


@given(x=hnp.arrays(st.sampled_from(list(RESULT_OF_STORAGE)), shapes))
def test_narrow_types_are_widened(library, x):
    wide = x.astype(RESULT_OF_STORAGE[x.dtype.name])
    check(library, cuexpr.evaluate("x + x", {"x": library.array(x)}), numpy_value("x + x", x=wide))


@given(x=hnp.arrays(bool, shapes))
def test_bools(library, x):
    check(library, cuexpr.evaluate("not x", {"x": library.array(x)}), ~x)


@given(
    x=hnp.arrays(st.sampled_from(WIDE_TYPES), 4),
    k=st.sampled_from([True, 3, 0.1, np.int64(3), np.float32(2), np.float64(0.1), np.array(0.1)]),
)
def test_python_numbers_are_weak_and_numpy_scalars_are_typed(library, x, k):
    result = cuexpr.evaluate("k * x", {"k": k, "x": library.array(x)})
    check(library, result, numpy_value("k * x", k=k, x=x))


@given(data=st.data(), swap=st.booleans())
def test_strided_views(library, data, swap):
    steps = [1, 2, 3, -1, -2] if library.has_negative_strides else [1, 2, 3]
    cut = st.builds(slice, st.sampled_from([None, 1, 3]), st.none(), st.sampled_from(steps))
    index = data.draw(st.tuples(cut, cut, cut))

    def view(array):
        return array[index].swapaxes(0, 2) if swap else array[index]

    x = np.arange(4 * 5 * 6, dtype="float32").reshape(4, 5, 6)
    check(library, cuexpr.evaluate("2*x + 1", {"x": view(library.array(x))}), 2 * view(x) + 1)


@given(
    x=hnp.arrays("float64", hnp.array_shapes(max_dims=3), elements=st.integers(-99, 99)),
    name=st.sampled_from(["sum", "min", "max", "argmax", "mean"]),
    keywords=st.sampled_from(["", ", axis=0", ", axis=-1", ", axis=-1, keepdims=True"]),
)
def test_reductions(library, x, name, keywords):
    text = f"{name}(x{keywords})"
    check(library, cuexpr.evaluate(text, {"x": library.array(x)}), numpy_value(text, x=x))


@given(
    x=hnp.arrays("float64", 8, elements=st.floats(0.01, 20)),
    name=st.sampled_from(["sin", "exp", "log", "tanh", "sqrt"]),
)
def test_functions(library, x, name):
    result = cuexpr.evaluate(f"{name}(x)", {"x": library.array(x)})
    np.testing.assert_allclose(library.host(result), getattr(np, name)(x), rtol=2e-15)

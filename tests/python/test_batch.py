"""A batch's values and losses, against its formulas taken one by one."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr
from array_libraries import require_gpu

FORMULAS = [
    "x",
    "x*y - 0.3",
    "sin(x) / (1 + y^2)",
    "u = exp(-x*x); where(y > 0, u, gamma(u))",
    "bell(u) = exp(-u^2); diff(bell(k*x), x)",
    "tanh(x - k) * hypot(x, y)",
]
X = np.array([1.0, 2.0, 3.0])


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu":
        require_gpu()
    return request.param


def columns(dtype, rows=5003):
    x, y, target, weights = np.random.default_rng(1).uniform(-2, 2, (4, rows)).astype(dtype)
    return {"x": x, "y": y, "k": 0.7, "target": target, "w": abs(weights)}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_values_have_the_bits_of_each_formula_alone(library, dtype):
    inputs = {n: library.array(v) if np.ndim(v) else v for n, v in columns(dtype).items()}
    values = cuexpr.Batch(FORMULAS).evaluate(inputs)
    assert library.owns(values)
    assert cuexpr.last_call() == (("gpu", "switch") if library.on_gpu else ("cpu", "auto"))
    alone = np.array([library.host(cuexpr.evaluate(text, inputs)) for text in FORMULAS])
    assert_array_equal(library.host(values), alone, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kind, error", [("mse", "(f - target)^2"), ("mae", "abs(f - target)")])
def test_losses_are_the_means_of_each_formula_alone(library, dtype, kind, error):
    inputs = {n: library.array(v) if np.ndim(v) else v for n, v in columns(dtype).items()}
    batch, each = cuexpr.Batch(FORMULAS), [cuexpr.evaluate(text, inputs) for text in FORMULAS]

    def alone(mean):
        return np.array([library.host(cuexpr.evaluate(mean, {**inputs, "f": f})) for f in each])

    losses = batch.loss(inputs, inputs["target"], kind)
    assert library.owns(losses)
    assert_array_equal(library.host(losses), alone(f"mean({error})"), strict=True)

    weighted = library.host(batch.loss(inputs, "target", kind, weights=inputs["w"]))
    assert_allclose(weighted, alone(f"sum(w*{error}) / sum(w)"), rtol=4 * np.finfo(dtype).eps)


def test_a_loss_does_not_depend_on_the_other_formulas(device):
    inputs = columns("float32")
    together = cuexpr.Batch(FORMULAS * 50).loss(inputs, "target", device=device)
    alone = [cuexpr.Batch([text]).loss(inputs, "target", device=device)[0] for text in FORMULAS]
    assert together.tolist() == alone * 50
    assert cuexpr.last_call().device == device


def test_inputs_broadcast_and_may_be_strided(device):
    x, y = np.arange(12.0)[::-3, None], np.arange(3, dtype=np.uint8)
    batch = cuexpr.Batch(["x + y", "y", "2"])
    values = batch.evaluate({"x": x, "y": y}, device=device)
    assert_array_equal(values, np.broadcast_arrays(x + y, y, 2), strict=True)
    assert_allclose(batch.loss({"x": x, "y": y}, x, device=device)[0], 5 / 3)


def test_each_formula_has_its_own_values(library):
    batch, inputs = cuexpr.Batch(["a*x + b", "b - x"], ["a", "b"]), {"x": library.array(X)}
    for values in [[2.0, 1.0], [0.0, 5.0]], [[-1.0, 0.5], [9.0, 0.0]]:
        (a, b), (_, c) = values
        expected = np.array([a * X + b, c - X])
        for given in values, library.array(values), {"b": [b, c], "a": library.array(a)}:
            assert_array_equal(library.host(batch.evaluate(inputs, given)), expected)
            losses = batch.loss(inputs, inputs["x"], "mae", given)
            assert_allclose(library.host(losses), abs(expected - X).mean(axis=1))


def test_one_row_of_values_serves_all_and_is_weak():
    values = cuexpr.Batch(["a*x", "a + b"], ["a", "b"]).evaluate({"x": np.float32(X)}, [2.0, 3.0])
    assert_array_equal(values, np.float32([2 * X, [5, 5, 5]]), strict=True)


def test_argmin_never_picks_nan(device):
    losses = cuexpr.Batch(["sqrt(2 - x)", "x + 2", "x + 1"]).loss({"x": X}, X, device=device)
    assert losses.tolist() == [np.inf, 4, 1] and losses.argmin() == 2


def test_out(library):
    if not library.is_mutable:
        pytest.skip("its arrays cannot be written")
    batch, x = cuexpr.Batch(["x", "x + 2"]), library.array(X)
    values, losses = library.array(np.zeros((2, 3), "float32")), library.array(np.ones(2))
    assert batch.evaluate({"x": x}, out=values) is values
    assert batch.loss({"x": x}, x, out=losses) is losses
    assert_array_equal(library.host(values), [X, X + 2])
    assert library.host(losses).tolist() == [0, 4]


def test_no_formulas_and_no_rows():
    empty = cuexpr.Batch([], ["a"])
    assert empty.loss({"x": X}, X, values=[1.0]).shape == (0,)
    assert empty.fit({"x": X}, X, {"a": 1}).values.shape == (0, 1)
    assert cuexpr.Batch(["x"]).evaluate({"x": X[:0]}).shape == (1, 0)


def test_options_attributes_and_pickling():
    texts = ("z*c + e*a", "x +", "x")
    made = cuexpr.Batch(iter(texts), ["a"], skip_bad=True, constants={"c": 2}, dtype=np.float32)
    for batch in made, pickle.loads(pickle.dumps(made)):
        assert (len(batch), batch.formulas) == (3, texts)
        assert (batch.parameters, batch.variables, list(batch.skipped)) == (["a"], ["x", "z"], [1])
        values = batch.evaluate({"x": X, "z": X, "e": 10, "unused": "text"}, [1.0])
        assert_array_equal(values, np.float32([2 * X + 10, X * np.nan, X]), strict=True)
    assert repr(cuexpr.Batch(["k"], ["k"])) == "<Batch of 1 formula, parameters=['k']>"


@pytest.mark.parametrize(
    "bad, column, words",
    [
        ("2*sine(x)", 3, "unknown function 'sine'"),
        ("x - mean(x)", 5, "reduction"),
        ("x + \ud800", 5, ""),
        ("x + speeed", 5, "did you mean 'speed'"),
        ("x & 1", 3, "float64"),
    ],
)
def test_a_bad_formula_is_raised_or_skipped(bad, column, words):
    texts, inputs = ["x", bad, "x + 1"], {"x": X, "speed": X}
    with pytest.raises(cuexpr.FormulaError) as raised:
        cuexpr.Batch(texts).loss(inputs, X)

    batch = cuexpr.Batch(texts, skip_bad=True)
    assert batch.loss(inputs, X).tolist() == [0, np.inf, 1]
    assert list(batch.skipped) == [1]
    for error in raised.value, batch.skipped[1], pickle.loads(pickle.dumps(raised.value)):
        assert (error.index, error.line, error.column) == (1, 1, column)
        assert "formula 1: " in str(error) and words in str(error)


def test_skipped_follows_the_latest_call_of_this_thread():
    batch = cuexpr.Batch(["(", "y", "x"], skip_bad=True)
    assert list(batch.skipped) == [0]
    batch.evaluate({"x": X})
    assert list(batch.skipped) == [0, 1]
    with ThreadPoolExecutor(1) as pool:
        assert list(pool.submit(lambda: batch.skipped).result()) == [0]
    batch.evaluate({"x": X, "y": X})
    assert list(batch.skipped) == [0]


def test_threads_share_a_batch(library):
    batch, x = cuexpr.Batch(["k*x", "k + x"], ["k"]), np.arange(20_000.0)
    inputs = {"x": library.array(x)}
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda k: library.host(batch.evaluate(inputs, [k])), range(32))
    assert_array_equal(list(results), [[k * x, k + x] for k in range(32)])


@pytest.mark.parametrize(
    "module, make",
    [
        ("builtins", lambda _, table: table),
        ("pandas", lambda pandas, table: pandas.DataFrame(table).convert_dtypes()),
        ("polars", lambda polars, table: polars.DataFrame(table)),
        ("polars", lambda polars, table: polars.LazyFrame(table)),
        ("pyarrow", lambda arrow, table: arrow.table(table)),
    ],
)
def test_tables(module, make):
    lists = {"x": [1.0, 2.0], "y": [2, 6], "w": [3, 1], "note": ["a", "b"], "gap": [1, None]}
    table = make(pytest.importorskip(module), lists)
    batch = cuexpr.Batch(["k*x", "x + k"], ["k"])
    assert_array_equal(batch.evaluate(table, [2]), np.array([[2.0, 4], [3, 4]]), strict=True)
    assert batch.loss(table, "y", values=[2], weights="w").tolist() == [1, 1.75]
    assert batch.loss(table, "x", values=[2]).tolist() == [2.5, 4]
    assert_allclose(batch.fit(table, "y", [1]).values, [[2.8], [2.5]])
    assert_allclose(cuexpr.fit("k*x", table, "y", {"k": 1}, weights="w").values["k"], 18 / 7)
    assert batch.loss(table, "gap", values=[2]).tolist() == [1, 4]
    for target, words in [("note", "holds"), ("z", "is to be")]:
        with pytest.raises(cuexpr.Error, match=f"the target {words}"):
            batch.loss(table, target, values=[2])


def test_pandas_is_never_paired_against_its_labels():
    pandas = pytest.importorskip("pandas")
    frame, batch = pandas.DataFrame({"x": X}), cuexpr.Batch(["a*x + b"] * 2, ["a", "b"])
    with pytest.raises(cuexpr.Error, match="'x' and the target have different indexes"):
        batch.loss(frame, frame.x[::-1], values=[1, 0])
    assert_array_equal(batch.evaluate(frame, pandas.Series({"b": 0, "a": 2})), [2 * X, 2 * X])
    study = pandas.DataFrame({"b": [0, 1], "a": [2, 3]})
    assert_array_equal(batch.evaluate(frame, study), [2 * X, 3 * X + 1])


def test_dask_is_refused():
    lazy = pytest.importorskip("dask.array").ones(3)
    with pytest.raises(cuexpr.Error, match=r"the input 'x' is lazy.*compute it first"):
        cuexpr.Batch(["x"]).evaluate({"x": lazy})


@pytest.mark.parametrize(
    "arguments, words",
    [
        (("x + 1",), "not one text"),
        ((["x", 1.5],), "formula 1 must be text, and not float"),
        ((["x"], "ab"), "list of names"),
        ((["x"], [1]), "must be text"),
    ],
)
def test_arguments_of_the_wrong_type(arguments, words):
    with pytest.raises(TypeError, match=words):
        cuexpr.Batch(*arguments)


@pytest.mark.parametrize(
    "change, words",
    [
        ({"kind": "huber"}, "unknown loss 'huber'"),
        ({"values": None}, "values are not given"),
        ({"values": np.ones((3, 1))}, r"shape \(3, 1\)"),
        ({"values": {"c": 1}}, r"given for \['c'\], but the parameters are \['k'\]"),
        ({"values": {"k": [1, 2, 3]}}, "one for each of the 2 formulas"),
        ({"values": {"k": "1"}}, "the value of 'k' holds text"),
        ({"values": [None]}, "values is missing, or has values that are"),
        ({"inputs": {"x": X, "k": 1}}, "'k' is also a parameter"),
        ({"target": X[:, None]}, "the target has the shape"),
        ({"target": X.astype(str)}, "the target holds text"),
        ({"target": None}, "the target is of type NoneType"),
        ({"weights": X[:2]}, "the weights have the shape"),
        ({"out": np.zeros(3)}, "the output has the shape"),
        ({"out": np.zeros(2, int)}, "float32 or float64"),
    ],
)
def test_bad_calls(change, words):
    call = {"inputs": {"x": X}, "target": X, "values": [1.0]} | change
    with pytest.raises(cuexpr.Error, match=words):
        cuexpr.Batch(["k*x", "x"], ["k"]).loss(**call)

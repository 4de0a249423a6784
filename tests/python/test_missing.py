import numpy as np
import pytest

import cuexpr

BIG = 2**62 + 1  # which no float64 holds
COLUMNS = {
    "list": ("numpy", lambda np, items: items),
    "pandas": ("pandas", lambda pd, items: pd.Series(pd.array(items))),
    "pandas on arrow": (
        "pandas",
        lambda pd, items: pd.Series(
            pd.arrays.ArrowExtensionArray(pytest.importorskip("pyarrow").array(items))
        ),
    ),
    "polars": ("polars", lambda pl, items: pl.Series(items)),
    "arrow slice": ("pyarrow", lambda pa, items: pa.array([None, *items])[1:]),
    "arrow chunks": ("pyarrow", lambda pa, items: pa.chunked_array([items[:2], items[2:]])),
}


@pytest.fixture(params=COLUMNS)
def column(request):
    name, make = COLUMNS[request.param]
    module = pytest.importorskip(name)
    return lambda *items: make(module, list(items))


def items_of(result):
    if hasattr(result, "to_pylist"):
        return result.to_pylist()
    if hasattr(result, "isna"):
        return result.to_numpy(object, na_value=None).tolist()
    return result.tolist() if isinstance(result, np.ndarray) else result.to_list()


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("x + 2", [BIG, None, 1], [BIG + 2, None, 3]),
        ("x * 2", [0.5, None, 1.5], [1.0, None, 3.0]),
        ("not x", [True, None, False], [False, None, True]),
        ("where(true, 1, x)", [1, None, 3], [1, None, 1]),
        ("isnan(x / x)", [0.0, None, 3.0], [True, None, False]),
    ],
)
def test_missing_input_gives_missing_output(column, text, x, expected):
    assert items_of(cuexpr.evaluate(text, {"x": column(*x)})) == expected


def test_each_output_is_missing_only_where_its_own_inputs_are(column):
    inputs = {"x": column(1, None, 3), "y": column(1, 2, None), "z": column(1, 2, 3)}
    results = cuexpr.evaluate("a = -x; b = a + y; c = z", inputs, outputs=["a", "b", "c"])
    assert [items_of(r) for r in results.values()] == [[-1, None, -3], [0, None, None], [1, 2, 3]]


@pytest.mark.parametrize("text", ["sum(x)", "y - mean(2*x)", "f(u) = argmax(u); f(x)", "nansum(x)"])
def test_reduction_over_missing_values_is_refused(column, text):
    with pytest.raises(cuexpr.Error, match=r"'x' has missing values.*drop those rows"):
        cuexpr.evaluate(text, {"x": column(1, None, 3), "y": column(1, 2, 3)})


def test_reduction_over_other_inputs_is_allowed(column):
    inputs = {"x": column(1, None, 3), "y": column(1, 2, 3)}
    assert items_of(cuexpr.evaluate("unused = sum(x); x + sum(y)", inputs)) == [7, None, 9]


def test_masks_broadcast():
    inputs = {"x": np.ma.masked_equal([[1], [2]], 2), "y": np.ma.masked_equal([10, 20, 30], 20)}
    assert cuexpr.evaluate("x + y", inputs).tolist() == [[11, None, 31], [None] * 3]


def test_masked_scalar():
    assert cuexpr.evaluate("k + 1", {"k": np.ma.masked}) is np.ma.masked
    assert cuexpr.evaluate("k + x", {"k": np.ma.masked, "x": np.ones(2)}).tolist() == [None] * 2


def test_list_of_masked_rows_keeps_their_masks():
    row = np.ma.masked_equal([1, 2], 2)
    assert cuexpr.evaluate("x + 1", {"x": [row, row]}).tolist() == [[2, None]] * 2
    assert cuexpr.evaluate("x + 1", {"x": [[1, np.ma.masked]]}).tolist() == [[2, None]]


def test_masked_array_with_nothing_masked_can_be_reduced():
    assert cuexpr.evaluate("sum(x)", {"x": np.ma.masked_equal([1, 2], 0)}) == 3


def test_result_has_its_own_mask():
    x = np.ma.masked_equal([1, 2], 2)
    cuexpr.evaluate("x", {"x": x})[0] = np.ma.masked
    assert x.tolist() == [1, None]


def test_masked_out_gets_the_results_mask():
    out = np.ma.masked_equal([0, 5], 0)
    assert cuexpr.evaluate("x + 1", {"x": np.ma.masked_equal([1, 2], 2)}, out=out) is out
    assert out.tolist() == [2, None]


def test_plain_out_is_refused_before_anything_is_written():
    out = np.zeros(2)
    with pytest.raises(cuexpr.Error, match="'out' cannot hold"):
        cuexpr.evaluate("x + 1", {"x": np.ma.masked_equal([1, 2], 2)}, out=out)
    assert not out.any()


def test_nan_in_a_plain_pandas_column_is_a_number():
    pd = pytest.importorskip("pandas")
    assert cuexpr.evaluate("nansum(x)", pd.DataFrame({"x": [1.0, np.nan, 2.0]})) == 3

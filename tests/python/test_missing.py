import numpy as np
import pytest

import cuexpr
from array_libraries import load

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
        ("where(true, 1, x)", [1, None, 3], [1, 1, 1]),
        ("where(x > 1, 5, 6)", [1, None, 3], [6, None, 5]),
        ("where(x > 1, missing, x)", [1, None, 3], [1, None, None]),
        ("isnan(x / x)", [0.0, None, 3.0], [True, True, False]),
        ("ismissing(x / x)", [0.0, None, 3.0], [False, True, False]),
        ("coalesce(x, missing, 7)", [BIG, None, 3], [BIG, 7, 3]),
        ("x or true", [True, None, False], [True, True, True]),
        ("x | false", [True, None, False], [True, None, False]),
        ("x & 0", [1, None, 3], [0, None, 0]),
        ("0 > 1 < x", [1, None, 3], [False, False, False]),
        ("x - min(x)", [BIG, None, BIG + 1], [0, None, 1]),
        ("diff(2*x, x)", [1.0, None, 3.0], [2.0, None, 2.0]),
    ],
)
def test_rules_for_each_row(column, text, x, expected):
    assert items_of(cuexpr.evaluate(text, {"x": column(*x)})) == expected


def test_each_output_is_missing_only_where_its_own_inputs_are(column):
    inputs = {"x": column(1, None, 3), "y": column(1, 2, None), "z": column(1, 2, 3)}
    results = cuexpr.evaluate("a = -x; b = a + y; c = z", inputs, outputs=["a", "b", "c"])
    assert [items_of(r) for r in results.values()] == [[-1, None, -3], [0, None, None], [1, 2, 3]]


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("sum(x)", [BIG, None, 1], BIG + 1),
        ("prod(x)", [2, None, 3], 6),
        ("mean(x)", [1, None, 4], 2.5),
        ("var(x, ddof=1)", [1.0, None, 4.0], 4.5),
        ("nanmean(x / x * x)", [0.0, None, 4.0], 4),
        ("count(x / x)", [0.0, None, 4.0], 1),
        ("all(x)", [True, None, True], True),
        ("max(x)", [-3, None, -2], -2),
        ("argmax(x)", [None, -np.inf, -np.inf], 1),
        ("argmin(x)", [None, 2**63 - 1, None], 1),
        ("argmax(x*x)", [2**32 - 2, None, 1 - 2**32], 2),
        ("isnan(std(x / x)) and not ismissing(std(x / x))", [0.0, None, 4.0], True),
        ("diff(sum(k*x + k), k)", [1.0, None, 4.0], 7),
        ("diff(mean(k + x), k)", [1.0, None, 4.0], 1),
        ("count(x + missing)", [1, None, 3], 0),
        ("ismissing(sum(x + missing))", [1, None, 3], True),
    ],
)
def test_reductions_skip_missing_values(column, text, x, expected):
    assert cuexpr.evaluate(text, {"x": column(*x), "k": 2.0}) == expected


def test_reduction_of_only_missing_values_is_missing():
    x = np.ma.masked_equal([[0, 0], [0, 3]], 0)
    for name in ["sum", "prod", "mean", "std", "max", "argmin", "any", "nansum"]:
        assert cuexpr.evaluate(f"{name}(x, axis=1)", {"x": x}).mask.tolist() == [True, False]
        assert cuexpr.evaluate(f"{name}(x)", {"x": x[0]}) is np.ma.masked


def test_masks_change_no_type():
    for dtype in ["uint8", "int32", "float16", "float32", "bool"]:
        x = np.ma.array(np.ones(2, dtype), mask=[0, 1])
        for text in ["sum(x)", "max(x)", "mean(x)", "x*x"]:
            plain = cuexpr.evaluate(text, {"x": x.data})
            assert cuexpr.evaluate(text, {"x": x}).dtype == plain.dtype


def test_constant_makes_a_masked_array_unless_an_input_hides_it():
    x = np.array([1, 2])
    assert cuexpr.evaluate("where(x > 1, missing, x)", {"x": x}).tolist() == [1, None]
    assert cuexpr.evaluate("x + missing", {"x": x, "missing": 5}).tolist() == [6, 7]


def test_gpu_result_has_nan_for_a_mask():
    cupy = load("cupy")
    inputs = {"x": cupy.array([1, 2]), "y": np.ma.masked_equal([1, 2], 2)}
    np.testing.assert_equal(cupy.host(cuexpr.evaluate("x / y", inputs)), [1, np.nan])
    with pytest.raises(cuexpr.Error, match="coalesce"):
        cuexpr.evaluate("x + y", inputs)


def test_result_keeps_the_fill_value_of_its_type():
    x = np.ma.masked_equal(np.float32([1, -999]), -999)
    assert cuexpr.evaluate("2*x", {"x": x}).filled().tolist() == [2, -999]
    assert cuexpr.evaluate("int64(x)", {"x": x}).fill_value == np.ma.array([1]).fill_value


def test_netcdf_variables_have_their_masks_and_scales(tmp_path):
    netcdf = pytest.importorskip("netCDF4")
    with netcdf.Dataset(tmp_path / "a.nc", "w") as data:
        data.createDimension("n", 3)
        packed = data.createVariable("t", "i2", "n", fill_value=-1)
        packed.scale_factor = 0.5
        packed[:] = np.ma.masked_equal([1.5, 0, 2.5], 0)
        assert cuexpr.evaluate("t - mean(t)", data).tolist() == [-0.5, None, 0.5]
        assert cuexpr.fit("k", {}, packed, {"k": 0}).values["k"] == pytest.approx(2)
        data.createDimension("m", 3)
        data.createVariable("grid", "f4", ("n", "m"))
        with pytest.raises(cuexpr.Error, match="'n' of the input 't' would be paired with 'm'"):
            cuexpr.evaluate("grid * t", data)


def test_batch_keeps_the_fill_value():
    x = np.ma.masked_equal([1.0, -9.0], -9)
    assert cuexpr.Batch(["2*x"]).evaluate({"x": x}).filled().tolist() == [[2, -9]]


def test_batches_and_fits_skip_missing_values(column):
    x, y = column(1.0, 2.0, None, 4.0, 5.0), column(2.0, 4.0, 6.0, None, 11.0)
    batch = cuexpr.Batch(["k*x", "k"], ["k"])
    assert batch.evaluate({"x": x}, [2]).tolist() == [[2, 4, None, 8, 10], [2] * 5]
    assert batch.loss({"x": x}, y, "mae", [2]).tolist() == [1 / 3, 15 / 4]
    weights = column(1.0, None, 1.0, 1.0, 3.0)
    assert batch.loss({"x": x}, y, "mae", [2], weights=weights).tolist() == [3 / 4, 31 / 5]
    np.testing.assert_allclose(batch.fit({"x": x}, y, [1]).values[:, 0], [65 / 30, 23 / 4])
    found = cuexpr.fit("k*x", {"x": x}, y, {"k": 1}, weights=weights)
    clean = cuexpr.fit("k*x", {"x": [1, 5]}, [2, 11], {"k": 1}, weights=[1, 3])
    assert found.values == pytest.approx(clean.values) and found.loss == pytest.approx(clean.loss)
    assert found.standard_errors == pytest.approx(clean.standard_errors)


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


def test_plain_out_gets_nan_or_is_refused():
    inputs = {"x": np.ma.masked_equal([1, 2], 2)}
    np.testing.assert_equal(cuexpr.evaluate("x + 1", inputs, out=np.zeros(2)), [2, np.nan])
    out = np.zeros(2, int)
    with pytest.raises(cuexpr.Error, match="cannot hold without a mask"):
        cuexpr.evaluate("x + 1", inputs, out=out)
    assert not out.any()


def test_nan_in_a_plain_pandas_column_is_a_number():
    pd = pytest.importorskip("pandas")
    assert cuexpr.evaluate("nansum(x)", pd.DataFrame({"x": [1.0, np.nan, 2.0]})) == 3

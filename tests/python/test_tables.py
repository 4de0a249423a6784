import subprocess
import sys
from collections.abc import Mapping

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cuexpr
from cuexpr._tables.columns import unwrap

COLUMNS = {"price": [1.5, 2.5, 4.0], "count": [1, 2, 3], "label": ["a", "b", "c"]}
TOTALS = [1.5, 5.0, 12.0]
TABLES = {
    "pandas": ("pandas", lambda pd, columns: pd.DataFrame(columns), "Series"),
    "polars": ("polars", lambda pl, columns: pl.DataFrame(columns), "Series"),
    "lazy polars": ("polars", lambda pl, columns: pl.LazyFrame(columns), "Series"),
    "arrow table": ("pyarrow", lambda pa, columns: pa.table(columns), "Array"),
    "arrow batch": ("pyarrow", lambda pa, columns: pa.record_batch(columns), "Array"),
    "lists": ("numpy", lambda np, columns: columns, "ndarray"),
    "records": (
        "numpy",
        lambda np, columns: np.rec.fromarrays(list(columns.values()), names=list(columns)),
        "ndarray",
    ),
}


@pytest.fixture(params=TABLES)
def kind(request):
    """A function that makes a table, and the class of its results."""
    name, make, result = TABLES[request.param]
    module = pytest.importorskip(name)
    return lambda columns=COLUMNS: make(module, columns), getattr(module, result)


def test_result_is_the_tables_kind_of_column(kind):
    make, column = kind
    result = cuexpr.evaluate("price * count", make())
    assert isinstance(result, column)
    assert_array_equal(np.asarray(result), TOTALS, strict=True)


def test_outputs_are_columns_and_full_reductions_are_scalars(kind):
    make, column = kind
    results = cuexpr.evaluate("t = price*count; s = sum(t)", make(), outputs=["s", "t"])
    assert list(results) == ["s", "t"]
    assert isinstance(results["t"], column)
    assert np.ndim(results["s"]) == 0
    assert results["s"] == 18.5


def test_missing_column_gets_a_suggestion(kind):
    with pytest.raises(cuexpr.FormulaError, match="did you mean 'price'"):
        cuexpr.evaluate("2 * prise", kind[0]())


def test_text_column_is_refused_by_name(kind):
    with pytest.raises(cuexpr.Error, match=r"'label' holds .* not numbers"):
        cuexpr.evaluate("label + 1", kind[0]())


def test_column_overrides_a_built_in_constant(kind):
    assert_array_equal(np.asarray(cuexpr.evaluate("2*e", kind[0]({"e": [1, 2]}))), [2, 4])


def test_only_the_columns_of_the_wanted_outputs_are_read():
    class Recording(Mapping):
        def __init__(self):
            self.read = []

        def __getitem__(self, name):
            self.read.append(name)
            return np.ones(2)

        def __iter__(self):
            return iter("xye")

        def __len__(self):
            return 3

    table = Recording()
    cuexpr.evaluate("a = x + 1; b = y * e", table, outputs=["a"])
    assert table.read == ["x"]


def test_npz(tmp_path):
    np.savez(tmp_path / "table.npz", **COLUMNS)
    with np.load(tmp_path / "table.npz") as table:
        assert_array_equal(cuexpr.evaluate("price * count", table), TOTALS)


def test_parquet_with_several_row_groups(tmp_path):
    pa = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pa.table(COLUMNS), tmp_path / "table.parquet", row_group_size=2)
    table = parquet.read_table(tmp_path / "table.parquet")
    assert cuexpr.evaluate("price * count", table).to_pylist() == TOTALS


@pytest.mark.parametrize(
    ("module", "make"),
    [
        ("pandas", lambda pd, x: pd.Series(x, copy=False)),
        ("pandas", lambda pd, x: pd.Series(pd.arrays.FloatingArray(x, x < 0), copy=False)),
        ("polars", lambda pl, x: pl.Series(x)),
        ("pyarrow", lambda pa, x: pa.chunked_array([pa.array(x)[1:]])),
    ],
)
def test_columns_are_not_copied(module, make):
    x = np.arange(5.0)
    column = make(pytest.importorskip(module), x)
    assert np.shares_memory(unwrap({"x": column})["x"].operand, x)


def test_pandas_result_keeps_the_index():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(COLUMNS, index=pd.Index([7, 3, 3], name="shop"))
    result = cuexpr.evaluate("total = price * count", frame, outputs=["total"])["total"]
    pd.testing.assert_series_equal(result, pd.Series(TOTALS, frame.index, name="total"))


def test_series_with_different_indexes_are_not_paired():
    pd = pytest.importorskip("pandas")
    a = pd.Series([1, 2], index=["p", "q"])
    with pytest.raises(cuexpr.Error, match="'a' and the input 'b' have different indexes"):
        cuexpr.evaluate("a + b", {"a": a, "b": a[::-1]})


@pytest.mark.parametrize("dtype", ["category", "datetime64[s]", "timedelta64[s]", "object"])
def test_pandas_columns_that_only_look_like_numbers_are_refused(dtype):
    pd = pytest.importorskip("pandas")
    with pytest.raises(cuexpr.Error, match="'x' holds"):
        cuexpr.evaluate("x + 1", pd.DataFrame({"x": [1, 2]}).astype(dtype))


def test_duplicate_column_is_refused_only_when_used():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame([[1, 2, 3]], columns=["x", "x", "y"])
    assert cuexpr.evaluate("y + 1", frame).tolist() == [4]
    with pytest.raises(cuexpr.Error, match="2 columns named 'x'"):
        cuexpr.evaluate("x + 1", frame)


def test_inputs_that_are_no_table():
    with pytest.raises(TypeError, match="inputs must be a mapping"):
        cuexpr.evaluate("x", np.ones(3))


def test_optional_packages_are_not_imported():
    script = """
import sys, numpy, cuexpr
cuexpr.evaluate("x + y", {"x": [1, 2], "y": numpy.ma.masked_equal([1, 2], 2)})
assert not {"pandas", "polars", "pyarrow", "dask"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_nan_in_a_nullable_result_is_missing():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"a": [0, 1, None], "b": [0, 2, 3]}, dtype="Int64")
    result = cuexpr.evaluate("a/b", frame)
    assert result.isna().tolist() == [True, False, True]
    assert result.fillna(-1).tolist() == [-1, 0.5, -1]


def test_a_full_reduction_of_a_table_is_a_scalar():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"a": [1, 2]})
    for table in frame, frame.astype("Int64"), frame.to_records(), {"a": frame.a}:
        total = cuexpr.evaluate("sum(a)", table)
        assert (type(total), total) == (np.int64, 3)


@pytest.mark.parametrize("name", ["the table size", "the target"])
def test_a_column_may_be_named_as_messages_name_things(name):
    series = pytest.importorskip("pandas").Series([1.0, 2.0], [7, 9])
    assert cuexpr.evaluate(f"2*`{name}`", {name: series}).equals(2 * series)
    found = cuexpr.fit(f"a*`{name}`", {name: series}, 2 * series, {"a": 1})
    assert found.values["a"] == pytest.approx(2)

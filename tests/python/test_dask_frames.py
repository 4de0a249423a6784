import numpy as np
import pytest

import cuexpr

pd = pytest.importorskip("pandas")
dd = pytest.importorskip("dask.dataframe")

FRAME = pd.DataFrame(
    {
        "x": [3.0, 1.0, 4.0, 1.0, 5.0, 9.0, 2.0],
        "n": pd.array([1, None, 2**62 + 1, 4, 5, 6, 7], "Int64"),
        "label": list("abcdefg"),
    },
    index=range(10, 80, 10),
)


@pytest.fixture
def frame():
    return dd.from_pandas(FRAME, npartitions=3)


@pytest.mark.parametrize(
    "text", ["2 * x", "n + 1", "x > mean(x)", "n + argmax(x) + max(x - min(x), keepdims=true)"]
)
def test_result_is_a_series_with_the_frames_index(frame, text):
    lazy = cuexpr.evaluate(text, frame)
    expected = cuexpr.evaluate(text, FRAME)
    assert (lazy.dtype, lazy.divisions) == (expected.dtype, frame.divisions)
    pd.testing.assert_series_equal(lazy.compute(), expected, check_exact=True)


@pytest.mark.parametrize("text", ["sum(x)", "var(x)", "argmin(x)", "all(x > 4)", "min(x, axis=0)"])
def test_reduction_with_an_empty_partition(frame, text):
    lazy = cuexpr.evaluate(text, frame[frame.x > 4])
    expected = cuexpr.evaluate(text, FRAME[FRAME.x > 4])
    assert lazy.dtype == expected.dtype
    assert lazy.compute() == expected


def test_outputs_can_be_assigned_to_a_frame_without_divisions(frame):
    frame = frame.clear_divisions()
    inputs = {"x": frame.x, "k": np.float64(2)}
    columns = cuexpr.evaluate("a = k*x; b = x - max(x)", inputs, outputs=["a", "b"])
    result = frame.assign(**columns).compute()
    assert result.a.equals(2 * FRAME.x)
    assert result.b.equals(FRAME.x - 9)


def test_parquet(tmp_path, frame):
    frame.to_parquet(tmp_path)
    result = cuexpr.evaluate("x / sum(x)", dd.read_parquet(tmp_path)).compute()
    assert result.tolist() == (FRAME.x / 25).tolist()


def test_reduction_skips_nulls(frame):
    assert cuexpr.evaluate("sum(n)", frame).compute() == FRAME.n.sum()
    result = cuexpr.evaluate("coalesce(n, min(n)) + (x > mean(n))", frame).compute()
    assert result.tolist() == FRAME.n.fillna(1).tolist()


def test_text_column_is_refused_before_computing(frame):
    with pytest.raises(cuexpr.Error, match="'label' holds"):
        cuexpr.evaluate("label + 1", frame)


@pytest.mark.parametrize("text", ["x + y", "sum(x * y)"])
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: dd.from_pandas(FRAME.x.reset_index(drop=True), 3), "different indexes"),
        (lambda: dd.from_pandas(FRAME.x, 1), "different numbers of partitions"),
        (lambda: FRAME.x, "rows of 'y' cannot be matched"),
    ],
)
def test_unrelated_rows_are_not_paired(frame, text, make, message):
    with pytest.raises(cuexpr.Error, match=message):
        cuexpr.evaluate(text, {"x": frame.x, "y": make()}).compute()


@pytest.mark.parametrize("outputs", [None, ["keep"]])
def test_a_result_filters_its_own_frame(outputs):
    frame = dd.from_pandas(pd.DataFrame({"a": range(10), "b": range(0, 1000, 100)}), npartitions=3)
    mask = cuexpr.evaluate("keep = a > 4", frame, outputs=outputs)
    mask = mask["keep"] if outputs else mask
    assert frame[mask].b.sum().compute() == 3500
    assert frame[~mask].b.sum().compute() == 1000
    assert mask.compute().name == mask.name == (outputs and "keep")


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]"])
def test_nullable_column_as_a_look_up_table(dtype):
    table = pd.DataFrame({"x": pd.array([1, None, 2**62 + 1, 4], dtype), "i": [3, 2, 1, 0]})
    lazy = cuexpr.evaluate("x[i]", dd.from_pandas(table, 2))
    assert lazy.dtype == "Int64"
    assert lazy.compute().tolist() == [4, 2**62 + 1, pd.NA, 1]


@pytest.mark.parametrize("method", ["explain", "warm_up"])
def test_only_a_block_is_explained_or_warmed_up(frame, method):
    for x in frame.x, frame.x.to_dask_array():
        with pytest.raises(cuexpr.Error, match="compute one block"):
            getattr(cuexpr.Formula("x + 1"), method)({"x": x})

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr
from array_libraries import load

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

REDUCTIONS = [
    *("sum", "prod", "mean", "var", "std", "min", "max", "argmin", "argmax", "any", "all"),
    *("nansum", "nanmean", "nanmin", "nanmax", "nanvar", "nanstd", "count"),
]
# Few distinct values, so that extremes are tied across blocks.
GRID = np.random.default_rng(1).integers(0, 4, (5, 7))
CHUNKS = ((2, 0, 3), (3, 3, 1))


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def check(text, inputs, rtol=0, **options):
    """The lazy result declares, and gives, what the same call gives on whole arrays."""
    lazy = cuexpr.evaluate(text, inputs, **options)
    expected = cuexpr.evaluate(text, dask.compute(inputs)[0], **options)
    assert isinstance(lazy, da.Array)
    assert (lazy.dtype, lazy.shape) == (expected.dtype, expected.shape)
    if rtol and lazy.dtype.kind == "f":
        assert_allclose(lazy.compute(), expected, rtol=rtol, strict=True)
    else:
        assert_array_equal(lazy.compute(), expected, strict=True)


@pytest.mark.parametrize("function", REDUCTIONS)
@pytest.mark.parametrize("along", ["", ", axis=0", ", axis=-1, keepdims=true", ", keepdims=1"])
def test_every_reduction_is_combined_across_blocks(function, along):
    with_nan = GRID.astype(np.float32) + 0.5
    with_nan[[1, 3, 4], [5, 0, 5]] = np.nan
    for x in (GRID.astype(np.uint8), GRID > 0, GRID - 1.5, with_nan):
        check(f"{function}(x{along})", {"x": da.from_array(x, CHUNKS)}, rtol=1e-6)


@pytest.mark.parametrize("function", REDUCTIONS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_reductions_follow_the_option_dtype(function, dtype):
    x = da.from_array(GRID[:2] + 2**25, (1, 4))
    check(f"{function}(x, axis=0) + {function}(x & 1)", {"x": x}, rtol=1e-6, dtype=dtype)


@pytest.mark.parametrize(
    "text",
    [
        "x * row + column - k",
        "(x - mean(x, axis=0)) / std(x + row, axis=1, keepdims=true)",
        "max(sum(x * column, axis=0) - min(row)) + sum(sum(x))",
        "f(u) = u - mean(u); f(f(x) * column)",
        "x / sum(column) + sum(k) + typed",
        "x = x + 1; x = x * max(x); 0 < x <= 8 ? x // 3 : -x % 5",
        "(~x & 6 | x << 2 >> 1) + (x >= 1 and not x == 2 or x != +3) + (x > 1)",
        "row * 0.1 + row^3 + row^-2 + pi * `_1` + min(row, 2, k) + `if`",
        "uint64(x) + 0xffffffffffffff00",
    ],
)
def test_formulas_with_mixed_inputs_and_chunks(text):
    inputs = {
        "x": da.from_array(GRID, CHUNKS),
        "row": da.arange(1, 8, dtype=np.float32, chunks=2),
        "column": np.arange(5)[:, None],
        "typed": np.float64(0.1),
        "k": 2.5,
        "_1": 3,
        "if": 4,
    }
    check(text, inputs, rtol=1e-12)


def test_constants_and_overridden_built_ins():
    check("x^n + e", {"x": da.arange(1, 5, chunks=2), "e": 10}, constants={"n": -1})


@pytest.mark.parametrize("dtype", [None, "float32"])
def test_partial_sums_are_float64(dtype):
    x = da.from_array(np.float32([2**24, 1, -(2**24), 0]), 2)
    assert cuexpr.evaluate("sum(x)", {"x": x}, dtype=dtype).compute() == 1


@pytest.mark.parametrize("text", ["sum(x)", "mean(x)", "std(x)", "prod(1 + x/1e9)", "nansum(x*x)"])
@pytest.mark.parametrize("chunks", [64, 1024, ((2048, 1024, 512, 512, 905),)])
def test_blocks_that_end_where_the_tree_does_give_its_bits(text, chunks):
    rng = np.random.default_rng(3)
    x = rng.normal(size=5001) * 10.0 ** rng.integers(-6, 6, 5001)
    check(text, {"x": da.from_array(x, chunks)})


@pytest.mark.parametrize("axis", [0, 1])
def test_sums_along_an_axis_give_the_same_bits(axis):
    x = np.random.default_rng(4).lognormal(0, 5, (300, 200))
    check(f"x - mean(x, axis={axis}, keepdims=true)", {"x": da.from_array(x, (32, 64))})


@pytest.mark.parametrize(
    "text", ["std(x, axis=(0, 2), ddof=1)", "max(x, axis=(-1, 1), keepdims=1)"]
)
def test_several_axes(text):
    check(text, {"x": da.from_array(np.random.default_rng(5).random((5, 6, 7)), 3)}, rtol=1e-13)


def test_an_integer_sum_is_whole_where_it_is_used_as_a_float():
    x = da.full(10, 2**62, dtype=np.int64, chunks=3)
    assert cuexpr.evaluate("sum(x) / 10", {"x": x}).compute() == 2.0**62
    assert cuexpr.evaluate("sum(x) > 0", {"x": x}).compute()
    assert cuexpr.evaluate("max(x*x) / 4", {"x": x}).compute() == 2.0**122
    check("sum(x)", {"x": x})


def test_many_blocks_of_unknown_size():
    x = da.from_array(np.random.default_rng(2).permutation(200), 5)
    x = x[x % 7 < 2]
    for text in ("argmax(x)", "argmin(x)", "mean(x)", "min(x)"):
        check(text, {"x": x})
    with pytest.raises(cuexpr.Error, match="empty"):
        cuexpr.evaluate("max(x)", {"x": x[x < 0]}).compute()


@pytest.mark.parametrize("text", ["x + y", "sum(x * y)"])
@pytest.mark.parametrize("chunks", [3, 6])
def test_unequal_blocks_of_unknown_size_are_not_paired(text, chunks):
    x, y = da.arange(6, chunks=3), da.arange(6, chunks=chunks)
    inputs = {"x": x[x < 4], "y": y[y > 1]}
    with pytest.raises(cuexpr.Error, match="compute_chunk_sizes"):
        cuexpr.evaluate(text, inputs).compute()
    (apart,) = dask.compute(cuexpr.evaluate("a = x; b = y", inputs, outputs=["a", "b"]))
    assert [list(values) for values in apart.values()] == [[0, 1, 2, 3], [2, 3, 4, 5]]


def test_axis_of_length_one_with_an_empty_block_is_broadcast():
    check("x + y", {"x": da.arange(6, chunks=3), "y": da.ones(1, chunks=((0, 1),))})


def test_outputs_are_lazy_and_share_a_pass(monkeypatch):
    from cuexpr._dask.blocks import Piece

    passes = []
    evaluate = Piece.evaluate
    monkeypatch.setattr(Piece, "evaluate", lambda *a: passes.append(1) or evaluate(*a))
    inputs = {"x": da.arange(6, chunks=3), "y": da.ones((2, 1))}
    lazy = cuexpr.evaluate("a = x + 1; b = a > 3; c = -y", inputs, outputs=["a", "c", "b"])
    assert not passes
    a, c, b = dask.compute(*lazy.values())
    assert len(passes) == 3
    assert_array_equal(a, np.arange(1, 7), strict=True)
    assert_array_equal(b, a > 3, strict=True)
    assert_array_equal(c, -np.ones((2, 1)), strict=True)


@pytest.mark.parametrize("name", ["numpy", "cupy"])
def test_blocks_stay_in_their_library(name):
    library = load(name)
    x = da.from_array(library.array(GRID), (2, 3), name=False, asarray=False)
    formula = cuexpr.Formula("x * row - mean(x, axis=0) + argmax(x)")
    lazy = formula(x=x, row=np.arange(7))
    result = lazy.compute()
    assert library.owns(lazy._meta)
    assert library.owns(result)
    assert_array_equal(library.host(result), formula(x=GRID, row=np.arange(7)), strict=True)


def test_masked_blocks():
    x = da.ma.masked_equal(da.arange(4, chunks=2), 2)
    inputs = {"x": x, "y": np.ma.masked_equal(np.arange(4), 0)}
    assert cuexpr.evaluate("x + y", inputs).compute().tolist() == [None, 2, None, 6]
    assert cuexpr.evaluate("sum(x)", inputs).compute() == 4


def test_masked_blocks_of_an_array_that_says_it_has_none():
    x = da.arange(4, chunks=2).map_blocks(np.ma.masked_equal, 2, meta=np.empty(0, int))
    assert cuexpr.evaluate("2*x", {"x": x}).compute().tolist() == [0, 2, None, 6]
    with pytest.raises(cuexpr.Error, match="'x' is declared without missing values"):
        cuexpr.evaluate("sum(x)", {"x": x}).compute()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x + y", {}, r"'x' has \(4,\), 'y' has \(3,\)"),
        ("sum(x, axis=1)", {}, "out of range"),
        ("x & 1", {}, "needs integers"),
        ("x", {"out": np.zeros(4)}, "lazy"),
    ],
)
def test_faults_are_reported_before_computing(text, options, message):
    with pytest.raises(cuexpr.Error, match=message):
        cuexpr.evaluate(text, {"x": da.ones(4, chunks=2), "y": da.ones(3)}, **options)


def test_two_workers_give_the_single_process_result():
    distributed = pytest.importorskip("distributed")
    dd = pytest.importorskip("dask.dataframe")
    frame = pytest.importorskip("pandas").DataFrame({"x": GRID.ravel()})
    formula = cuexpr.Formula("sin(x) * (x - mean(x, axis=0)) + argmax(x)")
    on_array = formula.evaluate({"x": da.from_array(GRID, CHUNKS)})
    on_frame = formula.evaluate(dd.from_pandas(frame, npartitions=4))
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        dask.config.set(scheduler=client),
    ):
        assert_array_equal(on_array.compute(), formula(x=GRID), strict=True)
        assert on_frame.compute().equals(formula.evaluate(frame))


@pytest.mark.parametrize("text", ["(x - mean(x)) / std(x) + var(x)", "mean(x*1j) + std(x + 1j)"])
def test_reductions_that_share_their_parts(text):
    x = np.arange(7.0) ** 2
    result = cuexpr.evaluate(text, {"x": da.from_array(x, 2)}).compute(scheduler="sync")
    np.testing.assert_allclose(result, eval(text, vars(np), {"x": x}), rtol=1e-14)

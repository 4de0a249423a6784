"""t[i], t[i, j], interp and in, with NumPy as the oracle."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr
from command import command_in

RANDOM = np.random.default_rng(8)
KNOTS = np.cumsum(RANDOM.random(300))
HEIGHTS = RANDOM.normal(size=300)


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex64", "uint8", "int64", "bool"])
@pytest.mark.parametrize("position", ["int8", "uint16", "int32", "int64", "uint64"])
def test_types(library, dtype, position):
    t = np.abs(HEIGHTS * 3).astype(dtype)
    i = RANDOM.integers(-100 * (position[0] == "i"), 100, (9, 70)).astype(position)
    result = cuexpr.evaluate("t[i]", {"t": library.array(t), "i": library.array(i)})
    assert_array_equal(library.host(result), t[i])


def test_two_axes_in_any_layout(way):
    t = HEIGHTS.reshape(15, 20).T[::-1, ::2]
    i, j = np.arange(-20, 20)[:, None], np.arange(-8, 8)
    result = cuexpr.evaluate("t[i, j] + t[0, -1]", {"t": t, "i": i, "j": j}, **way)
    assert_array_equal(result, t[i, j] + t[0, -1])


@pytest.mark.parametrize("dtype", ["int32", "int64", "uint64"])
def test_positions_outside(way, dtype):
    limits = np.iinfo(dtype)
    outside = [4, -5, limits.max, limits.max - 1, limits.min or 5, 2**32, 2**32 + 1, -(2**32)]
    for position in (each for each in outside if limits.min <= each <= limits.max):
        inputs = {"t": np.arange(4.0), "m": np.ones((4, 4)), "i": np.array([1, position], dtype)}
        for text in "t[i]", "m[i, 0]", "m[1, i]":
            assert_array_equal(cuexpr.evaluate(text, inputs, **way), [1, np.nan])
        inputs["t"], out = np.arange(4), np.array([7, 7])
        with pytest.raises(cuexpr.FormulaError, match="outside the table 't'"):
            cuexpr.evaluate("t[i]", inputs, out=out, **way)
        assert out.tolist() == [7, 7]
        guarded = cuexpr.evaluate("i >= 0 and i < 4 ? t[i] : -1", inputs, **way)
        assert guarded.tolist() == [1, -1]


def test_guards_and_the_look_up_that_is_blamed(way):
    inputs = {"t": np.array([10, 20, 30]), "u": np.arange(9), "i": np.array([[0, 1], [2, 5]])}
    for text in "(i < 3) & (t[i] > 10)", "~((i >= 3) | (t[i] <= 10))":
        assert cuexpr.evaluate(text, inputs, **way).tolist() == [[0, 1], [1, 0]]
    lines = "where(max(i, axis=1) < 3, sum(t[i], axis=1), -1)"
    assert cuexpr.evaluate(lines, inputs, **way).tolist() == [30, -1]
    for text in "u[i] + t[i] + u[i + 1]", "0 & t[i]", "sum(t[i], axis=0)", "u[i] + u[0] + t[i]":
        with pytest.raises(cuexpr.FormulaError, match="outside the table 't'"):
            cuexpr.evaluate(text, inputs, **way)


def test_a_table_is_also_an_array_and_an_output(way):
    t, i = np.arange(5000.0), np.arange(5000)[::-1]
    cuexpr.evaluate("t[i] + t/2 + max(t)", {"t": t, "i": i}, out=t, **way)
    assert_array_equal(t, i + np.arange(5000) / 2 + 4999)


def test_missing_positions_and_entries():
    t = np.ma.array([10, 20, 30], mask=[0, 1, 0])
    i = np.ma.array([0, 1, 99, -1], mask=[0, 0, 1, 0])
    assert cuexpr.evaluate("t[i]", {"t": t, "i": i}).tolist() == [10, None, None, 30]


@pytest.mark.parametrize("knots", [1, 2, 3, 17, 300])
@pytest.mark.parametrize("ends", ["", ", left=-1, right=9"])
def test_interp(way, knots, ends):
    xp, fp = KNOTS[:knots], HEIGHTS[:knots]
    x = np.concatenate([RANDOM.uniform(-1, xp[-1] + 1, 999), xp, [np.inf, -np.inf]])
    inputs, text = {"x": x, "xp": xp, "fp": fp}, f"interp(x, xp, fp{ends})"
    expected = eval(text, vars(np), inputs)
    assert_allclose(cuexpr.evaluate(text, inputs, **way), expected, rtol=1e-15, atol=1e-15)


def test_interp_at_steps_infinities_and_nan():
    xp, fp = np.array([0, 1, 1, 2, 3, 4]), np.array([0, 1, 5, np.inf, np.inf, 2])
    x = np.append(np.arange(-1, 5, 0.5), np.nan)
    result = cuexpr.evaluate("interp(x, xp, fp)", {"x": x, "xp": xp, "fp": fp})
    assert_array_equal(result, np.interp(x, xp, fp))


def test_interp_is_missing_only_where_it_needs_a_missing_value():
    fp = np.ma.masked_equal([1.0, 3.0, -1.0, 7.0, 9.0], -1)
    inputs = {"x": np.arange(0, 4.5, 0.5), "xp": np.arange(5.0), "fp": fp}
    result = cuexpr.evaluate("interp(x, xp, fp)", inputs)
    assert result.tolist() == [1, 2, 3, None, None, None, 7, 8, 9]


def test_slope_of_interp_and_a_fit_through_it(fit):
    tables = {"xp": np.array([0.0, 1, 3]), "fp": np.array([0.0, 2, 3])}
    slope = cuexpr.evaluate("diff(interp(x, xp, fp), x)", tables | {"x": np.arange(-0.5, 4)})
    assert slope.tolist() == [0, 2, 0.5, 0.5, 0]
    x = np.linspace(0, 3, 50)
    target = 2 * np.interp(x * 0.8, **tables)
    result = fit("a*interp(x*k, xp, fp)", tables | {"x": x}, target, {"a": 1, "k": 1})
    assert_allclose([result.values["a"], result.values["k"]], [2, 0.8], rtol=1e-7)


def test_in_batches_frames_and_chunks():
    i = RANDOM.integers(0, 300, 70)
    tables, expected = {"t": HEIGHTS, "xp": KNOTS}, HEIGHTS[i] + np.interp(i, KNOTS, HEIGHTS)
    text = "t[i] + interp(i, xp, t)"
    assert_allclose(cuexpr.Batch([text, "t[0]"]).evaluate(tables | {"i": i})[0], expected)
    series = pytest.importorskip("pandas").Series(i, index=i + 1)
    assert_allclose(cuexpr.evaluate(text, tables | {"i": series}), expected)
    lazy = pytest.importorskip("dask.array").from_array
    result = cuexpr.evaluate(text, {"t": lazy(HEIGHTS, 50), "xp": KNOTS, "i": lazy(i, 9)})
    assert_allclose(result.compute(scheduler="sync"), expected)


def test_in_the_command(tmp_path):
    command, i = command_in(tmp_path), RANDOM.integers(0, 300, 5_000_000)
    np.save(tmp_path / "t.npy", HEIGHTS)
    np.save(tmp_path / "i.npy", i)
    command.output("t[i]*1j", "t=t.npy", "i=i.npy", "-o", "z.npy")
    assert_array_equal(np.load(tmp_path / "z.npy"), HEIGHTS[i] * 1j)
    (tmp_path / "a.csv").write_text("i\n3\n-1\n")
    lines = command.output("h = t[i]", "-i", "a.csv", "t=t.npy").splitlines()
    assert [float(line.split(",")[-1]) for line in lines[1:]] == HEIGHTS[[3, -1]].tolist()


def test_markers_in_the_commands_arrays(tmp_path):
    command = command_in(tmp_path)
    (tmp_path / "a.csv").write_text("i\n0\n1\n2\n")
    markers = "--missing", "-9999", "--missing", "?"
    for dtype in "float16", "float32", "int16":
        np.save(tmp_path / "t.npy", np.array([1, -9999, 3], dtype))
        output = command.output("int64(mean(t[i]))", "-i", "a.csv", "t=t.npy", *markers)
        assert output == "result\n2\n"


def test_membership():
    x = np.array([1, 2, 2**53 + 1, -5])
    assert cuexpr.evaluate(f"x in (1, -5, {2**53})", {"x": x}).tolist() == [1, 0, 0, 1]
    assert cuexpr.evaluate("x not in (2,) and x > 0", {"x": x}).tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("1 + m[0]", 6, "axes|axis"),
        ("1 + t[0, 1]", 6, "axes|axis"),
        ("1 + t[t]", 6, "must be an integer"),
        ("1 + t[shift(t, 1)]", 6, r"must be an integer, not float64\n"),
        ("Piecewise(p) = p; Piecewise((1, 2))", 19, "only the built-in"),
        ("u = 2*t; u[0]", 11, "must be an input"),
    ],
)
def test_refusals(text, column, cause):
    inputs = {"t": KNOTS, "m": np.ones((2, 2))}
    with pytest.raises(cuexpr.FormulaError, match=cause) as caught:
        cuexpr.evaluate(text, inputs)
    assert caught.value.column == column


@pytest.mark.parametrize(
    ("xp", "cause"),
    [(-KNOTS, "position 1 it falls"), (KNOTS[:0], "empty"), (KNOTS[1:], "length|long")],
)
def test_bad_knots(xp, cause):
    with pytest.raises(cuexpr.Error, match=cause):
        cuexpr.evaluate("interp(1, xp, fp)", {"xp": xp, "fp": HEIGHTS})

"""shift and roll, with NumPy as the oracle."""

import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr
from array_libraries import load
from command import command_in
from manual import ROOT
from neighbours import shift

HEAT = (
    "u + 0.25*(shift(u, 1, axis=0, fill=u) + shift(u, -1, axis=0, fill=u)"
    " + roll(u, 1, axis=1) + roll(u, -1, axis=1) - 4*u)"
)


def expected(text, **inputs):
    return eval(text, vars(np) | {"shift": shift}, inputs)


def field(*shape):
    return np.random.default_rng(3).normal(size=shape)


@pytest.mark.parametrize("n", [0, 1, -1, 4, -5, 11, -(2**40)])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_every_distance_and_axis(library, n, axis):
    x, row = field(5, 4, 6), field(6)
    for text in f"roll(x*row, n, axis={axis})", f"shift(x + row, n, axis={axis}, fill=row)":
        result = cuexpr.evaluate(text, {"x": library.array(x), "row": library.array(row), "n": n})
        assert_array_equal(library.host(result), expected(text, x=x, row=row, n=n))


@pytest.mark.parametrize(
    "text",
    [
        HEAT,
        "shift(u, 2, axis=1)",
        "shift(shift(u, 1, axis=0, fill=1), -2, axis=0, fill=2)",
        "roll(roll(u, 3, axis=1)*u, -1, axis=0)",
        "roll(max(u, axis=0), 1) + max(shift(u, 1, axis=1, fill=0) - u, axis=1, keepdims=True)",
        "roll(u - min(u, axis=1, keepdims=True), 1, axis=1)",
    ],
)
@pytest.mark.parametrize("view", ["u", "u.T", "u[::-1, 1::2]", "u.astype('float32')"])
def test_layouts_and_compositions(way, text, view):
    u = eval(view, {"u": field(67, 130)})
    assert_array_equal(cuexpr.evaluate(text, {"u": u}, **way), expected(text, u=u), strict=True)


@pytest.mark.parametrize("shape", [(1200, 1001), (3, 400_001)])
def test_pieces_and_an_output_that_is_the_input(way, shape):
    u = field(*shape)
    whole = expected(HEAT, u=u)
    assert_array_equal(cuexpr.evaluate(HEAT, {"u": u}, working_bytes=4 << 20, **way), whole)
    cuexpr.evaluate(HEAT, {"u": u}, out=u, **way)
    assert_array_equal(u, whole)


@pytest.mark.parametrize("shape", [(1, 32), (7, 33), (13, 2500), (3, 40, 130), (2, 3, 9000)])
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_compiled_stencils(shape, dtype):
    cupy, u = load("cupy"), (field(*shape) * 100).astype(dtype)
    box = "u"
    for axis in range(len(shape)):  # in three dimensions, more arrays than a warp has lanes
        box = f"(shift({box}, 1, axis={axis}, fill=1) - roll({box}, -2, axis={axis}) + {box})"
    for text in box, f"{HEAT} + row":
        inputs = {"u": u, "row": u[..., :1].copy()}
        on_gpu = {name: cupy.array(each) for name, each in inputs.items()}
        result = cuexpr.evaluate(text, on_gpu, dispatch="jit")
        assert_array_equal(cupy.host(result), expected(text, **inputs))


def test_in_place_in_each_library(library):
    if not library.is_mutable:
        pytest.skip("its arrays cannot be written")
    u = library.array(field(300, 301))
    cuexpr.evaluate(HEAT, {"u": u}, out=u)
    assert_array_equal(library.host(u), expected(HEAT, u=field(300, 301)))


def test_types_gaps_and_empty_arrays():
    n = np.array([1, 2, 3])
    assert_array_equal(cuexpr.evaluate("shift(n)", {"n": n}), [np.nan, 1, 2], strict=True)
    assert_array_equal(cuexpr.evaluate("shift(n, fill=0)", {"n": n}), [0, 1, 2], strict=True)
    assert cuexpr.evaluate("roll(n*1j, -1)", {"n": n}).tolist() == [2j, 3j, 1j]
    gaps = {"n": np.ma.array(n, mask=[1, 0, 0])}
    assert cuexpr.evaluate("roll(n, 1)", gaps).tolist() == [3, None, 2]
    assert cuexpr.evaluate("shift(n, -1, fill=missing)", gaps).tolist() == [2, 3, None]
    assert cuexpr.evaluate("roll(n, 1)", {"n": n[:0]}).shape == (0,)


@pytest.mark.parametrize("name", ["mean", "var"])
@pytest.mark.parametrize("chunks", [None, (2, 2)])
def test_a_count_of_present_values_moves_with_its_line(name, chunks):
    m = np.ma.masked_equal([[1, 0, 100, 7], [3, 30, 300, 0], [5, 0, 0, 9.0]], 0)
    given = pytest.importorskip("dask.array").from_array(m, chunks) if chunks else m
    columns, rows = getattr(m, name)(axis=0), getattr(m, name)(axis=1, keepdims=True)
    for text, right in {
        f"roll({name}(m, axis=0), 1)": np.roll(columns, 1),
        f"roll(m - {name}(m, axis=0), 1, axis=1)": np.roll(m - columns, 1, axis=1),
        f"roll(m - {name}(m, axis=0), 1, axis=0)": np.roll(m - columns, 1, axis=0),
        f"roll(m - {name}(m, axis=1, keepdims=true), -1, axis=0)": np.roll(m - rows, -1, axis=0),
        f"roll(m - {name}(m), 1, axis=0)": np.roll(m - getattr(m, name)(), 1, axis=0),
        "k = 1; diff(roll(mean(k*m, axis=0), 1), k)": np.roll(m.mean(axis=0), 1),
    }.items():
        result = cuexpr.evaluate(text, {"m": given})
        result = result.compute(scheduler="sync") if chunks else result
        assert_allclose(np.ma.filled(result, np.nan), right.filled(np.nan), err_msg=text)


def test_a_distance_is_known_before_the_call():
    x = field(6)
    with pytest.raises(cuexpr.FormulaError, match="cannot have a reduction"):
        cuexpr.evaluate("roll(x, -argmax(x))", {"x": x})
    for text in "roll(x, n)", "roll(x, missing)", "shift(x, n + 1)":
        with pytest.raises(cuexpr.FormulaError, match="may be missing"):
            cuexpr.evaluate(text, {"x": x, "n": np.ma.array(1, mask=True)})
    with pytest.raises(cuexpr.Error, match="'a', since it is a parameter"):
        cuexpr.Batch(["roll(x, int64(a))"], ["a"])
    with pytest.raises(cuexpr.Error, match="'a', since it is a parameter"):
        cuexpr.fit("a*roll(x, int64(a))", {"x": x}, field(2, 6), {"a": 2.2}, axis=1)


def test_frames_and_named_axes():
    polars, xarray = pytest.importorskip("polars"), pytest.importorskip("xarray")
    frame = polars.DataFrame({"n": [1, None, 4, 9]})
    assert cuexpr.evaluate("n - shift(n)", frame).to_list() == frame["n"].diff().to_list()
    t = xarray.DataArray(field(4, 5), dims=["lat", "time"])
    result = cuexpr.evaluate("t - shift(t, 2, axis=time)", {"t": t})
    xarray.testing.assert_equal(result, t - t.shift(time=2))


@pytest.mark.parametrize("text", [HEAT, "sum(shift(u*u, 9, axis=0, fill=0), axis=1)"])
def test_dask_chunks(text):
    u = field(23, 17)
    lazy = pytest.importorskip("dask.array").from_array(u, (5, 4))
    result = cuexpr.evaluate(text, {"u": lazy}).compute(scheduler="sync")
    assert_allclose(result, expected(text, u=u), rtol=1e-14)


def test_the_commands_slabs_and_tables(tmp_path):
    command, u = command_in(tmp_path), field(5000, 4001)
    np.save(tmp_path / "u.npy", u)
    command.output(HEAT, "u=u.npy", "-o", "next.npy")
    assert_array_equal(np.load(tmp_path / "next.npy"), expected(HEAT, u=u))
    (tmp_path / "a.csv").write_text("n\n" + "".join(f"{n * n}\n" for n in range(300_000)))
    note = "note: 'd' is missing in 1 row\n"
    lines = command.output("d = n - shift(n)", "-i", "a.csv", notes=note).splitlines()
    assert [line.split(",")[-1] for line in lines[1:]] == ['""', *map(str, range(1, 599_999, 2))]


def test_slopes_batches_and_fits(fit):
    x = field(40)
    slope = cuexpr.evaluate("diff(shift(sin(k*x), 1, fill=k), k)", {"x": x, "k": 2.0})
    assert_allclose(slope, shift(x * np.cos(2 * x), 1, fill=1))
    rows = cuexpr.Batch(["roll(x, 2)", "x - shift(x, -1)"]).evaluate({"x": x})
    assert_array_equal(rows, [np.roll(x, 2), x - shift(x, -1)])
    result = fit("a*x + b*roll(x, 1, axis=-1)", {"x": x}, 2 * x - np.roll(x, 1), {"a": 1, "b": 1})
    assert_allclose([result.values["a"], result.values["b"]], [2, -1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 + shift(u, 1, axis=2)", "axis 2 is out of range"),
        ("1 + roll(u, 1)", "needs 'axis'"),
        ("1 + roll(u, 0.5, axis=0)", "integer"),
        ("1 + roll(u, int64(u), axis=0)", "scalar"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(cuexpr.FormulaError, match=cause) as caught:
        cuexpr.evaluate(text, {"u": field(3, 4)})
    assert caught.value.column == 5


def test_the_sample_grows_a_pattern(tmp_path):
    pytest.importorskip("matplotlib")
    sample = runpy.run_path(str(ROOT / "samples/reaction_diffusion.py"))
    v = sample["grow"](48, 3000)
    assert v.min() >= 0 and 0.05 < v.std() < 0.2
    sample["draw"](v, tmp_path / "spots.png")
    assert (tmp_path / "spots.png").read_bytes().startswith(b"\x89PNG")

"""`fit` along axes, against single fits."""

import re
import runpy
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr
from array_libraries import require_gpu
from command import command_in
from manual import ROOT

DECAY = "a*exp(-t/tau) + c"
START = {"a": 2.0, "tau": 1.0, "c": 0.0}


def decays(shape, points=30):
    """Times, and curves along a last axis."""
    random = np.random.default_rng(5)
    t = np.linspace(0, 6, points)
    a, tau = random.uniform(0.5, 3, (2, *shape, 1))
    return t, a * np.exp(-t / tau) + 0.3 + 0.02 * random.standard_normal((*shape, points))


def check_same(found, expected, host=np.asarray, tolerance=0):
    for field in ("values", "standard_errors", "at_bound"):
        for name, array in getattr(expected, field).items():
            assert_allclose(host(getattr(found, field)[name]), array, rtol=tolerance)
    for field in ("covariance", "loss", "chi_square", "degrees_of_freedom", "converged"):
        assert_allclose(host(getattr(found, field)), getattr(expected, field), rtol=10 * tolerance)
    assert_array_equal(np.asarray(found.status), expected.status)


@pytest.mark.parametrize("points", [7, 30, 1500])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"loss": "soft_l1", "loss_scale": 0.02},
        {"loss": "poisson"},
        {"bounds": {"tau": (0.9, 2)}},
    ],
    ids=str,
)
def test_each_fit_is_the_single_one(library, points, options):
    t, y = decays((3, 5), points)
    found = cuexpr.fit(DECAY, {"t": library.array(t)}, library.array(y), START, axis=-1, **options)
    assert library.owns(found.values["a"]) and library.owns(found.converged)
    t, y = library.host(library.array(t)), library.host(library.array(y))
    for place in np.ndindex(3, 5):
        single = cuexpr.fit(DECAY, {"t": t}, y[place], START, **options)
        assert found.status[place] == single.status == "converged"
        for name, value in single.values.items():
            assert_allclose(library.host(found.values[name])[place], value, rtol=1e-5, atol=1e-7)
            assert library.host(found.at_bound[name])[place] == single.at_bound[name]
        assert_allclose(library.host(found.covariance)[place], single.covariance, rtol=1e-3)
        assert_allclose(library.host(found.loss)[place], single.loss, rtol=1e-5)


def test_float32_peaks_over_two_axes(library):
    random = np.random.default_rng(2)
    truth = np.array([[500], [2], [2], [1], [10]]) * random.uniform(0.9, 1.1, (5, 3000))
    a, x0, y0, s, c = truth[..., None, None]
    y, x = np.mgrid[:5, :5].astype(np.float32)
    image = a * np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / (2 * s * s)) + c
    found = cuexpr.fit(
        "a*exp(-((x - x0)^2 + (y - y0)^2)/(2*s^2)) + c",
        {"x": library.array(x[:1]), "y": library.array(y[:, :1])},
        library.array(image.astype(np.float32)),
        {"a": library.array(image.max((1, 2))), "x0": 2, "y0": 2, "s": 1.2, "c": 0},
        axis=(1, 2),
        dtype="float32",
    )
    assert library.host(found.converged).all()
    assert_allclose([library.host(each) for each in found.values.values()], truth, rtol=1e-4)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_axes_pieces_and_threads_change_no_bits(device):
    if device == "gpu":
        require_gpu()
    t, y = decays((3, 41, 37))
    sigma = np.linspace(1, 2, 37)[:, None]
    start = START | {"a": y[..., 0]}
    bounds = {"tau": (0, np.linspace(0.5, 4, 37))}
    options = {"bounds": bounds, "device": device}
    whole = cuexpr.fit(DECAY, {"t": t}, y, start, axis=3, sigma=sigma, **options)
    assert whole.converged.all() and 0 < whole.at_bound["tau"].mean() < 1
    moved = np.ascontiguousarray(np.moveaxis(y, -1, 1))
    options |= {"sigma": sigma.T, "working_bytes": 1 << 20, "threads": 1}
    check_same(cuexpr.fit(DECAY, {"t": t[:, None, None]}, moved, start, axis=1, **options), whole)
    assert cuexpr.last_call().device == device


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_bad_fit_spoils_no_other_and_gaps_are_left_out(device):
    if device == "gpu":
        require_gpu()
    t, y = decays((8,))
    clean = cuexpr.fit(DECAY, {"t": t}, y, START, axis=1, sigma=1.0, device=device)
    y = np.ma.masked_array(y)
    sigma = np.ones(y.shape)
    y[1, 4], y[2], y[3, 2:], y[4, ::3], sigma[5, 0] = np.nan, *[np.ma.masked] * 3, 0
    start = START | {"c": np.ma.masked_array(np.zeros(8), np.arange(8) == 6)}
    found = cuexpr.fit(DECAY, {"t": t}, y, start, axis=1, sigma=sigma, device=device)
    bad = ["not_finite", "not_finite", "singular", "converged", "not_finite", "not_finite"]
    assert found.status.tolist() == ["converged", *bad, "converged"]
    assert np.isnan(found.values["a"][[1, 2, 5, 6]]).all()
    assert_allclose(found.values["tau"][[0, 7]], clean.values["tau"][[0, 7]], rtol=1e-12)
    kept = ~y.mask[4]
    single = cuexpr.fit(DECAY, {"t": t[kept]}, y.data[4, kept], START)
    assert_allclose(found.values["tau"][4], single.values["tau"], rtol=1e-7)
    assert found.degrees_of_freedom[4] == 17


def test_one_fit_no_fits_and_one_point():
    t, y = decays(())
    assert cuexpr.fit(DECAY, {"t": t}, y, START, axis=0).values["a"].shape == ()
    assert cuexpr.fit(DECAY, {"t": t}, np.empty((0, 30)), START, axis=1).covariance.shape == (
        0,
        3,
        3,
    )
    roots = cuexpr.fit("r^2", {}, np.array([[4], [9]]), {"r": 1}, axis=1)
    assert_allclose(roots.values["r"], [2, 3])
    scaled = cuexpr.fit("k*g", {"g": np.array([[1], [2]])}, np.full((2, 3), 6), {"k": 1}, axis=1)
    assert_allclose(scaled.values["k"], [6, 3])


def test_dask_stays_lazy():
    da = pytest.importorskip("dask.array")
    t, y = decays((7, 9))
    y = np.ma.masked_greater(y, 3)
    options = {"axis": 2, "weights": 1 + t, "bounds": {"tau": (0.6, None)}}
    expected = cuexpr.fit(DECAY, {"t": t}, y, START | {"c": y.data[0, :, -1]}, **options)
    lazy = da.from_array(y, chunks=(3, 4, 11))
    start = START | {"c": da.from_array(y.data[0, :, -1], chunks=5)}
    found = cuexpr.fit(DECAY, {"t": t}, lazy, start, **options)
    assert isinstance(found.values["a"], da.Array) and isinstance(found.status, da.Array)
    check_same(found, expected)
    with pytest.raises(cuexpr.Error, match="missing input 't'"):
        cuexpr.fit(DECAY, {}, lazy, START, axis=2)


@pytest.mark.parametrize("kind", ["list", "pyarrow.array", "polars.Series", "pandas.Series"])
def test_lazy_fits_take_any_column(kind):
    da = pytest.importorskip("dask.array")
    module, _, name = kind.rpartition(".")
    column = getattr(pytest.importorskip(module or "builtins"), name)
    t = np.linspace(0, 4, 8)
    y = da.from_array(np.outer([1, 2, 3], np.exp(-t / 2)), 2)
    times = column(t if module == "pandas" else [None, *t[1:].tolist()])
    found = cuexpr.fit("a*exp(-k*t)", {"t": times}, y, {"a": np.ones(3), "k": 1}, axis=1)
    assert_allclose(found.values["a"], [1, 2, 3])
    found = cuexpr.fit("a*exp(-t/2)", {"t": t}, y, {"a": column([1.0] * 3)}, axis=1)
    assert_allclose(found.values["a"], [1, 2, 3])


def test_lazy_fits_get_lazy_tables_whole():
    da = pytest.importorskip("dask.array")
    t, xp, fp = np.linspace(0, 4, 8), np.arange(5.0), np.array([1.0, 2, 4, 3, 2])
    y = np.outer([1, 2, 3], np.interp(t, xp, fp))
    inputs = {"t": t, "xp": xp, "fp": da.from_array(fp, 2)}
    for target in y, da.from_array(y, 2):
        found = cuexpr.fit("a*interp(t, xp, fp)", inputs, target, {"a": 1}, axis=1)
        assert_allclose(found.values["a"], [1, 2, 3])


@pytest.mark.parametrize("chunks", [None, {"x": 2, "t": 7}])
def test_xarray_fits_along_a_named_dimension(chunks):
    xr = pytest.importorskip("xarray")
    t, y = decays((4, 5))
    expected = cuexpr.fit(DECAY, {"t": t}, y, START | {"a": y[..., 0]}, axis=2)
    signal = xr.DataArray(y, {"y": np.arange(4) * 10, "t": t}, ["y", "x", "t"], "signal")
    signal = signal.transpose("t", "y", "x")
    signal = signal.chunk(chunks) if chunks else signal
    start = START | {"a": signal.isel(t=0, drop=True).T}
    for inputs, target in ((signal.to_dataset(), "signal"), ({}, signal), (signal, "signal")):
        found = cuexpr.fit(DECAY, inputs, target, start, axis="t")
        assert found.values["tau"].dims == ("y", "x") and found.status.y[1] == 10
        assert found.covariance.sel(cov_i="a", cov_j="c").dims == ("y", "x")
        assert (found.loss.chunks is None) == (chunks is None)
        check_same(found, expected)
    with pytest.raises(cuexpr.Error, match="no axis 'time'"):
        cuexpr.fit(DECAY, {}, signal, START, axis="time")
    with pytest.raises(cuexpr.Error, match="start value of 'a' varies along 't'"):
        cuexpr.fit(DECAY, {}, signal, START | {"a": signal}, axis="t")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"axis": 2}, "no axis 2 in the target"),
        ({"axis": (1, -1)}, "axis 1 is given twice"),
        ({"axis": ()}, "no axis to fit along"),
        ({"axis": "t"}, "is a name"),
        ({"start": START | {"a": np.ones(30)}}, r"start value of 'a' has the shape \(30,\)"),
        ({"start": START | {"a": np.nan}}, "'a' starts at nan"),
        ({"start": START | {"a": np.ones(4, complex)}}, "must be real"),
        ({"bounds": {"a": (np.zeros(3), None)}}, "a bound of 'a' has the shape"),
        ({"formula": DECAY + "*mean(t)"}, "cannot have a reduction"),
        ({"start": {f"p{i}": 1 for i in range(33)}}, "limit for many fits is 32"),
        ({"dispatch": "switch"}, "compiled kernel"),
        (
            {"inputs": {"t": 1.0}, "target": np.ones((2, 10**6)), "working_bytes": 1 << 20},
            "working_bytes",
        ),
    ],
)
def test_bad_calls(change, words):
    t, y = decays((4,))
    call = {"formula": DECAY, "inputs": {"t": t}, "target": y, "start": START, "axis": 1}
    with pytest.raises(cuexpr.Error, match=words):
        cuexpr.fit(**call | change)


def test_the_sample_maps_decay_times(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    runpy.run_path(str(ROOT / "samples/lifetime_map.py"))["main"](tmp_path / "map.png", 64)
    assert re.match(r"4096 of 4096 fits converged\n9[4-7]% are", capsys.readouterr().out)
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_fits_npy_files(tmp_path):
    t, y = decays((4, 5))
    y[0, 0] = np.nan
    for name, array in {"t": t, "y": y, "a": y[..., 0]}.items():
        np.save(tmp_path / name, array)
    words = "t=t.npy y=y.npy --target y --axis -1 --start a=a.npy,tau=1,c=0 --bounds tau=:2"

    def run(*more):
        call = [command_in(tmp_path).path, "fit", DECAY, *words.split(), *more]
        return subprocess.run(call, cwd=tmp_path, capture_output=True, text=True, check=False)

    done = run("-o", "maps.npz", "--residuals", "rest.npz")
    assert done.returncode == 0 and done.stderr.startswith("note: 19 of 20 fits converged")
    start = START | {"a": y[..., 0]}
    expected = cuexpr.fit(DECAY, {"t": t}, y, start, axis=-1, bounds={"tau": (None, 2)})
    with np.load(tmp_path / "maps.npz") as maps, np.load(tmp_path / "rest.npz") as rest:
        assert_array_equal(maps["tau"], expected.values["tau"])
        assert_array_equal(maps["tau_error"], expected.standard_errors["tau"])
        assert_array_equal(maps["tau_at_bound"], expected.at_bound["tau"])
        assert_array_equal(maps["covariance"], expected.covariance)
        assert_array_equal(maps["converged"], expected.converged)
        assert_allclose(np.mean(rest["residual"] ** 2, axis=-1), expected.loss)
    table = np.genfromtxt(run().stdout.splitlines(), names=True, delimiter="\t")
    assert_array_equal(table["c"], expected.values["c"].ravel())
    assert "would be lost" in run("-o", "maps.npz", "--start", "d=maps.npz:a").stderr

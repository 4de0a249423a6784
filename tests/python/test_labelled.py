"""xarray's labelled arrays, against xarray's own arithmetic."""

import runpy

import numpy as np
import pytest

import cuexpr
from array_libraries import load
from manual import ROOT

xr = pytest.importorskip("xarray")


@pytest.fixture
def climate():
    """Its dimensions have one length, so that pairing them by position would go unnoticed."""
    values = np.random.default_rng(1).random((3, 3, 3))
    coordinates = {"time": [1, 2, 3], "lat": [-30.0, 0.0, 60.0], "lon": [0, 120, 240], "level": 850}
    return xr.Dataset({"t": (("time", "lat", "lon"), values)}, coordinates)


FORMULAS = {
    "t - mean(t, axis=time)": lambda d: d.t - d.t.mean("time"),
    "mean(t*cos(deg2rad(lat)), axis=(lat, lon))": lambda d: (d.t * np.cos(np.deg2rad(d.lat))).mean(
        ("lat", "lon")
    ),
    "lon + t": lambda d: d.lon + d.t,
    "lon * time": lambda d: d.lon * d.time,
    "t / sum(t)": lambda d: d.t / d.t.sum(),
    "max(std(t, axis=lat, ddof=1), axis=lon)": lambda d: d.t.std("lat", ddof=1).max("lon"),
    "argmax(t, axis=lat)": lambda d: d.t.argmax("lat"),
    "along(v, d) = v - min(v, axis=d); along(t, lon)": lambda d: d.t - d.t.min("lon"),
    "sum(t) + level": lambda d: d.t.sum() + d.level,
}


@pytest.mark.parametrize("text", FORMULAS)
def test_result_is_xarrays(climate, text):
    expected = FORMULAS[text](climate)
    xr.testing.assert_allclose(cuexpr.evaluate(text, climate), expected)
    if "t" in cuexpr.Formula(text).variables:
        xr.testing.assert_allclose(cuexpr.evaluate(text, {"t": climate.t}), expected)
        xr.testing.assert_allclose(cuexpr.evaluate(text, climate.t), expected)


@pytest.mark.parametrize("text", FORMULAS)
def test_dask_stays_lazy(climate, text):
    dask = pytest.importorskip("dask")

    def refuse(*_, **__):
        raise AssertionError("it was computed")

    with dask.config.set(scheduler=refuse):
        result = cuexpr.evaluate(text, climate.chunk(time=2, lat=1))
    assert (result.chunks is not None) == ("t" in cuexpr.Formula(text).variables)
    xr.testing.assert_allclose(result.compute(), FORMULAS[text](climate))


def test_cupy_stays_on_the_gpu(climate):
    cupy = load("cupy")
    text = "(t - mean(t, axis=time)) * cos(deg2rad(lat))"
    result = cuexpr.evaluate(text, {"t": climate.t.copy(data=cupy.array(climate.t.data))})
    assert cupy.owns(result.data)
    on_host = result.copy(data=cupy.host(result.data))
    xr.testing.assert_allclose(on_host, cuexpr.evaluate(text, climate))


def test_dimensions_and_labels_may_come_in_any_order(climate):
    shuffled = climate.t.transpose("lon", "time", "lat").isel(lat=[2, 0, 1])
    assert not cuexpr.evaluate("a - b", {"a": climate.t, "b": shuffled}).any()
    result = cuexpr.evaluate("b * lat", {"b": shuffled})
    xr.testing.assert_equal(result, shuffled * shuffled.lat)


def test_several_outputs_have_their_names_and_dimensions(climate):
    results = cuexpr.evaluate("m = mean(t, axis=time); a = t - m", climate, outputs=["m", "a"])
    assert [(r.name, r.dims) for r in results.values()] == [
        ("m", ("lat", "lon")),
        ("a", ("time", "lat", "lon")),
    ]


def test_dimension_of_length_one_is_kept(climate):
    first = climate.isel(time=[0])
    xr.testing.assert_allclose(cuexpr.evaluate("sum(t, axis=lon)", first), first.t.sum("lon"))


@pytest.mark.parametrize("chunks", [None, 1])
def test_missing_becomes_nan(climate, chunks):
    data = climate.assign(n=climate.t.astype(int) + climate.time)
    result = cuexpr.evaluate("where(lat < 0, missing, n)", data.chunk(chunks) if chunks else data)
    xr.testing.assert_equal(result.transpose(*data.n.dims), data.n.where(data.lat >= 0))


@pytest.mark.parametrize(
    ("text", "other", "cause"),
    [
        ("t + u", lambda t: t.assign_coords(lat=t.lat + 1e-9), "'t' has 3 labels along 'lat'"),
        ("t - mean(u)", lambda t: t.isel(time=[0, 1]), "other inputs share 2"),
        ("t + u", lambda t: t.isel(lon=[0, 1]).drop_vars("lon"), "don't match"),
        ("t + u", lambda t: np.ones(3), "'u' has no labels"),
        ("t + u + level", lambda t: t.assign_coords(level=500), "differ in the coordinate 'level'"),
        ("argmax(t + u, axis=lat)", lambda t: t.isel(lat=[2, 1, 0]), "in different orders"),
        ("argmax(t)", None, "a position needs 'axis'"),
        ("where(t > 0, 2**53 + time, missing)", None, "would round"),
        ("mean(t, axis=0)", None, "a dimension's name"),
        ("mean(t, axis=depth)", None, r"no dimension 'depth'(.|\n)*\(time, lat, lon\)"),
        ("t / sum(lat, axis=(lat, lon))", None, "no dimension 'lon'"),
    ],
)
def test_what_cannot_be_matched_is_refused(climate, text, other, cause):
    with pytest.raises(cuexpr.Error, match=cause):
        cuexpr.evaluate(text, {"t": climate.t, "u": other(climate.t) if other else 0})


def test_name_of_a_dimension_needs_labels():
    formula = cuexpr.Formula("mean(t, axis=time)")
    assert formula.variables == ["t"]
    with pytest.raises(cuexpr.FormulaError, match="'time' is a name"):
        formula(t=np.ones(3))


def test_fit_and_loss_match_by_name(climate):
    data = climate.assign(y=(2 * climate.t + 0.5 * climate.lat).transpose("lon", "lat", "time"))
    found = cuexpr.fit("a*t + b*lat", data, "y", {"a": 1, "b": 1})
    assert found.values == pytest.approx({"a": 2, "b": 0.5})
    assert cuexpr.Batch(["2*t + 0.5*lat"]).loss({"t": data.t}, data.y).tolist() == [0]


def test_sample_takes_one_geotiff_to_another(tmp_path):
    rioxarray = pytest.importorskip("rioxarray")
    bands = xr.DataArray(
        np.array([[[10, 0], [30, 20]], [[30, 50], [10, 60]]], np.uint16),
        {"band": [1, 2], "y": [105.0, 95.0], "x": [5.0, 15.0]},
    )
    bands.rio.write_crs(32633).rio.write_nodata(0).rio.to_raster(tmp_path / "in.tif")
    sample = runpy.run_path(str(ROOT / "samples/ndvi_geotiff.py"))
    sample["main"](str(tmp_path / "in.tif"), str(tmp_path / "out.tif"))
    with rioxarray.open_rasterio(tmp_path / "out.tif") as result:
        np.testing.assert_allclose(result[0], [[1 / 3, np.nan], [-2 / 3, 1 / 3]], rtol=1e-6)
        assert np.isnan(result.rio.nodata) and result.rio.crs.to_epsg() == 32633
        assert result.rio.bounds() == (0, 90, 20, 110)


@pytest.mark.parametrize("text", ["w + a*shift(x, 1, fill=0)", "a*shift(x, 1, fill=0) + w"])
def test_shift_in_a_fit_or_a_batch_needs_one_order(text):
    x = xr.DataArray([1.0, 2, 4, 8], {"t": range(4)})
    target, batch = 2 * x.shift(t=1, fill_value=0), cuexpr.Batch([text], constants={"a": 2})
    inputs, mixed = {"x": x, "w": 0 * x}, {"x": x, "w": 0 * x[::-1]}
    for axis in None, "t":
        found = cuexpr.fit(text, inputs, target, {"a": 1}, axis=axis)
        assert float(found.values["a"]) == pytest.approx(2)
        with pytest.raises(cuexpr.Error, match="different orders"):
            cuexpr.fit(text, mixed, target, {"a": 1}, axis=axis)
    assert batch.loss(inputs, target).tolist() == [0]
    with pytest.raises(cuexpr.Error, match="one order"):
        batch.loss(mixed, target)


def test_fit_and_batch_take_no_number_for_a_dimension(climate):
    text, inputs = "a*roll(t, 1, axis=0) + u", {"t": climate.t, "u": climate.t.T}
    for axis in None, "time":
        with pytest.raises(cuexpr.Error, match="a dimension's name"):
            cuexpr.fit(text, inputs, climate.t, {"a": 1}, axis=axis)
    with pytest.raises(cuexpr.Error, match="one dimension"):
        cuexpr.Batch([text]).loss(inputs | {"a": 1}, climate.t)


def test_a_fitted_formula_names_dimensions(climate):
    inputs = {"t": climate.t, "u": climate.t.T}
    text, target = "a*roll(t, 1, axis=time) + u", 3 * climate.t.roll(time=1) + climate.t
    for axis in None, "time":
        found = cuexpr.fit(text, inputs, target.T, {"a": 1}, axis=axis)
        np.testing.assert_allclose(found.values["a"], 3)
    anomaly = climate.t - climate.t.mean("lat")
    found = cuexpr.fit("a*(t - mean(u, axis=lat))", inputs, 2 * anomaly, {"a": 1})
    assert found.values["a"] == pytest.approx(2)


def test_values_of_a_batch_need_one_order(climate):
    batch, t = cuexpr.Batch(["x + y"]), climate.t
    np.testing.assert_array_equal(batch.evaluate({"x": t.lat, "y": t})[0], t + t.lat)
    for x, y in (t, t.T), (t, t[::-1]), (t.lat, t.lon):
        with pytest.raises(cuexpr.Error, match="one order"):
            batch.evaluate({"x": x, "y": y})


@pytest.mark.parametrize("convert", [xr.DataArray.copy, xr.DataArray.to_series])
def test_labels_of_look_up_tables(convert):
    heights = xr.DataArray([1.0, 2, 4], {"t": [0, 1, 2]})
    tables = {"xp": convert(heights.t), "fp": convert(heights)}
    assert cuexpr.evaluate("interp(.25, xp, fp)", tables) == 1.25
    with pytest.raises(cuexpr.Error, match="same labels in different orders"):
        cuexpr.evaluate("interp(.25, xp, fp)", tables | {"fp": convert(heights[::-1])})
    unrelated = convert(heights.assign_coords(t=[2, 1, 7]))
    assert cuexpr.evaluate("fp[1] + u[2]", tables | {"u": unrelated}) == 6

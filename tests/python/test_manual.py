"""Runs the Python examples and the formulas of the manual, and the samples."""

import doctest
import re
import runpy

import numpy as np
import pytest

import cuexpr
from manual import ROOT, examples


@pytest.mark.parametrize(
    "page", ["README.md", "docs/tutorial.md", "docs/python.md", "docs/batches-and-fitting.md"]
)
def test_sessions_print_what_the_page_shows(page):
    text = "\n".join(examples(page, "pycon"))
    for library in re.findall(r">>> import (pandas|xarray|dask.array)", text):
        pytest.importorskip(library)
    session = doctest.DocTestParser().get_doctest(text, {}, page, None, 0)
    assert doctest.DocTestRunner().run(session).failed == 0


def test_formulas_of_the_language_page():
    beam, pasted, derivatives, gaps, heat, look_up, noise, spectrum = examples(
        "docs/language.md", "formula"
    )
    inputs = {"x": np.array([3.0, 3.0, 30.0]), "y": 4.0, "z": np.array([1, -1, 1])}
    values = cuexpr.evaluate(beam, {**inputs, "radius": 6.0, "peak": 2.0, "waist": 5.0})
    np.testing.assert_allclose(values, [2 / np.e, 0, 0])

    t = np.linspace(0, 2, 5)
    decay = np.exp(-0.5 * t)
    expected = {"by_a": decay, "by_k": -3 * t * decay, "curvature": 0.75 * decay}
    found = cuexpr.evaluate(derivatives, {"a": 3.0, "k": 0.5, "t": t}, outputs=list(expected))
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values)

    filled = cuexpr.evaluate(gaps, {"qa": [0, 8, 1], "reflectance": [1.0, 9.0, 2.0]})
    assert filled.tolist() == [1, 1.5, 2]

    assert cuexpr.evaluate(pasted, {"x": [4.0, -3.0], "y": 1}).tolist() == [2, 3 * np.pi]
    spread = cuexpr.evaluate(heat, {"u": [[8.0, 0, 0], [0, 0, 0]], "rate": 0.125})
    assert spread.tolist() == [[5, 1, 0], [2, 0, 0]]
    tables = {"gain": [1, 2], "known_volts": [0, 2], "known_kelvin": [0, 8], "offset": np.eye(8)}
    assert cuexpr.evaluate(look_up, tables | {"channel": 1, "volts": 1.5, "row": 15}) == 13
    walk = {"x": 0, "dt": 2, "seed": 1, "particle": np.arange(10_000), "step": 0}
    np.testing.assert_allclose(cuexpr.evaluate(noise, walk).std(), 2, rtol=0.03)
    wave = {"signal": [1, 0, -1, 0], "f": 0.25, "t": np.arange(4)}
    np.testing.assert_allclose(cuexpr.evaluate(spectrum, wave), 2)


def test_gpu_example():
    pytest.importorskip("cupy")
    names = {}
    exec(examples("docs/python.md", "python")[0], names)
    x = np.linspace(0, 1, 1000)
    np.testing.assert_allclose(names["total"], np.sum(x * np.exp(-x)))


def test_gpu_example_of_the_tutorial():
    pytest.importorskip("cupy")
    names = {}
    exec("\n".join(examples("docs/tutorial.md", "python")), names)
    np.testing.assert_allclose(float(names["area"]), np.sqrt(np.pi), rtol=1e-6)


def test_example_of_gradients():
    pytest.importorskip("torch")
    names = {}
    exec(examples("docs/python.md", "python")[1], names)
    np.testing.assert_allclose(names["k"].grad, -2 * 7 / 3)


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs/reference.md").read_text()
    header = (ROOT / "include/cuexpr/cuexpr.h").read_text()
    names = cuexpr.__all__ + re.findall(r"\b(cuexpr_\w+)\(", header)
    for kind in cuexpr.Formula, cuexpr.Batch:
        names += [name for name in vars(kind) if not name.startswith("_")]
    assert [name for name in names if not re.search(rf"`[\w.]*\b{name}\b", page)] == []


def test_sample_finds_the_nearest_city(capsys):
    sample = runpy.run_path(str(ROOT / "samples/nearest_city.py"))
    sample["main"](10_000)
    shares = [int(share) for share in re.findall(r"(\d+)%", capsys.readouterr().out)]
    assert len(shares) == 4 and abs(sum(shares) - 100) <= 2

    # One place, on the equator, with a pole and a point one degree away for cities.
    cities = {"city_lat": np.array([90.0, 0.0]), "city_lon": np.array([0.0, 1.0])}
    inputs = {"lat": np.zeros((1, 1)), "lon": np.zeros((1, 1)), **cities}
    nearest = sample["NEAREST"].evaluate(inputs, outputs=["city", "distance"])
    assert nearest["city"].tolist() == [1]
    np.testing.assert_allclose(nearest["distance"], 12742 * np.pi / 360)


def test_sample_recovers_keplers_third_law(capsys):
    law, result = runpy.run_path(str(ROOT / "samples/symbolic_regression.py"))["main"]()
    assert law in capsys.readouterr().out
    assert abs(result.values["k"] - 365.25) < 4 * result.standard_errors["k"] < 2
    # Far outside the observed orbits, and with no eccentricity to read, only the law itself holds.
    axis, mass = np.array([0.01, 30.0, 1000.0]), np.array([50.0, 1.0, 0.01])
    periods = cuexpr.evaluate(law, {"axis": axis, "mass": mass, "k": 1.0})
    np.testing.assert_allclose(periods, np.sqrt(axis**3 / mass))

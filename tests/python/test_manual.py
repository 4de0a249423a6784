"""Runs the examples of docs/python.md, and the sample."""

import doctest
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


def examples(language):
    page = (ROOT / "docs/python.md").read_text()
    found = re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert found
    return "\n".join(found)


def test_sessions_print_what_the_page_shows():
    for library in ("pandas", "dask.array"):
        pytest.importorskip(library)
    session = doctest.DocTestParser().get_doctest(examples("pycon"), {}, "python.md", None, 0)
    assert doctest.DocTestRunner().run(session).failed == 0


def test_gpu_example():
    pytest.importorskip("cupy")
    names = {}
    exec(examples("python"), names)
    x = np.linspace(0, 1, 1000)
    np.testing.assert_allclose(names["total"], np.sum(x * np.exp(-x)))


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

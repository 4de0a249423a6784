"""uniform and normal: the published vectors of Philox4x32-10, and statistical tests."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr

INDEX = np.arange(200_000)


# From Random123's kat_vectors: the counter, the key, and the first two words of the result.
@pytest.mark.parametrize(
    ("counter", "key", "words"),
    [
        ([0, 0, 0, 0], [0, 0], 0x6627E8D5_E169C58D),
        ([0xFFFFFFFF] * 4, [0xFFFFFFFF] * 2, 0x408F276D_41C83B0E),
        (
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
            [0xA4093822, 0x299F31D0],
            0xD16CFE09_94FDCCEB,
        ),
    ],
)
def test_known_answers(way, counter, key, words):
    values = [key[0] | key[1] << 32, counter[0] | counter[1] << 32, *counter[2:]]
    inputs = {name: np.uint64([value]) for name, value in zip("sijk", values, strict=True)}
    assert cuexpr.evaluate("uniform(s, i, j, k)", inputs, **way) == (words >> 11) / 2**53
    single = cuexpr.evaluate("uniform(s, i, j, k)", inputs, dtype="float32", **way)
    assert single.dtype == np.float32 and single == (words >> 40) / 2**24


def test_only_the_values_of_the_arguments_count(way):
    i = np.arange(-500, 500)
    expected = cuexpr.evaluate("uniform(7, i, -3)", {"i": i}, device="cpu")
    inputs = {"i": i[::-1].astype("int32"), "seed": 7, "step": np.int8([-3])}
    assert_array_equal(cuexpr.evaluate("uniform(seed, i, step)", inputs, **way), expected[::-1])
    assert cuexpr.evaluate("uniform(7, 499, -3)", {}) == expected[-1]
    on_host = cuexpr.evaluate("normal(7, i)", {"i": i}, device="cpu")
    assert_allclose(cuexpr.evaluate("normal(7, i)", {"i": i}, **way), on_host, atol=1e-14)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("arguments", ["1, i", "i, 0", "1, 2, i", "1, 2, 3, i", "1, 2, i << 32"])
def test_distributions(arguments, dtype):
    stats = pytest.importorskip("scipy.stats")
    for name, law in ("uniform", "uniform"), ("normal", "norm"):
        values = cuexpr.evaluate(f"{name}({arguments})", {"i": INDEX}, dtype=dtype)
        assert stats.kstest(values, law).pvalue > 1e-4
    assert stats.normaltest(values.astype(float)).pvalue > 1e-4


@pytest.mark.parametrize(
    "other",
    ["uniform(1, i + 1)", "uniform(2, i)", "uniform(1, i, 1)", "normcdf(abs(normal(1, i)))"],
)
def test_streams_are_independent(other):
    stats = pytest.importorskip("scipy.stats")
    pair = [cuexpr.evaluate(text, {"i": INDEX}) for text in ("uniform(1, i)", other)]
    assert stats.chi2_contingency(np.histogram2d(*pair, 16)[0]).pvalue > 1e-4


def test_floats_are_refused():
    with pytest.raises(cuexpr.FormulaError, match="integer") as caught:
        cuexpr.evaluate("1 + normal(1, x)", {"x": np.ones(2)})
    assert caught.value.column == 5

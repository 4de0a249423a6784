"""cuexpr.numexpr, with numexpr itself as the oracle."""

import itertools
import re
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cuexpr.numexpr as ne
from cuexpr._formula import _parse_short

numexpr = pytest.importorskip("numexpr")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TYPES = ["?", "i1", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
FUNCTIONS = numexpr.expressions.functions.keys() - {"where", "contains"}
PAIRED = {"fmod", "arctan2", "hypot", "nextafter", "copysign", "maximum", "minimum", "complex"}
SIGNS = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^", "<", ">=", "==", "!="]
scale = 10


def sample(dtype, values=(1, 2, 3, 0, 7, 5)):
    array = np.array(values)
    kind = np.dtype(dtype).kind
    return (array * {"f": 0.3, "c": 0.3 + 0.4j}.get(kind, 1)).astype(dtype)


def count_agreements(texts, inputs):
    """Of the expressions that numexpr can compute."""
    count = 0
    for text in texts:
        try:
            expected = numexpr.evaluate(text, inputs)
        except (NotImplementedError, SystemError, TypeError, ValueError):
            continue
        note = f"{text} of {[np.asarray(each).dtype for each in inputs.values()]}"
        assert_allclose(ne.evaluate(text, inputs), expected, 2e-6, 1e-7, err_msg=note, strict=True)
        count += 1
    return count


@pytest.mark.parametrize("dtype", TYPES)
def test_one_variable(dtype):
    texts = [f"{name}(a)" for name in sorted(FUNCTIONS - PAIRED)] + ["-a", "~a", "a.imag", "a"]
    texts += [f"a {sign} {number}" for sign in SIGNS for number in ("2", "0.5", "2**33", "True")]
    texts += [f"a**{power}" for power in (0, 1, 2.0, 3, 7, -2.0, 2.5, -1.5, 1.3)]
    texts = [text for text in texts if text not in ("a ** 2**33", "a / True")]
    assert count_agreements(texts, {"a": sample(dtype, (1, 2, 3, 3, 7, 5))}) > 50


@pytest.mark.parametrize(("first", "second"), list(itertools.product([*TYPES[::2], "i4"], TYPES)))
def test_two_variables(first, second):
    texts = [f"a {sign} b" for sign in SIGNS] + [f"{name}(a, b)" for name in sorted(PAIRED)]
    inputs = {"a": sample(first, (1, 2, 3, 4, 7, 5)), "b": sample(second, (3, 1, 2, 4, 1, 5))}
    assert count_agreements([*texts, "where(a == b, a, b)"], inputs) > 5


def test_meanings_that_differ_from_cuexprs_own():
    inputs = {"i": np.int32([[2**30, 5], [2**30, -3]]), "x": np.float32([[1, np.nan], [3, 4]])}
    inputs |= {"k": 0.5, "n": 2, "pi": 3, "m": np.array([22, -1, 0]), "e": np.uint64([2**63 + 5])}
    texts = ["i ^ 6", "min(x, 0)", "sum(i, 0)", "sum(i, axis=1)", "max(x, 1)", "i*4 / 2"]
    texts += ["abs(-4)*i", "(minimum(3, 5) + 1)*i", "2**40 // 2**38 * i"]
    texts += [
        "k*x",
        "0.5*x",
        "2*x",
        "n*i",
        "(n + 5)**m % 1000",
        "(n - 3)**m",
        "pi + e",
        "(i > 0) + (x > 0)",
        "2**-1 + 1",
        "1 // 2",
    ]
    assert count_agreements(texts, inputs) == len(texts)


def test_names_come_from_the_caller():
    a = np.arange(3)
    assert ne.evaluate("a*scale").tolist() == [0, 10, 20]
    a = a + 1
    assert ne.re_evaluate().tolist() == [10, 20, 30]
    assert ne.evaluate("a*scale", {"a": [1]}, {"scale": 2}).tolist() == [2]
    kept = weakref.ref(a)
    del a
    assert kept() is None
    assert isinstance(ne.validate("a"), KeyError)


def test_order_out_and_casting(library):
    x = library.array(np.arange(6.0).reshape(2, 3))
    result = ne.evaluate("x*2 + 0.5")
    assert library.owns(result)
    assert_array_equal(library.host(result), np.arange(6.0).reshape(2, 3) * 2 + 0.5)
    if not library.is_mutable:
        return
    assert library.host(ne.evaluate("x + 1", order="F")).flags.f_contiguous
    out = library.array(np.zeros((2, 3), "int32"))
    with pytest.raises(TypeError, match="cannot be cast"):
        ne.evaluate("x/2", out=out)
    assert ne.evaluate("x/2", out=out, casting="unsafe") is out
    assert library.host(out).tolist() == [[0, 0, 1], [1, 2, 2]]
    assert ne.evaluate("x*x", out=x) is x and library.host(x).max() == 25


def test_compiled_expressions_and_threads():
    product = ne.NumExpr("a - b", [("b", float), ("a", np.int32)])
    assert_array_equal(product(np.int8([1]), np.int32([5])), np.float32([4]), strict=True)
    before = ne.set_num_threads(1)
    assert (ne.get_num_threads(), ne.set_num_threads(before)) == (1, 1)


def test_text_is_never_run_and_strings_are_refused(tmp_path):
    with pytest.raises((ValueError, TypeError)):
        ne.evaluate(f"open({str(tmp_path / 'made')!r}, 'w')", sanitize=False)
    assert not list(tmp_path.iterdir())
    for text, inputs in ("s == b'a'", {"s": 1}), ("s == s", {"s": np.array([b"a"])}):
        with pytest.raises(TypeError, match="no strings"):
            ne.evaluate(text, inputs)


@pytest.mark.parametrize(
    ("text", "kind", "cause"),
    [
        ("a + b", ValueError, "don't broadcast"),
        ("a & a", ValueError, "needs integers or bools"),
        ("1.5 & 1", ValueError, "needs integers or bools"),
        ("sin(a, a)", TypeError, "takes 1 argument, not 2"),
        ("where(a > 1)", TypeError, "takes 3 arguments, not 1"),
        ("sum()", TypeError, "takes an array"),
    ],
)
def test_errors_say_nothing_of_the_translation(text, kind, cause):
    inputs = {"a": np.ones(8), "b": np.ones(5)}
    with pytest.raises(kind, match=cause) as caught:
        ne.evaluate(text, inputs)
    assert caught.type is kind
    for error in caught.value, ne.validate(text, inputs):
        assert not re.search("#|'and'", str(error))


def test_folding_leaves_the_users_formulas_cached():
    before = _parse_short.cache_info()
    assert ne.evaluate("a*-1.5 + 2**3*(7 - 4)", {"a": 2.0}) == 21
    assert _parse_short.cache_info() == before


def test_numexprs_own_tests():
    """Each failure has one of the causes that the manual lists."""
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider"]
    command += ["-p", "numexpr_swap", "--pyargs", "numexpr.tests.test_numexpr"]
    command += ["-k", "not test_threading_config"]  # which call nothing that is swapped
    report = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    causes = "test_str|test_sanitize|test_(f32|nan)_constant|test_constant_dedup|disassemble"
    causes += r"|numexpr2?::test_(simple|rational|reductions|r0_reuse)"
    failures = re.findall(r"^FAILED (.*)", report.stdout, re.MULTILINE)
    assert [each for each in failures if not re.search(causes, each)] == []
    assert int(re.findall(r"(\d+) passed", report.stdout)[-1]) >= 5950

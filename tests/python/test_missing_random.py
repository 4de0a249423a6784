"""Random formulas over missing values, against Polars and NumPy's masked arrays."""

import operator
import random

import numpy as np
import pytest

import cuexpr

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
COMPARISONS = {"<": operator.lt, ">=": operator.ge, "==": operator.eq}
LOGIC = {"and": operator.and_, "&": operator.and_, "or": operator.or_, "|": operator.or_}


class Generator:
    """Gives a formula with its value by a peer, whose methods are the subclass's."""

    has_logic = True

    def __init__(self, seed, columns):
        self.random, self.columns = random.Random(seed), columns

    def number(self, depth):
        kind = self.random.randrange(6) if depth else -1
        if kind < 0:
            name = self.random.choice(list(self.columns))
            return name, self.columns[name]
        (a, x), (b, y) = self.number(depth - 1), self.number(depth - 1)
        if kind < 2:
            sign = self.random.choice(list(ARITHMETIC))
            return f"({a} {sign} {b})", ARITHMETIC[sign](x, y)
        if kind == 2:
            return f"coalesce({a}, {b})", self.where(self.is_missing(x), y, x)
        if kind == 3:
            reduced, value = self.reduction(b, y, keeps_axes=True)
            return f"({a} - {reduced})", x - value
        test, holds = self.truth(depth - 1)
        if kind == 4:
            return f"where({test}, {a}, {b})", self.where(holds, x, y)
        return f"({a} if {test} else missing)", self.where(holds, x, self.missing_like(x))

    def truth(self, depth):
        kind = self.random.randrange(5 if self.has_logic else 3) if depth else 0
        if kind < 2:
            (a, x), (b, y) = self.number(depth), self.number(0)
            sign = self.random.choice(list(COMPARISONS))
            if kind == 1:
                return f"ismissing({a})", self.is_missing(x)
            return f"({a} {sign} {b})", COMPARISONS[sign](x, y)
        a, x = self.truth(depth - 1)
        if kind == 2:
            return f"(not {a})", ~x
        (b, y), sign = self.truth(depth - 1), self.random.choice(list(LOGIC))
        return f"({a} {sign} {b})", LOGIC[sign](x, y)


class Polars(Generator):
    def __init__(self, seed, names):
        self.polars = pytest.importorskip("polars")
        super().__init__(seed, {name: self.polars.col(name) for name in names})

    def is_missing(self, x):
        return x.is_null()

    def missing_like(self, x):
        return None

    def where(self, test, x, y):
        return self.polars.when(test).then(x).when(~test).then(y)

    def reduction(self, text, x, keeps_axes):
        name = self.random.choice(["sum", "min", "max", "count"])
        value = getattr(x, name)()
        if name == "sum":  # which Polars makes 0
            value = self.polars.when(x.count() > 0).then(value)
        return f"{name}({text})", value.cast(int) if name == "count" else value


class MaskedArrays(Generator):
    has_logic = False  # theirs is not three-valued
    is_missing = staticmethod(np.ma.getmaskarray)
    missing_like = staticmethod(np.ma.masked_all_like)
    where = staticmethod(np.ma.where)

    def reduction(self, text, x, keeps_axes):
        exact = ["sum", "min", "max", "count"]
        name = self.random.choice(exact if keeps_axes else [*exact, "mean", "std", "argmin", "any"])
        axis = self.random.choice([0, -1, None])
        x = np.ma.asarray(x)
        value = getattr(np.ma, name)(x, axis=axis, keepdims=keeps_axes)
        if name != "count":
            is_empty = x.count(axis, keepdims=keeps_axes) == 0
            value = np.ma.array(np.ma.getdata(value), mask=is_empty)
        return f"{name}({text}, axis={axis}, keepdims={keeps_axes})", value


def masked_inputs(seed, shapes):
    """The numbers are small and whole, so that no order of a sum rounds."""
    generator = np.random.default_rng(seed)
    dtype = [np.float64, np.int64][seed % 2]
    shares = generator.choice([0, 0.2, 0.6, 1], len(shapes), p=[0.2, 0.4, 0.35, 0.05])
    return {
        name: np.ma.array(
            generator.integers(-3, 4, shape).astype(dtype), mask=generator.random(shape) < share
        )
        for (name, shape), share in zip(shapes.items(), shares, strict=True)
    }


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_against_polars(library):
    polars, _ = pytest.importorskip("polars"), pytest.importorskip(library)
    for seed in range(400):
        inputs = masked_inputs(seed, dict.fromkeys("abc", 43))
        frame = polars.DataFrame(
            {n: polars.Series(x.tolist(), dtype=type(x.data[0].item())) for n, x in inputs.items()}
        ).slice(seed % 11)
        generator = Polars(seed, inputs)
        text, expression = (generator.truth if seed % 3 == 0 else generator.number)(3)
        expected = frame.with_columns(result=expression)["result"].to_list()
        if library == "polars":
            assert cuexpr.evaluate(text, frame).to_list() == expected, text
        else:
            assert cuexpr.evaluate(text, frame.to_arrow()).to_pylist() == expected, text


def random_job(seed):
    length = [5, 37, 130][seed % 3]
    inputs = masked_inputs(seed, {"a": (7, length), "b": (7, 1), "c": (1, length)})
    generator = MaskedArrays(seed, inputs)
    text, expected = generator.number(3)
    if seed % 4 < 2:
        text, expected = generator.reduction(text, expected, keeps_axes=False)
    return text, inputs, expected


def assert_same(result, expected, text):
    assert np.array_equal(np.ma.getmaskarray(result), np.ma.getmaskarray(expected)), text
    np.testing.assert_allclose(np.ma.filled(result, 0), np.ma.filled(expected, 0), err_msg=text)


def test_against_masked_arrays(way):
    for seed in range({None: 400, "jit": 12}.get(way.get("dispatch"), 150)):
        text, inputs, expected = random_job(seed)
        assert_same(cuexpr.evaluate(text, inputs, **way), expected, text)


def test_dask_blocks_against_masked_arrays():
    da = pytest.importorskip("dask.array")
    for seed in range(60):
        text, inputs, expected = random_job(seed)
        lazy = {name: da.from_array(x, (3, 32)) for name, x in inputs.items()}
        assert_same(cuexpr.evaluate(text, lazy).compute(scheduler="sync"), expected, text)

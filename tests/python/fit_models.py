"""The models on which fitting is compared with SciPy, by the tests and by the benchmark."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Model(NamedTuple):
    text: str
    function: Callable
    truth: dict
    start: dict

    def sample(self, rows, noise=0.05):
        """Rows of x, and of the true curve with noise. `noise` may differ from row to row."""
        random = np.random.default_rng(1)
        x = random.uniform(0, 5, rows)
        return x, self.function(x, **self.truth) + noise * random.standard_normal(rows)


MODELS = {
    "exponential": Model(
        "a*exp(-k*x) + c",
        lambda x, a, k, c: a * np.exp(-k * x) + c,
        {"a": 2.5, "k": 1.3, "c": 0.5},
        {"a": 1.0, "k": 1.0, "c": 0.0},
    ),
    "gaussian": Model(
        "a*exp(-0.5*((x - m)/s)^2) + c",
        lambda x, a, m, s, c: a * np.exp(-0.5 * ((x - m) / s) ** 2) + c,
        {"a": 3.0, "m": 2.2, "s": 0.4, "c": 0.2},
        {"a": 2.0, "m": 2.0, "s": 0.7, "c": 0.0},
    ),
    "rational": Model(
        "(a + b*x) / (1 + c*x + d*x^2)",
        lambda x, a, b, c, d: (a + b * x) / (1 + c * x + d * x**2),
        {"a": 1.0, "b": 4.0, "c": 0.5, "d": 0.8},
        {"a": 0.5, "b": 2.0, "c": 1.0, "d": 0.5},
    ),
}

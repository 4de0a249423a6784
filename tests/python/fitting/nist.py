"""Reads NIST's nonlinear regression problems from the corpus, for the tests and the benchmark."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Problem(NamedTuple):
    name: str
    text: str
    inputs: dict
    target: np.ndarray
    starts: list
    values: dict
    errors: dict
    squares: float


def read_problem(path):
    whole = path.read_text()
    model = re.search(r"^\s*(y|log\[y\])\s*=(.*?)\+\s*e\s*$", whole, re.MULTILINE | re.DOTALL)
    text = " ".join(model[2].split()).replace("[", "(").replace("]", ")")
    rows = re.findall(r"^\s*(b\d+)\s*=" + r"\s+(\S+)" * 4, whole, re.MULTILINE)
    first, second, values, errors = ({row[0]: float(row[k]) for row in rows} for k in range(1, 5))
    header, *lines = whole.rsplit("Data:", 1)[1].strip().splitlines()
    inputs = dict(zip(header.split(), np.loadtxt(lines, unpack=True), strict=True))
    target = inputs.pop("y") if model[1] == "y" else np.log(inputs.pop("y"))
    squares = float(re.search(r"Residual Sum of Squares:\s*(\S+)", whole)[1])
    return Problem(path.stem, text, inputs, target, [first, second], values, errors, squares)


def read_problems(corpus):
    return [read_problem(path) for path in sorted(Path(corpus, "nist").glob("*.dat"))]

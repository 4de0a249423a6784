"""One face for the three kinds of fit, each of which gives a FitResult here."""

import dataclasses

import numpy as np

import cuexpr
from array_libraries import require_gpu

FIELDS = [field.name for field in dataclasses.fields(cuexpr.FitResult) if field.name != "fault"]


def fit_in_batch(text, inputs, target, start, dtype=None, **options):
    """As the second formula, beside one that cannot be fitted."""
    batch = cuexpr.Batch(["nan", text], list(start), dtype=dtype)
    found = batch.fit(inputs, target, start, **options)
    assert (found.status[0], found.loss[0]) == ("not_finite", np.inf)
    assert found.converged.tolist() == [False, found.status[1] == "converged"]
    fields = {name: getattr(found, name)[1] for name in FIELDS}
    for name in ("values", "standard_errors", "at_bound"):
        fields[name] = dict(zip(start, fields[name], strict=True))
    return cuexpr.FitResult(**fields, fault=None)


def fit_along_axis(text, inputs, target, start, **options):
    """As the second of two fits of host arrays. The first has only NaN."""
    targets = np.stack([np.full(len(target), np.nan, np.float32), target])
    found = cuexpr.fit(text, inputs, targets, start, axis=1, **options)
    assert found.status[0] == "not_finite"

    def second(field):
        return {name: v[1] for name, v in field.items()} if isinstance(field, dict) else field[1]

    return cuexpr.FitResult(**{name: second(getattr(found, name)) for name in FIELDS}, fault=None)


def fit_along_axis_on_gpu(*arguments, **options):
    require_gpu()
    return fit_along_axis(*arguments, **options, device="gpu")

import os

import pytest
from hypothesis import HealthCheck, settings

import cuexpr
from array_libraries import LIBRARIES, load, require_gpu
from fit_kinds import fit_along_axis, fit_along_axis_on_gpu, fit_in_batch

# JAX would take most of the GPU's memory from the other libraries.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", params=LIBRARIES)
def library(request):
    """Each array library in turn, on each device."""
    return load(request.param)


@pytest.fixture(params=["cpu", "switch", "pointers", "virtual", "jit"])
def way(request):
    """The options of a call for the CPU, and for each strategy on a GPU."""
    if request.param == "cpu":
        return {"device": "cpu"}
    require_gpu()
    return {"dispatch": request.param}


@pytest.fixture(params=[cuexpr.fit, fit_in_batch, fit_along_axis, fit_along_axis_on_gpu])
def fit(request):
    """Each kind of fit in turn."""
    return request.param

"""One face for NumPy, CuPy, PyTorch and JAX, so that the same tests run on each."""

import importlib
import os

import numpy as np
import pytest

import cuexpr

LIBRARIES = ["numpy", "cupy", "torch-cpu", "torch-cuda", "jax-cpu", "jax-cuda"]


def unavailable(reason):
    if os.environ.get("CUEXPR_REQUIRE_GPU") == "1":
        pytest.fail(f"CUEXPR_REQUIRE_GPU is set, but {reason}")
    pytest.skip(reason)


def require_gpu():
    if not cuexpr.gpus():
        unavailable("there is no GPU")


def require_module(name):
    try:
        return importlib.import_module(name)
    except ImportError as error:
        unavailable(f"{name} cannot be imported: {error}")


class Numpy:
    on_gpu = False
    is_mutable = True
    has_negative_strides = True

    def array(self, host):
        return np.array(host)

    def host(self, array):
        return np.asarray(array)

    def owns(self, array):
        return type(array) is np.ndarray


class Cupy(Numpy):
    on_gpu = True

    def __init__(self):
        self.module = require_module("cupy")

    def array(self, host):
        return self.module.array(host)

    def host(self, array):
        return array.get(order="A")

    def owns(self, array):
        return type(array) is self.module.ndarray


class Torch(Numpy):
    has_negative_strides = False

    def __init__(self, device):
        self.module = require_module("torch")
        self.device = device
        self.on_gpu = device == "cuda"

    def array(self, host):
        return self.module.from_numpy(np.array(host)).to(self.device)

    def host(self, array):
        return array.cpu().numpy()

    def owns(self, array):
        return type(array) is self.module.Tensor and array.device.type == self.device


class Jax(Numpy):
    is_mutable = False

    def __init__(self, platform):
        self.module = require_module("jax")
        self.module.config.update("jax_enable_x64", True)
        self.device = self.module.devices(platform)[0]
        self.on_gpu = platform == "cuda"

    def array(self, host):
        return self.module.device_put(np.array(host), self.device)

    def owns(self, array):
        return isinstance(array, self.module.Array) and array.devices() == {self.device}


def load(name):
    if name == "cupy" or name.endswith("-cuda"):
        require_gpu()
    kind, *device = name.split("-")
    return {"numpy": Numpy, "cupy": Cupy, "torch": Torch, "jax": Jax}[kind](*device)

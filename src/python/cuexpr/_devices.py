"""Which devices there are, and which one a call used."""

import os
import sys
from typing import NamedTuple

from . import _core

# Those of NVIDIA's wheels, which PyTorch and CuPy use too, and of a conda environment.
_NVRTC_FOLDERS = [
    *(os.path.abspath(f"{p}/nvidia/cu13/lib") for p in sys.path if p),
    f"{sys.prefix}/lib",
]
_core.set_nvrtc_folders([folder for folder in _NVRTC_FOLDERS if folder.isprintable()])


class GpuInfo(NamedTuple):
    device: int
    """CUDA's device number."""
    name: str
    compute_capability: int
    """90 for 9.0."""
    multiprocessors: int
    memory_bytes: int


class CallInfo(NamedTuple):
    device: str
    """Either "gpu" or "cpu"."""
    dispatch: str
    """The strategy that ran on the GPU, such as "switch" or "jit". It is "auto" on the CPU."""


def gpus() -> list[GpuInfo]:
    """The GPUs that CUDA can see. Empty if there is none, no driver, or no CUDA in this build."""
    return [GpuInfo(*row) for row in _core.gpus()]


def show_config() -> None:
    """Prints the CPU, the GPUs and the run-time compiler, with the reason if one cannot be used."""
    print(f"cuexpr {_core.version}\n{_core.describe_devices()}", end="")


def last_call() -> CallInfo | None:
    """How this thread's last evaluation was carried out, or None before its first."""
    device, dispatch = _core.last_tier()
    return CallInfo(device, dispatch) if device else None

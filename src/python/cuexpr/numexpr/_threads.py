"""numexpr's settings for threads. They apply to this module's calls alone."""

import os

from .. import _core


def _setting(*names: str) -> int | None:
    return next((int(os.environ[name]) for name in names if os.environ.get(name)), None)


MAX_THREADS = _setting("NUMEXPR_MAX_THREADS") or 4096


def detect_number_of_cores() -> int:
    return _core.cpu_threads()


def detect_number_of_threads() -> int:
    """The number that is used until it is set."""
    wanted = _setting("NUMEXPR_NUM_THREADS", "OMP_NUM_THREADS") or detect_number_of_cores()
    return min(wanted, MAX_THREADS)


count = detect_number_of_threads()


def get_num_threads() -> int:
    return count


def set_num_threads(nthreads: int) -> int:
    """Returns the number that was set before."""
    global count
    if nthreads < 1:
        raise ValueError(f"the number of threads must be at least 1, not {nthreads}")
    before, count = count, min(nthreads, MAX_THREADS)
    return before


def set_vml_num_threads(nthreads: int) -> None:
    """It has no effect, as in a numexpr without Intel's VML."""


def set_vml_accuracy_mode(mode: str | None) -> None:
    """It has no effect, as in a numexpr without Intel's VML."""


def get_vml_version() -> None:
    """There is none."""

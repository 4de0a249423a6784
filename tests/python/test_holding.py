"""The keeper of arrays that a GPU still uses, with flags in place of CUDA's events."""

import threading
import types
import weakref

import numpy as np
import pytest

from cuexpr import _holding


@pytest.fixture
def holder():
    holder = _holding._Holder()
    yield holder
    holder.stop()


def hold(holder, finished, size=1):
    """Holds a new array until `finished` is set. Returns a flag that its release sets."""
    array, released = np.zeros(1), threading.Event()
    weakref.finalize(array, released.set)
    holder.hold(_holding._Held(types.SimpleNamespace(done=finished.is_set), array, size))
    return released


def test_an_array_lives_until_its_work_is_done(holder):
    for _ in range(2):
        finished = threading.Event()
        released = hold(holder, finished)
        assert not released.wait(0.02)
        finished.set()
        assert released.wait(30)


def test_a_caller_waits_only_when_far_ahead(holder):
    finished = threading.Event()
    for _ in range(_holding._MOST_CALLS):
        hold(holder, finished, _holding._MOST_BYTES)
    threading.Timer(0.05, finished.set).start()
    hold(holder, finished)
    assert finished.is_set()

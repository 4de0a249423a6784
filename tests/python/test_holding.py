"""The keeper of memory that a GPU still uses, with flags in place of CUDA's events."""

import threading
import types
import weakref

import numpy as np
import pytest

from cuexpr._arrays import holding

TOO_MUCH = holding._MOST_DROPPED_BYTES + 1


@pytest.fixture
def selected(monkeypatch):
    """The GPUs that threads have selected."""
    gpus = set()
    monkeypatch.setattr("cuexpr._core.select_gpu", gpus.add)
    return gpus


@pytest.fixture
def holder(selected):
    holder = holding._Holder()
    yield holder
    holder.stop()


def hold(holder, finished, size=1, *, array=None, gpu=0, stream=0):
    """Holds new memory until `finished` is set. Returns a flag that its release sets."""
    owner, released = np.zeros(1), threading.Event()
    weakref.finalize(owner, released.set)
    memory = holding.Memory(owner, size, weakref.ref(np.zeros(1) if array is None else array))
    event = types.SimpleNamespace(done=finished.is_set, wait=lambda: wait_for(finished))
    holder.hold([memory], event, gpu, stream)
    return released


def wait_for(flag):
    assert flag.wait(30)


def test_memory_lives_until_its_work_is_done(holder, selected):
    for _ in range(2):
        finished = threading.Event()
        released = hold(holder, finished, gpu=3)
        assert not released.wait(0.02)
        finished.set()
        wait_for(released)
    assert selected == {3}


def test_much_memory_does_not_wait_as_long_as_a_little_may(holder, monkeypatch):
    monkeypatch.setattr(holding, "_POLL_SECONDS_FOR_FEW", 3600)
    never, finished = threading.Event(), threading.Event()
    assert not hold(holder, never, stream=1).wait(0.02)
    finished.set()
    wait_for(hold(holder, finished, holding._FEW_BYTES + 1, stream=2))


def test_a_caller_waits_when_it_has_dropped_too_much(holder):
    finished = threading.Event()
    hold(holder, finished, TOO_MUCH)
    threading.Timer(0.05, finished.set).start()
    hold(holder, finished)
    assert finished.is_set()


def test_a_caller_does_not_wait_for_arrays_that_it_still_has(holder):
    never, arrays = threading.Event(), [np.zeros(1) for _ in range(8)]
    assert not any(hold(holder, never, TOO_MUCH, array=array).is_set() for array in arrays)


def test_a_stream_that_is_behind_holds_up_no_other(holder):
    never, finished = threading.Event(), threading.Event()
    stuck = hold(holder, never, TOO_MUCH, stream=1)
    finished.set()
    for released in [hold(holder, finished, stream=2) for _ in range(8)]:
        wait_for(released)
    assert not stuck.is_set()

"""Keeps arrays alive until the GPU has finished with them, while the caller goes on."""

import atexit
import os
import threading
import time
from collections import deque
from typing import NamedTuple

from . import _core

_POLL_SECONDS = 0.001
# A loop that ran far ahead of the GPU would keep every step's arrays. Beyond both limits it waits
# for its oldest call, which leaves the GPU enough queued work to stay busy.
_MOST_BYTES = 2**30
_MOST_CALLS = 4


class _Held(NamedTuple):
    finished: _core.Event
    arrays: object
    size: int


class _Holder:
    def __init__(self) -> None:
        self._held: deque[_Held] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._sweeper: threading.Thread | None = None
        self._is_exiting = False

    def hold(self, held: _Held) -> None:
        with self._changed:
            if not self._held:
                self._changed.notify()
            self._held.append(held)
            self._bytes += held.size
            if self._sweeper is None and not self._is_exiting:
                self._sweeper = threading.Thread(target=self._sweep, name="cuexpr", daemon=True)
                self._sweeper.start()
        while self._bytes > _MOST_BYTES and len(self._held) > _MOST_CALLS:
            self._release_finished()
            time.sleep(0)

    def stop(self) -> None:
        with self._changed:
            self._is_exiting = True
            self._changed.notify()
        if self._sweeper is not None:
            self._sweeper.join()

    def _release_finished(self) -> None:
        with self._changed:
            while self._held and self._held[0].finished.done():
                self._bytes -= self._held.popleft().size

    def _sweep(self) -> None:
        while not self._is_exiting:
            time.sleep(_POLL_SECONDS)
            self._release_finished()
            with self._changed:
                self._changed.wait_for(lambda: self._held or self._is_exiting)


# A forked child starts afresh, and keeps its parent's so as not to free their GPU memory.
_holders = [_Holder()]
os.register_at_fork(after_in_child=lambda: _holders.append(_Holder()))
atexit.register(lambda: _holders[-1].stop())


def hold(arrays: object, size: int, gpu: int, stream: int) -> None:
    """Keeps `arrays`, of `size` bytes, until the work that is now queued on `stream` is done."""
    _holders[-1].hold(_Held(_core.Event(gpu, stream), arrays, size))

"""Keeps GPU memory from being reused until the work that reads it is done, without waiting.

A library's allocator reuses a dropped array's memory at once, on the stream that allocated it, and
doesn't say which stream that was. So the memory is held here until an event has passed.
"""

import atexit
import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .. import _core

_POLL_SECONDS = 0.001
# Each poll takes the GIL, which slows a loop of small calls. So a few bytes may wait longer.
_FEW_BYTES = 2**20
_POLL_SECONDS_FOR_FEW = 0.02
# A loop that ran far ahead of the GPU would keep every step's arrays. Beyond this many bytes that
# only the holding keeps, a call waits for earlier calls on its own stream.
_MOST_DROPPED_BYTES = 2**30


class Memory(NamedTuple):
    """A whole allocation, since the smallest view keeps all of it."""

    owner: object
    """What keeps the bytes allocated, without keeping the array."""
    size: int
    array: weakref.ref[Any]
    """The array that the views are of. Once it is gone, the caller has dropped the memory."""


class _Held(NamedTuple):
    finished: _core.Hold
    memories: Sequence[Memory]


@dataclass
class _Queue:
    """What one thread holds for one stream, oldest first."""

    gpu: int
    calls: deque[_Held] = field(default_factory=deque)
    size: int = 0

    def release_finished(self) -> None:
        while self.calls and self.calls[0].finished.done():
            self.size -= sum(memory.size for memory in self.calls.popleft().memories)

    def overdue(self) -> _core.Hold | None:
        """The oldest call's hold, if the caller has dropped too much of what is held."""
        if self.size <= _MOST_DROPPED_BYTES or len(self.calls) < 2:
            return None
        held = (memory for call in self.calls for memory in call.memories)
        dropped = {id(memory.owner): memory.size for memory in held if memory.array() is None}
        return self.calls[0].finished if sum(dropped.values()) > _MOST_DROPPED_BYTES else None


class _Holder:
    def __init__(self) -> None:
        self._queues: dict[tuple[int, int, int], _Queue] = {}
        self._changed = threading.Condition()
        self._sweeper: threading.Thread | None = None
        self._is_exiting = False

    def hold(self, memories: Sequence[Memory], finished: _core.Hold, gpu: int, stream: int) -> None:
        with self._changed:
            was_idle = not self._queues
            # The handle of the per-thread stream means another stream in each thread.
            queue = self._queues.setdefault((gpu, stream, threading.get_ident()), _Queue(gpu))
            queue.calls.append(_Held(finished, memories))
            queue.size += sum(memory.size for memory in memories)
            if was_idle or queue.size > _FEW_BYTES:
                self._changed.notify()
            if self._sweeper is None and not self._is_exiting:
                self._sweeper = threading.Thread(target=self._sweep, name="cuexpr", daemon=True)
                self._sweeper.start()
            oldest = queue.overdue()
        while oldest is not None:
            oldest.wait()
            with self._changed:
                queue.release_finished()
                oldest = queue.overdue()

    def stop(self) -> None:
        with self._changed:
            self._is_exiting = True
            self._changed.notify()
        if self._sweeper is not None:
            self._sweeper.join()

    def _is_urgent(self) -> bool:
        return self._is_exiting or any(queue.size > _FEW_BYTES for queue in self._queues.values())

    def _sweep(self) -> None:
        while not self._is_exiting:
            time.sleep(_POLL_SECONDS)
            with self._changed:
                for key, queue in list(self._queues.items()):
                    # Otherwise this thread's first call of CUDA would make a context on GPU 0.
                    _core.select_gpu(queue.gpu)
                    queue.release_finished()
                    if not queue.calls:
                        del self._queues[key]
                self._changed.wait_for(lambda: self._queues or self._is_exiting)
                self._changed.wait_for(self._is_urgent, _POLL_SECONDS_FOR_FEW)


# A forked child starts afresh, and keeps its parent's so as not to free their GPU memory.
_holders = [_Holder()]
os.register_at_fork(after_in_child=lambda: _holders.append(_Holder()))
atexit.register(lambda: _holders[-1].stop())


def hold(arrays: list[Any], memory_of: Callable[[Any], Memory], gpu: int, stream: int) -> None:
    """Keeps the arrays' memory until the work that is now queued on `stream` is done."""
    if arrays and not _core.Hold.renew(arrays, gpu, stream):
        finished = _core.Hold(arrays, gpu, stream)
        # A captured event counts as done. The driver crashes if another thread destroys it.
        if finished.done():
            return
        _holders[-1].hold([memory_of(array) for array in arrays], finished, gpu, stream)
        finished.make_renewable()

"""Ordering and lifetimes on a GPU.

Each race holds a stream back with a sleeping kernel and says whether the answer was right. It must
always be right, and must go wrong once the protection is taken out, or the race proves nothing.
"""

import itertools
import time
import types

import pytest

import cuexpr
from array_libraries import load
from cuexpr import _core
from cuexpr._arrays import call as _call

ROWS = 4096
SLEEP_CYCLES = 150_000_000
SLEEP_SOURCE = """
extern "C" __global__ void sleep_for(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {}
}
"""
FORMULA = cuexpr.Formula("x + y")
# No race may pass on what an earlier one left in recycled memory.
fresh_values = map(float, itertools.count(1))


def add(x, y=0.0, **options):
    return FORMULA.evaluate({"x": x, "y": y}, dispatch="switch", **options)


class CupyStreams:
    def __init__(self):
        self.cupy = load("cupy").module
        self.kernel = self.cupy.RawKernel(SLEEP_SOURCE, "sleep_for")
        self.default_stream = self.cupy.cuda.Stream.null
        self.synchronize = self.cupy.cuda.runtime.deviceSynchronize

    def stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def using(self, stream):
        return stream

    def sleep(self):
        self.kernel((1,), (1,), (self.cupy.int64(SLEEP_CYCLES),))

    def full(self, value):
        return self.cupy.full(ROWS, value, "float32")


class TorchStreams:
    def __init__(self):
        self.torch = load("torch-cuda").module
        self.stream = self.torch.cuda.Stream
        self.default_stream = self.torch.cuda.default_stream()
        self.using = self.torch.cuda.stream
        self.synchronize = self.torch.cuda.synchronize

    def sleep(self):
        self.torch.cuda._sleep(SLEEP_CYCLES)

    def full(self, value):
        return self.torch.full((ROWS,), value, dtype=self.torch.float32, device="cuda")


@pytest.fixture(params=[CupyStreams, TorchStreams], ids=["cupy", "torch"])
def gpu(request):
    return request.param()


@pytest.fixture
def patch(monkeypatch):
    """Also undoes a change to the core's shortcut for CuPy."""
    cupy = load("cupy").module
    from cuexpr._arrays import cupy_arrays

    yield monkeypatch
    monkeypatch.undo()
    _core.enable_cupy_shortcut(cupy, cupy_arrays._hold)


def remove_ordering(patch):
    from cuexpr._arrays import cupy_arrays, torch_tensors

    patch.setattr(_call, "order_streams", lambda *_: None)
    for kind in cupy_arrays.Cupy, torch_tensors.Torch:
        patch.setattr(kind, "current_stream", lambda *_: 0)
    cuda = types.SimpleNamespace(get_current_stream=lambda: cupy_arrays.cupy.cuda.Stream.null)
    blind = types.SimpleNamespace(ndarray=cupy_arrays.cupy.ndarray, cuda=cuda)
    _core.enable_cupy_shortcut(blind, cupy_arrays._hold)


def remove_holding(patch):
    patch.setattr("cuexpr._arrays.cupy_arrays.hold", lambda *_: None)
    patch.setattr("cuexpr._arrays.torch_tensors.Torch.protect", lambda *_: None)


def check_race(race, remove_protection):
    # Loading a kernel waits for the GPU, and two streams may share a hardware queue. Either hides
    # a race, so it is run several times.
    assert all(race(next(fresh_values)) for _ in range(4))
    remove_protection()
    assert not all(race(next(fresh_values)) for _ in range(8)), "the race cannot be lost"


def holds(array, value):
    return set(array.tolist()) == {value}


@pytest.mark.parametrize("is_named", [False, True], ids=["current", "named"])
def test_the_call_waits_for_the_producer(gpu, patch, is_named):
    def race(value):
        current, named = gpu.stream(), gpu.stream() if is_named else None
        with gpu.using(current):
            x, out = gpu.full(0.0), gpu.full(0.0)
            gpu.synchronize()
            gpu.sleep()
            x += value
            add(x, out=out, stream=named)
            gpu.synchronize()
            return holds(out, value)

    check_race(race, lambda: remove_ordering(patch))


@pytest.mark.parametrize("how", ["loss", "batch-fit", "fit"])
def test_a_batch_or_a_fit_waits_for_the_producer_of_its_target(gpu, patch, how):
    batch = cuexpr.Batch(["k*x"], ["k"])
    mean_of = {
        "loss": lambda *data, **on: batch.loss(*data, "mae", [0.0], **on)[0],
        "batch-fit": lambda *data, **on: batch.fit(*data, [0.0], **on).values[0, 0],
        "fit": lambda *data, **on: cuexpr.fit("k*x", *data, {"k": 0.0}, **on).values["k"],
    }[how]

    def race(value):
        current, named = gpu.stream(), gpu.stream()
        with gpu.using(current):
            x, target = gpu.full(1.0), gpu.full(0.0)
            mean_of({"x": x}, target, stream=named)
            gpu.synchronize()
            gpu.sleep()
            target += value
            mean = mean_of({"x": x}, target, stream=named)
            gpu.synchronize()
            return abs(float(mean) - value) < 0.1

    check_race(race, lambda: remove_ordering(patch))


def test_the_consumer_waits_for_a_named_stream(gpu, patch):
    def race(value):
        x, out, seen, named = gpu.full(value), gpu.full(0.0), gpu.full(0.0), gpu.stream()
        gpu.synchronize()
        with gpu.using(named):
            gpu.sleep()
        add(x, out=out, stream=named)
        seen += out
        gpu.synchronize()
        return holds(seen, value)

    check_race(race, lambda: remove_ordering(patch))


@pytest.mark.parametrize("is_late", [False, True], ids=["written-before", "overwritten-after"])
@pytest.mark.parametrize("kinds", list(itertools.permutations([CupyStreams, TorchStreams])))
def test_two_libraries_on_their_own_streams(patch, kinds, is_late):
    lead, other = (kind() for kind in kinds)

    def race(value):
        lead_stream, other_stream = lead.stream(), other.stream()
        with lead.using(lead_stream), other.using(other_stream):
            x, y, out = lead.full(0.0), other.full(value if is_late else 0.0), lead.full(0.0)
            lead.synchronize()
            if is_late:
                lead.sleep()
                add(x, y, out=out)
                y += value
            else:
                other.sleep()
                y += value
                add(x, y, out=out)
            lead.synchronize()
            return holds(out, value)

    if is_late:
        check_race(race, lambda: patch.setattr(_call, "order_streams", lambda *_: None))
    else:
        check_race(race, lambda: remove_ordering(patch))


@pytest.mark.parametrize("on_default", [False, True], ids=["own-stream", "default-stream"])
def test_a_dropped_input_is_not_recycled_before_it_is_read(gpu, patch, on_default):
    def race(value):
        home, away = gpu.stream(), gpu.default_stream if on_default else gpu.stream()
        with gpu.using(home):
            x, out = gpu.full(value), gpu.full(0.0)
        gpu.synchronize()
        with gpu.using(away):
            gpu.sleep()
            add(x, out=out)
        del x
        with gpu.using(home):
            recycled = [gpu.full(-1.0) for _ in range(32)]
        gpu.synchronize()
        return holds(out, value) and holds(recycled[0], -1.0)

    check_race(race, lambda: remove_holding(patch))


def returns_first(gpu, calls):
    """Whether the calls return while their stream is still held back."""
    stream = gpu.stream()
    with gpu.using(stream):
        arrays = [gpu.full(1.0) for _ in range(3)]
        gpu.sleep()
        asleep = _core.Hold([], 0, _call.stream_handle(stream))
        calls(arrays)
        is_first = not asleep.done()
    gpu.synchronize()
    return is_first


def test_the_host_does_not_wait(gpu):
    assert any(returns_first(gpu, lambda arrays: add(arrays[0], out=arrays[0])) for _ in range(3))


@pytest.mark.parametrize("is_dropped", [False, True], ids=["kept", "dropped"])
def test_the_host_waits_only_if_small_views_hide_too_much_dropped_memory(
    gpu, monkeypatch, is_dropped
):
    monkeypatch.setattr("cuexpr._arrays.holding._MOST_DROPPED_BYTES", ROWS)

    def calls(arrays):
        out = arrays.pop()[:1]
        for index in range(2):
            add((arrays.pop() if is_dropped else arrays[index])[:1], out=out)

    assert any(returns_first(gpu, calls) for _ in range(4)) != is_dropped


def test_a_held_array_is_released_without_another_call():
    gpu = CupyStreams()
    pool = gpu.cupy.cuda.MemoryPool()
    with gpu.stream(), gpu.cupy.cuda.using_allocator(pool.malloc):
        gpu.sleep()
        add(gpu.full(1.0))
    assert pool.used_bytes() > 0
    gpu.synchronize()
    for _ in range(1000):
        if pool.used_bytes() == 0:
            return
        time.sleep(0.01)
    pytest.fail("the array is still held")


class TestJax:
    """JAX shows no streams, so CuPy's are the ones that are held back."""

    @pytest.fixture(autouse=True)
    def libraries(self):
        self.jax, self.gpu = load("jax-cuda").module, CupyStreams()

    def full(self, value):
        return self.jax.numpy.full(ROWS, value, "float32").block_until_ready()

    def test_the_call_waits_for_the_producer(self, monkeypatch):
        def race(value):
            x, out, producer = self.gpu.full(0.0), self.gpu.full(0.0), self.gpu.stream()
            self.gpu.synchronize()
            with producer:
                self.gpu.sleep()
                x += value
                pending = self.jax.dlpack.from_dlpack(x)
            add(pending, out=out)
            self.gpu.synchronize()
            return holds(out, value)

        unrelated = self.gpu.stream()

        def export(_, array, stream):
            return array.__dlpack__(stream=unrelated.ptr)

        check_race(
            race, lambda: monkeypatch.setattr("cuexpr._arrays.jax_arrays.Jax.export", export)
        )

    def test_jax_waits_for_the_result(self, monkeypatch):
        def race(value):
            x, named = self.full(value), self.gpu.stream()
            with named:
                self.gpu.sleep()
            is_right = holds(add(x, stream=named) + 1, value + 1)
            self.gpu.synchronize()
            return is_right

        def remove_protection():
            # Either of these orders JAX's later work after the call.
            monkeypatch.setattr("cuexpr._arrays.jax_arrays.Jax.finish", lambda _, array, *__: array)
            monkeypatch.setattr("cuexpr._arrays.jax_arrays.Jax.protect", lambda *_: None)

        check_race(race, remove_protection)

    def test_a_deleted_input_is_not_recycled_before_it_is_read(self, monkeypatch):
        def race(value):
            x, out, away = self.full(value), self.gpu.full(0.0), self.gpu.stream()
            self.gpu.synchronize()
            with away:
                self.gpu.sleep()
                add(x, out=out)
            x.delete()
            recycled = [self.full(-1.0) for _ in range(32)]
            self.gpu.synchronize()
            return holds(out, value) and holds(recycled[0], -1.0)

        check_race(
            race,
            lambda: monkeypatch.setattr("cuexpr._arrays.jax_arrays.Jax.protect", lambda *_: None),
        )

    def test_an_input_can_be_donated_to_the_next_step(self, monkeypatch):
        step = self.jax.jit(lambda x: -x, donate_argnums=0)

        def race(value):
            x, out, away = self.full(value), self.gpu.full(0.0), self.gpu.stream()
            self.gpu.synchronize()
            with away:
                self.gpu.sleep()
                add(x, out=out)
            negated = step(x)
            self.gpu.synchronize()
            return x.is_deleted() and holds(out, value) and holds(negated, -value)

        check_race(
            race,
            lambda: monkeypatch.setattr("cuexpr._arrays.jax_arrays.Jax.protect", lambda *_: None),
        )

    def test_a_result_can_be_donated_too(self):
        step, x = self.jax.jit(lambda x: 2 * x, donate_argnums=0), self.full(0.0)
        for _ in range(10):
            x = step(add(x, 1.0))
            recycled = [self.full(-1.0) for _ in range(4)]
        assert holds(x, 2046.0) and holds(recycled[0], -1.0)

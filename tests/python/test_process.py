"""Threads, signals, forks and exits."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cuexpr
from array_libraries import load

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import cuexpr
def endless():
    x = np.ones(2**20)
    cuexpr.evaluate("sum(sin(x + y))", {"x": x, "y": x[:, None]}, device="cpu")
"""


def output_of(script):
    """Runs a script in a new process, which must end cleanly."""
    command = [sys.executable, "-W", "ignore", "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_threads_share_a_formula(library):
    formula, x = cuexpr.Formula("k*x + 1"), np.arange(50_000.0)
    shared = library.array(x)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda k: library.host(formula(k=k, x=shared)), range(32)))
    np.testing.assert_array_equal(results, np.arange(32)[:, None] * x + 1)


def test_last_call_belongs_to_a_thread():
    cuexpr.evaluate("1")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(cuexpr.last_call).result() is None


@pytest.mark.parametrize(
    "work",
    [
        "endless()",
        "cuexpr.Batch([slow] * 2000, ['k']).loss({'x': x}, x, values=[1], device='cpu')",
        "cuexpr.Batch([slow] * 2000, ['k']).fit({'x': x}, x, [1], device='cpu')",
        "cuexpr.fit(slow, {'x': many}, many, {'k': 1}, device='cpu')",
    ],
)
def test_ctrl_c_from_another_thread_stops_a_long_call(work):
    script = f"""
        slow, x = "sin(" * 50 + "k*x" + ")" * 50, np.ones(2**22)
        many = np.broadcast_to(x, (2000, x.size))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {work}
        except KeyboardInterrupt:
            print(cuexpr.evaluate("1 + 1"))
    """
    assert output_of(script) == "2"


def test_a_forked_child_uses_the_cpu():
    script = """
        def total():
            return cuexpr.evaluate("sum(2*x)", {"x": np.ones(2**22)}, device="cpu", threads=2)
        total()
        if os.fork() == 0:
            print(total())
            sys.exit()
        assert os.wait()[1] == 0
    """
    assert output_of(script) == str(2.0**23)


@pytest.mark.parametrize("work", ["endless()", "cuexpr.evaluate('x + 1', {'x': np.ones(9999)})"])
def test_exit_while_a_daemon_thread_evaluates(work):
    script = f"""
        def forever():
            while True:
                {work}
        threading.Thread(target=forever, daemon=True).start()
        time.sleep(0.2)
    """
    assert output_of(script) == ""


def test_exit_with_work_queued_on_the_gpu():
    load("cupy")
    script = """
        import cupy
        with cupy.cuda.Stream(non_blocking=True):
            x = cupy.ones(2**24)
            for _ in range(200):
                x = cuexpr.evaluate("sin(x) + gamma(x)", {"x": x})
    """
    assert output_of(script) == ""


def test_optional_libraries_are_not_imported():
    script = """
        cuexpr.evaluate("y = x", {"x": [1.0]}, outputs=["y"])
        print({"cupy", "torch", "jax", "pandas", "dask"} & set(sys.modules))
    """
    assert output_of(script) == "set()"


def test_a_child_forked_while_threads_are_calling_can_call():
    script = """
        formula = cuexpr.Formula("+".join(f"sin({n}*x)*y" for n in range(300)))
        batch = cuexpr.Batch([formula.text] * 4)
        # More kinds of call than are kept compiled, so that a lock is nearly always held.
        arrays = [np.ones(3, code) for code in "bhilBHfd"]
        def churn(call):
            while True:
                for x in arrays:
                    for y in arrays:
                        call({"x": x, "y": y}, device="cpu")
        for call in formula.evaluate, batch.evaluate:
            threading.Thread(target=churn, args=[call], daemon=True).start()
        statuses = set()
        for _ in range(40):
            if (child := os.fork()) == 0:
                signal.alarm(10)
                inputs = {"x": np.zeros(2), "y": np.ones(2)}
                os._exit(int(formula.evaluate(inputs).any() or batch.evaluate(inputs).any()))
            statuses.add(os.waitpid(child, 0)[1])
        print(statuses)
    """
    assert output_of(script) == "{0}"


@pytest.mark.parametrize("start", ["heavy(device='gpu')", "import cupy; cupy.ones(3).get()"])
def test_a_child_of_a_process_that_used_the_gpu_uses_the_cpu(start):
    load("cupy")
    script = f"""
        def heavy(**options):
            text = "sin(" * 40 + "x" + ")" * 40
            return cuexpr.evaluate(text, {{"x": np.zeros(2**21)}}, threads=1, **options)
        {start}
        if os.fork() == 0:
            print(heavy().any(), cuexpr.last_call().device, cuexpr.gpus())
            try:
                heavy(device="gpu")
            except cuexpr.Error as error:
                print("forked" in str(error), flush=True)
            os._exit(0)
        os.wait()
        heavy()
        print(cuexpr.last_call().device)
    """
    assert output_of(script).split() == ["False", "cpu", "[]", "True", "gpu"]


def test_a_tensor_outlives_an_external_stream():
    load("torch-cuda")
    script = """
        import cupy, torch
        x, stream = torch.ones(4, device="cuda"), cupy.cuda.runtime.streamCreate()
        with torch.cuda.stream(torch.cuda.ExternalStream(stream)):
            print(cuexpr.evaluate("sum(x)", {"x": x}).item())
        cupy.cuda.runtime.streamDestroy(stream)
        del x
        time.sleep(0.1)
        print(torch.ones(4, device="cuda").sum().item())
    """
    assert output_of(script).split() == ["4.0", "4.0"]


def test_an_imported_tensor_under_torchs_asynchronous_allocator():
    load("torch-cuda")
    script = """
        os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "backend:cudaMallocAsync"
        import cupy, torch
        x = torch.from_dlpack(cupy.ones(4))
        print(torch.cuda.get_allocator_backend(), cuexpr.evaluate("sum(x)", {"x": x}).item())
    """
    assert output_of(script) == "cudaMallocAsync 4.0"


def test_a_jax_result_stays_on_its_cpu_device():
    load("jax-cpu")
    script = """
        import jax
        jax.config.update("jax_num_cpu_devices", 2)
        x = jax.device_put(np.ones(3, "float32"), jax.devices("cpu")[1])
        print(cuexpr.evaluate("2*x", {"x": x}).devices() == x.devices())
        try:
            cuexpr.evaluate("x + 1", {"x": x.astype("uint32")})
        except cuexpr.Error as error:
            print("jax_enable_x64" in str(error))
    """
    assert output_of(script).split() == ["True", "True"]

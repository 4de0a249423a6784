"""The command handles arrays that are larger than the memory it may allocate."""

import os
import signal
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from command import MEMORY_CAP_KIB, Command, command_in

ROWS, COLUMNS = 4099, 4201
assert ROWS * COLUMNS * 8 > MEMORY_CAP_KIB * 1024


@pytest.fixture
def cuexpr(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Command]:
    monkeypatch.chdir(tmp_path)
    yield command_in(tmp_path)
    for path in tmp_path.iterdir():  # pytest would keep them
        path.unlink()


def has_open_file_in(folder: Path, pid: int) -> bool:
    try:
        return any(link.readlink().parent == folder for link in Path(f"/proc/{pid}/fd").iterdir())
    except FileNotFoundError:  # a descriptor was closed meanwhile
        return False


@pytest.mark.parametrize("layout", ["plain", "fortran", "big-endian", "stored", "deflated"])
def test_large_inputs_broadcast(cuexpr: Command, layout: str) -> None:
    x = np.add.outer(np.arange(ROWS) % 5.0, np.arange(COLUMNS) % 3.0)
    if layout in ("stored", "deflated"):
        (np.savez if layout == "stored" else np.savez_compressed)("x.npz", x=x)
        source = "x=x.npz:x"
    else:
        code = ">f8" if layout == "big-endian" else "<f8"
        np.save("x.npy", x.astype(code, order="F" if layout == "fortran" else "C"))
        source = "x=x.npy"
    row, column = np.arange(COLUMNS), np.arange(ROWS)[:, None]
    np.savez("small.npz", row=row, column=column)
    cuexpr.output("x*row + column", source, "-i", "small.npz", "-o", "out.npy")
    result = np.load("out.npy")
    assert np.array_equal(result, x * row + column)
    assert np.isfortran(result) == (layout == "fortran")


def test_large_ranges_with_and_without_a_reduction(cuexpr: Command) -> None:
    count = ROWS * COLUMNS
    formula = "same = x; below = x - max(x)"
    cuexpr.output(formula, f"x=linspace:1:-0.3:{count}", "--outputs", "same,below", "-o", "a.npz")
    x = np.linspace(1, -0.3, count)
    with np.load("a.npz") as results:
        assert np.array_equal(results["same"], x)
        assert np.array_equal(results["below"], x - 1)
    assert cuexpr.names() == ["a.npz"]


def test_a_grid_whose_rows_are_longer_than_a_slab(cuexpr: Command) -> None:
    cuexpr.output("x + y", "y=linspace:1:3:3", "x=linspace:0:1:2500001", "-o", "grid.npy")
    expected = np.add.outer(np.linspace(1, 3, 3), np.linspace(0, 1, 2500001))
    assert_array_equal(np.load("grid.npy"), expected)


@pytest.mark.parametrize("offset", ["0", "min(x)"])
def test_text_over_several_slabs(cuexpr: Command, offset: str) -> None:
    count = 1_100_000
    words = [f"k = 1/0; n = int64(x + {offset})", f"x=linspace:0:{count - 1}:{count}"]
    notes = "note: 1 result is infinite\n"
    cuexpr.output(*words, "--outputs", "k,n", "-o", "a.csv", notes=notes)
    assert Path("a.csv").read_text().split() == ["k,n", *(f"inf,{n}" for n in range(count))]


def test_an_endless_range_starts_at_once_and_ends_with_its_pipe(cuexpr: Command) -> None:
    with cuexpr.start("x", "x=linspace:5:6:1e15") as process:
        assert process.stdout
        assert process.stdout.readline() == "5\n"
        process.stdout.close()
        assert process.wait() == -signal.SIGPIPE


def test_many_columns_arrays_and_results_take_few_descriptors(cuexpr: Command) -> None:
    def run(*words: str) -> None:
        process = cuexpr.start(*words, limits="-n 32")
        assert process.communicate() == ("", "")
        assert process.returncode == 0

    names = [f"c{i}" for i in range(100)]
    values = np.random.default_rng(1).integers(0, 10, (len(names), 20_000))
    np.savetxt("t.csv", values.T, "%d", ",", header=",".join(names), comments="")
    doubles = "; ".join(f"{name} = 2*{name}" for name in names)
    run(doubles, "-i", "t.csv", "--outputs", ",".join(names), "-o", "a.npz")
    with np.load("a.npz") as results:
        for name, column in zip(names, values, strict=True):
            assert_array_equal(results[name], 2 * column)
            np.save(name, 2 * column)
    for inputs in (["-i", "a.npz"], [f"{name}={name}.npy" for name in names]):
        run("+".join(names), *inputs, "-o", "sum.npy")
        assert_array_equal(np.load("sum.npy"), 2 * values.sum(axis=0))


def test_a_full_disk_is_an_error_and_leaves_the_earlier_file(cuexpr: Command) -> None:
    Path("a.npz").write_text("earlier")
    words = ["x=linspace:0:1:1e7", "-o", "a.npz"]
    # A limit on file sizes stands in for a full disk.
    assert "cannot write 'a.npz'" in cuexpr.error("x", *words, limits="-f 1000")
    assert "scratch space" in cuexpr.error("x - mean(x)", *words, limits="-f 1000")
    assert "no room" in cuexpr.error("x", "x=linspace:0:1:1e17", "-o", "a.npz")
    assert Path("a.npz").read_text() == "earlier"
    assert cuexpr.names() == ["a.npz"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_only_the_earlier_file(cuexpr: Command, ending: signal.Signals) -> None:
    Path("a.txt").write_text("earlier")
    with cuexpr.start("x", "x=linspace:0:1:1e15", "-o", "a.txt", limits="-f 1000000") as process:
        while not has_open_file_in(cuexpr.folder, process.pid):
            assert process.poll() is None
        process.send_signal(ending)
        assert process.wait() == -ending
    assert Path("a.txt").read_text() == "earlier"
    assert cuexpr.names() == ["a.txt"]


def test_an_input_that_shrinks_is_an_error(cuexpr: Command) -> None:
    np.save("x.npy", np.zeros(10_000_000, "i1"))
    with cuexpr.start("x", "x=x.npy") as process:
        assert process.stdout
        process.stdout.readline()  # the full pipe now holds the command in its first slabs
        os.truncate("x.npy", 128)
        _, errors = process.communicate()
    assert process.returncode == 1
    assert errors.startswith("error: an input file was cut short")

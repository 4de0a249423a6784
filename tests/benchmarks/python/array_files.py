"""Times `cuexpr eval` from one .npy file to another, against `cp` of the input.

Both read and write the same number of bytes. Each run starts with the input in the page cache, if
it fits, and with nothing waiting to be written; neither waits for its output to reach the disk.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FORMULA = "sqrt(x)*2 + 1"  # light, so that the files and not the arithmetic are timed
MAX_TIME_OVER_COPY = 1.5
MAX_MEBIBYTES = 512
MAX_TINY_MILLISECONDS = 30


@dataclass(order=True)
class Cost:
    seconds: float
    mebibytes: float


def allocated_mebibytes(process_id: int) -> float:
    for line in Path(f"/proc/{process_id}/status").read_text().splitlines():
        if line.startswith("RssAnon:"):
            return int(line.split()[1]) / 1024
    return 0


def measure(words: list[str], output: Path) -> Cost:
    output.unlink(missing_ok=True)
    os.sync()
    peak = 0.0
    start = time.perf_counter()
    with subprocess.Popen(words) as process:
        while process.poll() is None:
            peak = max(peak, allocated_mebibytes(process.pid))
            time.sleep(0.005)
    seconds = time.perf_counter() - start
    if process.returncode != 0:
        sys.exit(f"{words[0]} failed")
    return Cost(seconds, peak)


def write_input(path: Path, count: int) -> None:
    block = np.random.default_rng(0).random(1 << 22, np.float32)
    with path.open("wb") as file:
        fields = {"descr": "<f4", "fortran_order": False, "shape": (count,)}
        np.lib.format.write_array_header_1_0(file, fields)
        for start in range(0, count, block.size):
            file.write(block[: count - start].data)


def check_output(source: Path, output: Path) -> None:
    x, result = (np.load(path, mmap_mode="r")[::-9973] for path in (source, output))
    np.testing.assert_allclose(result, np.sqrt(x) * 2 + 1, rtol=1e-6)


def compare(command: str, folder: Path, gigabytes: float, repeats: int) -> tuple[Cost, Cost]:
    """The least costs of the job and of the copy, which take turns. The page cache is noisy."""
    source, output = folder / "x.npy", folder / "out.npy"
    write_input(source, int(gigabytes * 1e9) // 4)
    jobs, copies = [], []
    for _ in range(repeats):
        copies.append(measure(["cp", "--reflink=never", str(source), str(output)], output))
        jobs.append(measure([command, "eval", FORMULA, f"x={source}", "-o", str(output)], output))
    check_output(source, output)
    job, copy = min(jobs), min(copies)
    job.mebibytes = max(cost.mebibytes for cost in jobs)
    print(
        f"{gigabytes:g} GB: cuexpr {job.seconds:.2f} s in {job.mebibytes:.0f} MiB, "
        f"cp {copy.seconds:.2f} s, ratio {job.seconds / copy.seconds:.2f}"
    )
    return job, copy


def tiny_milliseconds(command: str, folder: Path) -> float:
    write_input(folder / "tiny.npy", 1000)
    words = [command, "eval", FORMULA, "x=tiny.npy", "-o", "tiny_out.npy"]
    times = []
    for _ in range(21):
        start = time.perf_counter()
        subprocess.run(words, cwd=folder, check=True)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the built cuexpr")
    parser.add_argument("--gigabytes", type=float, default=4)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--folder", default="/var/tmp", help="needs room for twice the size")
    options = parser.parse_args()
    command = str(options.command.resolve())

    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name)
        tiny = tiny_milliseconds(command, folder)
        print(f"1000 elements: {tiny:.1f} ms")
        small, _ = compare(command, folder, options.gigabytes / 10, options.repeats)
        large, copy = compare(command, folder, options.gigabytes, options.repeats)
    print(
        f"ten times the size: {large.seconds / small.seconds:.1f} times the time, "
        f"{large.mebibytes / small.mebibytes:.2f} times the memory"
    )
    if (
        large.seconds > MAX_TIME_OVER_COPY * copy.seconds
        or large.mebibytes > MAX_MEBIBYTES
        or tiny > MAX_TINY_MILLISECONDS
    ):
        sys.exit("a target is missed")


if __name__ == "__main__":
    main()

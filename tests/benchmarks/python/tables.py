"""Times `cuexpr eval` over a CSV file against pandas.read_csv, at two sizes.

    build/venv/bin/python tests/benchmarks/python/tables.py [--rows N] [--cuexpr PATH]

The formula uses every column. cuexpr's times are of the whole process: "sum" prints the formula's
sum, and ".npy" writes every row's value. pandas's is of read_csv alone, with its default options,
and the speed-up compares it with "sum". Both may use every core.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

FORMULA = "id + count*price + x"
REPEATS = 3
GROWTH = 10
FORMS = {
    "plain": ("{},{},{:.2f},{!r}\n", ",", "."),
    "semicolons": ("{};{};{:.2f};{!r}\n", ";", ","),
}
FORMS["quoted"] = ('"{}","{}","{:.2f}","{!r}"\n', ",", ".")


def sample_rows(rows: int, pattern: str, decimal: str) -> str:
    random = np.random.default_rng(1)
    counts = random.integers(0, 1000, rows).tolist()
    prices = random.uniform(0, 500, rows).tolist()
    values = random.normal(size=rows).tolist()
    return "".join(map(pattern.format, range(rows), counts, prices, values)).replace(".", decimal)


def best_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def allocated_mebibytes(command: list[str]) -> float:
    """The peak of anonymous memory. Mapped files are the kernel's to drop, and don't count."""
    peak = 0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("RssAnon:"):
                    peak = max(peak, int(line.split()[1]))
            time.sleep(0.001)
    return peak / 1024


def compare(cuexpr: str, table: Path, delimiter: str, decimal: str) -> str:
    result = table.with_suffix(".npy")
    start = [cuexpr, "eval", "-i", str(table), "--device", "cpu"]
    command = [*start, FORMULA, "-o", str(result)]
    read_csv = partial(pd.read_csv, table, sep=delimiter, decimal=decimal)
    written = best_seconds(partial(subprocess.run, command, check=True))
    ours = best_seconds(partial(subprocess.check_output, [*start, f"sum({FORMULA})"]))
    theirs = best_seconds(read_csv)
    frame = read_csv()
    expected = frame["id"] + frame["count"] * frame["price"] + frame["x"]
    np.testing.assert_allclose(np.load(result), expected, rtol=1e-12)
    return (
        f"{len(frame):>10} {table.stat().st_size / 1e6:>6.0f} {written:>9.3f} {ours:>9.3f}"
        f" {theirs:>9.3f} {theirs / ours:>8.2f} {allocated_mebibytes(command):>13.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_500_000, help="of the smaller table")
    parser.add_argument("--cuexpr", default=str(Path(__file__).parents[3] / "build" / "cuexpr"))
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    arguments = parser.parse_args()

    print("form             rows     MB    .npy s     sum s  pandas s  speed-up  allocated MiB")
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.csv"
        for form in arguments.forms:
            pattern, delimiter, decimal = FORMS[form]
            rows = sample_rows(arguments.rows, pattern, decimal)
            for copies in (1, GROWTH):
                with table.open("w") as file:
                    file.write(delimiter.join(["id", "count", "price", "x"]) + "\n")
                    file.writelines([rows] * copies)
                print(f"{form:<10} {compare(arguments.cuexpr, table, delimiter, decimal)}")
                sys.stdout.flush()


if __name__ == "__main__":
    main()

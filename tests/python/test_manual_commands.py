"""Runs the manual's commands as a shell would, among the files that they name."""

import gzip
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from command import command_in
from manual import examples

LINES = [
    line
    for page in ("README.md", "docs/command-line.md")
    for block in examples(page, "sh")
    for line in block.replace("\\\n", "").splitlines()
    if line != "./run test"
]


def table(delimiter=",", **columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def write_inputs(folder):
    t = np.linspace(0.0, 4.0, 21)
    noise = 0.01 * np.sin(100 * t)
    arrays = {"nir": t + 2, "red": t + 1, "gain": t, "x": t - 2, "y": np.exp(-((t - 2) ** 2))}
    for name, values in arrays.items():
        np.save(folder / name, values + noise)
    np.save(folder / "times", t)
    np.save(folder / "frames", np.arange(1, 7).reshape(2, 3, 1) * np.exp(-0.7 * t))
    np.save(folder / "grid", [1.0, -9999.0])
    np.savez(folder / "run", t=t.reshape(7, 3))
    texts = {
        "orders.csv": table(price=[2.5, 4], count=[2, 0], **{"net price": [2, 3.5]}),
        "decay.csv": table(t=t, counts=90 * np.exp(-0.7 * t) + noise),
        "runs.csv": table(x=t, y=2 * t + 1 + noise, sigma=t + 1),
        "run.tsv": table("\t", t=t, depth=5 * t),
        "station.csv": table(gauge=[1, -9999], radar=["NA", 2]),
        "peak.txt": "height * exp(-((x - centre)/width)^2)\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "log.txt.gz").write_bytes(gzip.compress(b"8 2\n"))


@pytest.mark.parametrize("line", dict.fromkeys(LINES))
def test_command_gives_a_result_without_complaint(line, tmp_path):
    command = Path(command_in(tmp_path).path).resolve()
    write_inputs(tmp_path)
    for name in ("run", "cuexpr"):
        (tmp_path / name).symlink_to(command)
    shell = ["bash", "-o", "pipefail", "-c", f"PATH=$PWD:$PATH; {line}"]
    done = subprocess.run(shell, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stderr.startswith("note:") if "--missing" in line else not done.stderr
    output = re.search(r" -o (\S+)", line)
    assert (tmp_path / output[1]).read_bytes() if output else done.stdout


def test_error_is_the_one_that_the_language_page_shows(tmp_path):
    (message,) = examples("docs/language.md", "text")
    formula = message.splitlines()[1].partition("| ")[2]
    assert command_in(tmp_path).error(formula) == message

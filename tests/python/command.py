"""Runs the built cuexpr command, which CTest names in CUEXPR_COMMAND."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

# What the command may allocate. Mapped files don't count against it.
MEMORY_CAP_KIB = 128 * 1024


@dataclass
class Command:
    path: str
    folder: Path

    def start(self, *words: str, limits: str = "") -> subprocess.Popen[str]:
        """Starts `cuexpr eval` under the memory cap, and any further options of ulimit."""
        script = f'ulimit -d {MEMORY_CAP_KIB} {limits} && exec "$@"'
        evaluate = [self.path, "eval", *words, "--device", "cpu", "--threads", "2"]
        return subprocess.Popen(
            ["bash", "-c", script, "bash", *evaluate],
            cwd=self.folder,
            env={**os.environ, "TMPDIR": str(self.folder)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def output(self, *words: str, notes: str = "") -> str:
        process = self.start(*words)
        output, errors = process.communicate()
        assert (process.returncode, errors) == (0, notes), errors
        return output

    def error(self, *words: str, status: int = 1, limits: str = "") -> str:
        process = self.start(*words, limits=limits)
        output, errors = process.communicate()
        assert (process.returncode, output) == (status, ""), errors
        assert errors.startswith("error: ")
        return errors

    def names(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir())


def command_in(folder: Path) -> Command:
    path = os.environ.get("CUEXPR_COMMAND")
    if not path:
        pytest.skip("CUEXPR_COMMAND is not set")
    return Command(path, folder)

"""Takes the examples out of the manual's pages."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def examples(page: str, language: str) -> list[str]:
    text = (ROOT / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found

"""The format of pickled formulas and batches, and the migration of older ones."""

import re

from . import _core
from ._errors import Error, FormulaError

FORMAT = 2


def check_format(stored: int, what: str) -> None:
    if stored > FORMAT:
        raise Error(f"the {what} was pickled in format {stored}, by a later cuexpr")


def migrated(text: str, stored: int) -> str:
    """In format 1, a line that started with `-x` always ended the definition above it.

    Where such a text is now refused for having two readings, a semicolon keeps that one. An `&` at
    the end of a line was always an operator, and a space after it keeps it one.
    """
    if stored > 1 or not re.search(r"[\r\n]", text):
        return text
    text = text.replace(" &\n      ", " & \n      ")
    try:
        _core.Formula(text.encode(errors="surrogatepass"), {}, None, False)
    except FormulaError as error:
        if "could continue the one above" in str(error):
            line_starts = [0] + [end.end() for end in re.finditer(r"\r\n?|\n", text)]
            start = line_starts[error.line - 1]
            return f"{text[:start]};{text[start:]}"
    return text

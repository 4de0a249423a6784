"""The exceptions that the package raises."""


class Error(Exception):
    """A call cannot be carried out. The message gives the cause and, if there is one, a hint."""

    __module__ = "cuexpr"


class FormulaError(Error, ValueError):
    """An error with a place in the formula. `line` and `column` count from 1, in characters.

    In a batch, `index` says which formula. The line is then 0 if the fault is in no one place.
    """

    __module__ = "cuexpr"

    def __init__(
        self, message: str, line: int = 0, column: int = 0, index: int | None = None
    ) -> None:
        super().__init__(message)
        self.line = line
        self.column = column
        self.index = index

"""A formula as a list of terms, parts of which can be written as formulas again."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from . import _core

if TYPE_CHECKING:
    from ._formula import Formula

LAST_STATEMENT = ""


class Term(NamedTuple):
    """Mirrors OutlineTerm, in <cuexpr/detail/outline.hpp>."""

    kind: str
    text: str
    operands: list[int]
    value: bool | int | float | None
    axis: int | None
    keepdims: bool


class Outline:
    def __init__(self, formula: Formula) -> None:
        terms, self.outputs = _core.outline(formula._core)
        self.terms = [Term(*term) for term in terms]
        self._prefix = "_"
        while any(term.text.startswith(self._prefix) for term in self.terms):
            self._prefix += "_"

    def name_of(self, term: int) -> str:
        """An input keeps its own name, for error messages. No other name can collide with it."""
        if self.terms[term].kind == "input":
            return self.terms[term].text
        return f"{self._prefix}{term}"

    def fresh_name(self, word: str) -> str:
        return self._prefix + word

    def below(self, roots: Iterable[int], *, through_reductions: bool) -> list[int]:
        """The roots and the terms that they use, operands first."""
        found: set[int] = set()
        pending = list(roots)
        while pending:
            term = pending.pop()
            if term not in found and (through_reductions or self.terms[term].kind != "reduction"):
                pending += self.terms[term].operands
            found.add(term)
        return sorted(found)

    def inputs_of(self, roots: Iterable[int]) -> list[str]:
        terms = (self.terms[term] for term in self.below(roots, through_reductions=True))
        return [term.text for term in terms if term.kind == "input"]

    def reduced_inputs_of(self, roots: Iterable[int]) -> list[str]:
        terms = self.below(roots, through_reductions=False)
        return self.inputs_of(term for term in terms if self.terms[term].kind == "reduction")

    def write(self, roots: Mapping[str, int]) -> tuple[str, dict[str, bool | int | float]]:
        """Statements that assign the roots to their names, reading each reduction as an input.

        Literals come back as constants for the formula, which keeps them exact and weak.
        """
        statements = []
        constants = {}
        for index in self.below(roots.values(), through_reductions=False):
            term = self.terms[index]
            if term.kind == "literal" and term.value is not None:
                constants[self.name_of(index)] = term.value
            elif term.kind == "operation":
                operands = (f"`{self.name_of(operand)}`" for operand in term.operands)
                statements.append(f"{self.name_of(index)} = {term.text.format(*operands)}")
        statements += [f"{name} = `{self.name_of(root)}`" for name, root in roots.items()]
        return "; ".join(statements), constants

"""The suite's formulas, and their translations for other libraries."""

import ast
import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

DTYPES = ("float32", "float64")
FUNCTIONS = ("sin", "cos", "exp", "log", "sqrt")


def formulas() -> dict[str, str]:
    path = Path(__file__).resolve().parents[3] / "samples/suite/benchmarks.tsv"
    with path.open() as table:
        return {row["name"]: row["formula"] for row in csv.DictReader(table, delimiter="\t")}


def used(formula: str, columns: dict[str, Any]) -> dict[str, Any]:
    return {name: array for name, array in columns.items() if re.search(rf"\b{name}\b", formula)}


def for_python(formula: str, names: list[str], library: Any, erf: Any) -> Callable[..., Any]:
    """A function of the named arrays, which calls a library that is like NumPy."""
    functions = {name: getattr(library, name) for name in FUNCTIONS}
    functions.update(asin=library.arcsin, erf=erf)
    # torch.compile takes all code that names no real file for one function, and soon refuses it.
    return eval(compile(f"lambda {', '.join(names)}: {formula}", __file__, "eval"), functions)


def for_numexpr(formula: str, dtype: str) -> str:
    """A plain 0.5 would make numexpr compute in float64, which is slower."""
    import numpy as np
    from numexpr import expressions

    expressions.functions["literal"] = lambda value: expressions.ConstantNode(np.float32(value))
    if dtype == "float32":
        formula = re.sub(r"\d+\.\d+", r"literal(\g<0>)", formula)
    return formula.replace("asin", "arcsin")


class _ToCpp(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return ast.Call(ast.Name("T"), [node], [])

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if isinstance(node.op, ast.Pow) and ast.unparse(node.right) == "2":
            return ast.Call(ast.Name("squared"), [self.visit(node.left)], [])
        return self.generic_visit(node)


CPP_PREAMBLE = "template <class U> __device__ U squared(U x) { return x * x; }"


def for_cpp(formula: str) -> str:
    """As one would write it by hand: literals of the arrays' type T, and no call to pow."""
    return ast.unparse(_ToCpp().visit(ast.parse(formula, mode="eval")))

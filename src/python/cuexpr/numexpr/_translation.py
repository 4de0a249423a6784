"""Turns an expression of numexpr's into a formula that has its meanings and its types.

Python parses the text, which is never run. Each operand is then cast to the type that numexpr would
compute in, so that none of cuexpr's own rules for types applies.
"""

import ast
import functools
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from .._formula import Formula


class Kind(IntEnum):
    """In the order of promotion. Each has the name of its dtype."""

    bool = 0
    int32 = 1
    int64 = 2
    float32 = 3
    float64 = 4
    complex128 = 5


_NO_TEXT = "cuexpr has no strings: compare them with NumPy, and pass the result as an array"
_LONGEST_PRODUCT = 50

_OPERATORS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.BitXor: "^", ast.USub: "-", ast.UAdd: "+", ast.Invert: "~"},
}
_ONE_ARGUMENT = """sqrt sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh log
    log1p log10 log2 exp expm1 abs ceil floor"""
_TESTS = ("isnan", "isfinite", "isinf", "signbit")
# The least type that each function computes in, unless its arguments are integers.
_FUNCTIONS = {
    **dict.fromkeys(["copy", "ones_like"], Kind.bool),
    **dict.fromkeys([*_ONE_ARGUMENT.split(), "fmod", "arctan2"], Kind.float32),
    **dict.fromkeys(["hypot", "nextafter", "copysign", "maximum", "minimum"], Kind.float64),
    **dict.fromkeys(["round", "trunc", "sign", "real", "imag", "complex", *_TESTS], Kind.float64),
    "conj": Kind.complex128,
}
_TWO_ARGUMENTS = "fmod arctan2 hypot nextafter copysign maximum minimum complex"
_ARGUMENT_COUNTS = {"where": 3, **dict.fromkeys(_TWO_ARGUMENTS.split(), 2)}
_KEEP_INTEGERS = ("copy", "ones_like", "round", "sign")
_REDUCTIONS = ("sum", "prod", "min", "max")


@functools.cache
def kind_of(dtype: str) -> Kind:
    if dtype == "bfloat16":
        return Kind.float32
    kind, size = np.dtype(dtype).kind, np.dtype(dtype).itemsize
    if kind in "SUT":
        raise TypeError(_NO_TEXT)
    if kind in "iu":
        return Kind.int32 if size < 4 or dtype == "int32" else Kind.int64
    if kind not in "bfc":
        raise ValueError(f"unknown type {dtype}")
    return {"b": Kind.bool, "c": Kind.complex128}.get(kind, Kind(3 if size <= 4 else 4))


@functools.lru_cache(maxsize=256)
def parse(text: str) -> tuple[ast.expr, tuple[str, ...]]:
    """The tree, and the names of its variables in alphabetical order."""
    if not isinstance(text, str):
        raise ValueError("must specify expression as a string")
    tree = ast.parse(text.strip(), "<expression>", "eval").body
    nodes = list(ast.walk(tree))
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            raise TypeError(_NO_TEXT)
        if isinstance(node, ast.BoolOp | ast.Not | ast.IfExp) or len(getattr(node, "ops", "")) > 1:
            raise TypeError("write '&', '|', '~' and where() for 'and', 'or', 'not' and 'if'")
        if isinstance(node, ast.expr | ast.operator | ast.cmpop) and not _is_allowed(node):
            raise ValueError(f"{ast.unparse(node) or text!r} is not an expression of numexpr's")
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    return tree, tuple(sorted({n.id for n in nodes if isinstance(n, ast.Name) and n not in called}))


def _is_allowed(node: ast.AST) -> bool:
    match node:
        case ast.Name(name):
            return not (name.startswith("__") and name.endswith("__"))
        case ast.Attribute(_, part):
            return part in ("real", "imag")
        case ast.Call(ast.Name("contains")):
            raise TypeError(_NO_TEXT)
        case ast.Call(ast.Name(name), _, keywords):
            if name in _REDUCTIONS:
                return all(keyword.arg == "axis" for keyword in keywords)
            return not keywords and (name in _FUNCTIONS or name == "where")
    return type(node) in _OPERATORS or isinstance(
        node, ast.Constant | ast.BinOp | ast.UnaryOp | ast.Compare
    )


class _Value(NamedTuple):
    text: str
    kind: Kind
    number: Any = None
    """If it is a constant."""


def _cast(value: _Value, kind: Kind) -> str:
    if kind == Kind.complex128:
        return f"complex(float64(real({value.text})), float64(imag({value.text})))"
    return f"{kind.name}({value.text})"


def _fits_int32(number: Any) -> bool:
    return isinstance(number, int) and -(2**31) <= number < 2**31


def _widened(value: _Value) -> _Value:
    return value._replace(kind=Kind.int64) if value.kind == Kind.int32 else value


class _Translator:
    def __init__(self, inputs: Mapping[str, _Value], expands_powers: bool) -> None:
        self.inputs, self.expands_powers = inputs, expands_powers
        self.statements: list[str] = []
        self.constants: dict[str, Any] = {}

    def value_of(self, node: ast.expr) -> _Value:
        match node:
            case ast.Constant(number):
                return self.constant(number)
            case ast.Name(name):
                return self.inputs[name]
            case ast.Attribute(operand, part):
                return self.function(part, [self.value_of(operand)])
            case ast.UnaryOp(sign, operand):
                x = self.value_of(operand)
                kind = x.kind if isinstance(sign, ast.Invert) else max(x.kind, Kind.int32)
                return self.apply(_OPERATORS[type(sign)] + "{}", [x], kind)
            case ast.BinOp(left, sign, right):
                return self.binary(_OPERATORS[type(sign)], *map(self.value_of, (left, right)))
            case ast.Compare(left, [sign], [right]):
                sides = [self.value_of(left), self.value_of(right)]
                pattern = f"{{}} {_OPERATORS[type(sign)]} {{}}"
                return self.apply(pattern, sides, max(x.kind for x in sides), Kind.bool)
            case ast.Call(ast.Name(name), arguments, keywords) if name in _REDUCTIONS:
                if not arguments or len(arguments) + len(keywords) > 2:
                    raise TypeError(f"{name!r} takes an array, and perhaps an axis")
                return self.reduction(name, *arguments, *(keyword.value for keyword in keywords))
            case ast.Call(ast.Name(name), arguments):
                return self.function(name, [self.value_of(each) for each in arguments])
        raise AssertionError(node)

    def constant(self, number: Any) -> _Value:
        if not isinstance(number, int | float | complex):
            raise TypeError(f"{number!r} is not a number")
        kind = kind_of(np.asarray(number).dtype.name)
        if kind == Kind.int64 and _fits_int32(number):
            kind = Kind.int32
        self.constants[name := f"#c{len(self.constants)}"] = number
        return _Value(f"`{name}`", kind, number)

    def apply(
        self, pattern: str, operands: list[_Value], kind: Kind, result: Kind | None = None
    ) -> _Value:
        """Computes in `kind`. Constants are folded, as Python does before numexpr sees them."""
        if all(x.number is not None for x in operands):
            text = pattern.format(*(x.text for x in operands))
            formula = Formula(text, constants={x.text.strip("`"): x.number for x in operands})
            value = self.constant(formula.evaluate(device="cpu").item())
            was_widened = any(x.kind == Kind.int64 and _fits_int32(x.number) for x in operands)
            return _widened(value) if was_widened else value
        is_typed = any(x.number is None and x.kind == kind for x in operands)
        # A constant stays a literal where it can, since a division by one is quicker.
        texts = (
            x.text if x.kind == kind and (is_typed or x.number is None) else _cast(x, kind)
            for x in operands
        )
        return self.assign(pattern.format(*texts), kind if result is None else result)

    def assign(self, text: str, kind: Kind) -> _Value:
        name = f"`#{len(self.statements)}`"
        # The cast of an integer says that it wraps.
        value = f"{kind.name}({text})" if kind in (Kind.int32, Kind.int64) else text
        self.statements.append(f"{name} = {value}")
        return _Value(name, kind)

    def binary(self, sign: str, a: _Value, b: _Value) -> _Value:
        kind = max(a.kind, b.kind)
        if kind == Kind.bool and sign == "+" and None in (a.number, b.number):
            sign = "|"
        if sign == "/" and kind < Kind.float32:
            kind = Kind.float64
        if sign not in ("*", "&", "|", "^"):
            kind = max(kind, Kind.int32)
        if sign == "**" and a.number is None and isinstance(b.number, int | float):
            if Kind.bool < a.kind < Kind.float32 and kind < Kind.float32 and b.number < 0:
                raise ValueError("Integers to negative integer powers are not allowed.")
            if self.expands_powers and abs(b.number) <= _LONGEST_PRODUCT and b.number % 0.5 == 0:
                return self.product(a, b.number)
        patterns = {"^": "xor({}, {})"}
        if kind < Kind.float32 and b.number is None:  # a signed exponent would give a float
            patterns["**"] = "{1} < 0 ? (abs({0}) == 1)*{0} : {0} ** uint32({1})"
        if kind >= Kind.float32 and None in (a.number, b.number):
            patterns |= {"//": "floor({} / {})", "%": "{0} - floor({0} / {1})*{1}"}
        return self.apply(patterns.get(sign, f"{{}} {sign} {{}}"), [a, b], kind)

    def product(self, base: _Value, exponent: float) -> _Value:
        """A whole or half power, from squares and a root."""
        factors, square = [], base
        for bit in reversed(f"{int(abs(exponent)):b}"):
            factors += [square] * int(bit)
            square = self.binary("*", square, square)
        if exponent % 1:
            factors.append(self.function("sqrt", [base]))
        if not factors:
            return self.function("ones_like", [base])
        power = functools.reduce(functools.partial(self.binary, "*"), factors)
        return self.binary("/", self.constant(1), power) if exponent < 0 else power

    def function(self, name: str, arguments: list[_Value]) -> _Value:
        if len(arguments) != (count := _ARGUMENT_COUNTS.get(name, 1)):
            plural = "" if count == 1 else "s"
            raise TypeError(f"{name!r} takes {count} argument{plural}, not {len(arguments)}")
        places = ", ".join(["{}"] * len(arguments))
        if name == "where":
            condition, *branches = arguments
            kind = max(x.kind for x in branches)
            texts = ", ".join(_cast(x, kind) for x in branches)
            return self.assign(f"where({condition.text}, {texts})", kind)
        kind = max(x.kind for x in arguments)
        if kind not in (Kind.int32, Kind.int64):
            kind = max(kind, _FUNCTIONS[name])
        elif name not in _KEEP_INTEGERS:
            kind = Kind.float64
        pattern = {"copy": "{}", "ones_like": "where(1, true, {})"}.get(name, f"{name}({places})")
        if kind == Kind.complex128 and any(x.number is None for x in arguments):
            with_zero = {"abs": "complex(abs({}), 0)"}
            direction = "{0} == 0 ? 0 : complex(real({0})/abs({0}), imag({0})/abs({0}))"
            pattern = (with_zero | {"sign": direction}).get(name, pattern)
        results = {"real": Kind.float64, "imag": Kind.float64, "complex": Kind.complex128}
        value = self.apply(
            pattern, arguments, kind, Kind.bool if name in _TESTS else results.get(name)
        )
        # numexpr has NumPy call a function of constants, and its integers have 64 bits.
        return value if value.number is None else _widened(value)

    def reduction(self, name: str, operand: ast.expr, axis: ast.expr | None = None) -> _Value:
        x = self.value_of(operand)
        number = None
        if axis is not None and not (isinstance(axis, ast.Constant) and axis.value is None):
            number = self.value_of(axis).number
            if not isinstance(number, int) or number < 0:
                raise ValueError("an axis must be written out, as None or an integer from 0 up")
        if x.number is not None:
            return x
        # numexpr's extremes ignore NaN.
        text = f"{'nan' * (name in ('min', 'max'))}{name}({x.text}, axis={number})"
        if name in ("min", "max") or x.kind > Kind.int32:
            return self.assign(text, x.kind)
        if x.kind == Kind.bool:
            return self.assign(text, Kind.int64)
        return self.assign(f"{text} << 32 >> 32", Kind.int32)


def translate(
    text: str, dtypes: Mapping[str, str], kinds: Mapping[str, Kind], expands_powers: bool
) -> tuple[Formula, Kind]:
    """Each variable is given with its dtype, and is converted to its kind."""
    translator = _Translator(inputs := {}, expands_powers)
    for name, kind in kinds.items():
        given = f"`{name}`"
        if dtypes[name] == "uint64" and kind == Kind.int64:  # which wraps
            given = f"int64({given} >> 1) << 1 | int64({given} & 1)"
        inputs[name] = translator.assign(_cast(_Value(given, kind), kind), kind)
    result = translator.value_of(parse(text)[0])
    statements = [*translator.statements, _cast(result, result.kind)]
    return Formula(";\n".join(statements), constants=translator.constants), result.kind

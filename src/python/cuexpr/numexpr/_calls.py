"""numexpr's ways to call an expression."""

import functools
import inspect
import sys
import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._arrays.lookup import library_of
from .._errors import Error, FormulaError
from .._formula import Formula
from .._options import dtype_name
from . import _threads
from ._translation import Kind, kind_of, parse, translate

_SCALAR_DTYPES = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}
_last = threading.local()


def evaluate(
    ex: str,
    local_dict: Mapping[str, Any] | None = None,
    global_dict: Mapping[str, Any] | None = None,
    out: Any = None,
    order: str = "K",
    casting: str = "same_kind",
    sanitize: bool | None = None,
    _frame_depth: int = 3,
    disable_cache: bool = False,
    **options: Any,
) -> Any:
    """The value of `ex`, whose names are by default the caller's variables.

    `sanitize` and `disable_cache` have no effect, since the text is never run.
    """
    expands_powers = _expands_powers(**options) if options else True
    _last.call = ex, expands_powers, out if out is None else weakref.ref(out), order, casting
    values = _look_up(parse(ex)[1], local_dict, global_dict, _frame_depth - 1)
    return _run(ex, expands_powers, values, None, out, order, casting)


def validate(
    ex: str,
    local_dict: Mapping[str, Any] | None = None,
    global_dict: Mapping[str, Any] | None = None,
    out: Any = None,
    order: str = "K",
    casting: str = "safe",
    _frame_depth: int = 2,
    sanitize: bool | None = None,
    **options: Any,
) -> Exception | None:
    """Prepares `ex` for `re_evaluate`. An error in its text, names or types is returned."""
    try:
        expands_powers = _expands_powers(**options)
        values = _look_up(parse(ex)[1], local_dict, global_dict, _frame_depth)
        dtypes = _read(values)
        formula = _formula(ex, expands_powers, dtypes, None, "unsafe")[0]
        formula.explain(values)
    except Exception as error:
        return _reworded(error, ex) if isinstance(error, Error) else error
    _last.call = ex, expands_powers, out if out is None else weakref.ref(out), order, casting
    return None


def re_evaluate(
    local_dict: Mapping[str, Any] | None = None,
    global_dict: Mapping[str, Any] | None = None,
    _frame_depth: int = 2,
) -> Any:
    """Repeats this thread's last `evaluate` or `validate`, with the names' present values."""
    if not hasattr(_last, "call"):
        raise RuntimeError("call `evaluate` or `validate` once before `re_evaluate`")
    ex, expands_powers, out, order, casting = _last.call
    values = _look_up(parse(ex)[1], local_dict, global_dict, _frame_depth)
    return _run(ex, expands_powers, values, None, out and out(), order, casting)


class NumExpr:
    """An expression that is called with its variables, in the order of `input_names`.

    `signature` has each name with its type, where `float` means float32. Without one, the names
    are in alphabetical order, and are float64.
    """

    def __init__(
        self,
        ex: str,
        signature: Iterable[tuple[str, Any]] = (),
        sanitize: bool = True,
        **options: Any,
    ) -> None:
        names = parse(ex)[1]
        types = dict(signature) or dict.fromkeys(names, np.float64)
        if sorted(types) != list(names):
            raise ValueError(f"the signature has {list(types)}, but the expression has {names}")
        self.input_names = tuple(types)
        dtypes = (np.dtype(np.float32 if types[n] is float else types[n]).name for n in names)
        self._kinds = tuple(map(kind_of, dtypes))
        self._text, self._expands_powers = ex, _expands_powers(**options)

    def run(
        self,
        *arguments: Any,
        out: Any = None,
        order: str = "K",
        casting: str = "safe",
        ex_uses_vml: bool = False,
    ) -> Any:
        if len(arguments) != len(self.input_names):
            raise ValueError(f"{len(arguments)} inputs were given for {self.input_names}")
        values = dict(sorted(zip(self.input_names, arguments, strict=True)))
        return _run(self._text, self._expands_powers, values, self._kinds, out, order, casting)

    __call__ = run


def _expands_powers(optimization: str = "aggressive", truediv: Any = "auto", **others: Any) -> bool:
    if others:
        raise ValueError(f"Unknown keyword argument {next(iter(others))!r}")
    if optimization not in ("none", "moderate", "aggressive"):
        raise ValueError("'optimization' must be 'none', 'moderate' or 'aggressive'")
    return optimization == "aggressive"


def _look_up(
    names: Sequence[str],
    local_dict: Mapping[str, Any] | None,
    global_dict: Mapping[str, Any] | None,
    depth: int,
) -> dict[str, Any]:
    frame = sys._getframe(depth)
    near = frame.f_locals if local_dict is None else local_dict
    far = frame.f_globals if global_dict is None else global_dict
    values = {}
    for name in names:
        try:
            values[name] = near[name]
        except KeyError:
            values[name] = far[name]
    # Before Python 3.13, a function's is a copy, which would keep deleted arrays alive.
    if local_dict is None and type(near) is dict and frame.f_code.co_flags & inspect.CO_OPTIMIZED:
        near.clear()
    return values


def _read(values: dict[str, Any]) -> tuple[Any, ...]:
    """Makes each value a number or an array, and gives their dtypes."""
    dtypes = []
    for name, value in values.items():
        dtype = value.dtype if type(value) is np.ndarray else _SCALAR_DTYPES.get(type(value))
        if dtype is None:
            if library_of(value) is None and not np.ma.isMaskedArray(value):
                value = values[name] = np.asarray(value)
            dtype = value.dtype
        dtypes.append(dtype)
    return tuple(dtypes)


@functools.lru_cache(maxsize=256)
def _name_of(dtype: Any) -> str:
    if isinstance(dtype, np.dtype):
        return dtype.name if dtype.kind not in "SUT" else "str"
    return dtype_name(dtype)


@functools.lru_cache(maxsize=256)
def _can_cast(source: Any, target: Any, casting: Any) -> bool:
    source, target = (_name_of(dtype).replace("bfloat16", "float16") for dtype in (source, target))
    return np.can_cast(source, target, casting)


def _check_cast(what: str, source: Any, target: Any, casting: str) -> None:
    if not _can_cast(source, target, casting):
        raise TypeError(f"{what} cannot be cast from {source} to {target} by the rule {casting!r}")


@functools.lru_cache(maxsize=256)
def _formula(
    text: str,
    expands_powers: bool,
    dtypes: tuple[Any, ...],
    kinds: tuple[Kind, ...] | None,
    casting: str,
) -> tuple[Formula, str]:
    given = dict(zip(parse(text)[1], map(_name_of, dtypes), strict=True))
    wanted = dict(zip(given, kinds or map(kind_of, given.values()), strict=True))
    for name, kind in wanted.items():
        _check_cast(repr(name), given[name], kind.name, casting)
    formula, result = translate(text, given, wanted, expands_powers)
    return formula, result.name


def _run(
    text: str,
    expands_powers: bool,
    values: dict[str, Any],
    kinds: tuple[Kind, ...] | None,
    out: Any,
    order: str,
    casting: str,
) -> Any:
    try:
        formula, dtype = _formula(text, expands_powers, _read(values), kinds, casting)
        is_direct = out is None or _can_cast(dtype, out.dtype, "same_kind")
        if out is not None:
            _check_cast("the result", dtype, out.dtype, casting)
        result = formula.evaluate(values, out=out if is_direct else None, threads=_threads.count)
    except Error as error:
        raise _reworded(error, text) from None
    if out is None:
        return result if order == "K" else _in_order(result, order)
    if not is_direct:
        out[...] = result
    return out


def _reworded(error: Error, text: str) -> ValueError:
    """Without the excerpt and the hint, which are about the translation and not about `text`."""
    if not isinstance(error, FormulaError):
        return ValueError(str(error))
    return ValueError(f"in {text!r}, {str(error).splitlines()[0]}")


def _in_order(array: Any, order: str) -> Any:
    if order not in ("A", "C", "F"):
        raise ValueError(f"order must be one of 'C', 'F', 'A' and 'K', not {order!r}")
    if not hasattr(array, "permute"):
        return array.astype(array.dtype, order=order, copy=False)
    axes = list(range(array.ndim))[:: -1 if order == "F" else 1]
    return array if order == "A" else array.permute(axes).contiguous().permute(axes)

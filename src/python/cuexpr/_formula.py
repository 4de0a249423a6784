"""Formulas, and the function that parses and evaluates one in a single step."""

import functools
import pickle
import sys
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

from . import _core, _pickles
from ._arrays.call import Call
from ._arrays.lookup import is_being_compiled, is_plain, needs_gradients
from ._arrays.masked import as_numpy
from ._devices import CallInfo
from ._errors import Error
from ._options import (
    Dependencies,
    core_formula,
    formula_options,
    input_label,
    labelled_formula,
    output_names,
    plain_constants,
)
from ._rows import Names
from ._tables.columns import unwrap
from ._tables.evaluation import evaluate_columns
from ._tables.labelled import Aligned, is_labelled, with_coordinates
from ._tables.reading import column_names, is_dask, read_columns, with_tables

Device = Literal["auto", "gpu", "cpu"]
Dispatch = Literal["auto", "switch", "pointers", "virtual", "jit"]

_WORKING_BYTES = _core.default_working_bytes


class Formula:
    """A parsed formula. It is immutable, and safe to share between threads.

    `constants` gives names fixed values, which count as literals. `dtype`, float32 or float64, is
    the type of all arithmetic on arrays. `fast` trades a little accuracy for speed.
    """

    __module__ = "cuexpr"
    __slots__ = ("__weakref__", "_core", "_options", "_shortcut", "_text")

    def __init__(
        self,
        text: str,
        *,
        constants: Mapping[str, Any] | None = None,
        dtype: Any = None,
        fast: bool = False,
    ) -> None:
        if not isinstance(text, str):
            raise TypeError(f"a formula must be text, and not {type(text).__name__}")
        self._text = text
        self._options = formula_options(constants, dtype, fast)
        self._core = core_formula(text, self._options)
        self._shortcut = _core.Shortcut(self._core)

    @property
    def text(self) -> str:
        return self._text

    @property
    def variables(self) -> list[str]:
        """The names that need a value in any statement, in order of first use."""
        return self._core.variables()

    @property
    def assigned_names(self) -> list[str]:
        """The names that statements assign, in order of first assignment. Each can be an output."""
        return self._core.assigned_names()

    def __call__(self, /, **inputs: Any) -> Any:
        """The last statement's value. Every keyword is an input; `evaluate` takes options."""
        if is_being_compiled():
            return self.evaluate(inputs)
        result = self._shortcut.evaluate(inputs, None, "auto", "auto", 0, _WORKING_BYTES)
        return self.evaluate(inputs) if result is None else result

    def evaluate(
        self,
        inputs: Any = None,
        *,
        out: Any = None,
        outputs: Iterable[str] | None = None,
        device: Device = "auto",
        dispatch: Dispatch = "auto",
        stream: Any = None,
        threads: int = 0,
        working_bytes: int = _WORKING_BYTES,
    ) -> Any:
        """The last statement's value or, with `outputs`, a dict of those assigned names' values.

        `inputs` is a mapping or a table, of which only the names in use are touched. A result is of
        the same library and on the same device as the inputs, unless `out` gives an array for it:
        one array or, with `outputs`, a dict of some or all of them.

        Work on GPU arrays is queued on `stream`, by default their library's current stream, after
        what that current stream has queued and before what it queues next. `threads` limits the
        host threads, 0 meaning every core, and `working_bytes` the GPU memory that host arrays
        pass through.
        """
        settings = device, dispatch, threads, working_bytes
        if is_being_compiled():
            return _trace(self._text, self._options, inputs, out, outputs, stream, settings)
        if outputs is None and stream is None:
            result = self._shortcut.evaluate(inputs, out, device, dispatch, threads, working_bytes)
            if result is not None:
                return result

        names = output_names(outputs)
        given = _given_outputs(out, outputs is not None, names)
        options = _core.CallOptions(*settings)
        core, used, aligned = self._read(inputs, names)
        if aligned is not None and out is not None:
            raise Error("'out' cannot be used with labelled inputs: assign the result instead")

        if out is None and needs_gradients(used.values()):
            from ._torch.autograd import Job

            values = {name: column.operand for name, column in unwrap(used).items()}
            results = dict(zip(names, Job(core, names, options, stream).run(values), strict=True))
        elif type(inputs) is dict and out is None and all(map(is_plain, used.values())):
            plain = Call(used, {}, stream).run(core, names, options)
            results = {name: as_numpy(result) for name, result in plain.items()}
        elif not any(map(is_dask, used.values())):
            results = evaluate_columns(core, used, names, options, given, stream)
        elif out is not None or stream is not None:
            raise Error("'out' and 'stream' cannot be used with Dask inputs, whose result is lazy")
        else:
            from ._dask.evaluation import evaluate_lazily

            source = self._text, self._options, None if aligned is None else aligned.labels
            results = evaluate_lazily(source, used, names, settings)
        if aligned is not None:
            dimensions = labelled_formula(self._core, aligned.labels, tuple(names))[1]
            for name, own in zip(names, dimensions, strict=True):
                results[name] = aligned.wrap(results[name], own, name or None)
        return results[""] if outputs is None else results

    def explain(self, inputs: Mapping[str, Any], *, outputs: Iterable[str] | None = None) -> str:
        """Describes the program for these inputs' types. The text may change between releases."""
        names = output_names(outputs)
        core, call = self._rehearsal(inputs, names)
        return core.explain(call.values, names)

    def warm_up(
        self,
        inputs: Mapping[str, Any],
        *,
        outputs: Iterable[str] | None = None,
        device: Device = "auto",
        dispatch: Dispatch = "auto",
    ) -> CallInfo:
        """Does now all the compiling that calls like this would do, and says what they will use."""
        names = output_names(outputs)
        options = _core.CallOptions(device, dispatch, 0, _WORKING_BYTES)
        core, call = self._rehearsal(inputs, names)
        info = CallInfo(*core.warm_up(call.values, call.targets(core, names), options))
        self._shortcut = _core.Shortcut(self._core)  # the old one binds calls to the interpreter
        return info

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._options.items() if value)
        return f"Formula({self._text!r}{options})"

    def __getstate__(self) -> tuple[Any, ...]:
        return _pickles.FORMAT, self._text, self._options

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _pickles.check_format(state[0], "formula")
        Formula.__init__(self, _pickles.migrated(state[1], state[0]), **state[2])

    @property
    def _overridable(self) -> list[str]:
        """The built-in constants in use. An input of the same name overrides one."""
        return self._core.constants_used()

    def _row_names(self, parameters: Collection[str]) -> Names:
        found = Dependencies(*self._core.dependencies([""]))
        return Names(self._names_for(None), self._overridable, parameters, found)

    def _names_for(self, outputs: Iterable[str] | None) -> list[str]:
        """The variables that these outputs need."""
        return self._core.variables_for(output_names(outputs))

    def _inputs_among(self, available: Iterable[Any], outputs: Iterable[str] | None) -> list[str]:
        """Those that the outputs read. Raises if a name is missing or in doubt."""
        names = [name for name in available if isinstance(name, str)]
        return self._core.inputs_among(names, output_names(outputs))

    def _used(self, inputs: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
        needed = self._core.variables_for(names)
        # The other names matter only beside a built-in constant, or to suggest one for a slip.
        if self._overridable or not all(name in inputs for name in needed):
            needed = self._inputs_among(inputs, names)
        return {name: inputs[name] for name in needed}

    def _read(
        self, inputs: Any, names: list[str]
    ) -> tuple[_core.Formula, dict[str, Any], Aligned | None]:
        """What to run, and the inputs that it uses. Labelled ones are aligned, and then plain."""
        inputs = {} if inputs is None else inputs
        found = Dependencies(*self._core.dependencies(names))
        if "xarray" in sys.modules:
            inputs = with_coordinates(inputs, found.names)
        if type(inputs) is dict:
            used = self._used(inputs, names)
        else:
            used = read_columns(inputs, self._inputs_among(column_names(inputs), names))
        used = with_tables(used, found)
        if not any(map(is_labelled, used.values())):
            return self._core, used, None
        aligned = Aligned(used, input_label)
        core = labelled_formula(self._core, aligned.labels, tuple(names))[0]
        return core, aligned.values, aligned

    def _rehearsal(self, inputs: Any, names: list[str]) -> tuple[_core.Formula, Call]:
        """A call of which only the types and shapes matter."""
        core, used, _ = self._read(inputs, names)
        for name, value in used.items():
            if is_dask(value):
                raise Error(
                    f"{input_label(name)} is lazy, and each of its blocks is a call of its own: "
                    "compute one block, and pass that"
                )
        return core, Call({name: c.operand for name, c in unwrap(used).items()}, {}, None)


def _given_outputs(out: Any, are_named: bool, names: list[str]) -> Mapping[str, Any]:
    if out is None:
        return {}
    if isinstance(out, Mapping) != are_named:
        raise Error("out must be a dict of arrays with the option outputs, and an array without")
    if not are_named:
        return {"": out}
    for name in out.keys() - names:
        raise Error(f"out has an array for {name!r}, which is not among the outputs")
    return dict(out)


def _trace(
    text: str,
    options: Mapping[str, Any],
    inputs: Any,
    out: Any,
    outputs: Any,
    stream: Any,
    settings: tuple[str, str, int, int],
) -> Any:
    """For torch.compile. A call that its graph cannot hold is made between two graphs."""
    from ._torch import compiling

    if out is None and stream is None and compiling.can_trace(inputs):
        return compiling.evaluate_traced(text, options, inputs, outputs, settings)
    named = dict(zip(("device", "dispatch", "threads", "working_bytes"), settings, strict=True))
    return compiling.untraced(
        evaluate, text, inputs, out=out, outputs=outputs, stream=stream, **options, **named
    )


def _parse(text: str, constants: bytes | None, dtype: Any, fast: bool) -> Formula:
    numbers = None if constants is None else pickle.loads(constants)
    return Formula(text, constants=numbers, dtype=dtype, fast=fast)


# A formula's memory grows with its text, so few long ones are kept.
_LONG_TEXT = 2**14
_parse_short = functools.lru_cache(maxsize=256)(_parse)
_parse_long = functools.lru_cache(maxsize=4)(_parse)


def parsed(text: str, constants: Mapping[str, Any] | None, dtype: Any, fast: bool) -> Formula:
    # As keys, 1, 1.0 and True are equal, and so are 0.0 and -0.0. Their pickles are not.
    key = pickle.dumps(plain_constants(constants)) if constants else None
    parse = _parse_long if isinstance(text, str) and len(text) > _LONG_TEXT else _parse_short
    return parse(text, key, dtype, fast)


def evaluate(
    formula: str,
    inputs: Any = None,
    *,
    constants: Mapping[str, Any] | None = None,
    dtype: Any = None,
    fast: bool = False,
    out: Any = None,
    outputs: Iterable[str] | None = None,
    device: Device = "auto",
    dispatch: Dispatch = "auto",
    stream: Any = None,
    threads: int = 0,
    working_bytes: int = _WORKING_BYTES,
) -> Any:
    """Does `Formula(formula, ...).evaluate(inputs, ...)`, and keeps recent formulas parsed."""
    if is_being_compiled():
        options = {"constants": constants, "dtype": dtype, "fast": fast}
        settings = device, dispatch, threads, working_bytes
        return _trace(formula, options, inputs, out, outputs, stream, settings)
    return parsed(formula, constants, dtype, fast).evaluate(
        inputs,
        out=out,
        outputs=outputs,
        device=device,
        dispatch=dispatch,
        stream=stream,
        threads=threads,
        working_bytes=working_bytes,
    )

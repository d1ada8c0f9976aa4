"""A hash of all that a kernel's machine code is made from.

It follows the live objects, as the compiler does: a function's instructions, the values of the
names that they read, and so on down. Docstrings, comments, line numbers, file names and whatever
the kernel does not reach play no part. A library's functions count by name alone.
"""

import dis
import functools
import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core import dispatcher, imputils, types
from numba.core.typing import templates

_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}
_FLAGGED = ("LOAD_GLOBAL", "LOAD_ATTR") if sys.version_info >= (3, 12) else ("LOAD_GLOBAL",)
"""The instructions whose argument has a flag in its lowest bit, below the name's place."""


def fingerprint(value: Any) -> str:
    """Return a hash that is the same in every process until something that `value` reaches changes.

    An object of an unforeseen kind counts by its `repr`.
    """
    return hashlib.sha256(repr(_describe(value, {})).encode()).hexdigest()


def _describe(value: Any, seen: dict[Any, int]) -> Any:
    """Return nested lists of text. A function or class met again is given by its number."""
    if value is None or type(value) in (str, int, float, bool):
        return repr(value)
    if isinstance(value, FunctionType | type | dispatcher.Dispatcher):
        if value in seen:
            return seen[value]
        seen[value] = len(seen)
    parts = _parts(value)
    return parts if isinstance(parts, str) else [_describe(part, seen) for part in parts]


def _parts(value: Any) -> str | list[Any]:
    """Return what a value is made of, or text if it has no parts."""
    match value:
        case np.ndarray() | np.generic():
            return f"{value.dtype} {value.shape} {value.tobytes().hex()}"
        case tuple() | list():
            return [type(value), *value]
        case set() | frozenset():
            return sorted(map(fingerprint, value))
        case dict():
            return list(value.items())
        case ModuleType():
            return value.__name__
        case types.Omitted():
            return [type(value), value.value]
        case types.Type():
            return [type(value), value.key]
        case dispatcher.Dispatcher():
            pipeline = _of_pipeline(vars(value)["_compiler"].pipeline_class)
            return [value.py_func, value.targetoptions, pipeline]
        case property():
            return [value.fget]
        case type() | FunctionType() if not _in_library(value.__module__):
            return _class_parts(value) if isinstance(value, type) else _function_parts(value)
        case _ if hasattr(value, "__wrapped__"):  # an intrinsic or a static method
            return [type(value), value.__wrapped__]
        case _ if hasattr(value, "__qualname__"):
            return f"{getattr(value, '__module__', None)}.{value.__qualname__}"
    return repr(value)


@functools.cache
def _of_pipeline(pipeline: type) -> str:
    """Hash the compiler only once, since it is as long as many a kernel."""
    return fingerprint(pipeline)


def _in_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _class_parts(kind: Any) -> list[Any]:
    name = [kind.__module__, kind.__qualname__]  # by which machine code finds it again
    if hasattr(kind, "_fields"):  # of a named tuple, numba sees only the fields
        return [name, kind._fields, kind._field_defaults]
    members = {key: part for key, part in vars(kind).items() if callable(part) or key[0] != "_"}
    return [name, kind.__bases__, members]


def _function_parts(function: FunctionType) -> list[Any]:
    instructions, variables, attributes = _read(function.__code__)
    values = _look_up(function.__globals__, variables)
    values |= enumerate(cell.cell_contents for cell in function.__closure__ or ())
    modules = _own_modules(values)
    for module in modules:  # which grows, since a module may hold another
        values[module] = _look_up(vars(module), attributes)
        modules += [inner for inner in _own_modules(values[module]) if inner not in modules]
    defaults = [function.__defaults__, function.__kwdefaults__]
    return [instructions, defaults, values, list(_implementations(function))]


def _look_up(scope: dict[str, Any], names: list[str]) -> dict[Any, Any]:
    return {name: scope[name] for name in names if name in scope}


def _own_modules(scope: dict[Any, Any]) -> list[ModuleType]:
    modules = (value for value in scope.values() if isinstance(value, ModuleType))
    return [module for module in modules if not _in_library(module.__name__)]


@functools.cache
def _read(code: CodeType) -> tuple[str, list[str], list[str]]:
    """Return a hash of some code, and the global variables and the attributes that it reads."""
    steps: list[Any] = [code.co_argcount, code.co_varnames, code.co_exceptiontable]
    steps += [code.co_names, code.co_cellvars, code.co_freevars]
    variables, attributes = [], []
    for name, operand in _instructions(code):
        if isinstance(operand, CodeType):
            operand, inner_variables, inner_attributes = _read(operand)
            variables += inner_variables
            attributes += inner_attributes
        elif isinstance(operand, frozenset):
            operand = fingerprint(operand)
        elif name in ("LOAD_GLOBAL", "LOAD_NAME"):
            variables.append(code.co_names[operand >> (name in _FLAGGED)])
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            attributes.append(code.co_names[operand >> (name in _FLAGGED)])
        steps.append((name, operand))
    digest = hashlib.sha256(repr(steps).encode()).hexdigest()
    return digest, list(dict.fromkeys(variables)), list(dict.fromkeys(attributes))


def _instructions(code: CodeType) -> Iterator[tuple[str, Any]]:
    """Yield each instruction's name, and its argument or constant, far sooner than `dis` does."""
    high = 0
    for opcode, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        argument, name = high | low, dis.opname[opcode]
        high = argument << 8 if name == "EXTENDED_ARG" else 0
        if name not in ("CACHE", "EXTENDED_ARG"):
            yield name, code.co_consts[argument] if opcode in dis.hasconst else argument


def _implementations(function: FunctionType) -> Iterator[Any]:
    """Yield what numba has been told to compile in place of a Python function."""
    typings, lowerings = templates.builtin_registry.globals, imputils.builtin_registry.functions
    yield from _registered(len(typings), len(lowerings)).get(id(function), [])


@functools.lru_cache(maxsize=1)
def _registered(*_lengths: int) -> dict[int, list[Any]]:
    """Index numba's registries, which only grow, by the identity of what is replaced."""
    found: dict[int, list[Any]] = defaultdict(list)
    for value, kind in templates.builtin_registry.globals:
        kinds = getattr(kind, "templates", [])
        found[id(value)] += [getattr(each, "_overload_func", each) for each in kinds]
    for lower, key, _ in imputils.builtin_registry.functions:
        found[id(key)].append(lower)
    return found

"""Dataclasses to JSON's values and back, as their fields' annotations say.

A field may be a `float`, `int`, `bool`, `str` or `Literal`; an array of `Floats`, `Ints` or
`Bools`; another dataclass; or a tuple, `Mapping` or union of any of these.
"""

import contextlib
import dataclasses
import json
import math
import types
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.io.migrations import migrate

_CLASS = "class"  # a keyword, so no field has this name

# For each type of array: its dtype, the JSON values that it takes, and what messages call them.
_ARRAYS: dict[Any, tuple[type, set[type], str]] = {
    Floats: (np.float64, {int, float}, "finite numbers"),
    Ints: (np.int64, {int}, "whole numbers of 64 bits"),
    Bools: (np.bool_, {bool}, "true and false"),
}


def encode(value: Any, labelled: bool = False) -> Any:
    """Return a value as dictionaries, lists and scalars.

    A mapping becomes a list of pairs, since its keys need not be text. In a field that may hold
    several dataclasses, each is `labelled` with its class.
    """
    if dataclasses.is_dataclass(value):
        fields = {
            name: encode(getattr(value, name), len(_dataclasses(hint)) > 1)
            for name, hint in _fields(type(value)).items()
        }
        return {_CLASS: type(value).__name__} | fields if labelled else fields
    if isinstance(value, Mapping):
        return [encode(pair, labelled) for pair in value.items()]
    if isinstance(value, tuple):
        return [encode(item, labelled) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


@dataclasses.dataclass(frozen=True)
class Decoder:
    """Checks and rebuilds what `encode` returned under this `version` of the format."""

    version: int

    def decode(self, hint: Any, value: Any, where: str) -> Any:
        """Return JSON's `value` as the annotated type, or say `where` it is wrong."""
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin in (types.UnionType, typing.Union):
            return self._alternative(arguments, value, where)
        if dataclasses.is_dataclass(hint) and isinstance(value, dict):
            return self._instance(hint, value, where)
        if hint in _ARRAYS and isinstance(value, list):
            return _array(hint, value, where)
        if origin is Mapping and isinstance(value, list):
            return self._mapping(arguments, value, where)
        if origin is tuple and isinstance(value, list):
            return self._tuple(arguments, value, where)
        if hint is float and type(value) in (int, float) and math.isfinite(value):
            return float(value)
        if hint in (str, bool, types.NoneType) and type(value) is hint:
            return value
        if hint is int and type(value) is int and abs(value) < 2**64:
            return value
        if origin is Literal and type(value) is type(arguments[0]) and value in arguments:
            return value
        raise _refusal(value, where)

    def _alternative(self, hints: Sequence[Any], value: Any, where: str) -> Any:
        """Decode a member of a union. If only one can be meant, its own error is raised."""
        if type(value) in hints:  # so that 1 stays an int beside float
            return self.decode(type(value), value, where)
        candidates = [hint for hint in hints if hint is not types.NoneType]
        if isinstance(value, dict) and len(candidates) > 1:
            classes: list[Any] = list(filter(dataclasses.is_dataclass, candidates))
            named = [cls for cls in classes if cls.__name__ == value.get(_CLASS)]
            candidates = classes if len(classes) == 1 else named
        if len(candidates) == 1:
            return self.decode(candidates[0], value, where)
        for hint in candidates:
            with contextlib.suppress(ValueError):
                return self.decode(hint, value, where)
        raise _refusal(value, where)

    def _instance(self, cls: Any, given: dict[str, Any], where: str) -> Any:
        """Build a dataclass, whose own checks then apply. Only a nullable field may be absent."""
        self.decode(Literal[cls.__name__], given.get(_CLASS, cls.__name__), f"{where}.{_CLASS}")
        fields, given = _fields(cls), migrate(cls.__name__, given, self.version)
        if unknown := given.keys() - {_CLASS, *fields}:
            raise ValueError(f"{where} has the unknown field {min(unknown)[:40]!r}.")
        values = {}
        for name, hint in fields.items():
            if name not in given and types.NoneType not in typing.get_args(hint):
                raise ValueError(f"{where} lacks the field {name!r}.")
            values[name] = self.decode(hint, given.get(name), f"{where}.{name}")
        return cls(**values)

    def _tuple(self, hints: Sequence[Any], items: Any, where: str) -> tuple[Any, ...]:
        if hints[-1] is Ellipsis:
            hints = [hints[0]] * len(items)
        if not isinstance(items, list) or len(items) != len(hints):
            raise _refusal(items, where)
        return tuple(
            self.decode(hint, item, where) for hint, item in zip(hints, items, strict=True)
        )

    def _mapping(self, hints: Sequence[Any], pairs: list[Any], where: str) -> dict[Any, Any]:
        mapping = dict(self._tuple(hints, pair, where) for pair in pairs)
        if len(mapping) < len(pairs):
            raise ValueError(f"{where} has a key twice.")
        return mapping


def _fields(cls: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(cls)
    return {field.name: hints[field.name] for field in dataclasses.fields(cls)}


def _dataclasses(hint: Any) -> set[Any]:
    """Return the dataclasses that an annotation mentions."""
    if dataclasses.is_dataclass(hint):
        return {hint}
    return {cls for argument in typing.get_args(hint) for cls in _dataclasses(argument)}


def _array(hint: Any, value: list[Any], where: str) -> NDArray[Any]:
    dtype, allowed, what = _ARRAYS[hint]
    entries = np.array(value, dtype=object)
    if entries.ndim <= 3 and set(map(type, entries.flat)) <= allowed:
        with contextlib.suppress(OverflowError):
            array: NDArray[Any] = entries.astype(dtype)
            if np.isfinite(array).all():
                return array
    raise ValueError(f"{where} must hold only {what}, in rows of equal length.")


def _refusal(value: Any, where: str) -> ValueError:
    return ValueError(f"{where} cannot be {json.dumps(value)[:40]}.")

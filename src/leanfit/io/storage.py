"""Models as versioned JSON.

A model is a frozen dataclass, and its file holds its fields by name. Renaming a field, or
changing its meaning, therefore changes the format: raise `VERSION`, and convert older files.
"""

import dataclasses
import json
import math
import pkgutil
import types
import typing
from pathlib import Path
from typing import Any, Literal

import numpy as np

from leanfit.core import registry
from leanfit.core.arrays import Floats
from leanfit.io import files

FORMAT = "leanfit"
VERSION = 1

_MAX_BYTES = 2**28


def save(model: Any, path: files.PathLike) -> None:
    """Write a model as JSON, replacing any file at `path` in one step.

    The file holds no training rows, and `load` gives back exactly the same model.

    Parameters
    ----------
    model : model or fitted estimator
        Of an estimator, its chosen model is saved.
    path : path
        The file to write.

    Examples
    --------
    >>> from leanfit import Spline, load, save
    >>> save(Spline(degree=1, breaks=[0, 1, 3], coefficients=[0, 2, 0]), "tent.json")
    >>> load("tent.json")([0.5, 2])
    array([1., 1.])
    """
    model, kind = registry.resolve(model)
    heading = {"format": FORMAT, "version": VERSION, "kind": kind.name}
    files.write(path, _dump(heading | {"model": _encode(model)}) + "\n")


def load(path: files.PathLike) -> Any:
    """Read a model that `save` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : path
        The file to read.

    Returns
    -------
    Spline, Network or DynamicModel

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or comes from a newer leanfit.

    Examples
    --------
    >>> from leanfit import Spline, load, save
    >>> save(Spline(degree=1, breaks=[0, 1, 3], coefficients=[0, 2, 0]), "tent.json")
    >>> load("tent.json").knots
    array([1.])
    """
    document = _document(Path(path))
    version, kind = document.get("version"), document.get("kind")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, from a newer leanfit. This one reads up to "
            f"version {VERSION}: upgrade it."
        )
    try:
        _decode(Literal[1], version, "version")
        _decode(Literal[tuple(registry.KINDS)], kind, "kind")
        return _decode(
            pkgutil.resolve_name(registry.KINDS[str(kind)].model), document.get("model"), "model"
        )
    except (ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def _document(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES)
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        fault = "is damaged" if f'"{FORMAT}"'.encode() in data[:100] else "is not a leanfit model"
        raise ValueError(f"{path} {fault}: it is not valid JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{path} is not a leanfit model: it lacks "format": "{FORMAT}".')
    return document


def _encode(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {item.name: _encode(getattr(value, item.name)) for item in dataclasses.fields(value)}
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _dump(value: Any, indent: str = "") -> str:
    """Return JSON with a line for each field and each row of numbers."""
    inner = indent + "  "
    if isinstance(value, dict):
        items = [f'{inner}"{name}": {_dump(item, inner)}' for name, item in value.items()]
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        return "[\n" + ",\n".join(inner + _dump(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, allow_nan=False)


def _decode(hint: Any, value: Any, where: str) -> Any:
    """Return JSON's `value` as the annotated type, or raise an error that says `where` it is."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):  # always "something or None"
        return None if value is None else _decode(arguments[0], value, where)
    if dataclasses.is_dataclass(hint) and isinstance(value, dict):
        return _instance(hint, value, where)
    if hint == Floats and isinstance(value, list):
        return _array(value, where)
    if origin is tuple and isinstance(value, list):
        return tuple(_decode(arguments[0], item, where) for item in value)
    if hint is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if hint in (str, bool) and type(value) is hint:
        return value
    if hint is int and type(value) is int and abs(value) < 2**64:
        return value
    if origin is Literal and type(value) is type(arguments[0]) and value in arguments:
        return value
    raise ValueError(f"{where} cannot be {json.dumps(value)[:40]}.")


def _instance(cls: Any, given: dict[str, Any], where: str) -> Any:
    """Build a dataclass, whose own checks then apply. Only a nullable field may be absent."""
    hints = typing.get_type_hints(cls)
    names = [item.name for item in dataclasses.fields(cls)]
    if unknown := given.keys() - set(names):
        raise ValueError(f"{where} has the unknown field {min(unknown)[:40]!r}.")
    for name in names:
        if name not in given and types.NoneType not in typing.get_args(hints[name]):
            raise ValueError(f"{where} lacks the field {name!r}.")
    return cls(**{name: _decode(hints[name], given.get(name), f"{where}.{name}") for name in names})


def _array(value: list[Any], where: str) -> Floats:
    entries = np.array(value, dtype=object)
    if entries.ndim <= 3 and set(map(type, entries.flat)) <= {int, float}:
        array = entries.astype(float)
        if np.isfinite(array).all():
            return array
    raise ValueError(f"{where} must hold only finite numbers, in rows of equal length.")

"""Models as versioned JSON.

A model is a frozen dataclass, and its file holds its fields by name. Renaming a field, or
changing its meaning, therefore changes the format: see `leanfit.io.migrations`.
"""

import json
import pkgutil
from pathlib import Path
from typing import Any, Literal

from leanfit.core import registry
from leanfit.io import files
from leanfit.io.migrations import VERSION
from leanfit.io.serialization import Decoder, encode

FORMAT = "leanfit"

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
    files.write(path, dumps(model))


def dumps(model: Any) -> str:
    """Return the text that `save` writes."""
    model, kind = registry.resolve(model)
    heading = {"format": FORMAT, "version": VERSION, "kind": kind.name}
    return _dump(heading | {"model": encode(model)}) + "\n"


def load(path: files.PathLike) -> Any:
    """Read a model that `save` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : path
        The file to read.

    Returns
    -------
    model
        Of the kind that was saved, such as a `Spline`.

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
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, from a newer leanfit. This one reads up to "
            f"version {VERSION}: upgrade it."
        )
    try:
        decode = Decoder(VERSION).decode
        version = decode(Literal[tuple(range(1, VERSION + 1))], version, "version")
        kind = registry.KINDS[decode(Literal[tuple(registry.KINDS)], document.get("kind"), "kind")]
        cls = pkgutil.resolve_name(kind.model)
        return Decoder(version).decode(cls, document.get("model"), "model")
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


def _dump(value: Any, indent: str = "") -> str:
    """Return JSON with a line for each field and each row of numbers."""
    inner = indent + "  "
    if isinstance(value, dict):
        items = [f'{inner}"{name}": {_dump(item, inner)}' for name, item in value.items()]
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    if isinstance(value, list) and any(isinstance(item, list | dict) for item in value):
        return "[\n" + ",\n".join(inner + _dump(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, allow_nan=False)

"""Text for people on standard error, and JSON for programs on standard output."""

import json
import math
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from leanfit import files

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def notice(message: str) -> None:
    """Tell the user something that is not part of the result."""
    print(f"leanfit: {_inert(message)}", file=sys.stderr)


def show(text: str) -> None:
    """Print a result, replacing any character that the terminal cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    print(_inert(text).encode(encoding, "replace").decode(encoding))


def show_json(rows: dict[str, Any], front: Any, details: dict[str, Any]) -> None:
    """Print one fit for ``--json``: the rows that it used, its front, and the model's details."""
    choice = {"criterion": front.criterion, "chosen": front.chosen, "front": front.records()}
    print(to_json(rows | choice | details))


def deliver(text: str, path: Path | None) -> None:
    """Write a file's worth of UTF-8 text to `path`, or else to standard output."""
    if path is not None:
        files.write(path, text)
    elif sys.stdout.isatty():
        show(text.removesuffix("\n"))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())


def to_json(value: Any) -> str:
    """Return strict JSON: arrays become lists, dates ISO text, and NaN or infinity null."""
    return json.dumps(_plain(value), allow_nan=False)


def _inert(text: str) -> str:
    """Return text that cannot command a terminal."""
    return _CONTROL.sub("?", text)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "dtype"):
        return _plain((value.astype(str) if value.dtype.kind == "M" else value).tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

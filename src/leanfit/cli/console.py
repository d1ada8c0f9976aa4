"""Text for people on standard error, and JSON for programs on standard output."""

import contextlib
import json
import math
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from leanfit.io import files

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_OUTPUT = "standard output"


def notice(message: str) -> None:
    """Tell the user something that is not part of the result."""
    with contextlib.suppress(OSError):  # a full log is no reason to lose the result
        print(f"leanfit: {_inert(message)}", file=sys.stderr)


def show(text: str) -> None:
    """Print a result, replacing any character that the terminal cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    with files.naming(_OUTPUT):
        print(_inert(text).encode(encoding, "replace").decode(encoding), flush=True)


def show_json(rows: dict[str, Any], front: Any, details: dict[str, Any]) -> None:
    """Print one fit for ``--json``: the rows that it used, its front, and the model's details."""
    choice = {"criterion": front.criterion, "chosen": front.chosen, "front": front.records()}
    show(to_json(rows | choice | details))


def deliver(text: str, path: Path | None) -> None:
    """Write a file's worth of UTF-8 text to `path`, or else to standard output."""
    if path is not None:
        files.write(path, text)
    elif sys.stdout.isatty():
        show(text.removesuffix("\n"))
    else:
        with files.naming(_OUTPUT):
            sys.stdout.flush()
            left = memoryview(text.encode())
            while left:  # under PYTHONUNBUFFERED, a write may take only a part
                left = left[sys.stdout.buffer.write(left) :]
            sys.stdout.flush()


@contextlib.contextmanager
def streams() -> Iterator[None]:
    """Stand in for a standard stream that is closed, and at the end let go of one that fails.

    Python flushes both as it exits. If that fails, it complains and changes the status to 120.
    """
    with (
        Path(os.devnull).open("w", encoding="utf-8") as nowhere,
        contextlib.redirect_stdout(sys.stdout or nowhere),
        contextlib.redirect_stderr(sys.stderr or nowhere),
    ):
        try:
            yield
        finally:
            for stream in (sys.stdout, sys.stderr):
                try:
                    stream.flush()
                except OSError:
                    os.dup2(nowhere.fileno(), stream.fileno())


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

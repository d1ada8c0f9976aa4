"""The words and numbers in exported code. Users' text can reach it only through `inert`."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from leanfit.core.arrays import Floats


def check_name(name: str, reserved: Collection[str], language: str) -> None:
    """Refuse a function name that is not a plain identifier, or is taken in the language."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(f"name must be a letter followed by letters, digits or _, not {name!r}.")
    if name in reserved:
        raise ValueError(
            f"The name {name!r} already means something in {language}. Choose another."
        )


def inert(name: str) -> str:
    """Return a column's name without any character that could end a comment or a string."""
    return "".join(c if c.isalnum() or c in " .,:;()[]%+-=<>#°/'" else "_" for c in name[:80])


def wrapped(items: Iterable[str], indent: int) -> str:
    """Return items with commas after them, filling indented lines."""
    lines = [""]
    for item in items:
        if lines[-1] and indent + len(lines[-1]) + len(item) >= 100:
            lines.append("")
        lines[-1] += f"{item}, "
    return "\n".join(" " * indent + line.rstrip() for line in lines)


def minus(variable: str, constant: float) -> str:
    """Return the expression for a variable less a constant."""
    if not constant:
        return variable
    return f"{variable} {'-' if constant > 0 else '+'} {abs(constant)!r}"


def short_origin(low: Floats, high: Floats) -> Floats:
    """Return a short number to subtract first where a range is far from zero, else 0."""
    short = np.vectorize(lambda value: float(f"{value:.12g}"))(low)
    return np.where(np.abs(low) > 64 * (high - low), short, 0.0)

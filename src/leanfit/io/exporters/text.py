"""The words in exported code. Users' text can reach it only through here."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from leanfit import models

_EXTRAPOLATIONS = {
    "linear": "it continues as a straight line",
    "constant": "it keeps its end value",
    "polynomial": "the end pieces continue",
    "nan": "it has no value",
    "error": "it has no value",
}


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


def description(model: Any) -> list[str]:
    """Return the lines of the comment above an exported function."""
    output = inert(model.y_name or "y")
    names = list(map(inert, models.input_names(model)))
    if models.kind(model) == "network":
        ranges = zip(names, *model.domain, strict=True)
        return [
            f"{output}: a network of {model.size} Gaussian units, from leanfit.",
            "",
            "The inputs, with the ranges that it was fitted on:",
            *(f"  x[{k}]  {name}, {a:.12g} to {b:.12g}" for k, (name, a, b) in enumerate(ranges)),
        ]
    start, end = (f"{x + model.axis.origin:.15g}" for x in model.breaks[[0, -1]])
    units = ", in seconds since 1970-01-01 UTC" if model.axis.kind == "datetime" else ""
    return [
        f"{output}: a spline of degree {model.degree} with {model.size} knots, from leanfit.",
        "",
        f"x is {names[0]}{units}. The fitted range is {start} to {end};",
        f"outside it, {'it repeats' if model.period else _EXTRAPOLATIONS[model.extrapolate]}.",
    ]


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

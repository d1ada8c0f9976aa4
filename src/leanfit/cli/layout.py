"""Results as text that fits a screen: the answer, then the part of the front around it."""

from collections.abc import Sequence
from typing import Any

WIDTH = 100
FULL = "--full prints them all"

_AROUND = 3  # sizes shown on each side of the chosen one


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return a table's lines, with each column flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]


def shortened(lines: Sequence[str], most: int, what: str, full: bool) -> list[str]:
    """Return a table's heading and at most so many of its rows, and say how many are left out."""
    if full or len(lines) <= most + 2:
        return list(lines)
    return [*lines[: most + 1], f"... and {len(lines) - 1 - most:,} more {what}; {FULL}."]


def answer(text: str, front: Any, full: bool, weighted: bool = False) -> str:
    """Return what a fit prints: its own `text`, and then its front."""
    headings, *rows = front.table()
    if weighted:
        headings = ["weighted RMSE" if heading == "RMSE" else heading for heading in headings]
    shown = 2 * _AROUND + 1
    if full or len(rows) <= shown + 1:
        title = "The best model of each size:"
    else:
        title = f"The best model of each size near the chosen one ({len(rows):,} sizes; {FULL}):"
        first = min(max(list(front.sizes).index(front.chosen) - _AROUND, 0), len(rows) - shown)
        rows = rows[first : first + shown]
    return "\n".join([text, "", title, *aligned([headings, *rows])])

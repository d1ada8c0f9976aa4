"""A model as a spreadsheet formula, in the functions that every spreadsheet has."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit import models
from leanfit.core.arrays import Floats
from leanfit.io.exporters.segments import PieceTable, short_origin

if TYPE_CHECKING:
    from leanfit.rbf.model import Network
    from leanfit.spline.model import Spline

_MAX_LENGTH = 7500  # of Excel's 8,192 characters, leaving room for what wraps the parts
_MAX_BYTES = 15_000  # likewise of the 16,384 that it has for the parsed formula
_MAX_COLUMNS = 16_384
_EPOCH = "DATE(1970,1,1)"  # a workbook may count its days from 1900 or from 1904

# The most bytes that a token takes in an .xlsb file. A function's include the jumps of an IF.
_TOKEN_BYTES = {"function": 16, "cell": 7, "number": 9, "sign": 1}
_TOKEN = re.compile(
    r"(?P<function>[A-Z]+\()|(?P<cell>[A-Z]+\d+)|(?P<number>[\d.]+(E[-+]\d+)?)|(?P<sign>.)"
)


class SheetRow:
    """A row of the sheet: the inputs, the result, then cells for parts of a long formula."""

    def __init__(self, cell: str, inputs: int) -> None:
        found = re.fullmatch(r"([A-Z]{1,3})([1-9][0-9]{0,6})", cell.upper())
        if not found:
            raise ValueError(f"cell must be a reference such as A2, not {cell!r}.")
        self._first = sum((ord(c) - 64) * 26**power for power, c in enumerate(found[1][::-1]))
        self._number = found[2]
        self.inputs = [self._cell(place) for place in range(inputs)]
        self.result = self._cell(inputs)
        self.parts: list[str] = []

    def fit(self, *halves: str) -> Sequence[str]:
        """Return two expressions, or the cells that hold them if together they are too long."""
        if _fits("+".join(halves)):
            return halves
        first = len(self.inputs) + 1 + len(self.parts)
        self.parts += halves
        return [self._cell(first), self._cell(first + 1)]

    def total(self, terms: Sequence[str]) -> str:
        if len(terms) <= 1:
            return terms[0] if terms else "0"
        half = len(terms) // 2
        return "+".join(self.fit(self.total(terms[:half]), self.total(terms[half:])))

    def _cell(self, place: int) -> str:
        column, letters = self._first + place, ""
        if column > _MAX_COLUMNS:
            raise ValueError("The model needs more columns than a sheet has. Export it as C.")
        while column:
            column, letter = divmod(column - 1, 26)
            letters = chr(65 + letter) + letters
        return letters + self._number


def _fits(expression: str) -> bool:
    sizes = (_TOKEN_BYTES[str(token.lastgroup)] for token in _TOKEN.finditer(expression))
    return len(expression) <= _MAX_LENGTH and sum(sizes) <= _MAX_BYTES


def formula(model: Any, cell: str) -> str:
    """Return the formula, or several with tabs between them where one would be too long."""
    row = SheetRow(cell, len(models.input_names(model)))
    whole = _spline(model, row) if models.kind(model) == "spline" else _network(model, row)
    if row.parts:
        warnings.warn(
            f"The model is too long for one cell, so it fills {len(row.parts) + 1}. "
            f"Paste them at {row.result}, which then shows the result.",
            stacklevel=3,
        )
    return "\t".join(f"={part}".replace("+-", "-") for part in [whole, *row.parts]) + "\n"


def _spline(spline: Spline, row: SheetRow) -> str:
    table = PieceTable.of(spline)
    # Excel keeps 15 digits of a constant, so a large part that all starts share is split off.
    base = float(short_origin(spline.breaks[0], spline.breaks[-1]))
    starts = table.starts - base
    x = _minus(row.inputs[0], spline.axis.origin + base)
    if spline.axis.kind == "datetime":
        days, seconds = divmod(spline.axis.origin, 86_400)
        elapsed = f"{_minus(_days(row.inputs[0]), days)}*86400"
        x = f"ROUND({_minus(elapsed, seconds + base)},5)"  # a serial number is good to 1 µs
    if spline.period:
        x = f"({_number(starts[0])}+MOD({_minus(x, starts[0])},{_number(spline.period)}))"
    pieces = [
        _horner(_minus(x, start), coefficients)
        for start, coefficients in zip(starts, table.coefficients, strict=True)
    ]
    if table.bounded:
        pieces[0] = pieces[-1] = "NA()"

    def choose(first: int, last: int) -> str:
        if first == last:
            return pieces[first]
        middle = (first + last + 1) // 2
        left, right = row.fit(choose(first, middle - 1), choose(middle, last))
        below = "<=" if middle == len(pieces) - 1 else "<"
        return f"IF({x}{below}{_number(starts[middle])},{left},{right})"

    return choose(0, len(pieces) - 1)


def _horner(t: str, coefficients: Floats) -> str:
    *lower, highest = np.trim_zeros(coefficients, "b") if coefficients.any() else [0.0]
    expression = _number(highest)
    for coefficient in reversed(lower):
        expression = f"{_number(coefficient)}+{t}*({expression})"
    return expression


def _network(network: Network, row: SheetRow) -> str:
    from leanfit.rbf.model import IGNORED

    bases = short_origin(*network.domain)
    named = zip(row.inputs, models.input_names(network), strict=True)
    cells = [_days(cell) if name.endswith(models.IN_DAYS) else cell for cell, name in named]
    inputs = list(map(_minus, cells, bases))

    def unit(center: Floats, width: Floats, weight: float) -> str:
        squares = [
            f"({_minus(x, c)}/{_number(w)})^2"
            for x, c, w in zip(inputs, center, width, strict=True)
            if w < IGNORED
        ]
        # Far from a unit, LibreOffice's EXP would report an underflow as an error.
        return f"{_number(weight)}*EXP(-0.5*MIN({row.total(squares)},1000))"

    units = map(unit, network.centers - bases, network.widths, network.weights)
    return row.total([_number(network.bias), *units])


def _days(cell: str) -> str:
    return f"({cell}-{_EPOCH})"


def _minus(expression: str, constant: float) -> str:
    if not constant:
        return expression
    return f"({expression}{'-' if constant > 0 else '+'}{_number(abs(constant))})"


def _number(value: float) -> str:
    return repr(float(value)).upper().removesuffix(".0") if abs(value) > 1e-300 else "0"

"""The parts of a spreadsheet formula, in the functions that every spreadsheet has."""

import re
import warnings
from collections.abc import Sequence

MEANS = {"identity": "{}", "log": "EXP(MAX({},-700))", "logit": "1/(1+EXP(MIN(-({}),700)))"}
"""Each link's inverse. Far outside the range, a spreadsheet's EXP would give an error."""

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
        self.number = found[2]
        self.inputs = [self._cell(place) for place in range(inputs)]
        self.result = self._cell(inputs)
        self.parts: list[str] = []

    def fit(self, *halves: str) -> Sequence[str]:
        """Return two expressions, or the cells that hold them if together they are too long."""
        if _fits("+".join(halves)):
            return halves
        return list(map(self._part, halves))

    def shared(self, expression: str) -> str:
        """Return an expression that is used many times, or a cell that holds it if it is long."""
        return f"({expression})" if len(expression) <= _MAX_LENGTH // 16 else self._part(expression)

    def total(self, terms: Sequence[str]) -> str:
        """Return the sum of any number of expressions."""
        if len(terms) <= 1:
            return terms[0] if terms else "0"
        half = len(terms) // 2
        return "+".join(self.fit(self.total(terms[:half]), self.total(terms[half:])))

    def formula(self, whole: str) -> str:
        """Return the formula for `whole`, then after tabs those of any parts that it needs."""
        if self.parts:
            warnings.warn(
                f"The model is too long for one cell, so it fills {len(self.parts) + 1}. "
                f"Paste them at {self.result}, which then shows the result.",
                stacklevel=4,
            )
        return "\t".join(f"={part}".replace("+-", "-") for part in [whole, *self.parts]) + "\n"

    def _part(self, expression: str) -> str:
        self.parts.append(expression)
        return self._cell(len(self.inputs) + len(self.parts))

    def _cell(self, place: int) -> str:
        column, letters = self._first + place, ""
        if column > _MAX_COLUMNS:
            raise ValueError("The model needs more columns than a sheet has. Export it as C.")
        while column:
            column, letter = divmod(column - 1, 26)
            letters = chr(65 + letter) + letters
        return letters + self.number


def _fits(expression: str) -> bool:
    sizes = (_TOKEN_BYTES[str(token.lastgroup)] for token in _TOKEN.finditer(expression))
    return len(expression) <= _MAX_LENGTH and sum(sizes) <= _MAX_BYTES


def days(cell: str) -> str:
    """Return the expression for a cell's date in days since 1970."""
    return f"({cell}-{_EPOCH})"


def quoted(text: str) -> str:
    """Return the expression for a user's text, in pieces that pasting and tidying leave alone."""
    pieces = re.findall(r"[\x00-\x1f+]|[^\x00-\x1f+]{1,120}", text) or [""]
    doubled = (piece.replace('"', '""') for piece in pieces)
    return "&".join(
        f"CHAR({ord(piece)})" if "" < piece < " " else f'"{piece}"' for piece in doubled
    )


def minus(expression: str, constant: float) -> str:
    """Return an expression less a constant."""
    if not constant:
        return expression
    return f"({expression}{'-' if constant > 0 else '+'}{number(abs(constant))})"


def number(value: float) -> str:
    """Return a constant as a spreadsheet reads it."""
    return repr(float(value)).upper().removesuffix(".0") if abs(value) > 1e-300 else "0"

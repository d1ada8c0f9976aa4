"""A look-up table, evaluated with the same integer arithmetic as its C function."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats, Ints
from leanfit.lookup.layouts import INT32, Even, TooWideError, Uneven

Shape = Literal["increasing", "decreasing", "nonnegative"]

INPUT_BITS = 20
"""A table reads this many of the top bits of its input's range."""

_CHUNK = 2**14  # inputs evaluated at once, so that the temporaries stay in the cache


@dataclass(frozen=True)
class Domain:
    """What a table converts: codes from `first` to `last`, into counts of `y_step`."""

    first: int
    last: int
    y_step: float
    shape: tuple[Shape, ...] = ()
    x_name: str | None = None
    y_name: str | None = None

    def __post_init__(self) -> None:
        validation.whole_number("first", self.first, INT32.min, INT32.max)
        validation.whole_number("last", self.last, self.first, INT32.max)
        validation.positive("y_step", self.y_step)

    @property
    def ignored_bits(self) -> int:
        """How many low bits of a very wide input are ignored."""
        return max((self.last - self.first).bit_length() - INPUT_BITS, 0)

    @property
    def inputs(self) -> int:
        """The number of inputs that the table tells apart."""
        return ((self.last - self.first) >> self.ignored_bits) + 1

    @property
    def sign(self) -> int:
        """1 if the table never falls, -1 if it never rises, and otherwise 0."""
        return ("increasing" in self.shape) - ("decreasing" in self.shape)

    def input_of(self, codes: Any) -> Ints:
        """Return the input, from 0, that each code gives once it is clamped to the range."""
        clamped = np.clip(codes, self.first, self.last).astype(np.int64)
        return (clamped - self.first) >> self.ignored_bits


@dataclass(frozen=True, eq=False, repr=False)
class IntegerTable:
    """A piecewise polynomial from whole-number codes to whole counts of a step.

    Calling it gives exactly what its exported C function returns, times `y_step`. A table that
    could overflow 32 bits at any code cannot be made.

    Attributes
    ----------
    domain : Domain
        The range of codes, `y_step`, the shape and the names.
    layout : Even or Uneven
        The stored numbers.
    scales : tuple of int
        What each power's term is multiplied by.
    t_bits : int
        The bits of the position within a piece that Horner's rule uses.
    point : int
        The bits of the polynomial's value that lie below one count, and are shifted out.
    offset, gain : int
        What is then added, and what the sum is multiplied by to give counts.
    max_error : float
        The worst error over all codes in the range, in y's units.

    Examples
    --------
    >>> from leanfit import LookupTable
    >>> codes = np.arange(100)
    >>> table = LookupTable(tolerance=0.25, y_step=0.5).fit(codes, 1.5 * codes).model_
    >>> table.counts([-7, 10, 500]), table([10])
    (array([  0,  30, 297]), array([15.]))
    """

    domain: Domain
    layout: Even | Uneven
    scales: tuple[int, ...]
    t_bits: int
    point: int
    offset: int
    gain: int = 1
    max_error: float = 0.0

    def __post_init__(self) -> None:
        validation.whole_number("t_bits", self.t_bits, 0, self.layout.shift)
        if len(self.scales) != self.degree + 1:
            raise ValueError(f"A table of degree {self.degree} needs {self.degree + 1} scales.")
        validation.whole_number("point", self.point, 0, 30)
        validation.whole_number("gain", self.gain, 1)
        if max(map(abs, (*self.scales, self.offset, self.gain))) > INT32.max:
            raise TooWideError("The table's constants do not fit 32 bits.")
        _ = self._value_range  # which proves that nothing overflows

    @cached_property
    def size(self) -> int:
        """The bytes of table data."""
        return sum(array.bytes for array in self.layout.arrays)

    @property
    def degree(self) -> int:
        return self.layout.degree

    @property
    def spacing(self) -> str:
        """Either "even" or "uneven"."""
        return "even" if isinstance(self.layout, Even) else "uneven"

    @property
    def y_step(self) -> float:
        return self.domain.y_step

    @property
    def starts(self) -> Ints:
        """The first code of each piece."""
        return self.domain.first + (self.layout.edges() << self.domain.ignored_bits)

    @cached_property
    def capped(self) -> bool:
        """Whether a piece must be stopped at the next one's first value, to keep to the shape."""
        if isinstance(self.layout, Even) or not self.domain.sign:
            return False
        ends = self._horner(*self.layout.locate(self.layout.edges()[1:] - 1))
        rises = (self._terms[0, 1:] >> self.point) - (ends >> self.point)
        return bool((self.domain.sign * rises < 0).any())

    @property
    def saturation(self) -> tuple[int | None, int | None]:
        """The limits that the value is held to before the offset, each only if it may be passed.

        They keep the result within 32 bits, and above zero if the shape says so.
        """
        least = 0 if "nonnegative" in self.domain.shape else -(-INT32.min // self.gain)
        least, most = least - self.offset, INT32.max // self.gain - self.offset
        low, high = self._value_range
        return least if low < least else None, most if high > most else None

    def __call__(self, codes: Any) -> Floats:
        """Return the values at whole-number codes of any shape, in y's units."""
        return np.multiply(self.counts(codes), self.y_step)

    def counts(self, codes: Any) -> Ints:
        """Return the C function's results. Codes outside the range are clamped to it."""
        inputs = self.domain.input_of(whole_codes(codes))
        return self.at(inputs.ravel()).reshape(inputs.shape)[()]

    def at(self, inputs: Ints) -> Ints:
        """Return the counts at a row of the domain's inputs."""
        counts = np.empty(len(inputs), np.int64)
        for start in range(0, len(inputs), _CHUNK):
            counts[start : start + _CHUNK] = self._evaluate(inputs[start : start + _CHUNK])
        return counts

    def __repr__(self) -> str:
        return f"IntegerTable(size={self.size}, degree={self.degree}, spacing={self.spacing!r})"

    @cached_property
    def _terms(self) -> Ints:
        """A row for each power, and a column for each piece."""
        return np.ascontiguousarray((self.layout.terms() * self.scales).T)

    def _horner(self, piece: Ints, position: Ints) -> Ints:
        t = position >> (self.layout.shift - self.t_bits)
        y = self._terms[-1][piece]
        for terms in self._terms[-2::-1]:
            y = (y * t >> self.t_bits) + terms[piece]
        return y

    def _evaluate(self, inputs: Ints) -> Ints:
        piece, position = self.layout.locate(inputs)
        y = self._horner(piece, position)
        if self.capped:
            sign = self.domain.sign
            caps = np.append(sign * self._terms[0, 1:], -INT32.min)
            y = sign * np.minimum(sign * y, caps[piece])
        y >>= self.point
        for bound, limit in zip((np.maximum, np.minimum), self.saturation, strict=True):
            y = y if limit is None else bound(y, limit)
        return (y + self.offset) * self.gain

    def _last_positions(self) -> Ints:
        """Return the position at which each piece ends, if the pieces cover the inputs exactly."""
        layout, last = self.layout, self.domain.inputs - 1
        if layout.pieces > 0 and layout.edges()[-1] <= last:
            pieces, positions = layout.locate(np.append(layout.edges()[1:] - 1, last))
            if pieces[-1] == layout.pieces - 1 and not (positions >> layout.shift).any():
                return positions
        raise ValueError("The table's pieces do not match its range of codes.")

    @cached_property
    def _value_range(self) -> tuple[int, int]:
        """Bounds on the shifted value, from Horner's rule on an interval for each piece."""
        t = self._last_positions() >> (self.layout.shift - self.t_bits)
        _fitting(self._terms, self._terms)
        low = high = self._terms[-1]
        for terms in self._terms[-2::-1]:
            low, high = _fitting(np.minimum(low, 0) * t, np.maximum(high, 0) * t)
            low, high = _fitting((low >> self.t_bits) + terms, (high >> self.t_bits) + terms)
        return int(low.min()) >> self.point, int(high.max()) >> self.point


def _fitting(low: Ints, high: Ints) -> tuple[Ints, Ints]:
    if low.min() < INT32.min or high.max() > INT32.max:
        raise TooWideError("The table's arithmetic does not fit 32 bits.")
    return low, high


def whole_codes(codes: Any) -> Floats:
    """Return codes of any shape as floats, if all are whole numbers."""
    values = validation.numbers("x", codes)
    validation.refuse_rows(~np.isfinite(values), "x is NaN or infinite")
    if len(rows := np.flatnonzero(values != np.rint(values))):
        raise ValueError(
            f"A table's x must be whole-number codes, but row {rows[0]} (counted from 0) has "
            f"{values.flat[rows[0]]}. Give x in steps of its least bit, as firmware will see it: "
            "round(x / step)."
        )
    return values

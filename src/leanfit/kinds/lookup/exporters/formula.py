"""A table as an exact formula, in which each shift is a floor. LaTeX and SymPy spell it apart."""

from collections.abc import Iterator
from dataclasses import dataclass

from leanfit.io.exporters.text import minus
from leanfit.kinds.lookup.exporters.arithmetic import bracketed
from leanfit.lookup.layouts import Even
from leanfit.lookup.model import IntegerTable


@dataclass(frozen=True)
class Formula:
    """A table, the sign of a product, and templates for a floored quotient, minimum and maximum."""

    table: IntegerTable
    floor: str
    times: str
    least: str
    greatest: str

    def input(self, x: str) -> str:
        """Return the input u, which counts from 0."""
        domain = self.table.domain
        clamped = self.least.format(self.greatest.format(x, domain.first), domain.last)
        return self._shifted(minus(clamped, domain.first), domain.ignored_bits)

    def pieces(self, u: str) -> Iterator[tuple[int, str]]:
        """Yield the input before which each piece stops, and its polynomial."""
        table = self.table
        stops = [*table.layout.edges()[1:].tolist(), table.domain.inputs]
        terms = (table.layout.terms() * table.scales).tolist()
        for piece, (*lower, highest) in enumerate(terms):
            t, y = self._position(piece, u), str(highest)
            for term in reversed(lower):
                y = minus(self._shifted(self._product(t, y), table.t_bits), -term)
            if table.capped and piece + 1 < len(terms):
                cap = self.least if table.domain.sign > 0 else self.greatest
                y = cap.format(y, terms[piece + 1][0])
            yield stops[piece], y

    def counts(self, polynomial: str) -> str:
        """Return the result in counts."""
        y = self._shifted(polynomial, self.table.point)
        for bound, limit in zip((self.greatest, self.least), self.table.saturation, strict=True):
            y = y if limit is None else bound.format(y, limit)
        return self._times(self.table.gain, minus(y, -self.table.offset))

    def _position(self, piece: int, u: str) -> str:
        layout = self.table.layout
        if isinstance(layout, Even):
            position = minus(self._times(layout.rate, u), piece << layout.shift)
        else:
            start = int(layout.starts[piece]) << layout.grid
            position = self._times(1 << int(layout.zooms[piece]), minus(u, start))
        return self._shifted(position, layout.shift - self.table.t_bits)

    def _shifted(self, value: str, bits: int) -> str:
        return self.floor.format(value, 1 << bits) if bits else value

    def _times(self, factor: int, value: str) -> str:
        return value if factor == 1 else self._product(str(factor), value)

    def _product(self, *factors: str) -> str:
        return self.times.join(map(bracketed, factors))

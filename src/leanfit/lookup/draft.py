"""What the search needs of each way of making tables."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from leanfit.lookup.model import IntegerTable


class Draft(NamedTuple):
    """A fit with its word lengths, which is rounded into a table only if it may reach the front.

    Attributes
    ----------
    size : int
        The bytes that the table will have, at most.
    error : float
        The fit's worst error before any rounding, in counts.
    table : callable
        Makes the table. Told to be cautious, it gives up some accuracy to keep the shape.
    """

    size: int
    error: float
    table: Callable[[bool], IntegerTable]


class TableFamily(Protocol):
    """Tables of one degree and one kind of spacing."""

    def least_size(self, pieces: int) -> int:
        """Return the bytes of so many pieces in the shortest words."""

    def drafts(self, pieces: int) -> Iterator[Draft]:
        """Yield drafts of at most so many pieces, with each useful choice of word lengths."""

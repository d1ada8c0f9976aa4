"""What the user asked of a search."""

from collections.abc import Sequence
from dataclasses import dataclass

from leanfit.narx.data.record import Record
from leanfit.search.memetic import Memetic

_CAP = 20  # the size at which a front stops growing by itself
_LONG, _LONG_CAP = 5000, 8  # values of the outputs past which hidden states stop sooner, being dear


@dataclass(frozen=True)
class SystemSettings:
    """The checked settings of `NARX`.

    Attributes
    ----------
    lags : sequence
        The lags given for the outputs, and then for each input; None where they are to be chosen.
    """

    lags: Sequence[tuple[int, ...] | None]
    size: int | None
    max_size: int | None
    search: Memetic

    @property
    def is_automatic(self) -> bool:
        """Whether the sizes are left to the search."""
        return self.size is None and self.max_size is None

    def sizes(self, record: Record, hidden: bool) -> tuple[int, int]:
        """Return the size that a front must reach and its cap, with `hidden` states or without."""
        cap = _LONG_CAP if hidden and record.rows * record.outputs > _LONG else _CAP
        least = self.max_size or self.size or 0
        most = max(least, min(cap, record.rows // 10)) if self.max_size is None else self.max_size
        return least, most

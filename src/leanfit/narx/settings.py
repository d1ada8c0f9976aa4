"""What the user asked of a search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leanfit.narx.data.record import Record
from leanfit.narx.solver.noise import EXACT
from leanfit.search.memetic import Memetic, StoppingRule

_CAP = 20  # the size at which a front stops growing by itself
_LONG, _LONG_CAP = 5000, 8  # values of the outputs past which hidden states stop sooner, being dear
_MARGIN = 4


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

    def horizon(self, record: Record, hidden: bool) -> StoppingRule:
        """Return how far a front should grow, with `hidden` states or without."""
        cap = _LONG_CAP if hidden and record.rows * record.outputs > _LONG else _CAP
        least = self.max_size or self.size or 0
        most = max(least, min(cap, record.rows // 10)) if self.max_size is None else self.max_size
        return StoppingRule(
            least, most, lambda scores: int(np.argmin(scores)), EXACT, _MARGIN, least
        )

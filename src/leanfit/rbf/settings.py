"""The user's settings, and how far they make a front grow."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.settings import Settings
from leanfit.rbf.scores import NetworkSummary, scores
from leanfit.search.memetic import StoppingRule

EXACT = 1e-10
"""A mean squared error this small, as a share of y's variance, matches the data."""


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(Settings):
    """The user's settings for how a network is chosen."""

    min_size: int = 0
    """Smaller networks are of no interest, except as steps on the way."""

    @property
    def least(self) -> int:
        """The size that the front must reach."""
        return self.max_size or self.size or 0

    @property
    def floor(self) -> float:
        """The relative mean squared error at which no larger network is needed."""
        return EXACT if self.tolerance is None else 1e-28

    def stopping_rules(
        self,
        rows: int,
        cap: int,
        summaries: Callable[[], list[NetworkSummary]],
        max_error: Callable[[int], float],
    ) -> list[StoppingRule]:
        """Return how far to grow a population, which the two functions describe by size.

        The first takes no notice of `size`, so that it gives the network that the front shows
        without it. The second is for a size beyond that front.
        """

        def wanted(losses: Floats) -> int:
            if self.tolerance is None:
                criterion = "auto" if self.criterion == "cv" else self.criterion
                return int(np.argmin(scores(criterion, summaries())))
            within = (size for size in range(len(losses)) if max_error(size) <= self.tolerance)
            return next(within, len(losses))

        # The more rows, the longer the plateaus that finer structure can hide behind.
        margin = int(np.clip(rows // 60, 5, 15))
        least = self.max_size or 0
        most = cap if self.max_size is None else least
        first = StoppingRule(least, most, wanted, self.floor, margin, thorough=least)
        if self.least == least:
            return [first]
        most = max(most, self.least)
        return [first, replace(first, least=self.least, most=most, thorough=self.least)]

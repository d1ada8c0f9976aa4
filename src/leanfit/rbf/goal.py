"""What a search for networks is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from leanfit.core.arrays import Bools, Floats
from leanfit.core.front import Member
from leanfit.rbf.data import Data
from leanfit.rbf.model import Network
from leanfit.rbf.scores import Record, scores
from leanfit.search.memetic import Horizon
from leanfit.search.runner import Runner

EXACT = 1e-10
"""A mean squared error this small, as a share of y's variance, matches the data."""


@dataclass(frozen=True)
class Goal:
    """The user's settings for how a model is chosen."""

    criterion: str = "auto"
    size: int | None = None
    max_size: int | None = None
    tolerance: float | None = None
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

    def horizons(
        self,
        rows: int,
        cap: int,
        records: Callable[[], list[Record]],
        max_error: Callable[[int], float],
    ) -> list[Horizon]:
        """Return how far to grow a population, which the two functions describe by size.

        The first takes no notice of `size`, so that it gives the network that the front shows
        without it. The second is for a size beyond that front.
        """

        def wanted(losses: Floats) -> int:
            if self.tolerance is None:
                criterion = "auto" if self.criterion == "cv" else self.criterion
                return int(np.argmin(scores(criterion, records(), rows)))
            within = (size for size in range(len(losses)) if max_error(size) <= self.tolerance)
            return next(within, len(losses))

        # The more rows, the longer the plateaus that finer structure can hide behind.
        margin = int(np.clip(rows // 60, 5, 15))
        least = self.max_size or 0
        most = cap if self.max_size is None else least
        first = Horizon(least, most, wanted, self.floor, margin, thorough=least)
        if self.least == least:
            return [first]
        most = max(most, self.least)
        return [first, replace(first, least=self.least, most=most, thorough=self.least)]


@dataclass(frozen=True)
class Found:
    """A search's networks, with what the criteria need to know of each."""

    members: list[Member[Network]]
    records: list[Record]
    rows: int
    reach: int
    capped: bool = False
    """Whether the front would have grown further."""
    chromosomes: dict[int, Bools] = field(default_factory=dict)
    notice: str | None = None

    @property
    def best(self) -> Network:
        """The network with the best automatic score."""
        return self.members[self.records.index(self.best_record)].model

    @property
    def best_record(self) -> Record:
        return self.records[np.argmin(scores("auto", self.records, self.rows))]


class Finder(Protocol):
    """A way of finding networks: with free centres, or among given ones."""

    def front(self, data: Data, goal: Goal, rng: np.random.Generator, runner: Runner) -> Found:
        """Search all sizes."""

    def replicate(self, data: Data, sizes: list[int], rng: np.random.Generator) -> list[Network]:
        """Return a network for each of these ascending sizes, from a quick search on one thread."""

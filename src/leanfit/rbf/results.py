"""What a search for networks returns, and what every such search can do."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from leanfit.core.arrays import Bools
from leanfit.core.front import Member
from leanfit.rbf.data.table import TrainingTable
from leanfit.rbf.model import Network
from leanfit.rbf.scores import NetworkSummary, scores
from leanfit.rbf.settings import NetworkSettings
from leanfit.search.runner import Runner


@dataclass(frozen=True)
class FoundNetworks:
    """A search's networks, with what the criteria need to know of each."""

    members: list[Member[Network]]
    summaries: list[NetworkSummary]
    reach: int
    capped: bool = False
    """Whether the front would have grown further."""
    chromosomes: dict[int, Bools] = field(default_factory=dict)
    notice: str | None = None

    @property
    def best(self) -> Network:
        """The network with the best automatic score."""
        return self.members[self.summaries.index(self.best_summary)].model

    @property
    def best_summary(self) -> NetworkSummary:
        return self.summaries[np.argmin(scores("auto", self.summaries))]


class NetworkSearch(Protocol):
    """A way of finding networks: with free centres, or among given ones."""

    def front(
        self,
        data: TrainingTable,
        settings: NetworkSettings,
        rng: np.random.Generator,
        runner: Runner,
    ) -> FoundNetworks:
        """Search all sizes."""

    def replicate(
        self, data: TrainingTable, sizes: list[int], rng: np.random.Generator
    ) -> list[Network]:
        """Return a network for each of these ascending sizes, from a quick search on one thread."""

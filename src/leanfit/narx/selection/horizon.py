"""How far the front of one form grows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.hidden.population import StateSpacePopulation
from leanfit.narx.lagged.population import LaggedPopulation
from leanfit.narx.settings import SystemSettings
from leanfit.narx.solver.noise import EXACT
from leanfit.search.memetic import EliteArchive, StoppingRule
from leanfit.search.runner import Runner

Population = LaggedPopulation | StateSpacePopulation


@dataclass(frozen=True, kw_only=True)
class Horizon(StoppingRule):
    """Grows a front a size at a time, and ends it soon after a best that leaves white noise."""

    population: Population

    @classmethod
    def of(cls, population: Population, settings: SystemSettings) -> Self:
        """Return the rule that the user's settings make for a population."""
        hidden = isinstance(population, StateSpacePopulation)
        least, most = settings.sizes(population.record, hidden)
        return cls(least, most, _least, EXACT, population.margins[0], least, population=population)

    def needed(self, losses: Floats) -> int:
        best = self.population.best
        past = best.size + self.population.margins[best.is_white]
        return min(super().needed(losses), max(self.least, past))

    def grow(self, archive: EliteArchive, rng: np.random.Generator, runner: Runner) -> None:
        self._extend(self.most, rng)

    def begin(self, rng: np.random.Generator) -> None:
        """Seed the first few sizes."""
        self.population.extend(0, rng)
        self._extend(self.first_reach, rng)

    def _extend(self, most: int, rng: np.random.Generator) -> None:
        while (size := len(losses := self.population.losses)) <= min(self.needed(losses), most):
            self.population.extend(size, rng)


def _least(scores: Floats) -> int:
    return int(np.argmin(scores))

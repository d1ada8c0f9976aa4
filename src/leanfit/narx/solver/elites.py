"""What the populations of both forms share."""

from abc import ABC, abstractmethod
from typing import Generic

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.narx.solver.refine import Form, by_score


class FormElites(ABC, Generic[Form]):
    """The best model of one form at each size, by score."""

    elites: list[Form]
    patiences: tuple[int, int]
    """The `patience` while the best elite leaves coloured errors, and once they are white."""
    margins: tuple[int, int]
    """Likewise, how many sizes past the best the front must reach."""

    @property
    def losses(self) -> Floats:
        return np.array([elite.score for elite in self.elites])

    @property
    def best(self) -> Form:
        """The elite with the least score."""
        return min(self.elites, key=by_score)

    @property
    def patience(self) -> int:
        return self.patiences[self.best.is_white]

    def breed(self, sizes: Ints, rng: np.random.Generator) -> list[Form]:
        return [self._child(int(size), rng) for size in sizes]

    def absorb(self, offspring: list[Form]) -> None:
        for child in offspring:
            if child.score < self.elites[child.size].score:
                self.elites[child.size] = child

    @abstractmethod
    def _child(self, size: int, rng: np.random.Generator) -> Form:
        """Return a refined rival for the elite of this size."""

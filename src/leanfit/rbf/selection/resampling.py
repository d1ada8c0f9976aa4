"""Further searches on the training rows, for cross-validation, the average and intervals."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from leanfit.core.arrays import Bools, Floats
from leanfit.rbf.data.table import TrainingTable
from leanfit.rbf.model import Ensemble, Network
from leanfit.rbf.results import NetworkSearch
from leanfit.search.runner import Runner

T = TypeVar("T")

_CV_FOLDS = 5
_LEAST_ROWS = 5


@dataclass
class Resampling:
    """The folds and random streams of those searches, and their results by size once known."""

    searcher: NetworkSearch
    data: TrainingTable
    seed: int
    _errors: Floats | None = None
    averages: dict[int, Network] = field(default_factory=dict)
    ensembles: dict[int, Ensemble] = field(default_factory=dict)

    def errors(self, sizes: list[int], runner: Runner) -> Floats:
        """Return each size's cross-validated mean squared error, as a share of y's variance."""
        data, deviation = self.data, self.data.y_moments[1]

        def errors(held: Bools, rng: np.random.Generator) -> list[float]:
            X, y, shares = data.X[held], data.y[held], data.shares[held]
            networks = self.searcher.replicate(data.take(~held), sizes, rng)
            return [float(shares @ ((y - network(X)) / deviation) ** 2) for network in networks]

        if self._errors is None:
            self._errors = np.sum(self.by_fold(errors, _CV_FOLDS, runner), axis=0)
        return self._errors

    def by_fold(
        self, task: Callable[[Bools, np.random.Generator], T], count: int, runner: Runner
    ) -> list[T]:
        """Call `task` with the rows that each fold holds out."""
        if (rows := len(self.data)) < _LEAST_ROWS:
            raise ValueError(f"Intervals and cross-validation need {_LEAST_ROWS} rows, not {rows}.")
        folds = np.random.default_rng(self.seed).permutation(rows) % count
        rngs = self.streams(count)
        return runner.map_long(
            "cross-validating", lambda i: task(folds == i, rngs[i]), range(min(count, rows))
        )

    def streams(self, count: int) -> list[np.random.Generator]:
        """Return this many random streams, the same at every call."""
        return np.random.default_rng([self.seed, count]).spawn(count)

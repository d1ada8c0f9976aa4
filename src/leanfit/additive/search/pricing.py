"""The price of a number, by cross-validation of the whole search.

This is cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984). Each fold grows a
front of its own. A price picks from each front the model with the least misfit plus price times
size, and the best price is the one whose picks predict the held-out rows best.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter1d

from leanfit.additive.data.problem import TableProblem
from leanfit.additive.search.breeding import Breeder
from leanfit.additive.search.population import AdditivePopulation, budgets
from leanfit.core.arrays import Floats, Ints
from leanfit.search.runner import Runner

FOLDS = 5
THRIFT = 0.015
"""Under "auto", a model that is 1% larger must lose this many percent less on held-out rows."""

_STEP = 1.35  # from one size on a fold's front to the next
_ENOUGH = 2400  # held-out rows, past which no further fold is tested
_SMOOTHING = 1.5  # neighbouring prices over which the noisy held-out loss is averaged
_PRICES = np.geomspace(0.25, 4096, 71)


@dataclass(eq=False)
class Fold:
    """A search on most of the rows, and each of its elites' loss on the others."""

    population: AdditivePopulation
    held_out: TableProblem
    rng: np.random.Generator
    errors: list[float] = field(default_factory=list)
    misfits: list[float] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)

    def grow(self) -> None:
        """Add the next elite."""
        self.population.extend(len(self.errors), self.rng)
        elite, problem = self.population.elites[-1], self.population.breeder.problem
        predictor = elite.basis.combine(self.held_out.table, elite.coefficients)
        self.errors.append(self.held_out.error(predictor))
        self.misfits.append(problem.misfit(problem.error(elite.predictor)))
        self.sizes.append(elite.basis.size)

    def picks(self, prices: Floats) -> Ints:
        """Return the place of the elite that each price picks."""
        return np.argmin(np.outer(prices, self.sizes) + self.misfits, axis=1)


@dataclass(frozen=True)
class Pricing:
    """The outcome.

    Attributes
    ----------
    price : dict
        By criterion: "cv" has the least held-out loss, and "auto" gives a little of that for size.
    size : float
        The mean size that the folds pick at the price of "auto".
    """

    price: dict[str, float]
    size: float
    folds: list[Fold]


def cross_validate(
    breeder: Breeder, most: int, criterion: str, rng: np.random.Generator, runner: Runner
) -> Pricing:
    """Grow the folds' fronts until they are well past the size that is picked, or reach `most`."""
    rows, ladder = len(breeder.problem), budgets(3, _STEP, most)
    if rows < 2:
        return Pricing({"auto": 0.0, "cv": 0.0}, 1, [])
    # The rows are in order of y, so a fold that takes one of every five has its share of each part.
    places = rng.permuted(np.tile(np.arange(FOLDS), (rows // FOLDS + 1, 1)), axis=1).ravel()[:rows]
    tested = np.unique(places)[: int(np.ceil(_ENOUGH * FOLDS / rows))]
    folds = [
        Fold(
            AdditivePopulation(breeder.take(places != fold), ladder),
            breeder.problem.take(places == fold),
            stream,
        )
        for fold, stream in zip(tested, rng.spawn(len(tested)), strict=True)
    ]
    for budget in ladder:
        runner.map(Fold.grow, folds)
        _, size = _best(folds, 0.0 if criterion == "cv" else THRIFT, rows)
        runner.report("cross-validating", budget, needed := 1.5 * size + 8)
        if budget >= needed:
            break
    return Pricing(
        {"auto": _best(folds, THRIFT, rows)[0], "cv": _best(folds, 0.0, rows)[0]}, size, folds
    )


def _best(folds: list[Fold], thrift: float, rows: int) -> tuple[float, float]:
    """Return the best price, and the mean size that it picks."""
    picks = [fold.picks(_PRICES) for fold in folds]
    errors = np.sum([np.take(f.errors, p) for f, p in zip(folds, picks, strict=True)], axis=0)
    sizes = np.mean([np.take(f.sizes, p) for f, p in zip(folds, picks, strict=True)], axis=0)
    held = sum(len(fold.held_out) for fold in folds)
    scores = np.log(errors / held + 1e-12) + thrift * np.log(sizes)
    scores = gaussian_filter1d(scores, _SMOOTHING, mode="nearest", truncate=2)
    # Where the rows cannot tell, a wide log-normal prior leads to the price that BIC would set.
    best = np.argmin(held * scores + np.log(_PRICES / np.log(rows + 1)) ** 2)
    return _PRICES[best], sizes[best]

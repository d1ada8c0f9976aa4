"""The elites of the general search, which are bred under the real constraints and loss."""

from collections.abc import Iterable

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.spline.data.problem import Problem
from leanfit.spline.search.general.polish import BY_LOSS, REFUSED, Polisher
from leanfit.spline.search.general.seeds import Greedy
from leanfit.spline.search.general.variation import Variation
from leanfit.spline.search.steps import StepPopulation
from leanfit.spline.search.tuned.population import KnotPopulation
from leanfit.spline.solvers.constrained.solver import Fit

SMALL = 24
"""The sizes that are cheap enough to breed in any case."""

_SETTLED = 1e-6  # an elite this near its seed's unconstrained loss has nothing left to gain
# Among many minimax knots one more changes little, and a polish costs fifty fits. So those sizes
# are not bred, and only one in each twentieth more is polished.
_MANY, _POLISHED = 80, 20
_TASK_WORK = 100  # a task's share of a generation, in knots


class GeneralPopulation:
    """One fit per size; see `leanfit.search.memetic.Population`.

    Parameters
    ----------
    seeds : population or None
        Elites for plain least squares. They are extended in step with these.
    floor : float
        A loss this small is an exact fit.
    thorough : float
        Sizes up to this get the full search, however many knots they have.
    """

    def __init__(
        self,
        problem: Problem,
        seeds: KnotPopulation | StepPopulation | None,
        floor: float,
        thorough: float,
    ) -> None:
        self.problem, self._seeds, self._polisher = problem, seeds, Polisher(problem, floor)
        greedy = self._polisher.minimax and problem.degree <= 1
        self._greedy = Greedy(self._polisher) if greedy else None
        self._fits: list[Fit] = []
        self._searched = len(seeds.losses) if isinstance(seeds, KnotPopulation) else np.inf
        self._settled: list[int] = []
        self._thorough = thorough
        self.losses = np.empty(0)

    @property
    def patience(self) -> int:
        """Less where seeds that were searched to the end, for much the same problem, fit alike."""
        seeds, problem = self._seeds, self.problem
        if not seeds or problem.loss.minimax or problem.constraints.period:
            return 4
        return 2 if self.losses.min() < 2 * seeds.losses[self.losses.argmin()] else 4

    def knots(self, size: int) -> Floats:
        """Return the elite's interior knots."""
        return self._fits[size].knots

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        if self._seeds and len(self._seeds.losses) <= reach:
            self._seeds.extend(reach, rng)
        variation = Variation(self._polisher, rng)
        for size in range(len(self._fits), reach + 1):
            matched = self.losses.min(initial=np.inf) <= self._polisher.floor
            self._fits.append(REFUSED)
            self.losses = np.append(self.losses, np.inf)
            if size >= len(self.problem.fixed) and not matched:
                self.absorb([self._seed(size, variation, rng)])

    def tasks(self, sizes: Ints, rng: np.random.Generator) -> list[Ints]:
        """Leave out the sizes that are settled."""
        sizes = sizes[(sizes > len(self.problem.fixed)) & ~np.isin(sizes, self._settled)]
        batch = np.cumsum(sizes + len(self.problem.sites) // 500) // _TASK_WORK
        return [sizes[batch == number] for number in np.unique(batch)]

    def breed(self, sizes: Ints, rng: np.random.Generator) -> list[Fit]:
        fits, variation = list(self._fits), Variation(self._polisher, rng)
        for size in sizes[:: 1 if rng.random() < 0.5 else -1]:
            for children in self._children(fits, int(size), variation, rng):
                fits[size] = self._challenge(fits[size], children, rng)
        return [fits[size] for size in sizes]

    def absorb(self, offspring: list[Fit]) -> None:
        for fit in offspring:
            size, loss = len(fit.knots), fit.loss
            if loss < self._fits[size].loss:
                self._fits[size], self.losses[size] = fit, max(loss, self._polisher.floor)

    def _seed(self, size: int, variation: Variation, rng: np.random.Generator) -> Fit:
        """Return the first elite of a size."""
        polisher, seeds, best = self._polisher, self._seeds, REFUSED
        if size == len(self.problem.fixed):
            return polisher.fit(self.problem.fixed)
        smaller, nearest = self._fits[size - 1], self._nearest(self._fits, size)
        children = variation.levelled(nearest, size) if polisher.minimax else []
        if polisher.minimax and size > max(self._thorough, _MANY):
            self._settled.append(size)
            if size % (size // _POLISHED):
                return polisher.fit(children[0])
        children += self._greedy.knots(size) if self._greedy else []
        if seeds and seeds.losses[size] < np.inf:
            best = polisher.fit(seeds.knots(size).copy())
            if size < self._searched and best.loss <= seeds.losses[size] * (1 + _SETTLED):
                self._settled.append(size)
                return best
        if polisher.minimax or not best.loss < smaller.loss:
            children += variation.respaced(nearest, size)
        best = polisher.polish(self._best([best, *map(polisher.fit, children)]), np.inf, rng)
        if smaller.loss < np.inf and not (seeds and best.loss < smaller.loss):
            best = self._challenge(best, variation.grown(smaller), rng)
        return best

    def _children(
        self, fits: list[Fit], size: int, variation: Variation, rng: np.random.Generator
    ) -> Iterable[list[Floats]]:
        """Yield a few sets of children for one size. The best of each is worth a polish."""
        copies = int(rng.integers(2, self.problem.degree + 3)) if rng.random() < 0.3 else 1
        smaller = fits[size - copies] if size >= copies else REFUSED
        larger = fits[size + 1] if size + 1 < len(fits) else REFUSED
        for move in rng.permutation(6)[: self.patience if size <= SMALL else 2]:
            own = fits[size].knots if fits[size].loss < np.inf else None
            if move <= 1 and smaller.loss < np.inf:
                yield variation.grown(smaller, copies)
            elif move == 2 and larger.loss < np.inf:
                yield variation.shrunk(larger.knots) + variation.respaced(larger.knots, size)
            elif own is None:
                yield variation.moved(self._any_knots(fits, size, variation, rng))
                if len(self.problem.constraints.pins):
                    yield variation.pinned(size)
            elif move == 3:
                mate = self._nearest(fits, size + int(rng.choice((-2, -1, 1, 2))))
                yield variation.crossed(own, mate) + variation.gathered(own)[:1]
            else:
                yield variation.moved(own)

    def _any_knots(
        self, fits: list[Fit], size: int, variation: Variation, rng: np.random.Generator
    ) -> Floats:
        """Return knots from which to look for the first allowed ones of a size."""
        if self._seeds and self._seeds.losses[size] < np.inf and rng.random() < 0.5:
            return self._seeds.knots(size)
        return variation.respaced(self._nearest(fits, size), size)[0]

    def _nearest(self, fits: list[Fit], size: int) -> Floats:
        """Return the knots of the elite nearest in size."""
        found = [fit.knots for fit in fits[max(size - 8, 0) : size + 8] if fit.loss < np.inf]
        return min(found, key=lambda knots: abs(len(knots) - size), default=self.problem.fixed)

    def _challenge(self, elite: Fit, children: list[Floats], rng: np.random.Generator) -> Fit:
        """Polish the best of the children, and return it if it beats the elite."""
        polisher = self._polisher
        child = polisher.polish(self._best(map(polisher.fit, children)), elite.loss, rng)
        return child if child.loss < elite.loss else elite

    def _best(self, fits: Iterable[Fit]) -> Fit:
        return min(fits, key=BY_LOSS, default=REFUSED)

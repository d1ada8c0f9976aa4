"""The elites of the general search, which are bred under the real constraints and loss."""

from collections.abc import Iterable

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.spline.data.problem import Problem
from leanfit.spline.search.general.polish import REFUSED, Polisher
from leanfit.spline.search.general.seeds import Greedy, near_relaxed
from leanfit.spline.search.general.variation import Variation
from leanfit.spline.search.steps import StepPopulation
from leanfit.spline.search.tuned.population import KnotPopulation
from leanfit.spline.solvers.constrained.solver import Fit

SMALL = 24
"""The sizes that are cheap enough to breed in any case."""

# Among many minimax knots one more changes little, and a polish costs fifty fits. So those sizes
# are not bred, and only one in each twentieth more is polished.
_MANY, _POLISHED = 80, 20
_TASK_WORK = 100  # a task's share of a generation, in knots
_MOVES, _ROOM_PER_MOVE = 6, 0.08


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
        minimax = problem.loss.minimax
        self._greedy = Greedy(self._polisher) if minimax and problem.degree <= 1 else None
        self._searched = len(seeds.losses) if isinstance(seeds, KnotPopulation) else np.inf
        self._thorough = thorough
        # A gain of 1% in the worst error, or of 0.5 in the deviance, is not worth breeding for.
        self._slack = 1.02 if minimax else 1 + min(0.5 / len(problem.sites), 0.01)
        # Small gains in the RSS decide the size, and a shape hides them among local minima.
        self._fewest_moves = 1 if minimax else 3 if problem.constraints.shapes else 2
        self._fits: list[Fit] = []
        self._enough = np.empty(0)  # by size: the loss at which it is settled
        self.losses = np.empty(0)

    @property
    def patience(self) -> int:
        """Least where seeds fit alike, and most where constraints leave them far off."""
        if not self._seeds or self._polisher.minimax:
            return 2
        return 1 if self.losses.min() < 2 * self._seeds.losses[self.losses.argmin()] else 4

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
            self.losses, self._enough = np.append(self.losses, np.inf), np.append(self._enough, 0)
            if size >= len(self.problem.fixed) and not matched:
                self.absorb([self._seed(size, variation, rng)])

    def tasks(self, sizes: Ints, rng: np.random.Generator) -> list[Ints]:
        """Leave out the sizes that are settled."""
        sizes = sizes[(sizes > len(self.problem.fixed)) & (self.losses > self._enough)[sizes]]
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
        polisher = self._polisher
        if size == len(self.problem.fixed):
            return polisher.fit(self.problem.fixed)
        smaller, nearest = self._fits[size - 1], self._nearest(self._fits, size)
        if polisher.minimax and size > max(self._thorough, _MANY):
            self._enough[size] = np.inf
            if size % (size // _POLISHED):
                return polisher.best(variation.levelled(nearest, size))
        children, bound = self._relaxed(size)
        best = polisher.best(children)
        if best.loss * self._slack >= bound:  # else the bound has proved false
            self._enough[size] = max(self._enough[size], bound * self._slack)
            if best.loss <= bound * (self._slack if self._greedy else 1 + polisher.tolerance):
                return best
        if polisher.minimax and not self._greedy:
            best = polisher.best(variation.levelled(nearest, size), best)
        if polisher.minimax or not best.loss < smaller.loss:
            best = polisher.best(variation.respaced(nearest, size), best)
        best = polisher.polish(best, np.inf, rng)
        if smaller.loss < np.inf and not (self._seeds and best.loss < smaller.loss):
            best = self._challenge(best, variation.grown(smaller), rng)
        return best

    def _relaxed(self, size: int) -> tuple[list[Floats], float]:
        """Return the knots that solve simpler problems, and a loss that is hard to beat."""
        seeds, (found, bound) = self._seeds, self._greedy.seeds(size) if self._greedy else ([], 0.0)
        if seeds and seeds.losses[size] < np.inf:
            found.append(seeds.knots(size).copy())
            if size < self._searched and near_relaxed(self.problem):
                bound = seeds.losses[size]
        return found, bound

    def _moves(self, size: int) -> int:
        """Return how many moves to try. A size can beat neither its bound nor larger sizes."""
        ahead = self.losses[size : size + 3]
        if len(ahead) == 1 or size > SMALL:
            return 2
        least = max(ahead.min(), self._enough[size])
        room = np.log(ahead[0] / least) if 0 < least < np.inf else np.inf
        return max(int(min(1 + room / _ROOM_PER_MOVE, _MOVES)), self._fewest_moves)

    def _children(
        self, fits: list[Fit], size: int, variation: Variation, rng: np.random.Generator
    ) -> Iterable[list[Floats]]:
        """Yield a few sets of children for one size. The best of each is worth a polish."""
        copies = int(rng.integers(2, self.problem.degree + 3)) if rng.random() < 0.3 else 1
        smaller = fits[size - copies] if size >= copies else REFUSED
        larger = fits[size + 1] if size + 1 < len(fits) else REFUSED
        for move in rng.permutation(_MOVES)[: self._moves(size)]:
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
        child = polisher.polish(polisher.best(children), elite.loss, rng)
        return child if child.loss < elite.loss else elite

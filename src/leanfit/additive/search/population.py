"""An elite for each budget of numbers, as the memetic search needs them."""

from collections.abc import Sequence

import numpy as np

from leanfit.additive.search.breeding import Breeder
from leanfit.additive.solution import TermFit, constant, settle
from leanfit.core.arrays import Floats, Ints

GENERATIONS = 5
"""The most that one budget gets, at effort 1. Among so many products, some gain is always found."""


def budgets(every: int, ratio: float, most: int, also: Sequence[int | None] = ()) -> list[int]:
    """Return each size up to `every`, then sizes that grow by `ratio`, and those asked for."""
    steps = np.arange(np.log(max(most / every, 1)) / np.log(ratio))
    sizes = {*range(1, every + 1), *np.rint(every * ratio**steps).astype(int).tolist(), most}
    return sorted(size for size in sizes.union(filter(None, also)) if size <= most)


class AdditivePopulation:
    """The elites. What the search calls a size is here a place in `budgets`.

    An elite keeps the prior that it was seeded with, so that its children compete on equal terms.
    """

    def __init__(self, breeder: Breeder, budgets: Sequence[int], effort: float = 1) -> None:
        self.breeder, self.budgets = breeder, budgets
        self._generations, self._most = [0] * len(budgets), GENERATIONS * effort
        self.elites = [constant(breeder.problem)]
        self._merits = [breeder.merit(self.elites[0])]

    @property
    def patience(self) -> int:
        return 1

    @property
    def losses(self) -> Floats:
        """The fourth root of each elite's loss, so that only a gain near 1% counts as progress."""
        return np.exp(np.array(self._merits) / (4 * len(self.breeder.problem)))

    @property
    def sizes(self) -> Ints:
        return np.array([elite.basis.size for elite in self.elites])

    def misfits(self) -> Floats:
        """Return how badly each elite fits its rows, as minus twice a log likelihood."""
        problem = self.breeder.problem
        return np.array([problem.misfit(problem.error(elite.predictor)) for elite in self.elites])

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        for budget in self.budgets[len(self.elites) : reach + 1]:
            parent = self.elites[-1]
            child = self.breeder.child(parent, parent.prior, budget, rng)
            self.elites.append(settle(self.breeder.problem, child))
            self._merits.append(self.breeder.merit(self.elites[-1]))

    def tasks(self, sizes: Ints, rng: np.random.Generator) -> list[Ints]:
        due = (place for place in sizes if place and self._generations[place] < self._most)
        return [np.array([place]) for place in due]

    def breed(self, sizes: Ints, rng: np.random.Generator) -> tuple[int, TermFit]:
        (place,) = sizes
        family = self.elites[place - 1 : place + 2]
        parent = family[rng.integers(len(family))]
        mates = [each for each in family if each is not parent]
        prior = self.elites[place].prior
        return place, self.breeder.child(parent, prior, self.budgets[place], rng, mates)

    def absorb(self, offspring: tuple[int, TermFit]) -> None:
        place, child = offspring
        self._generations[place] += 1
        if (merit := self.breeder.merit(child)) < self._merits[place]:
            self.elites[place], self._merits[place] = child, merit

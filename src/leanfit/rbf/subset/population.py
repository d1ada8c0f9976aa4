"""The population of the tuned search among given candidates."""

import itertools
import math

import numpy as np

from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.rbf.subset.sweep import CandidatePool, improve

Offspring = tuple[Bools, Ints, Floats]

_ENUMERATION = 1.2e6  # subsets times their size, up to which a size is solved exactly
_SIZE_WORK = 4e5  # per generation, in size² × candidates
_CHILDREN = (4, 32)
_SWAPS = 100
_TASK = 8  # sizes


class SubsetPopulation:
    """The best subset of the candidates at each size, for `Memetic`.

    `places` are the candidates' centres, in widths.
    """

    patience = 4

    def __init__(self, pool: CandidatePool, places: Floats) -> None:
        self.pool, self.places = pool, places
        self.masks = np.zeros((1, len(places)), dtype=bool)
        self.losses = pool.gram[-1, -1:].copy()

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        first = len(self.losses)
        if reach < first:
            return
        self.masks = np.pad(self.masks, ((0, reach + 1 - first), (0, 0)))
        self.losses = np.pad(self.losses, (0, reach + 1 - first), constant_values=np.inf)
        for size in range(first, reach + 1):
            self.masks[size] = self.masks[size - 1]
            starts, swaps = self.masks[[size]], _SWAPS
            if self._enumerable(size):
                starts, swaps = _all_subsets(len(self.places), size - 1), 0
            self._keep(self._improve(starts, np.full(len(starts), size), swaps))

    def tasks(self, sizes: Ints, rng: np.random.Generator) -> list[Ints]:
        sizes = np.array([size for size in sizes if size and not self._enumerable(size)])
        count = -(-len(sizes) // _TASK)
        return [sizes[first::count] for first in range(count)]

    def breed(self, sizes: Ints, rng: np.random.Generator) -> Offspring:
        offspring = np.clip(_SIZE_WORK // (sizes**2 * len(self.places)), *_CHILDREN)
        sizes = np.repeat(sizes, offspring.astype(int))
        count, candidates = len(sizes), len(self.places)
        fathers = np.clip(sizes + rng.integers(-4, 5, count), 0, len(self.masks) - 1)
        # A region of the mother is replaced by the father's, or by units drawn at random.
        drawn = rng.random((count, candidates)) * candidates < sizes[:, None]
        grafts = np.where(rng.random((count, 1)) < 0.5, self.masks[fathers], drawn)
        masks = np.where(self._regions(count, rng), grafts, self.masks[sizes])
        return self._improve(masks, sizes, _SWAPS)

    def absorb(self, offspring: Offspring) -> None:
        """Keep the better children, and offer each to the sizes beside it until none gains."""
        while gained := self._keep(offspring):
            sizes = np.concatenate([np.array(gained) + 1, np.array(gained) - 1])
            inside = (sizes > 0) & (sizes < len(self.losses))
            offspring = self._improve(self.masks[gained * 2][inside], sizes[inside], _SWAPS)

    def _keep(self, offspring: Offspring) -> list[int]:
        gained = set()
        for mask, size, loss in zip(*offspring, strict=True):
            if loss < self.losses[size]:
                self.masks[size], self.losses[size] = mask, loss
                gained.add(int(size))
        return sorted(gained)

    def _enumerable(self, size: int) -> bool:
        return math.comb(len(self.places), size - 1) * len(self.places) <= _ENUMERATION

    def _regions(self, count: int, rng: np.random.Generator) -> Bools:
        """Return which candidates lie in each of some random balls."""
        middles, edges = rng.integers(len(self.places), size=(2, count))
        distances = (self.places**2).sum(axis=1) - 2 * self.places[middles] @ self.places.T
        return distances <= distances[np.arange(count), edges, None]

    def _improve(self, masks: Bools, sizes: Ints, swaps: int) -> Offspring:
        losses = np.empty(len(masks))
        improve(self.pool, masks, sizes, swaps, self.losses * (1 - 1e-10), losses)
        better = np.isfinite(losses)
        return masks[better], sizes[better], losses[better]


def losses_of(pool: CandidatePool, masks: Bools) -> Floats:
    """Return the losses of these very subsets; infinity for one that the guards refuse."""
    sizes, losses, changed = masks.sum(axis=1), np.empty(len(masks)), masks.copy()
    improve(pool, changed, sizes, -1, np.full(sizes.max() + 1, np.inf), losses)
    return np.where((changed == masks).all(axis=1), losses, np.inf)


def _all_subsets(candidates: int, size: int) -> Bools:
    count = math.comb(candidates, size)
    members = itertools.chain.from_iterable(itertools.combinations(range(candidates), size))
    masks = np.zeros((count, candidates), dtype=bool)
    masks[np.repeat(np.arange(count), size), np.fromiter(members, int)] = True
    return masks

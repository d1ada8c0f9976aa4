"""The multi-objective genetic algorithm of Hatanaka, Kondo and Uosaki, on strings of bits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.search.runner import Runner


@dataclass(frozen=True)
class MOGA:
    """Hatanaka, Kondo and Uosaki's search, with their operators and settings.

    A chromosome has a bit per candidate. The two objectives are its error and its count of ones.
    There is no elitism and no local improvement; the best chromosome seen at each size is
    recorded, but takes no further part in breeding.

    Parameters
    ----------
    population : int, default 50
        The number of chromosomes.
    tournament : int, default 2
        How many chromosomes compete, by Fonseca's rank, to become each parent.
    crossover : float, default 0.7
        The chance of a 1 at each place of the mask of uniform crossover.
    mutation : float, default 0.01
        The chance that each bit flips.
    generations : int, default 300
        The number of generations.

    Examples
    --------
    >>> MOGA(generations=1000)
    MOGA(population=50, tournament=2, crossover=0.7, mutation=0.01, generations=1000)
    """

    population: int = 50
    tournament: int = 2
    crossover: float = 0.7
    mutation: float = 0.01
    generations: int = 300

    def __post_init__(self) -> None:
        validation.whole_number("population", self.population, 2, 10_000)
        validation.whole_number("tournament", self.tournament, 1, self.population)
        validation.probability("crossover", self.crossover)
        validation.probability("mutation", self.mutation)
        validation.whole_number("generations", self.generations)

    def run(
        self,
        evaluate: Callable[[Bools], Floats],
        genes: int,
        rng: np.random.Generator,
        runner: Runner,
    ) -> dict[int, Bools]:
        """Return the best chromosome seen with each count of ones.

        `evaluate` gives the errors of a population's chromosomes; infinity refuses one.
        """
        chromosomes = rng.random((self.population, genes)) < 0.5
        best: dict[int, Bools] = {}
        least = np.full(genes + 1, np.inf)
        for generation in range(self.generations + 1):
            runner.report("breeding", generation, self.generations)
            errors, sizes = evaluate(chromosomes), chromosomes.sum(axis=1)
            for i in np.flatnonzero(errors < least[sizes]):
                if errors[i] < least[sizes[i]]:
                    best[int(sizes[i])], least[sizes[i]] = chromosomes[i].copy(), errors[i]
            parents = chromosomes[self.select(ranks(errors, sizes), rng)]
            chromosomes = self.mutate(self.cross(parents, rng), rng)
        return dict(sorted(best.items()))

    def select(self, ranks: Ints, rng: np.random.Generator) -> Ints:
        """Return the winners of as many tournaments as there are chromosomes."""
        entrants = rng.integers(len(ranks), size=(len(ranks), self.tournament))
        return entrants[np.arange(len(ranks)), ranks[entrants].argmin(axis=1)]

    def cross(self, parents: Bools, rng: np.random.Generator) -> Bools:
        """Return two children of each pair: their own parent's gene where the mask is 1."""
        pairs = len(parents) // 2
        first, second, unpaired = np.split(parents, [pairs, 2 * pairs])
        mask = rng.random(first.shape) < self.crossover
        return np.vstack([np.where(mask, first, second), np.where(mask, second, first), unpaired])

    def mutate(self, chromosomes: Bools, rng: np.random.Generator) -> Bools:
        """Return the chromosomes with some bits flipped."""
        return chromosomes ^ (rng.random(chromosomes.shape) < self.mutation)


def ranks(errors: Floats, sizes: Ints) -> Ints:
    """Return Fonseca's ranks: one more than the number of chromosomes that dominate each."""
    no_worse = (errors <= errors[:, None]) & (sizes <= sizes[:, None])
    return 1 + (no_worse & ~no_worse.T).sum(axis=1)

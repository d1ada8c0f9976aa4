"""Pittman's genetic algorithm on integer strings, one run per size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Floats, Ints

_FIRST_MUTATION_RATE = 0.9


@dataclass(frozen=True)
class GAS:
    """Genetic adaptive splines, as Pittman published them.

    A string holds one data site per knot. Each generation applies linear ranking selection,
    crossover, triangular mutation at a rate that falls geometrically from 0.9 to 1 / length, and
    the elitist step. The paper does not define its triangular mutation. Here the new site comes
    from a triangular density centred on the old one, reaching one mean knot spacing each way.

    Parameters
    ----------
    population : int, default 50
        Strings in each generation.
    generations : int, default 400
        Generations for each size.
    crossover_rate : float, default 0.8
        The chance that a pair of strings is crossed.
    d : float, default 3
        The degrees of freedom that adjusted GCV charges for each searched knot.
    sampling : {"replacement", "universal"}
        Stochastic sampling with replacement, or the universal sampling that she proposes.
    crossover : {"simple", "blend"}
        One-point crossover, or the real-coded BLX-0.5, rounded to sites.
    min_size : int, default 0
        The fewest knots on the front. The estimator's `max_size` is the most.

    Examples
    --------
    >>> GAS(population=40, min_size=3).generations
    400
    """

    population: int = 50
    generations: int = 400
    crossover_rate: float = 0.8
    d: float = 3.0
    sampling: Literal["replacement", "universal"] = "replacement"
    crossover: Literal["simple", "blend"] = "simple"
    min_size: int = 0

    def __post_init__(self) -> None:
        validation.whole_number("population", self.population, 2)
        validation.whole_number("generations", self.generations, 1)
        validation.probability("crossover_rate", self.crossover_rate)
        validation.positive("d", self.d)
        validation.one_of("sampling", self.sampling, ("replacement", "universal"))
        validation.one_of("crossover", self.crossover, ("simple", "blend"))
        validation.whole_number("min_size", self.min_size)

    def run(
        self,
        losses_of: Callable[[Ints], Floats],
        length: int,
        alphabet: int,
        rng: np.random.Generator,
    ) -> tuple[Ints, float]:
        """Return the best ascending string of `length` letters below `alphabet`, and its loss."""
        strings = np.sort(rng.integers(alphabet, size=(self.population, length)), axis=1)
        losses = losses_of(strings)
        for rate in np.geomspace(_FIRST_MUTATION_RATE, 1 / length, self.generations):
            elite, least = strings[losses.argmin()], losses.min()
            crossed = self.cross(strings[self.select(losses, rng)], rng)
            strings = np.sort(mutate(crossed, rate, alphabet, rng).clip(0, alphabet - 1), axis=1)
            losses = losses_of(strings)
            if least < losses.min():
                worst = losses.argmax()
                strings[worst], losses[worst] = elite, least
        return strings[losses.argmin()], float(losses.min())

    def select(self, losses: Floats, rng: np.random.Generator) -> Ints:
        """Draw parents with chances that fall linearly with rank, from twice the mean to none."""
        count = len(losses)
        shares = np.cumsum(np.arange(count - 1, 0, -1)) * (2 / (count * (count - 1)))
        if self.sampling == "universal":
            pointers = (rng.permutation(count) + rng.random()) / count
        else:
            pointers = rng.random(count)
        return np.argsort(losses, kind="stable")[np.searchsorted(shares, pointers)]

    def cross(self, parents: Ints, rng: np.random.Generator) -> Ints:
        """Return two children for each consecutive pair of parents."""
        pairs, length = len(parents) // 2, parents.shape[1]
        couples = parents[: 2 * pairs].reshape(pairs, 2, length)
        mates = couples[:, ::-1]
        if self.crossover == "blend":
            children = np.rint(couples + rng.uniform(-0.5, 1.5, couples.shape) * (mates - couples))
        else:
            cuts = rng.integers(1, max(length, 2), size=(pairs, 1, 1))
            children = np.where(np.arange(length) < cuts, couples, mates)
        children = np.where(rng.random((pairs, 1, 1)) < self.crossover_rate, children, couples)
        return np.concatenate([children.reshape(-1, length).astype(np.int64), parents[2 * pairs :]])


def mutate(strings: Ints, rate: float, alphabet: int, rng: np.random.Generator) -> Ints:
    """Move each letter with chance `rate`, by a triangular step of at least one."""
    reach = max(alphabet / (strings.shape[1] + 1), 2)
    steps = rng.triangular(-reach, 0, reach, strings.shape)
    whole = np.copysign(np.ceil(np.abs(steps)), steps).astype(np.int64)
    return strings + whole * (rng.random(strings.shape) < rate)

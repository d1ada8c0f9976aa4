"""Pittman's genetic algorithm on integer strings, one run per size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from leanfit.core import validation
from leanfit.core.arrays import Bools, Floats, Ints

_FIRST_MUTATION_RATE = 0.9
_LETTERS_AT_ONCE = 2**15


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
        for ranks, shares, steps in self._draws(length, alphabet, rng):
            order = losses.argsort(kind="stable")
            elite, least = strings[order[0]], losses[order[0]]
            strings = cross(strings.take(order.take(ranks), axis=0), shares)
            strings += steps
            np.minimum(np.maximum(strings, 0, out=strings), alphabet - 1, out=strings).sort()
            losses = losses_of(strings)
            if least < losses[losses.argmin()]:
                worst = losses.argmax()
                strings[worst], losses[worst] = elite, least
        return strings[losses.argmin()], float(losses.min())

    def ranks(self, generations: int, rng: np.random.Generator) -> Ints:
        """Draw parents' ranks, with chances that fall linearly from twice the mean to none."""
        count = self.population
        shares = np.cumsum(np.arange(count - 1, 0, -1)) * (2 / (count * (count - 1)))
        if self.sampling == "universal":
            slots = rng.permuted(np.tile(np.arange(count), (generations, 1)), axis=1)
            return np.searchsorted(shares, (slots + rng.random((generations, 1))) / count)
        return np.searchsorted(shares, rng.random((generations, count)))

    def shares(self, generations: int, length: int, rng: np.random.Generator) -> Floats | Bools:
        """Draw how much of each letter the two children of each pair take from the other parent."""
        pairs = generations, self.population // 2
        crossed = rng.random((*pairs, 1, 1)) < self.crossover_rate
        if self.crossover == "blend":
            return crossed * rng.uniform(-0.5, 1.5, (*pairs, 2, length))
        return crossed & (np.arange(length) >= rng.integers(1, max(length, 2), (*pairs, 1, 1)))

    def _draws(
        self, length: int, alphabet: int, rng: np.random.Generator
    ) -> Iterator[tuple[Ints, Floats | Bools, Ints]]:
        """Yield each generation's random choices, which are drawn for many generations at once."""
        rates = np.geomspace(_FIRST_MUTATION_RATE, 1 / length, self.generations)
        batch = 1 + _LETTERS_AT_ONCE // (self.population * length)
        for some in np.split(rates, range(batch, len(rates), batch)):
            steps = mutations(some, (self.population, length), alphabet, rng)
            ranks, shares = self.ranks(len(some), rng), self.shares(len(some), length, rng)
            yield from zip(ranks, shares, steps, strict=True)


def cross(parents: Ints, shares: Floats | Bools) -> Ints:
    """Replace each consecutive pair of parents by its two children, and return them."""
    couples = parents[: 2 * len(shares)].reshape(len(shares), 2, -1)
    moves = shares * (couples[:, ::-1] - couples)
    couples += moves if shares.dtype == bool else np.rint(moves).astype(np.int64)
    return parents


def mutations(
    rates: Floats, shape: tuple[int, int], alphabet: int, rng: np.random.Generator
) -> Ints:
    """Draw steps for strings of this `shape`: at each rate, a triangular one of at least 1."""
    steps = np.zeros((len(rates), *shape), dtype=np.int64)
    mutated = np.flatnonzero(rng.random(steps.shape) < rates[:, None, None])
    reach = max(alphabet / (shape[1] + 1), 2)
    real = reach * (rng.random(len(mutated)) - rng.random(len(mutated)))
    steps.put(mutated, np.copysign(np.ceil(np.abs(real)), real))
    return steps

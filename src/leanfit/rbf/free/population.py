"""The population of the search with free centres and widths."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from leanfit.core.arrays import Ints
from leanfit.rbf.free.fitness import better, fitness, summarise
from leanfit.rbf.free.guard import OvershootGuard
from leanfit.rbf.free.variation import crossover, drop_units
from leanfit.rbf.scores import FEW_ROWS, NetworkSummary
from leanfit.rbf.units.growth import (
    ROUNDS,
    affordable_rounds,
    offspring,
    refined_child,
    refinement_work,
)
from leanfit.rbf.units.kernels import StandardRows
from leanfit.rbf.units.network import StandardNetwork, linear_network
from leanfit.rbf.units.refine import refine
from leanfit.rbf.units.relevance import prune_inputs
from leanfit.rbf.units.tasks import Map, as_tasks
from leanfit.search.runner import Runner

_CHILDREN, _SIZE_WORK = 4, 2e9  # the most that one size gets, at effort 1
_FEW_UNITS = 8
_HELPING = 3  # how many sizes below the smallest of interest are bred, to help it
_CONTESTED = 2  # how many above the best one are, unless more are asked for
_STRIDE = 1.3
_SIGMAS = 3  # the largest of some hundreds of errors, in standard deviations
_RESTART = 0.01  # of the parent's noise
_FAINT = 0.01  # a share of the squared slope


class FreePopulation:
    """The best network at each size, for `Memetic`. Its losses are the automatic scores.

    The rows must be in random order. Size 0 is their linear part alone. A `tolerance`, in standard
    units, says that the rows are to be followed that closely: it bounds the noise, and the losses
    are then the errors themselves.
    """

    patience = 2
    thorough = 0
    """Sizes up to this are bred, even if they are far past the best."""

    def __init__(
        self, rows: StandardRows, runner: Runner, effort: float, min_size: int, tolerance: float
    ) -> None:
        self.rows, self.runner, self.effort = rows, runner, effort
        self._first_bred = max(min_size - _HELPING, 1)
        sigma = tolerance / _SIGMAS
        self.elites = [replace(linear_network(rows), max_noise=sigma * sigma)]
        self._children, self.losses = [0], fitness(rows, self.elites)

    @property
    def summaries(self) -> list[NetworkSummary]:
        return [summarise(fit, len(self.rows.y)) for fit in self.elites]

    @property
    def contested(self) -> int:
        """The largest size that is worth breeding."""
        return max(int(self.losses.argmin()) + _CONTESTED, self.thorough)

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        for size in range(len(self.elites), reach + 1):
            self.runner.report("growing the front", size - 1, reach)
            self.elites.append(self._child(self.elites[-1], size, rng, self.runner.map))
            self._children.append(0)
        self.losses = fitness(self.rows, self.elites)

    def tasks(self, sizes: Ints, rng: np.random.Generator) -> list[Ints]:
        wanted = sizes[(self._first_bred <= sizes) & (sizes <= self.contested)][::-1]
        bred = filter(self._affordable, wanted)
        return as_tasks({size: refinement_work(self.rows, self.elites[size]) for size in bred})

    def breed(self, sizes: Ints, rng: np.random.Generator) -> list[StandardNetwork]:
        return [self._child(self._parent(size, rng), size, rng, map) for size in sizes]

    def absorb(self, offspring: list[StandardNetwork]) -> None:
        for child, loss in zip(offspring, fitness(self.rows, offspring), strict=True):
            self._children[child.size] += 1
            if loss < self.losses[child.size]:
                self.elites[child.size], self.losses[child.size] = child, loss

    def fill_gaps(self, rng: np.random.Generator, most: int) -> None:
        """Regrow each size up to `most` that a smaller one has overtaken."""
        best = self.elites[0]
        for size in range(1, len(self.elites[: most + 1])):
            if self.elites[size].refused or self.elites[size].rss >= best.rss:
                child = self._child(best, size, rng, self.runner.map)
                self.elites[size] = child if child.rss < best.rss else self._topped_up(best, size)
            best = min(best, self.elites[size], key=lambda fit: (fit.refused, fit.rss))
        self.losses = fitness(self.rows, self.elites)

    @cached_property
    def _guard(self) -> OvershootGuard:
        return OvershootGuard(self.rows)

    def _child(
        self, parent: StandardNetwork, size: int, rng: np.random.Generator, map: Map
    ) -> StandardNetwork:
        return guarded_child(self._guard, parent, size, rng, map)

    def _topped_up(self, parent: StandardNetwork, size: int) -> StandardNetwork:
        """Return the parent with more units, under a weak prior: its own would fade them out."""
        bold = replace(parent, noise=_RESTART * parent.noise)
        child = offspring(self.rows, bold, size, np.random.default_rng(size))
        counted = refine(self.rows, child, rounds=1, steps=0)
        return self._guard.restrain(replace(child, noise=parent.noise, freedom=counted.freedom))

    def _parent(self, size: int, rng: np.random.Generator) -> StandardNetwork:
        """Return what a child of this size inherits. It may have too many units or too few."""
        mother, near = self.elites[size], self.elites[sizes := slice(max(size - 2, 1), size + 4)]
        best, father = near[self.losses[sizes].argmin()], near[rng.integers(len(near))]
        if rng.random() < 0.3:
            whole = best if best.size >= size else mother
            pruned = prune_inputs(self.rows, whole, 10 ** rng.uniform(-3, -1))
            if pruned.used < whole.used:
                return pruned
        if best is not mother and rng.random() < 0.5:
            return best
        if father is not mother and rng.random() < 0.5:
            return crossover(self.rows, mother, father, rng)
        mutant = drop_units(mother, rng)
        return mutant if mutant.size else self.elites[0]

    def _affordable(self, size: int) -> bool:
        elite = self.elites[size]
        work = affordable_rounds(self.rows, elite) * refinement_work(self.rows, elite)
        # Among many units, no single one's place matters much, and breeding repays less.
        budget = _SIZE_WORK * min(_FEW_UNITS / size, 1.0)
        return self._children[size] + 1 <= self.effort * min(budget / work, _CHILDREN)


def guarded_child(
    guard: OvershootGuard,
    parent: StandardNetwork,
    size: int,
    rng: np.random.Generator,
    map: Map = map,
    rounds: int = ROUNDS,
) -> StandardNetwork:
    """Return a refined child that does not overshoot between the guard's rows.

    On few rows the evidence has a second maximum, at which all of y is noise, and a child that
    starts with its parent's noise falls into it. So another child starts with far less.
    """
    rows = guard.rows
    child = guard.restrain(refined_child(rows, parent, size, rng, map, rounds))
    if len(rows.y) > FEW_ROWS:
        return child
    restarted = replace(parent, noise=_RESTART * parent.noise, weight_variance=1.0)
    rival = refine(rows, offspring(rows, restarted, size, rng), ROUNDS // 2, learn=False)
    return better(rows, child, guard.restrain(refine(rows, rival, ROUNDS)))


def grow(rows: StandardRows, sizes: list[int], rng: np.random.Generator) -> list[StandardNetwork]:
    """Return a network of each of these ascending sizes, quickly: in strides, with no breeding."""
    fit = safe = linear_network(rows)
    fits, guard = [], OvershootGuard(rows)
    for size in sizes:
        while fit.size < size:
            step = min(int(fit.size * _STRIDE) + 1, size)
            # A size on the way need not settle, since the next goes on refining its units.
            fit = guarded_child(guard, fit, step, rng, rounds=ROUNDS if step == size else 1)
            safe = safe if fit.refused else fit
        pruned = prune_inputs(rows, safe, _FAINT)
        if pruned.used < safe.used:
            safe = better(rows, safe, guarded_child(guard, pruned, pruned.size, rng))
        fits.append(safe)
    return fits

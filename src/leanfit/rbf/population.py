"""The population of the search with free centres and widths."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.rbf import moves
from leanfit.rbf.fit import Fit, linear_fit
from leanfit.rbf.guard import Guard
from leanfit.rbf.kernels import Rows
from leanfit.rbf.refine import Map, refine
from leanfit.rbf.scores import FEW_ROWS, Record, scores
from leanfit.search.runner import Runner

# Linearising a network understates its freedom, and so does picking the best of many children.
# These allowances were set by simulation, on held-out rows.
_PER_PARAMETER, _PER_UNIT, _PER_INPUT = 0.3, 1.0, 0.75
_SCARCE = 140  # on few rows, a search finds more in the noise per parameter

# Work is budgeted in rough counts of operations, so that results repeat on any machine.
_ROUNDS, _CHILD_WORK = 4, 3e8  # the most that one child gets
_CHILDREN, _SIZE_WORK = 6, 2e9  # the most that one size gets, at effort 1
_FEW_UNITS = 8
_HELPING = 3  # how many sizes below the smallest of interest are bred, to help it
_STRIDE = 1.3
_SIGMAS = 3  # the largest of some hundreds of errors, in standard deviations
_RESTART = 0.01  # of the parent's noise
_FAINT = 0.01  # a share of the squared slope

THREADED = 3e7
"""The work between returns to Python under which threads would mostly wait for the GIL."""


class FreeUnits:
    """The best network at each size, for `Memetic`. Its losses are the automatic scores.

    The rows must be in random order. Size 0 is their linear part alone. A `tolerance`, in standard
    units, says that the rows are to be followed that closely: it bounds the noise, and the losses
    are then the errors themselves.
    """

    patience = 2

    def __init__(
        self, rows: Rows, runner: Runner, effort: float, min_size: int, tolerance: float
    ) -> None:
        self.rows, self.runner, self.effort = rows, runner, effort
        self._first_bred = max(min_size - _HELPING, 1)
        self.elites = [replace(linear_fit(rows), max_noise=(tolerance / _SIGMAS) ** 2)]
        self._children = [0]

    @property
    def records(self) -> list[Record]:
        return [record(fit, len(self.rows.y)) for fit in self.elites]

    @property
    def losses(self) -> Floats:
        return _losses(self.rows, self.elites)

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        for size in range(len(self.elites), reach + 1):
            self.runner.report("growing the front", size - 1, reach)
            self.elites.append(self._child(self.elites[-1], size, rng, self.runner.map))
            self._children.append(0)

    def tasks(self, sizes: Ints, rng: np.random.Generator) -> list[Ints]:
        bred = [size for size in sizes[::-1] if size >= self._first_bred and self._affordable(size)]
        return as_tasks({size: _work(self.rows, self.elites[size]) for size in bred})

    def breed(self, sizes: Ints, rng: np.random.Generator) -> list[Fit]:
        return [self._child(self._parent(size, rng), size, rng, map) for size in sizes]

    def absorb(self, brood: list[Fit]) -> None:
        for child in brood:
            self._children[child.size] += 1
            self.elites[child.size] = better(self.rows, self.elites[child.size], child)

    def mend(self, rng: np.random.Generator, most: int | None = None) -> None:
        """Regrow each size up to `most` that a smaller one has overtaken, to close the gaps."""
        best = self.elites[0]
        for size in range(1, len(self.elites[: None if most is None else most + 1])):
            if self.elites[size].refused or self.elites[size].rss >= best.rss:
                self.elites[size] = self._child(best, size, rng, self.runner.map)
            best = min(best, self.elites[size], key=lambda fit: (fit.refused, fit.rss))

    @cached_property
    def _guard(self) -> Guard:
        return Guard(self.rows)

    def _child(self, parent: Fit, size: int, rng: np.random.Generator, map: Map) -> Fit:
        return child_of(self._guard, parent, size, rng, map)

    def _parent(self, size: int, rng: np.random.Generator) -> Fit:
        """Return what a child of this size inherits. It may have too many units or too few."""
        mother, near = self.elites[size], self.elites[max(size - 2, 1) : size + 4]
        best, father = near[np.argmin(_losses(self.rows, near))], near[rng.integers(len(near))]
        if rng.random() < 0.3:
            loud = best if best.size >= size else mother
            quiet = moves.silence(self.rows, loud, 10 ** rng.uniform(-3, -1))
            if quiet.awake.sum() < loud.awake.sum():
                return quiet
        if best is not mother and rng.random() < 0.5:
            return best
        if father is not mother and rng.random() < 0.5:
            return moves.crossover(self.rows, mother, father, rng)
        culled = moves.cull(mother, rng)
        return culled if culled.size else self.elites[0]

    def _affordable(self, size: int) -> bool:
        work = _rounds(self.rows, self.elites[size]) * _work(self.rows, self.elites[size])
        # Among many units, no single one's place matters much, and breeding repays less.
        budget = _SIZE_WORK * min(_FEW_UNITS / size, 1.0)
        return self._children[size] + 1 <= self.effort * min(budget / work, _CHILDREN)


def as_tasks(works: dict[int, float]) -> list[Ints]:
    """Give each heavy size a task of its own, and all the light ones a single task."""
    heavy = [[size] for size, work in works.items() if work > THREADED]
    light = [size for size, work in works.items() if work <= THREADED]
    return [np.array(sizes) for sizes in (*heavy, light) if sizes]


def develop(rows: Rows, parent: Fit, size: int, rng: np.random.Generator, map: Map = map) -> Fit:
    """Return a refined child of `parent` with this many units."""
    child = moves.offspring(rows, parent, size, rng)
    rounds = max(_rounds(rows, child), min(size - parent.size, 2))
    return refine(rows, child, rounds, map=map)


def child_of(guard: Guard, parent: Fit, size: int, rng: np.random.Generator, map: Map = map) -> Fit:
    """Return a refined child that does not spike between the guard's rows.

    On few rows the evidence has a second maximum, at which all of y is noise, and a child that
    starts with its parent's noise falls into it. So another child starts with far less.
    """
    rows = guard.rows
    child = guard.calm(develop(rows, parent, size, rng, map))
    if len(rows.y) > FEW_ROWS:
        return child
    hopeful = replace(parent, noise=_RESTART * parent.noise, weight_variance=1.0)
    rival = refine(rows, moves.offspring(rows, hopeful, size, rng), _ROUNDS // 2, learn=False)
    return better(rows, child, guard.calm(refine(rows, rival, _ROUNDS)))


def grow(rows: Rows, sizes: list[int], rng: np.random.Generator) -> list[Fit]:
    """Return a network of each of these ascending sizes, quickly: in strides, with no breeding."""
    fit = safe = linear_fit(rows)
    fits, guard = [], Guard(rows)
    for size in sizes:
        while fit.size < size:
            fit = child_of(guard, fit, min(int(fit.size * _STRIDE) + 1, size), rng)
            safe = safe if fit.refused else fit
        quiet = moves.silence(rows, safe, _FAINT)
        if quiet.awake.sum() < safe.awake.sum():
            safe = better(rows, safe, child_of(guard, quiet, quiet.size, rng))
        fits.append(safe)
    return fits


def better(rows: Rows, holder: Fit, challenger: Fit) -> Fit:
    """Return the fit with the lower automatic score; the holder in a tie."""
    old, new = _losses(rows, [holder, challenger])
    return challenger if new < old else holder


def record(fit: Fit, rows: int) -> Record:
    """Return what the criteria need to know of a fit to this many rows."""
    if not fit.size:
        return Record(fit.size, fit.rss / rows, fit.freedom)
    used = int(fit.awake.sum())
    screening = _PER_INPUT * used * np.log(len(fit.awake) / used)
    scarcity = 1 + _SCARCE / (rows + 60)
    searching = scarcity * (_PER_PARAMETER * fit.freedom + _PER_UNIT * fit.size) + screening
    mse = np.inf if fit.refused else fit.rss / rows
    return Record(fit.size, mse, fit.freedom, searching)


def _losses(rows: Rows, fits: list[Fit]) -> Floats:
    records = [record(fit, len(rows.y)) for fit in fits]
    if fits[0].max_noise < np.inf:
        return np.array([each.mse for each in records])
    return scores("auto", records, len(rows.y))


def _work(rows: Rows, fit: Fit) -> float:
    """Return the work in a round of refinement."""
    parameters = fit.size * (2.0 * fit.awake.sum() + 1)
    return float(parameters * (len(rows.y) * (parameters + 300) + 4 * parameters**2))


def _rounds(rows: Rows, fit: Fit) -> int:
    return int(np.clip(_CHILD_WORK / _work(rows, fit), 1, _ROUNDS))

"""The elites of the tuned least-squares search, for degrees 1 to 5."""

import numpy as np

from leanfit.compiled.lists import new_stream
from leanfit.core.arrays import Floats, Ints
from leanfit.search.runner import Runner
from leanfit.spline.data.problem import Problem
from leanfit.spline.search.tuned.breed import Elites, Workspace, breed
from leanfit.spline.search.tuned.jumps import square_jumps
from leanfit.spline.solvers.messages.batch import Batch
from leanfit.spline.solvers.messages.evaluator import Evaluator

_TASK_WORK = 2500  # a task's share of a generation, in mutations: some tens of milliseconds
_LEAST_SHARED_WORK = 100  # below this, handing work to a thread costs more than it saves
_SEEDING_TRIES = 6

Offspring = list[tuple[Floats, float]]
"""The elites that a task improved: their knots between the bounds, and their losses."""


class KnotPopulation:
    """One set of knots per size; see `leanfit.search.memetic.Population`."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.evaluator = problem, Evaluator.of(problem)
        base = len(problem.fixed)
        self._elites = _blank(base)
        self._elites.knots[base] = self.evaluator.bounded(problem.fixed)
        self._elites.losses[base] = problem.base_loss / self.evaluator.unit

    @property
    def patience(self) -> int:
        """More where local minima abound: for broken lines, and where knots crowd the sites."""
        reach, sites = len(self._elites.losses), len(self.problem.sites)
        if self.problem.sites.binned:  # the means of many rows make a smooth landscape
            return 4 if self.problem.degree == 1 else 3
        if self.problem.degree == 1:
            return 7
        if reach < 16:
            return 4 if reach > 12 or 10 * reach > sites else 3
        return 12 if 10 * reach > sites else 6

    @property
    def losses(self) -> Floats:
        return self._elites.losses * self.evaluator.unit

    def knots(self, size: int) -> Floats:
        """Return the elite's interior knots."""
        return self._elites.knots[size, 1 : size + 1]

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        old = self._elites
        self._elites = _blank(reach)
        self._elites.knots[: len(old.losses), : len(old.losses) + 1] = old.knots
        self._elites.losses[: len(old.losses)] = old.losses
        sizes = np.arange(np.flatnonzero(old.losses < np.inf)[-1], reach)
        batch = Batch.sized(self.evaluator.table, reach + 2)
        for size in range(len(old.losses), reach + 1):
            knots = self.evaluator.bounded(self.problem.even_knots(size))
            self._elites.knots[size, : size + 2] = knots
            loss = self.evaluator.losses(knots[None, 1:-1], batch=batch)[0]
            self._elites.losses[size] = loss / self.evaluator.unit
        for _ in range(_SEEDING_TRIES):
            if self._elites.losses.min() <= self.evaluator.rules.floor * (1 + 1e-9):
                break
            self.absorb(self._run(sizes, _mutations(sizes) // 3, rng))
            if self._elites.losses[reach] < np.inf:
                break

    def tasks(self, sizes: Ints, rng: np.random.Generator) -> list[Ints]:
        """Give each task neighbouring sizes, so that a gain passes along them at once."""
        sizes = sizes[sizes >= len(self.problem.fixed)]
        work = np.cumsum(_mutations(sizes) + sizes)
        if not len(work):
            return []
        count = 1 if work[-1] < _LEAST_SHARED_WORK else 2 * int(1 + work[-1] / (2 * _TASK_WORK))
        tasks = np.split(sizes, np.searchsorted(work, work[-1] * np.arange(1, count) / count) + 1)
        return [task[:: 1 if rng.random() < 0.5 else -1].copy() for task in tasks if len(task)]

    def breed(self, sizes: Ints, rng: np.random.Generator) -> Offspring:
        return self._run(sizes, _mutations(sizes), rng)

    def absorb(self, offspring: Offspring) -> None:
        for knots, loss in offspring:
            if loss <= self._elites.losses[size := len(knots) - 2]:
                self._elites.knots[size, : size + 2], self._elites.losses[size] = knots, loss

    def finish(self, rng: np.random.Generator, runner: Runner) -> None:
        """Polish every elite to convergence, and tidy its jumps."""
        sizes = np.flatnonzero(self.losses < np.inf)
        tasks = self.tasks(sizes, rng) if len(sizes) > 30 else [sizes]
        for offspring in runner.map(
            self._run, tasks, map(np.zeros_like, tasks), rng.spawn(len(tasks))
        ):
            self.absorb(offspring)
        for size, loss in enumerate(self.losses):
            if loss < np.inf:
                knots = self.knots(size)
                knots[:], squared = square_jumps(self.problem, self.evaluator, knots, loss)
                self._elites.losses[size] = squared / self.evaluator.unit

    def polished(self, knots: Floats, rng: np.random.Generator) -> Floats:
        """Make these knots the only elite, and return them polished to convergence."""
        self._elites, size = _blank(len(knots)), len(knots)
        self._elites.knots[size] = self.evaluator.bounded(knots)
        self._elites.losses[size] = self.evaluator.losses(knots[None])[0] / self.evaluator.unit
        self.absorb(self._run(np.array([size]), np.zeros(1, dtype=np.int64), rng))
        return self.knots(size)

    def _run(self, sizes: Ints, mutations: Ints, rng: np.random.Generator) -> Offspring:
        table, rules = self.evaluator.table, self.evaluator.rules
        offspring = Elites(self._elites.knots.copy(), self._elites.losses.copy())
        workspace = Workspace.sized(table, len(offspring.losses))
        breed(table, rules, offspring, sizes, mutations, workspace, new_stream(rng))
        changed = np.flatnonzero(
            (offspring.losses < self._elites.losses) | (offspring.losses == rules.floor)
        )
        return [
            (offspring.knots[size, : size + 2].copy(), offspring.losses[size]) for size in changed
        ]


def _blank(reach: int) -> Elites:
    return Elites(np.zeros((reach + 1, reach + 2)), np.full(reach + 1, np.inf))


def _mutations(sizes: Ints) -> Ints:
    """Return the mutations per turn. Large sizes need few per knot, as neighbours share finds."""
    return 16 + np.minimum(2 * sizes, 24) + sizes // 8

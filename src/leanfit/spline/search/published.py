"""Pittman's search for knots: her algorithm's strings, read as data sites."""

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.search.gas import GAS
from leanfit.search.runner import Runner
from leanfit.spline.data.problem import Problem
from leanfit.spline.search.general.polish import Polisher
from leanfit.spline.solvers.messages.batch import Batch
from leanfit.spline.solvers.messages.evaluator import Evaluator


class PublishedPopulation:
    """The result of one run of `GAS` at each size. Coincident knots are a repeated knot."""

    def __init__(self, problem: Problem, search: GAS, runner: Runner, floor: float) -> None:
        self._problem, self._search, self._runner = problem, search, runner
        self._evaluator = Evaluator.of(problem) if problem.plain else Polisher(problem, floor)
        self._knots: list[Floats] = []
        self.losses = np.empty(0)

    def knots(self, size: int) -> Floats:
        """Return the best interior knots of this size."""
        return self._knots[size]

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        sizes = range(len(self.losses), reach + 1)
        for knots, loss in self._runner.map(self._run, sizes, rng.spawn(len(sizes))):
            self._knots.append(knots)
            self.losses = np.append(self.losses, loss)

    def _run(self, size: int, rng: np.random.Generator) -> tuple[Floats, float]:
        fixed, inner = self._problem.fixed, self._problem.sites.x[1:-1]
        if size < max(len(fixed), self._search.min_size):
            return fixed, np.inf
        if size == len(fixed):
            if self._problem.plain:
                return fixed, self._problem.base_loss
            return fixed, self._evaluator.losses(fixed[None])[0]
        if not len(inner):
            return fixed, np.inf

        def decode(strings: Ints) -> Floats:
            if not len(fixed):
                return inner.take(strings)
            kept = np.broadcast_to(fixed, (*strings.shape[:-1], len(fixed)))
            return np.sort(np.concatenate([inner[strings], kept], axis=-1))

        evaluator = self._evaluator
        losses = (
            _Screen(evaluator, size).losses
            if isinstance(evaluator, Evaluator)
            else evaluator.losses
        )
        best, loss = self._search.run(
            lambda strings: losses(decode(strings)), size - len(fixed), len(inner), rng
        )
        knots = decode(best)
        if isinstance(evaluator, Polisher):  # which moves knots to places that are allowed
            knots = evaluator.fit(knots).knots
        return knots, loss


class _Screen:
    """Prices knots by their RSS, and checks for oscillation only those that beat the best yet."""

    def __init__(self, evaluator: Evaluator, size: int) -> None:
        self._evaluator, self._least = evaluator, np.inf
        self._batch = Batch.sized(evaluator.table, size + 2)

    def losses(self, candidates: Floats) -> Floats:
        losses = self._evaluator.losses(candidates, self._least * (1 - 1e-12), self._batch)
        self._least = min(self._least, losses[losses.argmin()])
        return losses

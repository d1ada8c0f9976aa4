"""The population of the search over sizes and numbers of states."""

import math
from collections.abc import Sequence

import numpy as np

from leanfit.core.arrays import Ints
from leanfit.narx.data.record import Record
from leanfit.narx.hidden import moves
from leanfit.narx.hidden.candidate import StateSpaceCandidate
from leanfit.narx.hidden.subspace import MAX_STATES, linear_models
from leanfit.narx.models.lags import Lags
from leanfit.narx.solver.elites import FormElites
from leanfit.narx.solver.refine import by_score, race, refine, screen
from leanfit.rbf.units import THREADED, Map, as_tasks
from leanfit.search.runner import Runner

_STEPS = 40  # of a full refinement
_HEAT = 5  # steps enough to rank new units
_TRIALS = 6  # places tried for a new unit
_PATIENCE = 3  # orders tried past the best linear one

# Work is budgeted in rough counts of operations, so that results repeat on any machine.
_AMPLE = 1e8  # in a step, past which a model gets fewer steps
_BUDGET = 5e8  # for breeding at effort 1 with a thousand samples, counting one step a child


class StateSpacePopulation(FormElites[StateSpaceCandidate]):
    """The best state-space model at each size, for `Memetic`. Each has states of its own."""

    # Under white input a misfitted sensor leaves white errors, so they say less of this form.
    patiences, margins = (6, 4), (4, 2)

    def __init__(
        self, record: Record, linear: Sequence[StateSpaceCandidate], runner: Runner, effort: float
    ) -> None:
        self.record, self.linear, self.runner = record, sorted(linear, key=by_score), runner
        self.elites = self.linear[:1]
        self._budget = _BUDGET * effort * max(record.rows / 1000, 1) ** 0.75

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        for size in range(len(self.elites), reach + 1):
            self.runner.report("growing the front with hidden states", size, reach + 1)
            threads: Map = self.runner.map if self._work(self.elites[-1]) > THREADED else map
            founders = self._founders(size, rng)
            child = race(self.record, founders, *self._steps(founders[0]), np.inf, threads)
            promising = size == 1 or child.score < self.losses.min()
            self.elites.append(self._reordered(child, rng) if promising else child)

    def tasks(self, sizes: Ints, rng: np.random.Generator) -> list[Ints]:
        if self._budget <= 0:
            return []
        bred = sizes[(sizes <= np.argmin(self.losses) + 1) & (sizes >= np.argmin(self.losses) - 1)]
        works = {size: self._work(self.elites[size]) for size in bred[::-1]}
        self._budget -= sum(works.values())
        return as_tasks(works)

    def _founders(self, size: int, rng: np.random.Generator) -> list[StateSpaceCandidate]:
        """Return starts with a unit more than the size below; for one unit, of several orders."""
        record = self.record
        if size > 1:
            return moves.grown(record, self.elites[size - 1], _TRIALS, rng)
        founders = [moves.resonator(record, self.linear[0].lags, rng) for _ in range(_TRIALS)]
        for parent in self.linear[:3]:
            founders += moves.grown(record, parent, _TRIALS // 2, rng)
        return founders

    def _child(self, size: int, rng: np.random.Generator) -> StateSpaceCandidate:
        record, elite, move = self.record, self.elites[size], rng.integers(4)
        if move == 0 and size + 1 < len(self.elites):
            rivals = [moves.without_unit(record, self.elites[size + 1], j) for j in range(size + 1)]
        elif move <= 1 and size:
            rivals = self._founders(size, rng)
        elif move == 2 and size:
            rest = moves.without_unit(record, elite, int(rng.integers(size)))
            rivals = moves.grown(record, screen(record, rest, _HEAT), _TRIALS, rng)
        else:
            return self._reordered(refine(record, elite, _STEPS), rng)
        child = race(record, rivals, *self._steps(elite), elite.score)
        return self._reordered(child, rng) if child.score < elite.score else child

    def _reordered(
        self, child: StateSpaceCandidate, rng: np.random.Generator
    ) -> StateSpaceCandidate:
        """Drop or add states for as long as that helps."""
        record, steps = self.record, self._steps(child)[1]
        while child.states > 1:
            fewer = refine(record, moves.without_state(record, child), steps, child.score)
            if fewer.score >= child.score:
                break
            child = fewer
        while child.states < MAX_STATES:
            more = refine(record, moves.with_state(record, child, rng), steps, child.score)
            if more.score < child.score:  # it may owe that only to the further steps
                child = min(child, refine(record, child, steps), key=by_score)
            if more.score >= child.score:
                break
            child = more
        return child

    def _steps(self, child: StateSpaceCandidate) -> tuple[int, int]:
        """Return the steps of a heat and of a final: fewer where they are dear."""
        share = min(max(_AMPLE / self._work(child), 0.5), 1)
        return math.ceil(share * _HEAT), math.ceil(share * _STEPS)

    def _work(self, elite: StateSpaceCandidate) -> float:
        """Return the work in a step: on the matrix, on the sensitivities, and in Python."""
        count = len(elite.parameters)
        return (
            self.record.rows * (count * (count * self.record.outputs + 4 * elite.matrix.size) + 1e4)
            + 7e6
        )


def linear_ladder(record: Record, lags: Lags) -> list[StateSpaceCandidate]:
    """Return refined linear models of rising order, until the score has clearly turned."""
    models: list[StateSpaceCandidate] = []
    for start in linear_models(record, lags):
        models.append(refine(record, moves.started(record, start), _STEPS // 2))
        if len(models) >= min(models, key=by_score).states + _PATIENCE:
            break
    return models

"""The population of the search over sizes and lags."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from leanfit.arrays import Floats, Ints
from leanfit.narx import moves
from leanfit.narx.record import Record
from leanfit.narx.refine import Candidate, refine
from leanfit.narx.structure import Structure
from leanfit.rbf.refine import Map
from leanfit.search.runner import Runner

_STEPS, _GLANCE = 24, 3  # of a full refinement, and of one that only ranks rivals
_RESEEDED = 3  # up to this size, every first guess at the lags gets a new try
_RIVALS = 14  # the most changes of lags that are tried at once
_CLOSE = 1.15  # a loss within this factor of the best is worth more work
_HORIZONS = (8, 16, 32, 64)
_SHOOTING = 0.4  # the share of children that are first refined on short runs

# Breeding is budgeted in rough counts of operations, so that results repeat on any machine.
_BUDGET = 2.5e9  # at effort 1, for a thousand samples
_CLIMB_WORK = 5e8  # for the changes of lags that one child tries


class Systems:
    """The best dynamic model at each size, for `Memetic`. Each has lags of its own."""

    patience = 20

    def __init__(self, record: Record, structure: Structure, runner: Runner, effort: float) -> None:
        self.record, self.structure, self.runner = record, structure, runner
        self.elites: list[Candidate] = []
        self._budget = _BUDGET * effort * max(record.rows / 1000, 1) ** 0.75

    @property
    def losses(self) -> Floats:
        return np.array([elite.loss for elite in self.elites])

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        for size in range(len(self.elites), reach + 1):
            self.runner.report("growing the front", size, reach + 1)
            rivals = moves.grown(self.record, self.elites[-1], 2, rng) if size else []
            if size <= _RESEEDED:
                seeds = self.structure.seeds()
                rivals += [moves.one_step(self.record, lags, size, rng) for lags in seeds]
            child = self._best(rivals, _STEPS // 3, self.runner.map)
            child = refine(self.record, child, _STEPS)
            self.elites.append(self._improved(child, rng, self.runner.map))

    def tasks(self, sizes: Ints, rng: np.random.Generator) -> list[Ints]:
        if self._budget <= 0:
            return []
        contested = sizes >= np.argmin(self.losses) - 2
        bred = sizes[contested | (rng.random(len(sizes)) < 0.25)][::-1]
        self._budget -= sum(self._work(self.elites[size]) for size in bred)
        return [np.array([size]) for size in bred]

    def breed(self, sizes: Ints, rng: np.random.Generator) -> list[Candidate]:
        return [self._child(int(size), rng) for size in sizes]

    def absorb(self, brood: list[Candidate]) -> None:
        for child in brood:
            if child.loss < self.elites[child.size].loss:
                self.elites[child.size] = child

    def _child(self, size: int, rng: np.random.Generator) -> Candidate:
        child = self._inherit(size, rng)
        # Short runs (multiple shooting) smooth out the minima that a drifting phase digs.
        short = self.record.restarted(int(rng.choice(_HORIZONS)))
        if rng.random() < _SHOOTING:
            child = refine(short, child, _STEPS // 2)
        child = refine(self.record, child, _STEPS)
        return self._improved(child, rng) if child.loss < _CLOSE * self.elites[size].loss else child

    def _inherit(self, size: int, rng: np.random.Generator) -> Candidate:
        """Return a start from a neighbouring size, a change to this one, or a new one-step fit."""
        record, elite, move = self.record, self.elites[size], rng.integers(9)
        if move < 2 and size + 1 < len(self.elites):
            return moves.pruned(record, self.elites[size + 1])
        if move < 4 and size:
            return moves.grown(record, self.elites[size - 1], 1, rng)[0]
        if move < 6 and size:
            rest = moves.without_unit(record, elite, int(rng.integers(size)))
            return moves.grown(record, refine(record, rest, _GLANCE), 1, rng)[0]
        if move < 8 and (others := self.structure.neighbours(record, elite)):
            return moves.relagged(record, elite, others[rng.integers(len(others))])
        guesses = [*self.structure.seeds(), *(other.lags for other in self.elites)]
        return moves.one_step(record, guesses[rng.integers(len(guesses))], size, rng)

    def _improved(self, child: Candidate, rng: np.random.Generator, map: Map = map) -> Candidate:
        """Drop what the units do not need, then change the lags for as long as that helps."""
        if child.size and (quiet := moves.silenced(self.record, child)):
            quiet = refine(self.record, quiet, 2 * _GLANCE)
            child = quiet if quiet.loss < 1.01 * child.loss else child
        tried, allowed = (
            {child.lags},
            int(np.clip(_CLIMB_WORK / self._work(child), 2, 20 * _RIVALS)),
        )
        for _ in range(3 if child.size else 20):
            others = [x for x in self.structure.neighbours(self.record, child) if x not in tried]
            others = [
                others[i]
                for i in rng.permutation(len(others))[: min(_RIVALS, allowed + 1 - len(tried))]
            ]
            if not others:
                break
            tried.update(others)
            rivals = [moves.relagged(self.record, child, lags) for lags in others]
            rival = self._best(rivals, _GLANCE if child.size else 2 * _GLANCE, map)
            if rival.loss < _CLOSE * child.loss:
                rival = refine(self.record, rival, _STEPS // 2)
            if rival.loss >= child.loss:
                break
            child = rival
        return child

    def _best(self, rivals: Iterable[Candidate], steps: int, map: Map) -> Candidate:
        refined = map(partial(refine, self.record, steps=steps), rivals)
        return min(refined, key=lambda rival: rival.loss)

    def _work(self, elite: Candidate) -> float:
        parameters = len(elite.fit.awake_part().parameters) + 2 * len(elite.lags.terms)
        return (self.record.rows + 2 * parameters) * (parameters + 60.0) ** 2 + 1e7

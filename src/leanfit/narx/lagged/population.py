"""The population of the search over sizes and lags."""

import math

import numpy as np

from leanfit.core.arrays import Ints
from leanfit.narx.data.record import Record
from leanfit.narx.data.structure import Structure
from leanfit.narx.lagged import moves
from leanfit.narx.lagged.candidate import LaggedCandidate
from leanfit.narx.lagged.hints import additions, removals
from leanfit.narx.models.lags import Lags
from leanfit.narx.solver.elites import FormElites
from leanfit.narx.solver.refine import race, refine, screen
from leanfit.rbf.units import THREADED, Map, as_tasks
from leanfit.search.runner import Runner

_STEPS = 24  # of a full refinement
_HEAT = 2  # steps enough to rank changes of lags
_AMPLE = 100  # parameters, past which steps are dear and a model gets fewer
_RESEEDED = 3  # up to this size, every first guess at the lags gets a new try
_RIVALS = 14  # the most changes of lags that are tried at once
_CLOSE = 1.15  # on other lags than the elite's, a score within this factor is worth more work
_HORIZONS = (8, 16, 32, 64)
_SHOOTING = 0.4  # the share of children that are first refined on short runs

# Work is budgeted in rough counts of operations, so that results repeat on any machine.
_BUDGET = 2.5e9  # for breeding at effort 1, with a thousand samples
_CLIMB_WORK = 5e8  # for the changes of lags that one child tries


class LaggedPopulation(FormElites[LaggedCandidate]):
    """The best lagged model at each size, for `Memetic`. Each has lags of its own."""

    patiences, margins = (10, 2), (4, 1)

    def __init__(self, record: Record, structure: Structure, runner: Runner, effort: float) -> None:
        self.record, self.structure, self.runner = record, structure, runner
        self.elites = []
        self._budget = _BUDGET * effort * max(record.rows / 1000, 1) ** 0.75

    def extend(self, reach: int, rng: np.random.Generator) -> None:
        for size in range(len(self.elites), reach + 1):
            self.runner.report("growing the front", size, reach + 1)
            founders = self._founders(size, rng)
            threads: Map = self.runner.map if self._work(founders[0]) > THREADED else map
            child = self._best(founders, _STEPS // 3, _STEPS, np.inf, threads)
            spare = size and self.best.is_white and child.score > self.best.score
            self.elites.append(child if spare else self._improved(child, rng, threads))

    def tasks(self, sizes: Ints, rng: np.random.Generator) -> list[Ints]:
        if self._budget <= 0:
            return []
        contested = sizes >= np.argmin(self.losses) - 2
        bred = sizes[contested | (rng.random(len(sizes)) < 0.25)][::-1]
        works = {size: self._work(self.elites[size]) for size in bred}
        self._budget -= sum(works.values())
        return as_tasks(works)

    def _founders(self, size: int, rng: np.random.Generator) -> list[LaggedCandidate]:
        """Return starts for a new size: the last elite with a unit more, and one-step fits."""
        record, founders, guesses = self.record, [], self.structure.seeds()
        if size:
            parent = self.elites[-1]
            hints = additions(record, self.structure, parent, pairs=size == 1)
            founders += moves.grown(record, parent, 2, rng)
            for other in moves.relagged(record, parent, hints[-1:]):
                founders += moves.grown(record, other, 1, rng)
            guesses += hints
        if size <= _RESEEDED:
            founders += [moves.one_step(record, lags, size, rng) for lags in guesses]
            if record.is_smoothed:  # noise in the lagged outputs hides a slow plant's order
                smoothed = record.with_outputs(record.smooth)
                founders += [moves.one_step(smoothed, lags, size, rng) for lags in guesses]
        return founders

    def _child(self, size: int, rng: np.random.Generator) -> LaggedCandidate:
        child, elite = self._inherit(size, rng), self.elites[size]
        if rng.random() < _SHOOTING:
            # Short runs (multiple shooting) smooth out the minima that a drifting phase digs.
            short = self.record.restarted(int(rng.choice(_HORIZONS)))
            child = screen(short, child, _afforded(child, _STEPS // 2))
        bar = elite.score * (1 if child.lags == elite.lags else _CLOSE)
        child = self._refined(child, _STEPS, bar)
        return self._improved(child, rng) if child.score < bar else child

    def _inherit(self, size: int, rng: np.random.Generator) -> LaggedCandidate:
        """Return a start from a neighbouring size, a change to this one, or a new one-step fit."""
        record, elite, move = self.record, self.elites[size], rng.integers(9)
        if move < 2 and size + 1 < len(self.elites):
            return moves.pruned(record, self.elites[size + 1])
        if move < 4 and size:
            return moves.grown(record, self.elites[size - 1], 1, rng)[0]
        if move < 6 and size:
            rest = moves.without_unit(record, elite, int(rng.integers(size)))
            return moves.grown(record, screen(record, rest, _HEAT + 1), 1, rng)[0]
        if move < 8 and (others := self._other_lags(elite, rng)):
            return moves.relagged(record, elite, [others[rng.integers(len(others))]])[0]
        guesses = [*self.structure.seeds(), *(other.lags for other in self.elites)]
        return moves.one_step(record, guesses[rng.integers(len(guesses))], size, rng)

    def _improved(
        self, child: LaggedCandidate, rng: np.random.Generator, map: Map = map
    ) -> LaggedCandidate:
        """Drop what the units do not need, then change the lags for as long as that helps."""
        if child.size and (fewer := moves.deactivated(self.record, child)):
            fewer = self._refined(fewer, _STEPS // 4, 1.01 * child.score)
            child = fewer if fewer.score < 1.01 * child.score else child
        tried, first = {child.lags}, _HEAT if child.size else 3 * _HEAT
        allowed = int(np.clip(_CLIMB_WORK / self._work(child), 2, 20 * _RIVALS))
        for _ in range(3 if child.size else 20):
            room = min(_RIVALS, allowed + 1 - len(tried))
            others = [lags for lags in self._other_lags(child, rng) if lags not in tried][:room]
            if not others:
                break
            tried.update(others)
            rivals = moves.relagged(self.record, child, others)
            rival = self._best(rivals, first, _STEPS // 2, child.score, map)
            if rival.score >= child.score:
                break
            child = rival
        return child

    def _other_lags(self, candidate: LaggedCandidate, rng: np.random.Generator) -> list[Lags]:
        """Return the lags that a candidate's errors hint at, then its neighbours, shuffled."""
        near = self.structure.neighbours(candidate.lags)
        shuffled = [near[i] for i in rng.permutation(len(near))]
        hints = removals(self.record, self.structure, candidate)
        hints += additions(self.record, self.structure, candidate)
        return list(dict.fromkeys(hints + shuffled))

    def _best(
        self, rivals: list[LaggedCandidate], first: int, steps: int, bar: float, map: Map
    ) -> LaggedCandidate:
        """Give each rival its `first` steps, refine the most promising, and return the best."""
        first = max(_afforded(rivals[0], first), _HEAT)
        return race(self.record, rivals, first, _afforded(rivals[0], steps), bar, map)

    def _refined(self, child: LaggedCandidate, steps: int, bar: float) -> LaggedCandidate:
        return refine(self.record, child, _afforded(child, steps), bar)

    def _work(self, elite: LaggedCandidate) -> float:
        """Return the work in a step: on the samples, on the matrix, and in Python."""
        count = len(elite.parameters) + 2 * len(elite.lags.terms)
        return 100.0 * self.record.rows * (count + 100) + 5 * count**2 * max(count, 160) + 7e6


def _afforded(candidate: LaggedCandidate, steps: int) -> int:
    """Return fewer steps for a large model. The next size goes on from where it stops."""
    share = _AMPLE / len(candidate.parameters)
    return math.ceil(steps * min(max(share, 0.25), 1))

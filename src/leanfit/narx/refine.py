"""Levenberg–Marquardt on the free-run error, under the networks' prior, and held-out error."""

from dataclasses import dataclass, replace

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.freerun import FreeRun
from leanfit.narx.kernels import Plant
from leanfit.narx.lags import Lags
from leanfit.narx.loss import EXACT, charged, correlation_time, expected_error, least_error
from leanfit.narx.record import STRETCHES, Record
from leanfit.rbf.units import StandardNetwork, reestimate

_UNIT_PRICE, _TERM_PRICE = 1.02, 1.01  # the factor by which each must lower the squared error
_ROUND = 3  # steps between estimates of the prior
_SETTLED = 0.1  # a gain, in variances of the noise, under which a step counts as idle
_NEGLIGIBLE = 3e-4  # the same as a share of the RSS, which matters more on a long record


@dataclass(frozen=True)
class Candidate:
    """A model in standard units. `fit` has the bias and every lagged value as its linear part."""

    lags: Lags
    fit: StandardNetwork
    loss: float = np.inf
    """What the search minimises; infinite until the model has been refined."""

    @property
    def size(self) -> int:
        return self.fit.size

    @property
    def price(self) -> float:
        """The factor on the squared error that makes a tie go to the simpler model."""
        return _UNIT_PRICE**self.size * _TERM_PRICE ** len(self.lags.terms)

    def changed(self, part: StandardNetwork, error: float) -> "Candidate":
        """Return this model with a new active part, and the mean squared error expected of it."""
        return Candidate(self.lags, self.fit.with_active_part(part), error * self.price)

    def run(self, record: Record) -> FreeRun:
        """Return this model's run on a record. Its parameters are those of the active part."""
        lags, fit = self.lags, self.fit
        plant = Plant(lags.array, fit.active.nonzero()[0], len(lags.by_signal[0]), *record.limits)
        return FreeRun(record, plant, fit.active_part.parameters)


def refine(record: Record, candidate: Candidate, steps: int, bar: float = np.inf) -> Candidate:
    """Return the candidate after at most this many steps, with its loss.

    One that at its present pace would not get its loss under `bar` is given up, with no loss.
    """
    run, part = _start(record, candidate)
    linear, gaps = run.linearise(), candidate.lags.gaps
    matrix, damping, gains = linear.gram(), part.damping, []
    for step in range(1, steps + 1):
        gain, damping = run.step(matrix, linear.pulls, part.penalties, damping)
        if gain:
            linear = run.linearise()
            matrix = linear.gram()
        gains.append(gain)
        if step == steps or (step > 1 and _idle(max(gains[-2:]), run, part)):
            break
        if step % _ROUND == 0:
            part = _reestimate(part, run, matrix, damping)
            pace = part.rss / (part.rss + sum(gains[-_ROUND:]) or 1.0)
            hope = least_error(part.rss * pace ** ((steps - step) / _ROUND), part, gaps)
            if hope * candidate.price > bar * record.rows:
                return replace(candidate, loss=np.inf)
    part = _reestimate(part, run, matrix, damping)
    return candidate.changed(part, expected_error(run, linear, matrix, part, gaps))


def glance(record: Record, candidate: Candidate, steps: int) -> Candidate:
    """Return the candidate after one step or more, with a rough loss good only for ranking."""
    run, part = _start(record, candidate)
    damping = part.damping
    for _ in range(steps):
        linear = run.linearise()
        matrix = linear.gram()
        gain, damping = run.step(matrix, linear.pulls, part.penalties, damping)
        if _idle(gain, run, part):
            break
    part = _reestimate(part, run, matrix, damping)
    return candidate.changed(part, charged(part.rss, part, candidate.lags.gaps) / record.rows)


def held_out_error(record: Record, candidate: Candidate, steps: int) -> float:
    """Return the mean squared free-run error on each stretch after refitting to the others."""
    first, part = candidate.run(record).linearise(), candidate.fit.active_part
    whole, total = first.gram(), 0.0
    for held in range(STRETCHES):
        # A refit moves little, so one matrix serves all its steps.
        run, matrix, damping = candidate.run(record), whole - first.gram(held), 1e-5
        for step in range(steps):
            pulls = run.linearise().pulls if step else first.pulls
            gain, damping = run.step(matrix, pulls, part.penalties, damping, held)
            if _idle(gain, run, part):
                break
        total += np.sum(run.errors[record.edges[held] : record.edges[held + 1]] ** 2)
    return total / record.rows


def _start(record: Record, candidate: Candidate) -> tuple[FreeRun, StandardNetwork]:
    run, part = candidate.run(record), candidate.fit.active_part
    noise = run.rss / record.rows * correlation_time(run.errors)
    return run, replace(part, noise=min(part.noise, noise + EXACT), damping=min(part.damping, 1e-2))


def _idle(gain: float, run: FreeRun, part: StandardNetwork) -> bool:
    return gain < _SETTLED * part.noise + _NEGLIGIBLE * run.rss


def _reestimate(
    part: StandardNetwork, run: FreeRun, matrix: Floats, damping: float
) -> StandardNetwork:
    part = part.stepped(run.parameters.copy(), run.rss, damping)
    rows, pace = run.record.rows, run.record.pace
    return reestimate(part, matrix, rows, pace, correlation_time(run.errors))

"""Levenberg–Marquardt on the free-run error, under the networks' prior, and held-out error.

A free run's errors are correlated in time, so they hold less evidence than their number suggests.
The noise that weighs them against the prior is therefore inflated by their correlation time.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.linalg import lapack

from leanfit.arrays import Floats
from leanfit.narx.freerun import FreeRun, Normal, Run
from leanfit.narx.lags import Lags
from leanfit.narx.record import STRETCHES, Record
from leanfit.rbf.refine import Fit, reestimate

EXACT = 1e-9
"""A mean squared error this small, in standard units, matches the data."""

_UNIT_PRICE, _TERM_PRICE = 1.02, 1.01  # the factor by which each must lower the squared error
_ROUND = 3  # steps between estimates of the prior
_SETTLED = 0.1  # a gain, in variances of the noise, under which a step counts as idle
_TRIES = 8
_LONGEST_CORRELATION = 200
_SEARCHED = 3.0  # the charge per degree of freedom, in a model that a search has picked
_PLAUSIBLE = 15.0  # per degree of freedom, the excess over the training error that counts in full
_GAP = 5.0  # the freedom in choosing a lag that stands apart from the others


@dataclass(frozen=True)
class Candidate:
    """A model in standard units. `fit` has the bias and every lagged value as its linear part."""

    lags: Lags
    fit: Fit
    loss: float = np.inf
    """What the search minimises; infinite until the model has been refined."""

    @property
    def size(self) -> int:
        return self.fit.size

    @property
    def price(self) -> float:
        """The factor on the squared error that makes a tie go to the simpler model."""
        return _UNIT_PRICE**self.size * _TERM_PRICE ** len(self.lags.terms)

    def start(self, record: Record) -> tuple[FreeRun, Run]:
        """Return this model's problem on a record, and its run."""
        problem = FreeRun(record, self.lags, self.fit)
        return problem, problem.run(problem.stabilised(self.fit.awake_part().parameters))


class _Step(NamedTuple):
    run: Run
    damping: float
    gain: float


def refine(record: Record, candidate: Candidate, steps: int) -> Candidate:
    """Return the candidate after at most this many steps, with its loss."""
    (problem, run), part = candidate.start(record), candidate.fit.awake_part()
    normal, everything = problem.linearise(run), np.ones(STRETCHES)
    noise = run.rss.sum() / record.rows * correlation_time(run.errors)
    part, idle = replace(part, noise=min(part.noise, noise + EXACT)), 0
    damping, penalties = min(part.damping, 1e-2), part.penalties()
    for step in range(1, steps + 1):
        run, damping, gain = _step(problem, run, normal, everything, penalties, damping)
        normal = problem.linearise(run) if gain else normal
        idle = idle + 1 if gain < _SETTLED * part.noise else 0
        if idle == 2 or step == steps:
            break
        if step % _ROUND == 0:
            part = _reestimate(record, part, run, normal)
            penalties = part.penalties()
    part = _reestimate(record, replace(part, damping=damping), run, normal)
    refined = Candidate(candidate.lags, candidate.fit.with_part(part))
    return replace(refined, loss=_expected_error(record, refined, run, normal) * refined.price)


def held_out_error(record: Record, candidate: Candidate, steps: int) -> float:
    """Return the mean squared free-run error on each stretch after refitting to the others."""
    (problem, whole), part = candidate.start(record), candidate.fit.awake_part()
    first, penalties, total = problem.linearise(whole), part.penalties(), 0.0
    for stretch, others in enumerate(1 - np.eye(STRETCHES)):
        run, damping = whole, 1e-5
        for step in range(steps):
            normal = problem.linearise(run) if step else first
            run, damping, gain = _step(problem, run, normal, others, penalties, damping)
            if gain < _SETTLED * part.noise:
                break
        total += run.rss[stretch]
    return total / record.rows


def correlation_time(errors: Floats) -> float:
    """Return how many errors are worth one independent one: 1 + 2 Σ their first correlations."""
    lags = int(np.clip(len(errors) // 8, 2, _LONGEST_CORRELATION))
    length = fft.next_fast_len(len(errors) + lags, real=True)
    covariances = fft.irfft(np.abs(fft.rfft(errors, length)) ** 2, length)[:lags]
    positive = np.logical_and.accumulate(covariances > 0)
    return 2 * float(covariances @ positive / covariances[0]) - 1 if positive[0] else 1.0


def solve(matrix: Floats, ridge: Floats | float, right: Floats) -> Floats:
    """Solve with a Gram matrix plus a diagonal. The answer is zero if they are singular."""
    shifted = matrix.copy()
    shifted.flat[:: len(matrix) + 1] += ridge + 1e-13 * matrix.diagonal()
    _, answer, failed = lapack.dposv(shifted.T, right, overwrite_a=True)
    return np.zeros_like(right) if failed else answer


def _step(
    problem: FreeRun, run: Run, normal: Normal, used: Floats, penalties: Floats, damping: float
) -> _Step:
    """Lower the penalised error on the `used` stretches, keeping the linear part stable."""

    def objective(run: Run) -> float:
        return float(used @ run.rss + penalties @ run.parameters**2)

    matrix = (used @ normal.matrices.reshape(STRETCHES, -1)).reshape(normal.matrices.shape[1:])
    pull, before = used @ normal.pulls - penalties * run.parameters, objective(run)
    scales, poles = (
        _scales(matrix, 1 + len(problem.lags.terms)),
        slice(1, 1 + len(problem.feedback)),
    )
    for _ in range(_TRIES):
        ridge = penalties + damping * scales
        move = solve(matrix, ridge, pull)
        if not problem.is_stable(run.parameters + move):
            ridge[poles] += 1e6 * scales[poles]  # hold the poles, so that the rest can still move
            move = solve(matrix, ridge, pull)
        if problem.is_stable(run.parameters + move):
            trial = problem.run(run.parameters + move)
            if (gain := before - objective(trial)) > 0:
                kept = min(gain / float(move @ pull + damping * scales @ move**2), 1.0)
                # Nielsen's rule: the better the promise was kept, the less damping.
                return _Step(trial, max(damping * max(0.2, 1 - (2 * kept - 1) ** 3), 1e-12), gain)
        damping *= 5
    return _Step(run, min(damping, 1e3), 0.0)


def _scales(matrix: Floats, terms: int) -> Floats:
    """Return Marquardt's diagonal, raised a little for parameters that have no effect yet."""
    scales = matrix.diagonal().copy()
    for group in (scales[:terms], scales[terms:]):
        group += 1e-3 * group.sum() / max(len(group), 1)
    return scales


def _reestimate(record: Record, part: Fit, run: Run, normal: Normal) -> Fit:
    part = replace(part.with_parameters(run.parameters), rss=float(run.rss.sum()))
    part = reestimate(part, normal.matrices.sum(axis=0), record.rows, record.pace)
    return replace(part, noise=part.noise * correlation_time(run.errors))


def _expected_error(record: Record, candidate: Candidate, run: Run, normal: Normal) -> float:
    """Estimate the mean squared error on another recording, from the linearised problem.

    Holding out each stretch is harsh on whatever a single event has taught, and a search among
    many models soon learns to please it. So it is averaged with an estimate like Mallows's: the
    training error, a charge for freedom, and the variance of the run on a different input.
    """
    fit, penalties = candidate.fit, candidate.fit.awake_part().penalties()
    held, others = fit.rss, np.tensordot(1 - np.eye(STRETCHES), normal.matrices, 1)
    for rest, own, pull in zip(others, *normal, strict=True):
        move = solve(rest, penalties, -pull)
        held += move @ own @ move - 2 * move @ pull if move.any() or not pull.any() else np.inf
    probe = FreeRun(record.probe, candidate.lags, fit)
    elsewhere = probe.linearise(probe.run(run.parameters)).matrices.sum(axis=0)
    variance = np.trace(solve(normal.matrices.sum(axis=0), penalties, elsewhere))
    gaps = sum(np.count_nonzero(np.diff(lags) > 1) for lags in candidate.lags.by_signal)
    held = tempered(held, fit)
    charged = tempered(fit.rss + fit.noise * abs(variance), fit)
    charged += fit.noise * _SEARCHED * (fit.freedom + _GAP * gaps)
    return max(float(np.sqrt(abs(held)) * np.sqrt(charged)) / record.rows, EXACT / 100)


def tempered(rss: float, fit: Fit) -> float:
    """Let an error count only logarithmically once it far exceeds what the fit's freedom explains.

    Such an error comes from one excursion to where there are no other data. No model predicts
    that, and it would drown the differences between models everywhere else.
    """
    excess, plausible = rss - fit.rss, _PLAUSIBLE * fit.freedom * fit.noise
    if not 0 < plausible < excess:
        return rss
    return fit.rss + plausible * (1 + float(np.log(excess / plausible)))

"""Refining a candidate by Levenberg–Marquardt, and racing several."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import TypeVar

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.data.record import Record
from leanfit.narx.solver.candidate import Candidate, Evidence
from leanfit.narx.solver.noise import EXACT, is_white
from leanfit.narx.solver.problem import RunProblem
from leanfit.narx.solver.score import freedom, optimism, price
from leanfit.rbf.units import Map

Form = TypeVar("Form", bound=Candidate)

by_score = attrgetter("score")

_ROUND = 3  # steps between estimates of the noise model and the prior
_SETTLED = 0.1  # a gain, in variances of the noise, under which a step counts as idle
_NEGLIGIBLE = 3e-4  # the same as a share of the RSS, which matters more on a long record


def refine(record: Record, candidate: Form, steps: int, bar: float = np.inf) -> Form:
    """Return the candidate after at most this many steps, with its score.

    One that at its present pace would not get its score under `bar` is given up, with no score.
    """
    candidate, problem = _descend(record, candidate, steps, bar)
    if candidate.score >= bar:
        return replace(candidate, score=np.inf)
    white = is_white(problem.run.errors, record.rows)
    score, time = candidate.score * optimism(problem), problem.correlation_time
    return replace(candidate, score=score, correlation_time=time, is_white=white)


def screen(record: Record, candidate: Form, steps: int) -> Form:
    """Return the candidate after a few steps, scored on its training error: good only to rank."""
    return _descend(record, candidate, steps, np.inf)[0]


def _descend(record: Record, candidate: Form, steps: int, bar: float) -> tuple[Form, RunProblem]:
    problem, gains = RunProblem(record, candidate), []
    for step in range(1, steps + 1):
        gains.append(problem.step(moments := problem.moments()))
        if step == steps or (step > 1 and is_idle(problem, max(gains[-2:]))):
            break
        if step % _ROUND == 0:
            candidate = _updated(candidate, problem, moments)
            rss = candidate.loss * problem.residuals.size
            pace = rss / (rss + sum(gains[-_ROUND:]) or 1.0)
            if candidate.score * pace ** ((steps - step) / _ROUND) > bar:
                return candidate, problem
    return _updated(candidate, problem, moments), problem


def is_idle(problem: RunProblem, gain: float) -> bool:
    """Say whether a step that gained this much was not worth taking."""
    rss = float(np.vdot(problem.residuals, problem.residuals))
    return gain < _SETTLED * problem.variance + _NEGLIGIBLE * rss


def _updated(candidate: Form, problem: RunProblem, moments: Floats) -> Form:
    """Estimate the noise model and the prior again, and return the problem's candidate."""
    problem.reweigh()
    record, gram, loss = problem.record, np.ascontiguousarray(moments[:-1, :-1]), problem.loss
    errors = record.rows * record.outputs
    evidence = Evidence(gram, loss * errors, problem.correlation_time)
    candidate = candidate.refitted(record, problem.run.parameters, evidence)
    problem.precisions = candidate.precisions
    count = freedom(problem, gram)
    score = max(loss, EXACT) * price(candidate.parts, count, errors)
    return replace(candidate, damping=problem.damping, freedom=count, loss=loss, score=score)


def race(
    record: Record, rivals: Sequence[Form], first: int, steps: int, bar: float, map: Map = map
) -> Form:
    """Give each rival its `first` steps, refine the most promising quarter, and return the best."""
    ranked = sorted(map(partial(screen, record, steps=first), rivals), key=by_score)
    finalists = ranked[: 1 + len(ranked) // 4]
    return min(map(partial(refine, record, steps=steps, bar=bar), finalists), key=by_score)

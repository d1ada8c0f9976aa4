"""The free run's error on stretches of time that a refit has not seen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.data.record import FOLDS, Record
from leanfit.narx.solver.candidate import Candidate
from leanfit.narx.solver.noise import EXACT, correlation_time
from leanfit.narx.solver.problem import RunProblem
from leanfit.narx.solver.refine import is_idle


class HeldOut(NamedTuple):
    """What the errors on all the folds show."""

    mean_squares: Floats
    """Of each output's free run."""
    correlation_time: float
    """Of the prediction errors."""

    @property
    def error(self) -> float:
        """The outputs' mean squared error."""
        return float(self.mean_squares.mean()) + EXACT


def held_out(record: Record, candidate: Candidate, steps: int) -> HeldOut:
    """Return the errors on each fold after this many steps without it."""
    candidate = replace(candidate, damping=1e-5)
    errors, residuals = np.zeros((2, len(record.ages), record.outputs))
    by_fold = RunProblem(record, candidate).moments_by_fold()
    for fold in range(FOLDS):
        problem = RunProblem(record, candidate, held := record.folds == fold)
        for step in range(steps):
            moments = problem.moments() if step else np.delete(by_fold, fold, axis=0).sum(axis=0)
            if is_idle(problem, problem.step(moments)):
                break
        errors[held], residuals[held] = problem.run.errors[held], problem.residuals[held]
    return HeldOut(np.sum(errors**2, axis=0) / record.rows, correlation_time(residuals))

"""The free run's error on stretches of time that a refit has not seen."""

from dataclasses import replace

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.data.record import FOLDS, Record
from leanfit.narx.solver.candidate import Candidate
from leanfit.narx.solver.problem import RunProblem
from leanfit.narx.solver.refine import is_idle


def held_out(record: Record, candidate: Candidate, steps: int) -> Floats:
    """Return each output's mean squared error on the folds, after these steps without each."""
    whole, squares = RunProblem(record, replace(candidate, damping=1e-5)), np.zeros(record.outputs)
    by_fold = whole.moments_by_fold()
    for fold in range(FOLDS):
        problem = whole.without(held := record.folds == fold)
        for step in range(steps):
            moments = problem.moments() if step else np.delete(by_fold, fold, axis=0).sum(axis=0)
            if is_idle(problem, problem.step(moments)):
                break
        squares += np.sum(problem.run.errors[held] ** 2, axis=0)
    return squares / record.rows

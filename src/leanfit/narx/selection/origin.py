"""Dropping an offset that only a disturbance has put there.

A slow disturbance hardly averages out, and its mean passes for an offset of the plant. Many plants
are logged as deviations, and rest at zero when their inputs do. So the offset is treated like any
other parameter: it stays only if BIC finds it worth its place.
"""

from dataclasses import replace

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.data.record import Record
from leanfit.narx.solver.candidate import Candidate
from leanfit.narx.solver.problem import RunProblem
from leanfit.rbf.units import solve

_STIFFNESS = 1e4  # the weight of resting at the origin, against all the data


def through_origin(record: Record, candidate: Candidate, origin: Floats) -> Candidate:
    """Return the candidate made to rest at `origin`, a value per signal, if the data allow it."""
    inputs = origin[record.outputs :]
    if ((inputs < record.inputs.min(axis=1)) | (inputs > record.inputs.max(axis=1))).any():
        return candidate
    signals = np.repeat(origin[:, None], len(record.ages), axis=1)
    rest = replace(record, signals=signals, smooth=signals[: record.outputs], noise_order=0)
    unsettled = np.arange(len(record.ages)) != record.ages.argmax()
    problem = RunProblem(record, candidate)
    at_rest = RunProblem(rest, candidate).without(unsettled).moments()
    gram = problem.moments()[:-1, :-1]
    at_rest *= _STIFFNESS * gram.trace() / (at_rest[:-1, :-1].trace() or 1.0)
    move = solve(
        gram + at_rest[:-1, :-1], problem.penalties + 1e-11 * gram.diagonal(), at_rest[-1, :-1]
    )
    moved = candidate.with_parameters(problem.simulator.stabilised(candidate.parameters + move))
    rise = record.rows * np.log(RunProblem(record, moved).loss / problem.loss)
    return moved if rise < np.log(record.rows * record.outputs) else candidate

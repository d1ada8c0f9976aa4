"""Banded quadratic and linear programmes, by Mehrotra's interior-point method.

An iteration is one banded factorisation and their number hardly depends on the problem, so the
cost is linear in the knots. An active set would cost their cube.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import allocating, helper
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats
from leanfit.spline.solvers.constrained.band import (
    BandLayout,
    add,
    dot,
    factorise,
    substitute,
    subtract_product,
)
from leanfit.spline.solvers.constrained.conditions import Conditions

ROUND_OFF = 1e-14
_ITERATIONS = 50
# Rows of the working array, which has a column per condition.
_SLACK, _DUAL, _INFEASIBILITY, _TARGET, _SLACK_STEP, _DUAL_STEP, _INVERSE = range(7)


class Programme(NamedTuple):
    """Minimise ½·vᵀ·matrix·v − vector·v. After the unknowns, v holds the worst error.

    The matrix's last rows, and the vector's, are the equalities.
    """

    band: BandLayout
    matrix: Floats
    vector: Floats
    unknowns: int


@helper
def excess(conditions: Conditions, row: int, v: Floats, unknowns: int) -> float:
    """Return by how much `v` satisfies a condition."""
    start, first = row * conditions.width, conditions.first[row]
    left = dot(conditions.values, start, v, first, conditions.extent[row])
    return left + conditions.lift[row] * v[unknowns] - conditions.bound[row]


@allocating
def minimise(
    programme: Programme, conditions: Conditions, v: Floats, scale: float, precision: float
) -> bool:
    """Improve `v` until the objective is within ``precision × scale``. Return if it is feasible."""
    rows, size = conditions.used[0], len(v)
    work, factor = np.empty((7, rows)), np.empty(programme.band.entries)
    slack, dual, descent, step = work[_SLACK], work[_DUAL], np.empty(size), np.empty(size)
    _start(programme, conditions, v, scale, work)
    remaining = 1.0  # the share of the first infeasibility that is left
    for _ in range(_ITERATIONS):
        gap = dot(slack, 0, dual, 0, rows)
        if (gap <= precision * scale and remaining <= precision) or not gap > 1e-30 * scale:
            break
        _linearise(programme, conditions, v, work, factor, descent)
        length = 0.0
        for corrector in range(2):
            if corrector:
                _centre(work, length, gap)
            copy(step, descent)
            length = _direct(programme, conditions, factor, work, step)
        length = min(1.0, 0.995 * length)
        if not length > 1e-8:
            break
        add(v, 0, step, 0, programme.unknowns + 1, length)
        add(slack, 0, work[_SLACK_STEP], 0, rows, length)
        add(dual, 0, work[_DUAL_STEP], 0, rows, length)
        remaining *= 1 - length
    return remaining <= max(precision, 1e-7)


@helper
def _start(
    programme: Programme, conditions: Conditions, v: Floats, scale: float, work: Floats
) -> None:
    """Start well inside, with every slack at least of the size of the worst violation."""
    rows, unknowns, band = work.shape[1], programme.unknowns, programme.band
    violation, curvature = 0.3 * v[unknowns], 0.0
    for row in range(rows):
        start, count = row * conditions.width, conditions.extent[row]
        norm = np.sqrt(dot(conditions.values, start, conditions.values, start, count)) + 1e-6
        work[_SLACK, row], work[_TARGET, row] = excess(conditions, row, v, unknowns), norm
        violation = max(violation, -work[_SLACK, row] / norm)
    for i in range(unknowns):
        curvature += programme.matrix[band.offsets[i] + i] / unknowns
    product = max(scale / rows if v[unknowns] else 0.0, 0.3 * min(curvature, 1.0) * violation**2)
    for row in range(rows):
        work[_SLACK, row] = max(work[_SLACK, row], violation * work[_TARGET, row])
        work[_DUAL, row] = product / work[_SLACK, row]


@helper
def _linearise(
    programme: Programme,
    conditions: Conditions,
    v: Floats,
    work: Floats,
    factor: Floats,
    descent: Floats,
) -> None:
    """Factorise Newton's matrix, and find the descent direction and each row's infeasibility."""
    band, unknowns, values = programme.band, programme.unknowns, conditions.values
    copy(factor, programme.matrix)
    copy(descent, programme.vector)
    subtract_product(band, programme.matrix, v, descent)
    for row in range(work.shape[1]):
        work[_INFEASIBILITY, row] = excess(conditions, row, v, unknowns) - work[_SLACK, row]
        work[_TARGET, row], work[_INVERSE, row] = 0.0, 1 / work[_SLACK, row]
        weight, start = work[_DUAL, row] * work[_INVERSE, row], row * conditions.width
        first, count = conditions.first[row], conditions.extent[row]
        for i in range(count):
            if values[start + i]:
                entry = band.offsets[first + i] + first
                add(factor, entry, values, start, i + 1, weight * values[start + i])
        if conditions.lift[row]:
            add(factor, band.offsets[unknowns] + first, values, start, count, weight)
            factor[band.offsets[unknowns] + unknowns] += weight
    factorise(band, factor, unknowns + 1)


@helper
def _direct(
    programme: Programme, conditions: Conditions, factor: Floats, work: Floats, step: Floats
) -> float:
    """Find the step towards slack × dual = aim. Return how far along it both stay positive."""
    unknowns, steepest = programme.unknowns, 1e-3
    for row in range(work.shape[1]):
        force = (work[_TARGET, row] - work[_DUAL, row] * work[_INFEASIBILITY, row]) * work[
            _INVERSE, row
        ]
        first, count = conditions.first[row], conditions.extent[row]
        add(step, first, conditions.values, row * conditions.width, count, force)
        step[unknowns] += conditions.lift[row] * force
    substitute(programme.band, factor, step)
    for row in range(work.shape[1]):
        dual, inverse = work[_DUAL, row], work[_INVERSE, row]
        slack_step = excess(conditions, row, step, unknowns) + conditions.bound[row]
        slack_step += work[_INFEASIBILITY, row]
        dual_step = (work[_TARGET, row] - dual * slack_step) * inverse - dual
        work[_SLACK_STEP, row], work[_DUAL_STEP, row] = slack_step, dual_step
        steepest = max(steepest, max(-slack_step * inverse, -dual_step / dual))
    return 1 / steepest


@helper
def _centre(work: Floats, length: float, gap: float) -> None:
    """Aim the corrector: the further the predictor got, the nearer to zero."""
    rows, length, predicted = work.shape[1], min(length, 1.0), 0.0
    for row in range(rows):
        slack = work[_SLACK, row] + length * work[_SLACK_STEP, row]
        predicted += slack * (work[_DUAL, row] + length * work[_DUAL_STEP, row])
    aim = (predicted / gap) ** 2 * predicted / rows
    for row in range(rows):
        work[_TARGET, row] = aim - length * work[_SLACK_STEP, row] * work[_DUAL_STEP, row]

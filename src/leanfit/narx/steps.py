"""A Levenberg–Marquardt step on the free-run error that keeps the linear part stable, compiled."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import allocating, helper, kernel
from leanfit.compiled.vectors import add, copy, dot
from leanfit.core.arrays import Floats
from leanfit.narx.kernels import Plant, Run, Samples, depth, simulate
from leanfit.rbf.units import algebra

_TRIES = 8


class _Quadratic(NamedTuple):
    """The quadratic that stands for the penalised error near `start`."""

    start: Floats
    matrix: Floats
    pull: Floats
    penalties: Floats
    scales: Floats
    """What the damping multiplies."""


@kernel
def rerun(plant: Plant, samples: Samples, run: Run) -> None:
    """Bring a run up to date with its parameters, first drawing in the poles if it is unstable."""
    shrink = 1e-6
    while not _is_stable(plant, run.parameters):
        for k in range(plant.order):
            run.parameters[1 + k] *= np.exp(-shrink * plant.terms[k, 1])
        shrink *= 2
    simulate(plant, run.parameters, run.signals, samples.free)
    for t in range(len(run.errors)):
        run.errors[t] = samples.measured[t] - run.signals[0, t]


@kernel
def step(
    plant: Plant,
    samples: Samples,
    run: Run,
    matrix: Floats,
    pulls: Floats,
    penalties: Floats,
    damping: float,
    held: int,
) -> tuple[float, float]:
    """Lower the run's penalised error outside the stretch `held` (−1 for none), in place.

    `matrix` and `pulls` are SᵀS on the other stretches, and Sᵀ·errors for every stretch. Returns
    the gain, and the damping for the next step.
    """
    parameters, count = run.parameters, len(run.parameters)
    start, pull, move = np.empty(count), np.empty(count), np.empty(count)
    before, scales = _objective(samples, run, penalties, held), _marquardt(plant, matrix)
    for p in range(count):
        start[p], pull[p] = parameters[p], -penalties[p] * parameters[p]
    for stretch in range(len(pulls)):
        add(pull, 1.0 * (stretch != held), pulls[stretch])
    for _ in range(_TRIES):
        if _stable_move(plant, _Quadratic(start, matrix, pull, penalties, scales), damping, move):
            promise = dot(move, pull)
            for p in range(count):
                parameters[p] = start[p] + move[p]
                promise += damping * scales[p] * move[p] * move[p]
            rerun(plant, samples, run)
            gain = before - _objective(samples, run, penalties, held)
            if gain > 0:
                # Nielsen's rule: the better the promise was kept, the less damping.
                kept = 2 * min(gain / promise, 1.0) - 1
                return gain, max(damping * max(0.2, 1 - kept * kept * kept), 1e-12)
        damping *= 5
    copy(parameters, start)
    rerun(plant, samples, run)
    return 0.0, min(damping, 1e3)


@allocating
def _stable_move(plant: Plant, local: _Quadratic, damping: float, move: Floats) -> bool:
    """Set `move` to the quadratic's damped minimum. Return whether the plant is stable there."""
    start, matrix, pull, penalties, scales = local
    ridge, end, factor = np.empty(len(move)), np.empty(len(move)), np.empty(matrix.shape)
    for stiffness in (0.0, 1e6):  # the second holds the poles, so that the rest can still move
        for p in range(len(move)):
            ridge[p] = penalties[p] + (damping + stiffness * (0 < p <= plant.order)) * scales[p]
        algebra.add_ridge(matrix, ridge, algebra.ROUND_OFF, factor)
        if not algebra.factorise(factor):
            return False
        copy(move, pull)
        algebra.forward_solve(factor, move)
        algebra.back_solve(factor, move)
        copy(end, start)
        add(end, 1.0, move)
        if _is_stable(plant, end):
            return True
    return False


@allocating
def _is_stable(plant: Plant, parameters: Floats) -> bool:
    """Say whether the linear part decays, by the Schur–Cohn test. Then no run can diverge."""
    longest = depth(plant)
    a = np.zeros(longest + 1)
    for k in range(plant.order):
        a[plant.terms[k, 1]] = -parameters[1 + k]
    for m in range(longest, 0, -1):
        reflection = a[m]
        if not abs(reflection) < 1.0:
            return False
        for i in range(1, m // 2 + 1):
            low, high, shrink = a[i], a[m - i], 1 - reflection * reflection
            a[i], a[m - i] = (low - reflection * high) / shrink, (high - reflection * low) / shrink
    return True


@helper
def _objective(samples: Samples, run: Run, penalties: Floats, held: int) -> float:
    total = 0.0
    for stretch in range(len(samples.edges) - 1):
        errors = run.errors[samples.edges[stretch] : samples.edges[stretch + 1]]
        total += dot(errors, errors) if stretch != held else 0.0
    for p in range(len(penalties)):
        total += penalties[p] * run.parameters[p] * run.parameters[p]
    return total


@allocating
def _marquardt(plant: Plant, matrix: Floats) -> Floats:
    """Return the diagonal, raised a little for parameters that have no effect yet."""
    scales, linear = np.empty(len(matrix)), 1 + len(plant.terms)
    for start, stop in ((0, linear), (linear, len(matrix))):
        total = 0.0
        for p in range(start, stop):
            total += matrix[p, p]
        for p in range(start, stop):
            scales[p] = matrix[p, p] + 1e-3 * total / (stop - start)
    return scales

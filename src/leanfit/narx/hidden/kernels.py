"""The sensitivities of a state-space model's free run, compiled."""

import numpy as np

from leanfit.compiled import lapack
from leanfit.compiled.jit import helper, kernel
from leanfit.compiled.vectors import add, copy, dot
from leanfit.core.arrays import Floats, Ints
from leanfit.narx.models.statespace_kernels import System, linearise, tanh
from leanfit.narx.solver.candidate import STEEPEST


@kernel
def differentiate(
    system: System,
    regressors: Floats,
    clock: Ints,
    features: Floats,
    carried: Floats,
    rows: Floats,
) -> None:
    """Fill `rows` with the outputs' sensitivities, by the chain rule through time.

    The parameters are the matrix, the directions, the units, and the map from `features` to the
    first states of each run that begins here. `carried` holds the states' own sensitivities, from
    one call to the next.
    """
    (states, count), (height, width) = carried.shape, system.matrix.shape
    slopes, result = np.empty((height, states)), np.empty((height, count))
    inner, run = np.empty(system.directions.size + system.units.size), 0
    for t in range(len(clock)):
        if clock[t] == 0:
            _restart(features[run], rows.shape[2] - 1, carried)
            run += 1
        if clock[t] < 0:
            continue
        linearise(system, regressors[t], slopes)
        _multiply(slopes, carried, result)
        for i in range(height):
            add(result[i, i * width : (i + 1) * width], 1.0, regressors[t])
        for channel in range(len(system.directions)):
            _differentiate_channel(system, channel, regressors[t], inner)
            for i in range(height):
                effect = system.matrix[i, width - len(system.directions) + channel]
                add(result[i, height * width : height * width + len(inner)], effect, inner)
        for i in range(states):
            for p in range(count):
                carried[i, p] = min(max(result[i, p], -STEEPEST), STEEPEST)
        for i in range(height - states):
            output = dot(system.matrix[states + i], regressors[t])
            live = 1.0 * (system.limits[i, 0] < output < system.limits[i, 1])
            for p in range(rows.shape[2] - 1):
                rows[t, i, p] = live * result[states + i, p]


@helper
def _multiply(left: Floats, right: Floats, out: Floats) -> None:
    (rows, inner), columns, plain = left.shape, right.shape[1], lapack.PLAIN
    lapack.dgemm(
        (plain, plain, columns, rows, inner, 1.0, right, columns, left, inner, 0.0, out, columns)
    )


@helper
def _restart(features: Floats, count: int, carried: Floats) -> None:
    states = len(carried)
    for i in range(states):
        for p in range(carried.shape[1]):
            carried[i, p] = 0.0
        copy(carried[i, count - (states - i) * len(features) :], features)


@helper
def _differentiate_channel(system: System, channel: int, regressors: Floats, out: Floats) -> None:
    """Set `out` to the derivatives of a channel's value by all the directions and the units."""
    length, along = system.directions.shape[1], dot(system.directions[channel], regressors)
    for p in range(len(out)):
        out[p] = 0.0
    for j in range(len(system.units)):
        if system.channels[j] == channel:
            value = tanh(system.units[j, 1] * along + system.units[j, 2])
            slope, at = system.units[j, 0] * (1 - value * value), system.directions.size + 3 * j
            out[at], out[at + 1], out[at + 2] = value, slope * along, slope
            direction = out[channel * length : (channel + 1) * length]
            add(direction, slope * system.units[j, 1], regressors)

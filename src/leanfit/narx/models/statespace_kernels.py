"""A state-space model's free run and its Kalman filter, compiled.

One sample's `regressors` are the states, the lagged inputs, a one, and the channels' values.
"""

from typing import NamedTuple

import numpy as np

from leanfit.compiled import lanes
from leanfit.compiled.jit import allocating, helper, inlined, large_kernel
from leanfit.compiled.vectors import add, copy, dot
from leanfit.core.arrays import Floats, Ints
from leanfit.narx.models.lags import Lags


class System(NamedTuple):
    """A state-space model's numbers."""

    matrix: Floats
    """From the regressors to the next states and the outputs."""
    directions: Floats
    """A row per channel: the combination of states and lagged inputs that it reads."""
    units: Floats
    """A row (weight, scale, shift) per unit."""
    channels: Ints
    """The channel of each unit."""
    limits: Floats
    """A row (floor, ceiling) per output."""


def regressors_for(lags: Lags, signals: Floats, states: int, channels: int) -> Floats:
    """Return a row of regressors per sample, with the lagged inputs and the one filled in."""
    design, one = lags.design(signals, lags.memory), states + len(lags.terms)
    regressors = np.zeros((signals.shape[1], one + 1 + channels))
    regressors[lags.memory :, states:one], regressors[lags.memory :, one] = design[1:].T, 1.0
    return regressors


@inlined
def tanh(values: lanes.Lanes) -> lanes.Lanes:
    """Return tanh by one exponential."""
    return 1.0 - 2.0 / (1.0 + lanes.exp(lanes.clip(values + values, -50.0, 50.0)))


class SystemLanes(NamedTuple):
    """A `System` laid out for lanes, with a workspace."""

    matrix: Floats
    """A row for each state and lagged input, the one, and each unit: its effects."""
    arguments: Floats
    """A row for each state and lagged input, and the one: its share in each unit's argument."""
    values: Floats
    """The units' values at the last sample."""
    result: Floats
    """The next states, and the unclipped outputs."""


@allocating
def in_lanes(system: System) -> SystemLanes:
    """Lay out a system."""
    (height, _), length, size = system.matrix.shape, system.directions.shape[1], len(system.units)
    matrix = lanes.workspace(length + size + 2, height, system.matrix)
    arguments = lanes.workspace(length + 2, size, system.matrix)
    for i in range(height):
        for k in range(length + 1):
            matrix[k, i] = system.matrix[i, k]
    for j in range(size):
        channel, arguments[length, j] = system.channels[j], system.units[j, 2]
        for k in range(length):
            arguments[k, j] = system.units[j, 1] * system.directions[channel, k]
        for i in range(height):
            matrix[length + 1 + j, i] = system.units[j, 0] * system.matrix[i, length + 1 + channel]
    return SystemLanes(matrix[:-1], arguments[:-1], arguments[-1, :size], matrix[-1, :height])


@inlined
def combine(factors: Floats, rows: Floats, start: int, total: lanes.Lanes) -> lanes.Lanes:
    """Return `total` plus the lanes of each row from `start` on, times that row's factor."""
    for k in range(len(rows) - 1, -1, -1):  # backwards, since the states are the last to be known
        total = total + factors[k] * lanes.load(rows[k], start)
    return total


@inlined
def advance(columns: SystemLanes, regressors: Floats) -> None:
    """Compute the units' values and the result, from one sample's regressors."""
    matrix, arguments, values, result = columns
    known, zeros = len(arguments), lanes.full(matrix, 0.0)
    for j in range(0, len(values), lanes.width(matrix)):
        lanes.store(values, j, tanh(combine(regressors, arguments, j, zeros)))
    for i in range(0, len(result), lanes.width(matrix)):
        linear = combine(regressors, matrix[:known], i, zeros)
        lanes.store(result, i, combine(values, matrix[known:], i, linear))


@helper
def linearise(columns: SystemLanes, out: Floats) -> None:
    """Set `out` to the derivatives of the last result by the states that it came from."""
    matrix, arguments, values, _ = columns
    for i in range(len(out)):
        for k in range(out.shape[1]):
            out[i, k] = matrix[k, i]
        for j in range(len(values)):
            slope = matrix[len(arguments) + j, i] * (1 - values[j] * values[j])
            for k in range(out.shape[1]):
                out[i, k] += slope * arguments[k, j]


@large_kernel
def simulate(system: System, clock: Ints, starts: Floats, regressors: Floats, y: Floats) -> None:
    """Fill in `regressors` and `y`. Wherever `clock` is 0, a run begins at the next of `starts`."""
    columns, states, run = in_lanes(system), starts.shape[1], 0
    first, result = len(columns.arguments), columns.result
    for t in range(len(clock)):
        if clock[t] == 0:
            copy(result, starts[run])
            run += 1
        if clock[t] >= 0:
            copy(regressors[t], result[:states])
            advance(columns, regressors[t])
            for c in range(first, regressors.shape[1]):
                regressors[t, c] = 0.0
            for j in range(len(system.units)):
                regressors[t, first + system.channels[j]] += system.units[j, 0] * columns.values[j]
            for i in range(y.shape[1]):
                y[t, i] = min(max(result[states + i], system.limits[i, 0]), system.limits[i, 1])


@large_kernel
def observe(system: System, variances: Floats, y: Floats, regressors: Floats) -> None:
    """Fill in the states, each estimated from the outputs before it by an extended Kalman filter.

    It starts from states of mean 0 and covariance I. `variances` are those of the noise on each
    next state and each output. `regressors` must have one row more than `y`.
    """
    count, states = len(variances), len(variances) - y.shape[1]
    columns = in_lanes(system)
    mean, joint, gain = columns.result, np.zeros((count, count)), np.zeros(count)
    slopes, spread = np.zeros((count, states)), np.zeros((count, states))
    for i in range(states):
        joint[i, i], regressors[0, i] = 1.0, 0.0
    for t in range(len(y)):
        advance(columns, regressors[t])
        linearise(columns, slopes)
        for i in range(count):
            for k in range(states):
                spread[i, k] = dot(slopes[i], joint[k])
        for i in range(count):
            for k in range(i + 1):
                joint[i, k] = joint[k, i] = dot(spread[i], slopes[k])
            joint[i, i] += variances[i]
        for i in range(states, count):  # condition on one output at a time
            floor, ceiling = system.limits[i - states, 0], system.limits[i - states, 1]
            measured = y[t, i - states]
            if (measured <= floor and mean[i] <= floor) or (ceiling <= min(measured, mean[i])):
                continue  # saturated, as expected
            copy(gain, joint[i])
            add(mean, (measured - mean[i]) / gain[i], gain)
            for k in range(count):
                add(joint[k], -gain[k] / gain[i], gain)
        copy(regressors[t + 1], mean[:states])

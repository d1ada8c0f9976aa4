"""A state-space model's free run and its Kalman filter, compiled.

One sample's `regressors` are the states, the lagged inputs, a one, and the channels' values.
"""

import math
from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, kernel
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
    design = np.roll(lags.design(signals, lags.memory), -1, axis=0)
    regressors = np.zeros((signals.shape[1], states + len(design) + channels))
    regressors[lags.memory :, states : states + len(design)] = design.T
    return regressors


@helper
def tanh(value: float) -> float:
    """Return tanh by one exponential, which is several times quicker than libm's own."""
    return 1 - 2 / (1 + math.exp(min(2 * value, 50.0)))


@helper
def advance(system: System, regressors: Floats, out: Floats) -> None:
    """Fill in the channels' values, and set `out` to the next states and the unclipped outputs."""
    values = regressors[system.directions.shape[1] + 1 :]
    for channel in range(len(values)):
        along, total = dot(system.directions[channel], regressors), 0.0
        for j in range(len(system.units)):
            if system.channels[j] == channel:
                total += system.units[j, 0] * tanh(system.units[j, 1] * along + system.units[j, 2])
        values[channel] = total
    for i in range(len(out)):
        out[i] = dot(system.matrix[i], regressors)


@helper
def linearise(system: System, regressors: Floats, out: Floats) -> None:
    """Set `out` to the derivatives of the next states and the outputs by the present states."""
    first = system.directions.shape[1] + 1
    for i in range(len(out)):
        copy(out[i], system.matrix[i])
    for channel in range(len(system.directions)):
        along, slope = dot(system.directions[channel], regressors), 0.0
        for j in range(len(system.units)):
            if system.channels[j] == channel:
                value = tanh(system.units[j, 1] * along + system.units[j, 2])
                slope += system.units[j, 0] * system.units[j, 1] * (1 - value * value)
        for i in range(len(out)):
            add(out[i], slope * system.matrix[i, first + channel], system.directions[channel])


@kernel
def simulate(system: System, clock: Ints, starts: Floats, regressors: Floats, y: Floats) -> None:
    """Fill in `regressors` and `y`. Wherever `clock` is 0, a run begins at the next of `starts`."""
    states, run, result = starts.shape[1], 0, np.empty(len(system.matrix))
    for t in range(len(clock)):
        if clock[t] == 0:
            copy(result, starts[run])
            run += 1
        if clock[t] >= 0:
            copy(regressors[t], result[:states])
            advance(system, regressors[t], result)
            for i in range(y.shape[1]):
                y[t, i] = min(max(result[states + i], system.limits[i, 0]), system.limits[i, 1])


@kernel
def observe(system: System, variances: Floats, y: Floats, regressors: Floats) -> None:
    """Fill in the states, each estimated from the outputs before it by an extended Kalman filter.

    It starts from states of mean 0 and covariance I. `variances` are those of the noise on each
    next state and each output. `regressors` must have one row more than `y`.
    """
    count, states = len(variances), len(variances) - y.shape[1]
    mean, joint, gain = np.zeros(count), np.zeros((count, count)), np.zeros(count)
    slopes, spread = np.zeros((count, states)), np.zeros((count, states))
    for i in range(states):
        joint[i, i], regressors[0, i] = 1.0, 0.0
    for t in range(len(y)):
        advance(system, regressors[t], mean)
        linearise(system, regressors[t], slopes)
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

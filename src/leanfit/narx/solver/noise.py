"""The noise model: an autoregression of the free run's errors.

What it cannot foresee of them is the prediction error. Fitting that, and not the errors themselves,
keeps slow disturbances from bending a model, and stays consistent under feedback (Ljung, System
Identification, sections 7.2 and 13.4).
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import chdtri

from leanfit.compiled import lanes
from leanfit.compiled.jit import inlined, large_kernel
from leanfit.compiled.vectors import dot
from leanfit.core.arrays import Floats, Ints

EXACT = 1e-9
"""A mean squared error this small, in standard units, matches the data."""

_LONGEST_CORRELATION = 200
_ROWS_PER_TAP = 10
_TESTED_LAGS, _FALSE_ALARMS = 10, 0.01
_IMMATERIAL = 1e-3  # a share of the errors' variance that is not worth predicting


def is_white(errors: Floats, rows: int) -> bool:
    """Say whether each output's errors are uncorrelated in time, by Box and Pierce's test."""
    bar = chdtri(_TESTED_LAGS, _FALSE_ALARMS) / rows + _IMMATERIAL
    for series in errors.T:
        sums = np.correlate(np.append(series, np.zeros(_TESTED_LAGS)), series)
        if sums[1:] @ sums[1:] > bar * sums[0] ** 2:
            return False
    return True


def whitening_filter(errors: Floats, clock: Ints, most: int) -> Floats:
    """Return the filter that turns errors into prediction errors, of the order that BIC chooses.

    Entry [age, lag] is the matrix on the errors `lag` samples back, at that age of a run. The last
    age serves all later ones. The filter preserves volume, so that the mean square of its output
    is the geometric mean of the variances that it leaves. If `most` is 0, it only weighs outputs.
    """
    outputs = errors.shape[1]
    while most and np.count_nonzero(clock >= most) < _ROWS_PER_TAP * most * outputs:
        most -= 1
    if not most and outputs == 1:
        return np.ones((1, 1, 1, 1))
    if not most:
        variances = np.einsum("ti,ti->i", errors, errors) + EXACT * len(errors) / 100
        return np.diag(np.sqrt(np.exp(np.log(variances).mean()) / variances))[None, None]
    times = np.flatnonzero(clock >= most)
    windows = errors[times[:, None] + np.arange(-most, 1)].reshape(len(times), -1)
    covariance = windows.T @ windows / len(times)
    covariance.flat[:: len(covariance) + 1] += EXACT / 100 + 1e-12 * covariance.trace()
    # Each row of the inverse factor whitens one error given all before it in the window.
    factor = dpotrf(covariance, lower=True, clean=True)[0]
    spreads = np.log(factor.diagonal()).reshape(-1, outputs).mean(axis=1)
    charge = outputs * np.log(len(times)) / len(times)
    order = int(np.argmin(2 * spreads + charge * np.arange(most + 1)))
    blocks = dtrtri(factor, lower=True)[0].reshape(most + 1, outputs, most + 1, outputs)
    taps = np.zeros((order + 1, order + 1, outputs, outputs))
    for age in range(order + 1):
        taps[age, : age + 1] = blocks[age, :, age::-1].transpose(1, 0, 2)
    return taps * np.exp(spreads[order])


@large_kernel
def whiten(taps: Floats, clock: Ints, errors: Floats, out: Floats) -> None:
    """Set `out` to the prediction errors; 0 where the run computes nothing."""
    outputs = errors.shape[1]
    for t in range(len(clock)):
        age = min(clock[t], len(taps) - 1)
        for i in range(outputs):
            total = 0.0
            for lag in range(age + 1):
                for j in range(outputs):
                    total += taps[age, lag, i, j] * errors[t - lag, j]
            out[t, i] = total


@inlined
def whiten_row(taps: Floats, rows: Floats, now: int, age: int, output: int, out: Floats) -> None:
    """Set `out` to one output's filtered row, from `rows` of shape (samples, outputs, columns)."""
    for column in range(0, len(out), lanes.width(out)):
        total = lanes.full(out, 0.0)
        for lag in range(age + 1):
            for j in range(rows.shape[1]):
                total += taps[age, lag, output, j] * lanes.load(rows[now - lag, j], column)
        lanes.store(out, column, total)


@large_kernel
def correlation_time(errors: Floats) -> float:
    """Return how many errors are worth one independent one: 1 + 2 Σ their first correlations."""
    flat, outputs = errors.reshape(errors.size), errors.shape[1]
    total, variance = 1.0, dot(flat, flat)
    for lag in range(1, min(max(len(errors) // 8, 2), _LONGEST_CORRELATION)):
        covariance = dot(flat[lag * outputs :], flat)
        if covariance <= 0:
            break
        total += 2 * covariance / variance
    return total

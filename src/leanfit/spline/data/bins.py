"""Summarise runs of neighbouring sites by two weighted points each."""

import numpy as np

from leanfit.compiled.jit import helper, kernel
from leanfit.core.arrays import Floats, Ints

# Columns of a bin's description. The two points' values lie side by side. A gain is what a
# parabola, or a step, would take off the scatter about their line.
X, Y, W, SCATTER, BEND_GAIN, STEP_GAIN, STEP_SITE, COLUMNS = 0, 2, 4, 6, 7, 8, 9, 10


@kernel
def describe(x: Floats, y: Floats, w: Floats, starts: Ints, stops: Ints, bins: Floats) -> None:
    """Fill a row of `bins`, which starts as zeros, for each run of sites."""
    for i in range(len(starts)):
        start, stop = starts[i], stops[i]
        if stop - start > 2:
            _summarise(x[start:stop], y[start:stop], w[start:stop], bins[i])
            bins[i, STEP_SITE] += start
        else:
            for j in range(stop - start):
                site = start + j
                bins[i, X + j], bins[i, Y + j], bins[i, W + j] = x[site], y[site], w[site]


@helper
def _summarise(x: Floats, y: Floats, w: Floats, out: Floats) -> None:
    """Find Gauss's two points for these sites, on their least-squares line.

    The points share the sites' first four moments, so any quadratic fits both alike.
    """
    weight = centre = level = spread = skew = slope = 0.0
    for i in range(len(x)):
        weight += w[i]
        centre += w[i] * (x[i] - x[0])
        level += w[i] * (y[i] - y[0])
    centre, level = x[0] + centre / weight, y[0] + level / weight
    for i in range(len(x)):
        offset = x[i] - centre
        spread += w[i] * offset * offset
        skew += w[i] * offset * offset * offset
        slope += w[i] * offset * (y[i] - level)
    slope, middle = slope / spread, 0.5 * skew / spread
    half = np.sqrt(middle * middle + spread / weight)
    for j in range(2):
        offset = middle + (2 * j - 1) * half
        out[X + j], out[Y + j] = min(max(centre + offset, x[0]), x[-1]), level + slope * offset
        out[W + j] = 0.5 * weight * (1 - (2 * j - 1) * middle / half)
    bend = norm = left = lean = excess = 0.0  # sums over the sites before i, to price a step at i
    for i in range(len(x)):
        unexplained = left * (1 - left / weight) - lean * lean / spread
        if unexplained > 1e-9 * weight and excess * excess > out[STEP_GAIN] * unexplained:
            out[STEP_GAIN], out[STEP_SITE] = excess * excess / unexplained, i
        residual = y[i] - level - slope * (x[i] - centre)
        out[SCATTER] += w[i] * residual * residual
        parabola = (x[i] - centre - middle) ** 2 - half * half
        bend, norm = bend + w[i] * parabola * residual, norm + w[i] * parabola * parabola
        left, lean, excess = left + w[i], lean + w[i] * (x[i] - centre), excess + w[i] * residual
    out[BEND_GAIN] = bend * bend / (norm + 1e-300)

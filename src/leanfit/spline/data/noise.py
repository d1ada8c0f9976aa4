"""How large the noise is, and how it varies along x."""

from math import lgamma

import numpy as np

from leanfit.core.arrays import Floats

_MEDIAN_CHI2 = 0.455  # the median of χ² with one degree of freedom
_LEAST_PER_BIN = 10


def squared_differences(x: Floats, y: Floats, w: Floats, order: int) -> Floats:
    """Return squared divided differences, each scaled to estimate the noise's variance at weight 1.

    They vanish on polynomials of degree below `order`, so they need no model.
    """
    width = min(order + 1, len(x))
    xs, ys, ws = (
        np.stack([a[i : len(a) - width + 1 + i] for i in range(width)]) for a in (x, y, w)
    )
    apart = (xs[:, None] - xs[None, :]) / (xs[-1] - xs[0])
    stencil = 1 / (apart + np.eye(width)[:, :, None]).prod(axis=1)
    return (stencil * (ys - ys[0])).sum(axis=0) ** 2 / (stencil**2 / ws).sum(axis=0)


def typical_variance(squares: Floats) -> float:
    """Return the variance behind squared errors, ignoring a minority of large ones."""
    return float(np.median(squares) / _MEDIAN_CHI2)


def tails(errors: Floats) -> float:
    """Return the likeliest β of a density exp(−|e|^β) for these errors; 2 unless plainly not."""
    sizes = np.abs(errors) / (np.abs(errors).max() or 1.0) + 1e-12

    def evidence(beta: float) -> float:
        scale = (beta * np.mean(sizes**beta)) ** (1 / beta)
        return 3 * (beta == 2) - len(sizes) * (np.log(scale) + lgamma(1 + 1 / beta) + 1 / beta)

    return max((0.7, 1.0, 1.4, 2.0, 3.0, 5.0, 10.0), key=evidence)


def profile(squares: Floats, worth: float = 1.0) -> Floats:
    """Return the variance behind each of a run of squared errors, as a multiple of their mean.

    It is 1 throughout unless bins of some width plainly differ, by Schwarz's criterion. `worth`
    is what one square counts for, in independent ones.
    """
    count, total = len(squares), squares.sum()
    best, ratios = 0.0, np.ones(count)
    if not total > 0:
        return ratios
    sums = np.concatenate([[0.0], np.cumsum(squares)]) * (count / total)
    for bins in (2, 3, 5, 8, 13, 21, 34):
        if worth * count < _LEAST_PER_BIN * bins:
            break
        edges = np.arange(bins + 1) * count // bins
        lengths = edges[1:] - edges[:-1]
        means = np.maximum((sums[edges[1:]] - sums[edges[:-1]]) / lengths, 1e-6)
        evidence = -worth * (lengths @ np.log(means)) - (bins - 1) * np.log(count) - 4
        if evidence > best:
            best, middles = evidence, edges[:-1] + (lengths - 1) / 2
            ratios = np.interp(np.arange(count), middles, means)
    return ratios

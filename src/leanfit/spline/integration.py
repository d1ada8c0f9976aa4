"""Integrals of curves that have no antiderivative in closed form."""

from collections.abc import Callable

import numpy as np

from leanfit.core.arrays import Floats

_MOST_WAVES = 1_000_000


def quadrature(
    integrand: Callable[[Floats], Floats], breaks: Floats, places: Floats, wavelength: float | None
) -> tuple[Floats, float]:
    """Return the integrals from the first break to each of `places`, and to the last break.

    The integrand is smooth between breaks, and oscillates no faster than at this `wavelength`.
    """
    from scipy.integrate import tanhsinh

    edges = np.unique(np.append(breaks, places[np.isfinite(places)]))
    if wavelength:
        if np.ptp(edges) > _MOST_WAVES * wavelength:
            raise ValueError("The integral spans too many seasons. Integrate model.trend instead.")
        edges = np.union1d(edges, np.arange(edges[0], edges[-1], wavelength))
    areas = tanhsinh(integrand, edges[:-1], edges[1:], atol=1e-300).integral
    start, end = np.searchsorted(edges, breaks[[0, -1]])
    before, after = -np.cumsum(areas[:start][::-1])[::-1], np.cumsum(areas[start:])
    totals = np.concatenate([before, [0.0], after, [np.nan]])
    return totals[np.searchsorted(edges, places)], totals[end]

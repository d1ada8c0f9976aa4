"""Between standard units and the user's own."""

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.rbf.model import IGNORED

_FLAT = 1e-9  # a scale under which a unit is constant along an input


def moments(values: Floats, shares: Floats) -> tuple[float, float]:
    """Return the weighted mean and standard deviation; 0 if the values differ by round-off."""
    low, high = float(values.min()), float(values.max())
    if high - low <= 4 * np.finfo(float).eps * abs(high):
        return low, 0.0
    unit = (values - low) / (high - low)
    mean = float(shares @ unit)
    return low + mean * (high - low), float(np.sqrt(shares @ (unit - mean) ** 2)) * (high - low)


def centers_and_widths(
    units: Floats, means: Floats, deviations: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return the units' centres and widths in the inputs' own units, and their heights."""
    scales, shifts = np.split(units[:, 1:], 2, axis=1)
    flat = np.abs(scales) < _FLAT
    scales = np.where(flat, np.inf, scales)
    widths = np.where(flat, IGNORED, deviations / np.abs(scales))
    heights = units[:, 0] * np.exp(-0.5 * (flat * shifts**2).sum(axis=1))
    return means + deviations * shifts / scales, widths, heights

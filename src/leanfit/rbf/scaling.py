"""The way from the user's units to the standard ones of the free search, and back."""

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.rbf.data import Data, moments
from leanfit.rbf.fit import Fit
from leanfit.rbf.kernels import Rows
from leanfit.rbf.model import IGNORED, Network

_FLAT = 1e-9  # a scale under which a unit is constant along an input


class Scaling:
    """Centres and scales each input and y. Constant inputs are left out.

    Attributes
    ----------
    varying : ndarray
        The columns that are not constant.
    means, deviations : ndarray
        Those columns' weighted moments.
    """

    def __init__(self, data: Data) -> None:
        self.data = data
        means, deviations = np.transpose([moments(column, data.shares) for column in data.X.T])
        self.varying = np.flatnonzero(deviations)
        self.means, self.deviations = means[self.varying], deviations[self.varying]

    def rows(self, order: Ints) -> Rows:
        """Return these rows in standard units, with a bias as their linear part."""
        x = np.empty((len(self.varying), len(order)))
        for k, column in enumerate(self.varying):
            x[k] = (self.data.X[order, column] - self.means[k]) / self.deviations[k]
        mean, deviation = self.data.y_moments
        y, weights = (self.data.y[order] - mean) / deviation, self.data.shares[order]
        return Rows(x, np.ones((1, len(order))), y, weights / weights.mean())

    def network(self, fit: Fit) -> Network:
        """Return a fit's bias and units in the user's units."""
        centers = np.tile(self.data.domain[0], (fit.size, 1))
        widths = np.full(centers.shape, IGNORED)
        places, spreads, heights = geometry(fit.units, self.means, self.deviations)
        centers[:, self.varying], widths[:, self.varying] = places, spreads
        mean, deviation = self.data.y_moments
        bias = mean + deviation * fit.linear[0]
        return self.data.network(centers, widths, deviation * heights, bias)


def geometry(units: Floats, means: Floats, deviations: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the units' centres and widths in the inputs' own units, and their heights."""
    scales, shifts = np.split(units[:, 1:], 2, axis=1)
    flat = np.abs(scales) < _FLAT
    scales = np.where(flat, np.inf, scales)
    widths = np.where(flat, IGNORED, deviations / np.abs(scales))
    heights = units[:, 0] * np.exp(-0.5 * (flat * shifts**2).sum(axis=1))
    return means + deviations * shifts / scales, widths, heights

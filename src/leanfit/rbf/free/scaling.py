"""The way from the user's units to the standard ones of the free search, and back."""

import numpy as np

from leanfit.core.arrays import Ints
from leanfit.rbf.data.table import TrainingTable
from leanfit.rbf.model import IGNORED, Network
from leanfit.rbf.units.kernels import StandardRows
from leanfit.rbf.units.network import StandardNetwork
from leanfit.rbf.units.scaling import centers_and_widths, moments


class TableScaler:
    """Centres and scales each input and y. Constant inputs are left out.

    Attributes
    ----------
    varying : ndarray
        The columns that are not constant.
    means, deviations : ndarray
        Those columns' weighted moments.
    """

    def __init__(self, data: TrainingTable) -> None:
        self.data = data
        means, deviations = np.transpose([moments(column, data.shares) for column in data.X.T])
        self.varying = np.flatnonzero(deviations)
        self.means, self.deviations = means[self.varying], deviations[self.varying]

    def rows(self, order: Ints) -> StandardRows:
        """Return these rows in standard units, with a bias as their linear part."""
        x = np.empty((len(self.varying), len(order)))
        for k, column in enumerate(self.varying):
            x[k] = (self.data.X[order, column] - self.means[k]) / self.deviations[k]
        mean, deviation = self.data.y_moments
        y, weights = (self.data.y[order] - mean) / deviation, self.data.shares[order]
        return StandardRows(x, np.ones((1, len(order))), y, weights / weights.mean())

    def network(self, fit: StandardNetwork) -> Network:
        """Return a fit's bias and units in the user's units."""
        centers = np.tile(self.data.domain[0], (fit.size, 1))
        widths = np.full(centers.shape, IGNORED)
        places, spreads, heights = centers_and_widths(fit.units, self.means, self.deviations)
        centers[:, self.varying], widths[:, self.varying] = places, spreads
        mean, deviation = self.data.y_moments
        bias = mean + deviation * fit.linear[0]
        return self.data.network(centers, widths, deviation * heights, bias)

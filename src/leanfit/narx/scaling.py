"""The way from the user's recordings to standard units, and from a fitted candidate back."""

from collections.abc import Sequence

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx.model import DynamicModel
from leanfit.narx.record import Record
from leanfit.narx.refine import Candidate
from leanfit.rbf.model import Network
from leanfit.rbf.units import centers_and_widths, moments


class Scaling:
    """Centres and scales each signal, the same at all its lags.

    Attributes
    ----------
    record : Record
        The recordings in standard units, as yet with no start values, smoothing or limits.
    """

    def __init__(
        self, recordings: Sequence[Floats], u_names: tuple[str, ...] | None, y_name: str | None
    ) -> None:
        signals = np.concatenate(recordings, axis=1)
        shares = np.full(signals.shape[1], 1 / signals.shape[1])
        self.means, deviations = np.transpose([moments(signal, shares) for signal in signals])
        self.deviations = np.where(deviations > 0, deviations, 1.0)
        self._ranges = np.array([signals.min(axis=1), signals.max(axis=1)])
        self._names = u_names, y_name
        ages = np.concatenate([np.arange(recording.shape[1]) for recording in recordings])
        signals = (signals - self.means[:, None]) / self.deviations[:, None]
        self.record = Record(signals, signals[0], ages, 0)

    def model(self, candidate: Candidate, limits: tuple[float, float]) -> DynamicModel:
        """Return the candidate in the user's units. A finite limit is the output's extreme."""
        fit, signals = candidate.fit, candidate.lags.array[:, 0]
        means, deviations, scale = self.means[signals], self.deviations[signals], self.deviations[0]
        centers, widths, heights = centers_and_widths(fit.units, means, deviations)
        linear = fit.linear[1:] * (scale / deviations)
        bias = self.means[0] + scale * fit.linear[0] - linear @ means
        network = Network(centers, widths, scale * heights, bias, self._ranges[:, signals])
        floor, ceiling = (
            float(extreme) if np.isfinite(limit) else None
            for extreme, limit in zip(self._ranges[:, 0], limits, strict=True)
        )
        output_lags, *input_lags = candidate.lags.by_signal
        return DynamicModel(
            network, linear, output_lags, tuple(input_lags), floor, ceiling, *self._names
        )

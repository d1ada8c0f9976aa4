"""The way from the user's recordings to standard units."""

from collections.abc import Sequence

import numpy as np

from leanfit.narx.data.record import Record
from leanfit.narx.models.recordings import Names, Recording
from leanfit.rbf.units import moments


class SignalScaling:
    """Centres and scales each signal, the same at all its lags.

    Attributes
    ----------
    means, deviations : ndarray
        For each signal: the outputs, then the inputs.
    ranges : ndarray of shape (2, signals)
        Their least and greatest values.
    record : Record
        The recordings in standard units, as yet with no start values, smoothing or limits.
    """

    def __init__(self, recordings: Sequence[Recording], u_names: Names, y_names: Names) -> None:
        signals = np.vstack([np.hstack([each.y, each.u]) for each in recordings]).T.copy()
        shares = np.full(signals.shape[1], 1 / signals.shape[1])
        self.means, deviations = np.transpose([moments(signal, shares) for signal in signals])
        self.deviations = np.where(deviations > 0, deviations, 1.0)
        self.ranges = np.array([signals.min(axis=1), signals.max(axis=1)])
        self.u_names, self.y_names = u_names, y_names
        ages = np.concatenate([np.arange(len(each.y)) for each in recordings])
        signals = (signals - self.means[:, None]) / self.deviations[:, None]
        self.record = Record.of(signals, recordings[0].y.shape[1], ages)

    def limits(self, record: Record) -> tuple[tuple[float | None, float | None], ...]:
        """Return each output's floor and ceiling. A finite one is the output's extreme."""
        return tuple(
            (float(low) if floor > -np.inf else None, float(high) if ceiling < np.inf else None)
            for (floor, ceiling), (low, high) in zip(record.limits, self.ranges.T, strict=False)
        )

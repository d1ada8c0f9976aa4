"""The plain data behind a spline's intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from leanfit.core import validation
from leanfit.core.arrays import Floats, keep


@dataclass(frozen=True, eq=False)
class Bands:
    """Tables to interpolate linearly. Beyond them, `error` and `bias` go on in a straight line.

    Attributes
    ----------
    places : ndarray
        Ascending offsets on the model's axis.
    error : ndarray
        The standard deviation of the plausible curves.
    bias : ndarray
        How far the model lies from their average.
    noise : ndarray
        The standard deviation of a reading of weight `typical_weight`.
    typical_weight : float
        The mean of the training weights.
    freedom : float
        The degrees of freedom with which the noise is known.
    tails : float
        The β of the noise's density, exp(−|e|^β): 2 if Gaussian, more if nearer uniform.
    sigmas : ndarray or None
        One over the root of the training rows' weights, which a new reading has by default.
    """

    places: Floats
    error: Floats
    bias: Floats
    noise: Floats
    typical_weight: float
    freedom: float
    tails: float
    sigmas: Floats | None = None

    def __post_init__(self) -> None:
        validation.positive("typical_weight", self.typical_weight)
        validation.positive("freedom", self.freedom)
        if not 0.5 <= self.tails <= 100:
            raise ValueError(f"tails must lie from 0.5 to 100, not {self.tails!r}.")
        for name in ("places", "error", "bias", "noise", "sigmas")[: 4 + (self.sigmas is not None)]:
            table = validation.finite_column(name, getattr(self, name), np.size(self.places))
            keep(self, name, table)
        if len(self.places) < 2 or not (self.places[1:] > self.places[:-1]).all():
            raise ValueError("places must ascend, and be at least two.")

    def half_width(
        self, offsets: Floats, level: float, kind: str, weights: Floats | None
    ) -> Floats:
        """Return how far an interval reaches on each side of the model."""
        student = special.stdtrit(self.freedom, (1 + level) / 2)
        if kind == "curve":
            return self._interpolate(self._reach(level, student), offsets)
        noise = np.interp(offsets, self.places, self.noise)
        if weights is None and self.sigmas is not None:
            weights = np.interp(offsets, self.places, self.sigmas) ** -2
        if weights is not None:
            with np.errstate(divide="ignore"):
                noise = np.where(
                    weights > 0, noise * np.sqrt(self.typical_weight / weights), np.inf
                )
        doubt = self._interpolate(np.hypot(self.error, self.bias), offsets)
        return student * np.hypot(noise * self._tail_ratio(level), doubt)

    def _tail_ratio(self, level: float) -> float:
        """Return the noise's quantile over that of a Gaussian of the same variance."""
        power = 1 / self.tails
        deviation = np.exp((special.gammaln(3 * power) - special.gammaln(power)) / 2)
        return (
            special.gammaincinv(power, level) ** power / deviation / special.ndtri((1 + level) / 2)
        )

    def _reach(self, level: float, student: float) -> Floats:
        """Return the half-widths at which an interval around the model holds enough curves."""
        error = np.abs(self.error) * student / special.ndtri((1 + level) / 2)
        bias = np.abs(self.bias)
        near = np.minimum(bias, 8 * error)  # further out, only one tail counts, and shifts with it
        shift = np.divide(near, error, out=np.zeros(len(error)), where=error > 0)
        return error * np.sqrt(special.chndtrix(level, 1, shift**2)) + bias - near

    def _interpolate(self, table: Floats, offsets: Floats) -> Floats:
        places = self.places
        slopes = np.maximum((table[[0, -1]] - table[[1, -2]]) / np.diff(places)[[0, -1]], 0)
        before, after = np.maximum(places[0] - offsets, 0), np.maximum(offsets - places[-1], 0)
        return np.interp(offsets, places, table) + slopes[0] * before + slopes[1] * after

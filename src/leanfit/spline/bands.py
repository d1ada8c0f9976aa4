"""The plain data behind a spline's intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from leanfit.core import losses, validation
from leanfit.core.arrays import Floats, keep


@dataclass(frozen=True, eq=False)
class Adjustment:
    """The doubt that comes of estimating covariates and a season beside the curve.

    Attributes
    ----------
    places : ndarray
        Ascending offsets on the model's axis.
    shares : ndarray of shape (places, columns)
        The part of each column that follows x, and that the curve would take up in its stead.
    covariance : ndarray of shape (columns, columns)
        That of the covariates' effects, followed by the season's coefficients.
    """

    places: Floats
    shares: Floats
    covariance: Floats

    def __post_init__(self) -> None:
        for name in ("places", "shares", "covariance"):
            keep(self, name, getattr(self, name))
        count = len(self.covariance)
        if self.shares.shape != (self.places.size, count) or self.covariance.shape != (
            count,
            count,
        ):
            raise ValueError("shares needs a row for each place, and a column for each covariance.")

    def variance(self, offsets: Floats, columns: Floats) -> Floats:
        """Return what is added to the curve's variance, where the columns have these values."""
        shares = [np.interp(offsets, self.places, each) for each in self.shares.T]
        own = columns - np.stack(shares, axis=-1)
        return np.maximum(((own @ self.covariance) * own).sum(axis=-1), 0.0)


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
    adjustment : Adjustment or None
        What covariates and a season add.
    curve_only : str or None
        The loss, if it is one under which `noise` says nothing of a new reading.
    """

    places: Floats
    error: Floats
    bias: Floats
    noise: Floats
    typical_weight: float
    freedom: float
    tails: float
    sigmas: Floats | None = None
    adjustment: Adjustment | None = None
    curve_only: str | None = None

    def __post_init__(self) -> None:
        validation.positive("typical_weight", self.typical_weight)
        validation.positive("freedom", self.freedom)
        losses.named(self.curve_only or "squared")
        if not 0.5 <= self.tails <= 100:
            raise ValueError(f"tails must lie from 0.5 to 100, not {self.tails!r}.")
        for name in ("places", "error", "bias", "noise", "sigmas")[: 4 + (self.sigmas is not None)]:
            table = validation.finite_column(name, getattr(self, name), np.size(self.places))
            keep(self, name, table)
        if len(self.places) < 2 or not (self.places[1:] > self.places[:-1]).all():
            raise ValueError("places must ascend, and be at least two.")

    def half_width(
        self, offsets: Floats, level: float, kind: str, weights: Floats | None, columns: Floats
    ) -> Floats:
        """Return how far an interval reaches on each side of the model.

        `columns` holds the centred covariates and the season's waves at each offset.
        """
        student = special.stdtrit(self.freedom, (1 + level) / 2)
        added = np.sqrt(self.adjustment.variance(offsets, columns)) if self.adjustment else 0.0
        if kind == "curve":
            return np.hypot(
                self._interpolate(self._reach(level, student), offsets), student * added
            )
        if self.curve_only:
            raise ValueError(
                f"Under loss={self.curve_only!r} there are intervals for the curve, but none for a "
                'new reading. Ask for kind="curve".'
            )
        noise = np.interp(offsets, self.places, self.noise)
        if weights is None and self.sigmas is not None:
            weights = np.interp(offsets, self.places, self.sigmas) ** -2
        if weights is not None:
            with np.errstate(divide="ignore"):
                noise = np.where(
                    weights > 0, noise * np.sqrt(self.typical_weight / weights), np.inf
                )
        doubt = np.hypot(self._interpolate(np.hypot(self.error, self.bias), offsets), added)
        return student * np.hypot(noise * self._tail_ratio(level), doubt)

    def ends(self, values: Floats, half: Floats) -> tuple[Floats, Floats]:
        """Return the interval that reaches `half` from `values`; for counts, by likelihood."""
        loss = losses.named(self.curve_only or "squared")
        if not loss.counts:
            return values - half, values + half
        return loss.profiled(values, -half), loss.profiled(values, half)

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

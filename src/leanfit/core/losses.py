"""What a fit minimises. Every loss but the minimax one is a sequence of weighted least squares.

A model gives a *linear predictor* for each row, and the loss's link turns that into a mean. Each
round of iteratively reweighted least squares fits the responses and weights from `Loss.working`
(McCullagh and Nelder, 1989, section 2.5).
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logit, xlogy

from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.core.scales import LINKS, LinkName

HUBER = 1.345
"""Residuals beyond this many scales count linearly: 95% efficiency for Gaussian noise."""


@dataclass(frozen=True)
class Loss:
    """Least squares, and the interface of every other loss.

    Attributes
    ----------
    link : {"identity", "log", "logit"}
        The function of the mean that the model gives.
    robust : bool
        Whether gross outliers are expected, and set aside whatever the noise model says.
    minimax : bool
        Whether only the largest absolute error counts.
    counts : bool
        Whether y is a count, out of an exposure.
    """

    name: str = "squared"
    link: LinkName = "identity"
    robust: bool = False
    minimax: bool = False
    counts: bool = False

    def check(self, y: Floats, exposure: Floats) -> None:
        """Raise if `y` cannot come from this loss's distribution."""

    def start(self, y: Floats, exposure: Floats) -> Floats:
        """Return a finite linear predictor that is close to each row."""
        return y

    def mean(self, predictor: Floats) -> Floats:
        """Return the mean for one unit of exposure."""
        return LINKS[self.link].inverse(predictor)

    def working(self, y: Floats, exposure: Floats, predictor: Floats) -> tuple[Floats, Floats]:
        """Return the responses and weights whose least squares improve on `predictor`."""
        return y, exposure

    def deviances(self, y: Floats, exposure: Floats, predictor: Floats) -> Floats:
        """Return each row's share of the deviance."""
        return self.misfits(y, exposure, predictor) - self.saturated(y, exposure)

    def misfits(self, y: Floats, exposure: Floats, predictor: Floats) -> Floats:
        """Return minus twice each row's log likelihood, less what no model can change."""
        return exposure * (y - predictor) ** 2

    def saturated(self, y: Floats, exposure: Floats) -> Floats:
        """Return the `misfits` of a model that passes through every row."""
        return np.zeros(len(y))

    def profiled(self, predictor: Floats, reach: Floats) -> Floats:
        """Return the end of a likelihood-ratio interval, given Wald's at `predictor` + `reach`.

        Wald's takes the deviance for a parabola, and so lets a rate be huge where no case was seen.
        """
        ones = np.ones(np.shape(predictor))
        near = np.clip(predictor, -_FARTHEST, _FARTHEST)
        mean = self.mean(near)
        allowed = self.misfits(mean, ones, near) + LINKS[self.link].slope(mean) * reach**2
        low, high = 0 * ones, 1 + np.abs(reach)  # as multiples of the reach
        for _ in range(50):
            middle = (low + high) / 2
            inside = self.misfits(mean, ones, near + middle * reach) <= allowed
            low, high = np.where(inside, middle, low), np.where(inside, high, middle)
        return predictor + reach * np.where(np.abs(reach) < 1e-3, 1.0, low)

    def weights(self, standardised: Floats) -> Floats:
        """Return the factor on each row's weight, given its residual over the noise's scale."""
        return np.ones(len(standardised))


@dataclass(frozen=True)
class Huber(Loss):
    """Squares for small residuals, and absolute values for large ones."""

    name: str = "huber"
    robust: bool = True

    def weights(self, standardised: Floats) -> Floats:
        sizes = np.abs(standardised)
        return np.divide(HUBER, sizes.clip(HUBER, out=sizes), out=sizes)


@dataclass(frozen=True)
class Poisson(Loss):
    """Counts of events, where the exposure is the population or the time at risk."""

    name: str = "poisson"
    link: Literal["log"] = "log"
    counts: bool = True

    def check(self, y: Floats, exposure: Floats) -> None:
        _check_counts(self.name, y, exposure)

    def start(self, y: Floats, exposure: Floats) -> Floats:
        return np.log((y + 0.5) / exposure)

    def working(self, y: Floats, exposure: Floats, predictor: Floats) -> tuple[Floats, Floats]:
        expected = np.maximum(exposure * self.mean(predictor), _LEAST_VARIANCE)
        return predictor + (y - expected) / expected, expected

    def misfits(self, y: Floats, exposure: Floats, predictor: Floats) -> Floats:
        return 2 * (exposure * self.mean(predictor) - y * predictor)

    def saturated(self, y: Floats, exposure: Floats) -> Floats:
        return 2 * (y - xlogy(y, y / exposure))


@dataclass(frozen=True)
class Binomial(Loss):
    """Counts of successes, where the exposure is the number of trials."""

    name: str = "binomial"
    link: Literal["logit"] = "logit"
    counts: bool = True

    def check(self, y: Floats, exposure: Floats) -> None:
        _check_counts(self.name, y, exposure)
        validation.refuse_rows(
            y > exposure,
            "y counts more cases than there are trials (the exposure, which is 1 if not given)",
        )

    def start(self, y: Floats, exposure: Floats) -> Floats:
        return logit((y + 0.5) / (exposure + 1))

    def working(self, y: Floats, exposure: Floats, predictor: Floats) -> tuple[Floats, Floats]:
        odds = np.exp(np.clip(predictor, -300, 300))
        expected = exposure * odds / (1 + odds)
        variance = np.maximum(expected / (1 + odds), _LEAST_VARIANCE)
        return predictor + (y - expected) / variance, variance

    def misfits(self, y: Floats, exposure: Floats, predictor: Floats) -> Floats:
        softplus = np.maximum(predictor, 0) + np.log1p(np.exp(-np.abs(predictor)))
        return 2 * (exposure * softplus - y * predictor)

    def saturated(self, y: Floats, exposure: Floats) -> Floats:
        return -2 * (xlogy(y, y / exposure) + xlogy(exposure - y, 1 - y / exposure))


SQUARED = Loss()
LOSSES = {
    loss.name: loss
    for loss in (
        SQUARED,
        Huber(),
        Loss("max", minimax=True),
        Poisson(),
        Binomial(),
        Loss("quantile"),
    )
}

_FARTHEST = 15.0  # beyond this a deviance keeps its shape, and would only lose digits
_LEAST_VARIANCE = float(np.finfo(float).eps)  # keeps a working response finite


def named(name: str, allowed: tuple[str, ...] = tuple(LOSSES)) -> Loss:
    """Return the loss that the user named, if it is among those `allowed`."""
    validation.one_of("loss", name, allowed)
    return LOSSES[name]


def pinball(errors: Floats, level: float) -> Floats:
    """Return the losses whose sum is least where a share `level` of the errors is negative."""
    return errors * (level - (errors < 0))


def _check_counts(loss: str, y: Floats, exposure: Floats) -> None:
    validation.refuse_rows(y < 0, f"loss={loss!r} needs counts, but y is negative")
    validation.refuse_rows(
        y != np.rint(y), f"loss={loss!r} needs counts, not rates, but y is not a whole number"
    )
    validation.refuse_rows(exposure <= 0, "exposure is zero or negative")

"""Logarithmic scales: the links between a curve and its mean, and derivatives through them."""

from collections.abc import Callable
from math import factorial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.polynomial import Polynomial
from scipy import special

from leanfit.core.arrays import Floats

LinkName = Literal["identity", "log", "logit"]


class Link(NamedTuple):
    """A function of the mean, its inverse, and the inverse's slope as a polynomial in the mean."""

    forward: Callable[[Any], Floats]
    inverse: Callable[[Any], Floats]
    slope: Polynomial

    def series(self, predictor: Floats, order: int) -> list[Floats]:
        """Return the inverse's Taylor coefficients at `predictor`."""
        mean, derivative, series = self.inverse(predictor), Polynomial([0, 1]), []
        for power in range(order + 1):
            series.append(derivative(mean) / factorial(power))
            derivative = derivative.deriv() * self.slope
        return series


def _log(values: Any) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(values)


def _exp(values: Any) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(values)


LINKS: dict[str, Link] = {
    "identity": Link(np.asarray, np.asarray, Polynomial([1])),
    "log": Link(_log, _exp, Polynomial([0, 1])),
    "logit": Link(special.logit, special.expit, Polynomial([0, 1, -1])),
}


def log_series(x: Floats, order: int) -> list[Floats]:
    """Return the logarithm's Taylor coefficients at `x`."""
    return [np.log(x), *(-((-1 / x) ** power) / power for power in range(1, order + 1))]


def composed(outer: list[Floats], inner: list[Floats]) -> list[Floats]:
    """Return the Taylor coefficients of outer(inner(x)); `outer`'s are taken at ``inner[0]``."""
    zero = np.zeros(np.shape(inner[0]))
    series = [zero] * len(outer)
    for coefficient in reversed(outer):  # Horner's rule
        higher = range(1, len(outer))
        products = [sum((series[i] * inner[p - i] for i in range(p)), zero) for p in higher]
        series = [coefficient, *products]
    return series

"""Curves for several quantiles, which share their knots and never cross."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leanfit.core import validation
from leanfit.core.arrays import Floats, keep
from leanfit.core.scales import LINKS
from leanfit.spline.model import Spline

MAX_QUANTILES = 99


@dataclass(frozen=True, eq=False, repr=False)
class Centiles:
    """A spline for each quantile. Call it for their values, in a column each.

    Within the fitted range the curves are in order. Where extrapolation, covariates or a season
    would make them cross, their values are sorted.

    Attributes
    ----------
    quantiles : ndarray
        Ascending, between 0 and 1.
    curves : tuple of Spline

    Examples
    --------
    >>> low, high = Spline(1, [0, 1], [0, 1]), Spline(1, [0, 1], [1, 3])
    >>> Centiles([0.1, 0.9], (low, high))([0, 1])
    array([[0., 1.],
           [1., 3.]])
    """

    quantiles: Floats
    curves: tuple[Spline, ...]

    def __post_init__(self) -> None:
        keep(self, "quantiles", checked_quantiles(self.quantiles))
        if len(self.curves) != len(self.quantiles):
            raise ValueError("There must be a curve for each quantile.")
        if any(curve.axis != self.curves[0].axis for curve in self.curves):
            raise ValueError("The curves must share their axis.")

    @property
    def size(self) -> int:
        """The number of interior knots."""
        return self.curves[0].size

    @property
    def knots(self) -> NDArray[Any]:
        """The interior knots, ascending, in x's units."""
        return self.curves[0].knots

    @property
    def labels(self) -> list[str]:
        """The curves' usual names, such as "P5" and "P97.5"."""
        return [f"P{100 * quantile:.10g}" for quantile in self.quantiles]

    def __call__(self, x: Any, covariates: Any = None) -> Floats:
        """Return the quantiles at `x`, along a new last axis."""
        values = [curve(x, covariates=covariates) for curve in self.curves]
        return np.sort(np.stack(values, axis=-1))

    def at(self, offsets: Floats) -> Floats:
        """Return the quantiles at offsets on the curves' axis, and at the covariates' means."""
        values = [LINKS[curve.link].inverse(curve.at(offsets)) for curve in self.curves]
        return np.sort(np.stack(values, axis=-1))

    def __repr__(self) -> str:
        return f"<Centiles {', '.join(self.labels)} with {self.size} knots>"


def checked_quantiles(quantile: Any) -> Floats:
    """Return one level, or several that ascend, as an array."""
    levels = validation.numbers("quantile", quantile).ravel()
    if not 0 < len(levels) <= MAX_QUANTILES or not ((levels > 0) & (levels < 1)).all():
        raise ValueError(
            f"quantile must be from 1 to {MAX_QUANTILES} numbers strictly between 0 and 1, such "
            f"as 0.9 for the 90th centile, not {quantile!r}."
        )
    if (np.diff(levels) <= 0).any():
        raise ValueError(f"quantile must ascend, with no level twice, not {quantile!r}.")
    return levels

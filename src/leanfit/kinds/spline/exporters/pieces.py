"""A spline as a table of polynomials that covers the whole line, as every exporter writes it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import factorial

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.spline.model import Spline


@dataclass(frozen=True)
class PieceTable:
    """Row 0 applies below the range, rows 1 to n to the pieces, and row n + 1 above it.

    Attributes
    ----------
    starts : ndarray of shape (n + 2,)
        Each row's origin, as an offset on the model's axis. The first two are the start of the
        range and the last is its end, which belongs to row n.
    coefficients : ndarray of shape (n + 2, degree + 1)
        Ascending powers of the offset less the row's start.
    bounded : bool
        Whether the model has no value outside its range. A periodic one is first folded into it.
    """

    starts: Floats
    coefficients: Floats
    bounded: bool

    @classmethod
    def of(cls, spline: Spline, resolution: float = 1e-14) -> PieceTable:
        """Tabulate a spline on its own scales, for arithmetic of this relative `resolution`."""
        edges, inner = spline.polynomials()
        mode = "constant" if spline.period else spline.extrapolate
        bounded = mode in ("nan", "error")
        if bounded and spline.axis.kind == "log":  # an end stays inside however its log is rounded
            edges[[0, -1]] += resolution * (1 + np.abs(edges[[0, -1]])) * [-1, 1]
        continued = replace(spline.trend, extrapolate="polynomial", period=None, nonnegative=False)
        powers = range(spline.degree + 1)
        ends = np.column_stack([continued.at(edges[[0, -1]], p) / factorial(p) for p in powers])
        inner[0] = ends[0]
        ends[:, {"constant": 1, "linear": 2}.get(mode, len(powers)) :] = 0
        coefficients = np.vstack([ends[0], inner, ends[1]])
        if not np.isfinite(coefficients).all():
            raise ValueError("The pieces' coefficients overflow in x's units. Rescale x and refit.")
        return cls(np.r_[edges[0], edges], coefficients, bounded)

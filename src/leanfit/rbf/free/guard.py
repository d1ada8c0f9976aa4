"""Keeping networks with free centres from overshooting between their rows."""

from dataclasses import replace

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.rbf.data.probes import Probes, bounds
from leanfit.rbf.units.kernels import StandardRows
from leanfit.rbf.units.network import StandardNetwork
from leanfit.rbf.units.refine import refine
from leanfit.rbf.units.relevance import SURE_INPUTS

_PROBES = 2048
_REPAIRS = 3


class OvershootGuard:
    """Watches points between the rows, and pins a network down where it leaves y's range."""

    def __init__(self, rows: StandardRows) -> None:
        self.rows, self.probes = rows, Probes.among(rows.x, _PROBES)
        self.low, self.high = bounds(rows.y)
        self._linear = self.probes.of(rows.linear)
        self._x = self.probes.of(rows.x) if len(rows.x) <= SURE_INPUTS else None

    def restrain(self, fit: StandardNetwork) -> StandardNetwork:
        """Return `fit`, repaired if it overshoots. Past repair, it is marked as refused."""
        rows, linear = self.rows, self._linear
        for repairs in range(_REPAIRS + 1):
            values = self._values(fit)
            outside = (values < self.low) | (values > self.high)
            if not outside.any() or repairs == _REPAIRS:
                break
            # Each such probe becomes a row, which asks for the nearest value that y has taken.
            targets = values[outside].clip(self.rows.y.min(), self.rows.y.max())
            places = Probes(*(array[outside] for array in self.probes)).of(self.rows.x)
            pins = StandardRows(places, linear[:, outside], targets, np.ones(len(targets)))
            joined = (np.concatenate(pair, axis=-1) for pair in zip(pins, rows, strict=True))
            rows = StandardRows(*map(np.ascontiguousarray, joined))
            fit = refine(rows, fit, rounds=1, learn=False).measured(self.rows)
        return replace(fit, refused=bool(outside.any()))

    def _values(self, fit: StandardNetwork) -> Floats:
        if self._x is not None:
            return fit.predict(self._x, self._linear)
        return fit.active_part.predict(self.probes.of(self.rows.x[fit.active]), self._linear)

"""Keeping networks with free centres from spiking between their rows."""

from dataclasses import replace

import numpy as np

from leanfit.rbf.between import Probes, bounds
from leanfit.rbf.fit import Fit
from leanfit.rbf.kernels import Rows
from leanfit.rbf.refine import refine

_PROBES = 2048
_REPAIRS = 3


class Guard:
    """Watches points between the rows, and pins a network down where it leaves y's range."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.probes = rows, Probes.among(rows.x, _PROBES)
        self.low, self.high = bounds(rows.y)

    def calm(self, fit: Fit) -> Fit:
        """Return `fit`, repaired if it spikes. Past repair, it is marked as refused."""
        rows = self.rows
        for repairs in range(_REPAIRS + 1):
            x, linear = self.probes.of(self.rows.x[fit.awake]), self.probes.of(self.rows.linear)
            values = fit.awake_part.predict(x, linear)
            wild = (values < self.low) | (values > self.high)
            if not wild.any() or repairs == _REPAIRS:
                break
            # Each wild probe becomes a row, which asks for the nearest value that y has taken.
            tame = values[wild].clip(self.rows.y.min(), self.rows.y.max())
            places = Probes(*(array[wild] for array in self.probes)).of(self.rows.x)
            pins = Rows(places, linear[:, wild], tame, np.ones(len(tame)))
            joined = (np.concatenate(pair, axis=-1) for pair in zip(pins, rows, strict=True))
            rows = Rows(*map(np.ascontiguousarray, joined))
            fit = refine(rows, fit, rounds=1, learn=False).measured(self.rows)
        return replace(fit, refused=bool(wild.any()))

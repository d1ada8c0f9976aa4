"""What a table should give at every code, and how far a given table is from that."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.interpolate import PchipInterpolator

from leanfit.core.arrays import Floats, Ints
from leanfit.lookup.layouts import INT32
from leanfit.lookup.model import INPUT_BITS, Domain, IntegerTable

_PROBES = 4096  # the inputs at which a long table is tried first


@dataclass(frozen=True)
class Wanted:
    """The least and the greatest wanted y at each input. An error is to the further of the two.

    Attributes
    ----------
    aim : ndarray
        The best value at each input that the shape allows, in counts but not rounded.
    """

    domain: Domain
    low: Floats
    high: Floats
    aim: Floats

    @classmethod
    def of(cls, domain: Domain, codes: Floats, y: Floats) -> Self:
        """Take in rows in any order. Codes that have no row get interpolated values."""
        _refuse_too_large(y, domain.y_step)
        low, high = _envelope(domain, codes, y)
        least, most = low, high
        if sign := domain.sign:
            least = np.minimum.accumulate(low[::-sign])[::-sign]
            most = np.maximum.accumulate(high[::sign])[::sign]
        aim = (least + most) / 2 / domain.y_step
        return cls(domain, low, high, aim.clip(0) if "nonnegative" in domain.shape else aim)

    def least_error(self) -> tuple[float, str]:
        """Return the worst error of the best table of any size, and what causes it."""
        domain, errors = self.domain, self._errors(np.rint(self.aim), slice(None))
        worst = int(errors.argmax())
        code = domain.first + (worst << domain.ignored_bits)
        spread = self.high[worst] - self.low[worst]
        if errors[worst] > (spread + 1.001 * domain.y_step) / 2:
            cause = f"y goes against shape at x = {code}"
        elif spread and domain.ignored_bits:
            cause = f"a table reads only the top {INPUT_BITS} bits of so wide a range of codes"
        elif spread:
            cause = f"the rows at x = {code} differ by {spread:.6g}"
        else:
            cause = "results are whole counts of y_step"
        return float(errors[worst]), cause

    def error(self, table: IntegerTable, bar: float = np.inf) -> float:
        """Return the worst error. It is infinite if the shape fails, or may be if above `bar`."""
        inputs = np.arange(self.domain.inputs)
        if (stride := len(inputs) // _PROBES) > 1:
            probes = slice(None, None, stride)
            if self._errors(table.at(inputs[probes]), probes).max() > bar:
                return np.inf
        counts = table.at(inputs)
        if self.domain.sign and (self.domain.sign * np.diff(counts) < 0).any():
            return np.inf
        return float(self._errors(counts, slice(None)).max())

    def _errors(self, counts: Floats | Ints, inputs: slice) -> Floats:
        values = counts * self.domain.y_step
        return np.maximum(values - self.low[inputs], self.high[inputs] - values)


def _envelope(domain: Domain, codes: Floats, y: Floats) -> tuple[Floats, Floats]:
    low, high = _extremes(domain.input_of(codes), y, domain.inputs)
    width = 1 << domain.ignored_bits
    open_inputs = np.flatnonzero((low > high) | (width > 1))
    if len(open_inputs):
        listed, rows = np.unique(codes, return_inverse=True)
        curve = PchipInterpolator(listed, np.add(*_extremes(rows, y, len(listed))) / 2)
        for within in {0, width - 1}:
            values = curve(np.minimum(domain.first + open_inputs * width + within, domain.last))
            low[open_inputs] = np.minimum(low[open_inputs], values)
            high[open_inputs] = np.maximum(high[open_inputs], values)
    return low, high


def _extremes(groups: Ints, y: Floats, count: int) -> tuple[Floats, Floats]:
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(low, groups, y)
    np.maximum.at(high, groups, y)
    return low, high


def _refuse_too_large(y: Floats, y_step: float) -> None:
    if float(y.min()) / y_step < INT32.min - 0.5 or float(y.max()) / y_step >= INT32.max + 0.5:
        largest = np.abs(y).max()
        finest = 1.01 * largest / INT32.max  # still enough once it is printed to three digits
        raise ValueError(
            f"y reaches {largest:.6g}, which in steps of {y_step:g} does not fit 32 bits. A y_step "
            f"of {finest:.3g} or more does. Raise y_step, or subtract a constant from y."
        )

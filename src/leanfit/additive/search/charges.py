"""What an input, a curve and a pair must gain to enter a model, beyond paying for their numbers.

A charge is a fall in deviance over the dispersion. Those of inputs and pairs grow with twice the
log of the number of inputs, which is Bonferroni's allowance for taking the best of them (Foster
and George, 1994).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from leanfit.additive.data.axes import InputAxes
from leanfit.additive.data.basis import Basis
from leanfit.additive.forms import RAMP
from leanfit.core.arrays import Floats, Ints

INPUT = 4.0
"""For using an input at all."""

CURVE = 4.0
"""For using an input as more than a straight line, since there are many curves to try."""

PAIR = 4.0
"""For a term of two inputs."""


@dataclass(frozen=True, eq=False)
class Charges:
    """The charges for one table, the first two of them by column."""

    inputs: Floats
    curves: Floats
    pair: float

    @classmethod
    def of(cls, axes: InputAxes) -> Self:
        allowance = 2 * np.log(max(len(np.unique(axes.columns)) - 1, 1))
        curves = np.full(axes.columns.max() + 1, CURVE)
        for axis in axes.axes:
            if axis.kind == "level":  # here the levels are what there is to try
                curves[axis.column] = 2 * np.log(len(axis.sites) - 1)
        return cls(np.full(len(curves), INPUT + allowance), curves, PAIR + allowance)

    def incurred(self, basis: Basis) -> tuple[Ints, Floats]:
        """Number the charges that a basis incurs. Return each product's five, and their amounts."""
        columns, count = basis.columns, len(self.inputs)
        form, paired = basis.genes[..., 1], columns[:, :1] >= 0
        straight = (form == RAMP) & ~basis.inside.any(axis=-1) & ~paired
        curves = np.where(straight | (columns < 0), -1, count + columns)
        pairs = np.where(paired, count * (2 + columns[:, :1]) + columns[:, 1:], -1)
        numbers, distinct = renumbered(np.c_[columns, curves, pairs])
        return numbers, np.r_[self.inputs, self.curves, self.pair][np.minimum(distinct, 2 * count)]


def renumbered(numbers: Ints) -> tuple[Ints, Ints]:
    """Return the numbers that are not -1 as 0, 1 and so on, and the distinct ones in that order."""
    distinct = np.unique(numbers[numbers >= 0])
    return np.where(numbers < 0, -1, np.searchsorted(distinct, numbers)), distinct

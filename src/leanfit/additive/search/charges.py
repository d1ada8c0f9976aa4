"""What an input, a curve and a pair must gain to enter a model, beyond paying for their numbers.

A charge is a fall in deviance over the dispersion. Those of inputs and pairs grow with twice the
log of the number of inputs, which is Bonferroni's allowance for taking the best of them (Foster
and George, 1994).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leanfit.additive.data.axes import InputAxes
from leanfit.additive.data.basis import LEVEL, Basis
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
    """The charges for one table.

    Attributes
    ----------
    inputs, curves : ndarray
        By column.
    binary : tuple of int
        The axes with two values, whose one term is as plain as a line.
    gaps : tuple of int
        The axes that mark gaps. Their rows lack an input and so are noisier, and a pair with one
        of them is charged apart, and double.
    saturating : tuple of int
        The columns whose plain term may level off, since a straight line would follow their tails.
    """

    inputs: Floats
    curves: Floats
    pair: float
    binary: tuple[int, ...]
    gaps: tuple[int, ...]
    saturating: tuple[int, ...] = ()

    @classmethod
    def of(cls, axes: InputAxes) -> Self:
        allowance = 2 * np.log(max(len(np.unique(axes.columns)) - 1, 1))
        curves = np.full(axes.columns.max() + 1, CURVE)
        for axis in axes.axes:
            if axis.kind == "level":  # here the levels are what there is to try
                curves[axis.column] = 2 * np.log(len(axis.sites) - 1)
        binary = tuple(np.flatnonzero(axes.last == 1).tolist())
        gaps = tuple(place for place, axis in enumerate(axes.axes) if axis.kind == "missing")
        return cls(np.full(len(curves), INPUT + allowance), curves, PAIR + allowance, binary, gaps)

    def waived(self, skewed: Ints) -> Self:
        """Return charges under which plain terms are free, and the others cost as before."""
        curves, saturating = self.inputs + self.curves, tuple(skewed.tolist())
        return replace(self, inputs=0 * self.inputs, curves=curves, saturating=saturating)

    def incurred(self, basis: Basis) -> tuple[Ints, Floats]:
        """Number the charges that a basis incurs. Return each product's five, and their amounts."""
        columns, count = basis.columns, len(self.inputs)
        form, paired = basis.genes[..., 1], columns[:, :1] >= 0
        starts, levels_off = basis.inside[..., 0], basis.inside[..., 1]
        plain = (form == RAMP) & ~starts & (~levels_off | np.isin(columns, self.saturating))
        plain |= (form == LEVEL) & np.isin(basis.genes[..., 0], self.binary)
        curves = np.where((plain & ~paired) | (columns < 0), -1, count + columns)
        gapped = np.isin(basis.genes[..., 0], self.gaps).any(axis=1, keepdims=True)
        pairs = 2 * (count * (1 + columns[:, :1]) + columns[:, 1:]) + gapped
        numbers, distinct = renumbered(np.c_[columns, curves, np.where(paired, pairs, -1)])
        amounts = np.r_[self.inputs, self.curves, self.pair, 2 * self.pair]
        return numbers, amounts[np.minimum(distinct, 2 * count + distinct % 2)]


def renumbered(numbers: Ints) -> tuple[Ints, Ints]:
    """Return the numbers that are not -1 as 0, 1 and so on, and the distinct ones in that order."""
    distinct = np.unique(numbers[numbers >= 0])
    return np.where(numbers < 0, -1, np.searchsorted(distinct, numbers)), distinct

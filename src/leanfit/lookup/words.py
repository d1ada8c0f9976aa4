"""How real coefficients become words: their lengths, their scales and the binary point."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.lookup.layouts import INT32, Even, Uneven
from leanfit.lookup.model import Domain, IntegerTable

LENGTHS = (1, 2, 4)
"""The bytes that a word may have."""

NEGLIGIBLE = 1 / 64
"""The share of a fit's error that is worth neither a byte nor an instruction."""

_T_BITS = 15  # half of a product's 31 bits, which balances the errors in its two factors
_CAUTIOUS_T_BITS = 12  # each step of t then outweighs the truncations, which could reverse it
_FINEST_UNIT = 2.0**-24
_HEADROOM = 1.25  # for the growth of coefficients as they are rounded
_MANTISSA_BITS = 5  # of a scale that is not a power of two


@dataclass(frozen=True)
class Arithmetic:
    """How a table computes.

    Attributes
    ----------
    unit : float
        The counts in the least bit of the polynomial's value; a power of two.
    """

    t_bits: int
    unit: float

    @classmethod
    def finest(cls, polynomials: Floats, shift: int, length: int, cautious: bool) -> Self:
        """Return the finest that does not overflow.

        `polynomials` has a row of powers of t for each piece, in counts. Their constant terms will
        be in words of this `length`.
        """
        steps = polynomials.shape[1] == 1
        if steps and length == LENGTHS[-1]:
            return cls(0, 1.0)
        t_bits = 0 if steps else min(shift, _CAUTIOUS_T_BITS if cautious else _T_BITS)
        sizes = np.abs(polynomials[:, 1:]).sum(axis=1).max()
        largest = max(sizes * 2**t_bits, np.ptp(polynomials[:, 0]) + sizes)
        unit = max(_HEADROOM * largest / INT32.max, 1.0 if steps else _FINEST_UNIT)
        return cls(t_bits, 2.0 ** math.ceil(math.log2(unit)))

    @property
    def gain(self) -> int:
        return max(int(self.unit), 1)

    def origin(self, constants: Floats, length: int) -> tuple[int, float]:
        """Return the table's offset, and the counts that a constant term of 0 then stands for.

        Words of this length hold what is left of the constants. Half a count goes into them, so
        that shifting the fraction out rounds to nearest.
        """
        low, high, half = constants.min(), constants.max(), max(1 - self.unit, 0) / 2
        start = low if length < LENGTHS[-1] else (low + high) / 2
        offset = int(np.clip(np.floor((start + 0.5) / self.gain), -INT32.max, INT32.max))
        return offset, offset * self.gain - half

    def table(
        self, domain: Domain, layout: Even | Uneven, scales: Sequence[int], offset: int
    ) -> IntegerTable:
        """Return the table that computes in this way."""
        point = max(-int(math.log2(self.unit)), 0)
        return IntegerTable(domain, layout, tuple(scales), self.t_bits, point, offset, self.gain)


def limits(length: int, signed: bool) -> tuple[int, int]:
    """Return the least and the greatest word. The longest is always signed."""
    word = np.iinfo(f"{'i' if signed or length == LENGTHS[-1] else 'u'}{length}")
    return word.min, word.max


def scale_of(needed: float, harmless: float) -> int:
    """Return a multiplier of at least `needed`: a power of two, if one is up to `harmless`."""
    least = max(math.ceil(needed), 1)
    power = 1 << (least - 1).bit_length()
    grain = max(power >> _MANTISSA_BITS, 1)
    return power if power <= harmless else -(-least // grain) * grain

"""What a fit found of its noise, for the user."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from leanfit.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class Noise:
    """The features that the rows plainly show. It prints as a sentence.

    Attributes
    ----------
    scale : float
        The standard deviation of a typical row, in y's units.
    correlation : float
        The correlation between neighbouring rows' errors, or 0.
    varies_with : {"x", "level", None}
        What the noise's size follows, beyond any weights that were given.
    ratio : float
        The noise's greatest size over its least, likewise.
    long_tails : bool
        Whether large errors are so common that they were given less weight.
    set_aside : ndarray of int
        The rows, counted from 0, that were too far from the curve to take part.
    rounding : float
        The step to which y is rounded, where that is a real part of the noise, or 0.
    independent_rows : float
        How many independent rows would say as much of the curve.
    doubt : str or None
        Why these rows cannot support any curve with confidence, if they cannot.
    relative : bool
        Whether `scale` is a share of y, as it is under `log_y`.
    weighted : bool
        Whether weights were given.
    dispersion : float or None
        For counts, their variance over that of the Poisson or binomial distribution.
    set_aside_y : ndarray
        The y of each row that is set aside.
    """

    scale: float
    independent_rows: float
    correlation: float = 0.0
    varies_with: str | None = None
    ratio: float = 1.0
    long_tails: bool = False
    set_aside: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    rounding: float = 0.0
    doubt: str | None = None
    relative: bool = False
    weighted: bool = False
    set_aside_y: Floats = field(default_factory=lambda: np.empty(0))
    dispersion: float | None = None

    def marks(self, y: Any) -> Bools:
        """Return which rows of `y` were set aside: none, unless it is the y that was fitted."""
        values = np.ravel(y)
        marks = np.isin(np.arange(len(values)), self.set_aside)
        whole = marks.sum() == len(self.set_aside_y)
        return marks & (whole and np.allclose(values[marks], self.set_aside_y, 1e-9, 0))

    def __repr__(self) -> str:
        if self.dispersion is not None:
            return self._of_counts()
        along = "along x" if self.varies_with == "x" else "with the level of y"
        count = len(self.set_aside)
        features = {
            f"is correlated between neighbours ({self.correlation:.2f})": self.correlation,
            f"changes {self.ratio:,.{int(self.ratio < 10)}f}-fold {along}": self.varies_with,
            "has long tails": self.long_tails,
            f"includes rounding to {self.rounding:.4g}": self.rounding,
        }
        *others, last = [text for text, found in features.items() if found] or [
            f"is taken as independent and {'in step with the weights' if self.weighted else 'even'}"
        ]
        listed = f"{', '.join(others)} and {last}" if others else last
        aside = f"; {count:,} {'row is' if count == 1 else 'rows are'} set aside" if count else ""
        scale = f"{100 * self.scale:.3g}%" if self.relative else f"{self.scale:.3g}"
        return f"The noise, typically {scale}, {listed}{aside}."

    def _of_counts(self) -> str:
        text = "The counts do not plainly vary more than chance makes them"
        if self.dispersion != 1:
            text = f"The counts' variance is {self.dispersion:.3g} times what chance would give"
        if self.varies_with:
            text += ", and the excess grows with the count"
        if self.correlation:
            text += f"; neighbours are correlated ({self.correlation:.2f})"
        return f"{text}."

"""What a search leaves behind: its front, and the means to score it and to draw its bands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from leanfit.additive.assembly import Assembler
from leanfit.additive.data.basis import Basis
from leanfit.additive.model import AdditiveModel, Term
from leanfit.core import criteria
from leanfit.core.arrays import Floats
from leanfit.core.front import Front

Band = Callable[[Term, Sequence[Floats], float], tuple[Floats, Floats]]


class FitSummary(NamedTuple):
    """A model's misfit on the searched rows, and its products' posterior covariance."""

    misfit: float
    covariance: Floats


@dataclass(frozen=True, eq=False)
class SearchOutcome:
    """The outcome of a search.

    Attributes
    ----------
    summaries : dict
        By size.
    rows : int
        How many were searched.
    prices : dict
        The price of a number, for the criteria that cross-validate it.
    folds : list
        For each fold of the cross-validation, the products and coefficients of its elites.
    """

    front: Front[AdditiveModel]
    summaries: dict[int, FitSummary]
    rows: int
    prices: dict[str, float]
    assembler: Assembler
    folds: list[list[tuple[Basis, Floats]]]

    def scores(self, criterion: str) -> Floats:
        """Return each member's score."""
        sizes = self.front.sizes.astype(float)
        misfits = np.array([self.summaries[size].misfit for size in self.front.sizes])
        rss = self.rows * np.exp(misfits / self.rows - 1) * self.assembler.scale**2
        if criterion in self.prices:
            return criteria.deviance(rss, self.rows) + self.prices[criterion] * sizes
        return getattr(criteria, criterion)(rss, self.rows, sizes)

    def bands(self, model: AdditiveModel) -> Band:
        """Return the function that gives the ends of a pointwise interval for any of its terms.

        The posterior covariance takes the knots as known. The folds chose theirs apart, so their
        disagreement with the model is added to it.
        """
        covariance = self.summaries[model.size].covariance
        nearest = (min(fold, key=lambda e: abs(e[0].size - model.size)) for fold in self.folds)
        others = [self.assembler.model(*elite) for elite in nearest]

        def band(term: Term, cells: Sequence[Floats], level: float) -> tuple[Floats, Floats]:
            values = term.at(*cells)
            places, parts = map(list, zip(*term.parts(*cells), strict=True))
            design = np.stack(parts, axis=-1)
            variance = ((design @ covariance[np.ix_(places, places)]) * design).sum(axis=-1)
            for other in others:
                variance += (Term(other, term.columns).at(*cells) - values) ** 2 / len(others)
            reach = ndtri((1 + level) / 2) * np.sqrt(np.maximum(variance, 0))
            return values - reach, values + reach

        return band

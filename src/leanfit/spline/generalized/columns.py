"""The columns that are fitted beside the spline: covariates, then a season's harmonics."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.interpolate import BSpline

from leanfit.core import variables
from leanfit.core.arrays import Floats, Ints
from leanfit.spline import bsplines, terms
from leanfit.spline.data.problem import Problem
from leanfit.spline.model import Spline
from leanfit.spline.terms import Covariates, Season

MAX_COLUMNS = 500
MAX_HARMONICS = 12
_LEAST_CYCLES = 1.5
_REPEATED = 1e-10  # the share of a covariate's variance that is its own, at which it has none
_ALIASED = 0.05  # the same for a harmonic, which would otherwise swing between the rows' phases


@dataclass(frozen=True)
class Columns:
    """A table with a row for each of a problem's rows.

    Attributes
    ----------
    table : ndarray of shape (rows, columns)
        The covariates, centred and divided by `scales`, and then the waves.
    covariates : Covariates or None
        Their description, with no effects as yet.
    waves : ndarray of int
        Which of `terms.waves` the rows can tell apart.
    """

    table: Floats
    covariates: Covariates | None
    scales: Floats
    period: float
    waves: Ints

    @classmethod
    def of(cls, problem: Problem, given: int, covariates: Any, period: float) -> Self:
        """Check the user's covariates, of which there are `given` rows, and the season's period."""
        found = cls(np.empty((len(problem.rows), 0)), None, np.empty(0), period, np.empty(0, int))
        if covariates is not None:
            found = found._with_covariates(problem, given, covariates)
        return found._with_season(problem) if period else found

    @property
    def widths(self) -> Ints:
        """The numbers of leading columns that end with a whole harmonic."""
        ends = np.flatnonzero(np.diff(self.waves // 2, append=-1)) + 1
        return len(self.scales) + (ends if self.period else np.zeros(1, dtype=np.int64))

    def added_to(self, trend: Spline, effects: Floats) -> Spline:
        """Return a model with these coefficients on the leading columns."""
        count, covariates, season = len(self.scales), self.covariates, None
        if covariates:
            covariates = replace(covariates, effects=effects[:count] / self.scales)
        if self.period:
            used = self.waves[: len(effects) - count]
            coefficients = np.zeros(used[-1] // 2 * 2 + 2)
            coefficients[used] = effects[count:]
            season = Season(self.period, coefficients)
        return replace(trend, season=season, covariates=covariates)

    def loadings(self, width: int) -> Floats:
        """Return the matrix from coefficients of leading columns to those that a model holds."""
        count = len(self.scales)
        places = np.concatenate([np.arange(count), count + self.waves])[:width]
        length = count + ((places[-1] - count) // 2 * 2 + 2 if self.period else 0)
        return np.eye(length)[:, places] / np.append(self.scales, np.ones(width - count))

    def _with_covariates(self, problem: Problem, given: int, raw: Any) -> Self:
        rows, described = problem.rows, variables.describe(raw, "covariates")
        names, codes = terms.column_names(described), variables.encode(described, raw, "covariates")
        if len(codes) != given:
            raise ValueError(
                f"covariates has {len(codes)} rows, but x has {given}. They must match."
            )
        if alone := [each.name for each in described if len(each.levels or "ab") < 2]:
            raise ValueError(f"The covariate {alone[0]!r} is constant. Drop it.")
        if len(names) > (most := max(min(MAX_COLUMNS, _spare(problem)), 0)):
            raise ValueError(
                f"covariates make {len(names)} columns, with one for each level of a category but "
                f"its first; the most for these rows is {most}. Drop some, or merge levels."
            )
        numbers = np.arange(given) if rows.numbers is None else rows.numbers
        codes[np.bincount(numbers, minlength=given) == 0] = 0.0  # an absent row needs no covariates
        table = terms.indicators(described, codes)[numbers]
        means, scales = table.mean(axis=0), np.ptp(table, axis=0)
        if not scales.all():
            raise ValueError(f"The covariate {names[scales.argmin()]!r} is constant. Drop it.")
        table = np.asfortranarray((table - means) / scales)
        _refuse_repeats(problem, table, names)
        return replace(
            self, table=table, covariates=Covariates(described, means, 0 * means), scales=scales
        )

    def _with_season(self, problem: Problem) -> Self:
        offsets, count = problem.rows.x * problem.rows.unit, len(self.scales)
        if (cycles := np.ptp(offsets) / self.period) < _LEAST_CYCLES:
            raise ValueError(
                f"x spans {cycles:.2g} periods of the season, too few to tell it from the trend. "
                f"It needs {_LEAST_CYCLES}. Give season in x's units, or drop it."
            )
        most = int(np.clip((_spare(problem) - count) // 6, 1, MAX_HARMONICS))
        waves = terms.waves(offsets, self.period, most)
        own = _own_squares(np.hstack([_trend_basis(problem), self.table]), waves, _ALIASED / 2)
        seen = (own > 0).reshape(most, 2)
        seen &= np.logical_and.accumulate(seen.any(axis=1))[:, None]
        if not seen.any() or _spare(problem) - count < 2:
            raise ValueError(
                "The rows cannot show the season: they are too few, they all fall at one phase of "
                "it, or the covariates already follow it. Check its period, or drop it."
            )
        kept = np.flatnonzero(seen)
        table = np.asfortranarray(np.hstack([self.table, waves[:, kept]]))
        return replace(self, table=table, waves=kept)


def _spare(problem: Problem) -> int:
    """Return how many more columns would leave one row to show the noise."""
    return len(problem.rows) - problem.degree - len(problem.fixed) - 2


def _trend_basis(problem: Problem) -> Floats:
    """Return columns for what every trend holds. Steps can follow a line as closely as need be."""
    x, degree = problem.rows.x, problem.degree
    padded = bsplines.clamped(problem.fixed, problem.sites.x, degree)
    basis = BSpline.design_matrix(x, padded, degree, extrapolate=True).toarray()
    return basis if degree else np.column_stack([basis, x - x.mean()])


def _own_squares(base: Floats, table: Floats, least: float) -> Floats:
    """Return each column's mean square beyond `base` and the columns before it.

    One that has less than `least` gets 0, and takes nothing from those after it.
    """
    rest = table - base @ np.linalg.lstsq(base, table)[0]
    gram, own = rest.T @ rest / len(rest), np.zeros(table.shape[1])
    for column in range(len(own)):
        if gram[column, column] > least:
            own[column] = gram[column, column]
            gram -= np.outer(gram[column], gram[column] / own[column])
    return own


def _refuse_repeats(problem: Problem, table: Floats, names: list[str]) -> None:
    base, table = _trend_basis(problem), table / table.std(axis=0)
    if (own := _own_squares(base, table, _REPEATED)).all():
        return
    name = names[own.argmin()]
    if _own_squares(base, table[:, [own.argmin()]], _REPEATED).all():
        raise ValueError(f"The covariate {name!r} repeats the covariates before it. Drop it.")
    raise ValueError(
        f"The covariate {name!r} repeats x, or a function of x that the trend already holds, so "
        "its effect cannot be told from the trend. Drop it."
    )

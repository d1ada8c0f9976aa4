"""What a spline may have added to its trend: a season, and the effects of covariates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from leanfit.core import validation, variables
from leanfit.core.arrays import Floats, keep
from leanfit.core.scales import LINKS
from leanfit.core.variables import UNSEEN, Variable


@dataclass(frozen=True, eq=False)
class Season:
    """A cycle whose mean is zero, as a sum of harmonics. Call it with offsets on a model's axis.

    Attributes
    ----------
    period : float
        In x's units, or in seconds where x is a datetime.
    coefficients : ndarray of shape (2 × harmonics,)
        Those of cos(θ), sin(θ), cos(2θ) and so on, where θ = 2π × offset / period.

    Examples
    --------
    >>> Season(12, [2, 0])(np.array([0.0, 6.0]))
    array([ 2., -2.])
    """

    period: float
    coefficients: Floats

    def __post_init__(self) -> None:
        validation.positive("season", self.period)
        keep(self, "coefficients", validation.finite_column("coefficients", self.coefficients))
        if not len(self.coefficients) or len(self.coefficients) % 2:
            raise ValueError("A season needs two coefficients for each harmonic.")

    @property
    def harmonics(self) -> int:
        """The number of frequencies."""
        return len(self.coefficients) // 2

    def __call__(self, offsets: Floats, derivative: int = 0) -> Floats:
        return waves(offsets, self.period, self.harmonics, derivative) @ self.coefficients


@dataclass(frozen=True, eq=False)
class Covariates:
    """Linear effects, which are zero where each covariate is at its mean.

    A number or a date has one column. A category has one for each level but its first.

    Attributes
    ----------
    variables : tuple of Variable
    means, effects : ndarray
        Each column's mean, and what one unit of it adds on the link's scale.

    Examples
    --------
    >>> Covariates((Variable("sex", ("f", "m")),), [0.5], [2.0])(["f", "m"])
    array([-1.,  1.])
    """

    variables: tuple[Variable, ...]
    means: Floats
    effects: Floats

    def __post_init__(self) -> None:
        for name in ("means", "effects"):
            keep(self, name, validation.finite_column(name, getattr(self, name)))
        if not len(self.means) == len(self.effects) == len(self.names):
            raise ValueError("Covariates need a mean and an effect for each of their columns.")

    @property
    def names(self) -> list[str]:
        """The columns' names, such as "age" and "region=north"."""
        return column_names(self.variables)

    def centred(self, table: Any) -> Floats:
        """Return the columns of a raw table, less their means."""
        codes = variables.encode(self.variables, table, "covariates")
        return indicators(self.variables, codes) - self.means

    def __call__(self, table: Any) -> Floats:
        return self.centred(table) @ self.effects


def waves(offsets: Floats, period: float, harmonics: int, derivative: int = 0) -> Floats:
    """Return each harmonic's cosine and sine, or their derivatives, along a new last axis."""
    orders, quarters = np.divmod(np.arange(2, 2 * harmonics + 2), 2)
    frequencies = 2 * np.pi * orders / period
    with np.errstate(invalid="ignore"):  # infinity has no phase
        angles = np.multiply.outer(np.mod(offsets, period), frequencies)
    return frequencies**derivative * np.cos(angles + (derivative - quarters) * (np.pi / 2))


def columns_at(
    offsets: Floats, covariates: Covariates | None, table: Any, season: Season | None
) -> Floats:
    """Return the centred covariates, which are 0 with no `table`, and then the season's waves."""
    shape = np.shape(offsets)
    found = [np.zeros((*shape, len(covariates.means) if covariates else 0))]
    if covariates and table is not None:
        centred = covariates.centred(table)
        if len(centred) not in (1, np.size(offsets)):
            raise ValueError(
                f"covariates has {len(centred)} rows, but x has {np.size(offsets)}. Give a row for "
                "each x, or one row for all."
            )
        found[0] += centred[0] if len(centred) == 1 else centred.reshape(*shape, -1)
    if season:
        found.append(waves(offsets, season.period, season.harmonics))
    return np.concatenate(found, axis=-1)


def adjusted(values: Floats, link: str, predictor: Floats, shift: Floats) -> Floats:
    """Return values as they would be without a `shift` in the linear predictor."""
    mean = LINKS[link].inverse
    if link == "log":
        return values * mean(-shift)
    return values + mean(predictor) - mean(predictor + shift)


def column_names(described: Sequence[Variable]) -> list[str]:
    """Return a name for each column that `indicators` makes."""
    return [
        each.name if level is None else f"{each.name}={level}"
        for each in described
        for level in ([None] if each.levels is None else each.levels[1:])
    ]


def indicators(described: Sequence[Variable], codes: Floats) -> Floats:
    """Return encoded variables with each category spread over columns of 0 and 1."""
    columns = []
    for each, cells in zip(described, codes.T, strict=True):
        validation.refuse_rows(np.isnan(cells), f"The covariate {each.name!r} is missing")
        if each.levels is None:
            columns.append(cells[:, None])
            continue
        unseen = f"The covariate {each.name!r} has a level that the fit never saw"
        validation.refuse_rows(cells == UNSEEN, unseen)
        columns.append(cells[:, None] == np.arange(1, len(each.levels)))
    return np.hstack(columns, dtype=float)

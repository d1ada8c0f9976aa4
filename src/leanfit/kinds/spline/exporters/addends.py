"""The season and the covariates, as terms that an export adds to the pieces' value."""

from collections.abc import Callable, Sequence

import numpy as np

from leanfit.core.axis import IN_DAYS
from leanfit.spline.model import Spline


def addends(
    spline: Spline,
    offset: str,
    columns: Sequence[str],
    number: Callable[[float], str] = lambda value: repr(float(value)),
    waves: tuple[str, str] = ("cos", "sin"),
    times: str = " * ",
) -> list[str]:
    """Return the terms, given expressions for the offset and for the covariates' columns."""
    found = []
    if season := spline.season:
        for place in np.flatnonzero(season.coefficients):
            frequency = 2 * np.pi * (place // 2 + 1) / season.period
            wave = f"{waves[place % 2]}({number(frequency)}{times}{offset})"
            found.append(f"{number(season.coefficients[place])}{times}{wave}")
    if covariates := spline.covariates:
        for column, mean, effect in zip(columns, covariates.means, covariates.effects, strict=True):
            found.append(
                f"{number(effect)}{times}({column} {'+-'[int(mean >= 0)]} {number(abs(mean))})"
            )
    return found


def column_names(spline: Spline) -> list[str]:
    """Return the names of the further inputs that an export takes."""
    if not spline.covariates:
        return []
    dates = {each.name for each in spline.covariates.variables if each.dates}
    return [name + IN_DAYS * (name in dates) for name in spline.covariates.names]


def refuse(spline: Spline, form: str) -> None:
    """Refuse an export that has no place for a season or covariates."""
    if added := "a season" if spline.season else "covariates" if spline.covariates else "":
        raise ValueError(
            f"A spline with {added} cannot be exported {form}. Export it as a function or a "
            "formula, or in Python export model.trend."
        )

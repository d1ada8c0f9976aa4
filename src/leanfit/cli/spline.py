"""The ``leanfit spline`` command."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any, Literal

import leanfit
from leanfit.cli.fitting import fit_file
from leanfit.cli.flags import NO_FLAGS, File, FitFlags
from leanfit.cli.present import Family

if TYPE_CHECKING:
    from leanfit import SplineRegressor


def spline(
    file: File,
    /,
    *,
    degree: int = 3,
    fixed_knots: str | None = None,
    extrapolate: Literal["linear", "constant", "polynomial", "nan", "error"] = "linear",
    search: Literal["memetic", "gas"] = "memetic",
    flags: FitFlags = NO_FLAGS,
) -> int:
    """Fit a curve with as few knots as it needs.

    Parameters
    ----------
    degree
        0 for steps, 1 for a broken line, 3 for a smooth curve; up to 18.
    fixed_knots
        Knots that every model keeps, with commas between them.
    extrapolate
        What the curve does outside the range of x.
    search
        The tuned search, or Pittman's as published.
    """
    parameters = flags.parameters()
    if search == "gas":
        if "search" in parameters:
            raise ValueError("--effort belongs to the tuned search. Drop it, or drop --search gas.")
        parameters["search"] = leanfit.GAS()
    knots = None if fixed_knots is None else [_value(text) for text in fixed_knots.split(",")]
    estimator = leanfit.SplineRegressor(
        degree=degree, fixed_knots=knots, extrapolate=extrapolate, **parameters
    )
    family = Family(
        one_input=True, describe=_describe, details=_details, draw=_draw, parameters=_parameters
    )
    return fit_file(estimator, file, flags, family)


def _value(text: str) -> float | str:
    """Read an x value: a number, or else a date, which the model's axis reads."""
    try:
        return float(text)
    except ValueError:
        return text.strip()


def _describe(fit: SplineRegressor) -> str:
    model = fit.model_
    if not model.size:
        return f"No knots: one polynomial of degree {model.degree} is enough."
    knots = ", ".join(model.axis.labels(model.breaks)[1:-1])
    return textwrap.fill(f"Knots ({model.size}, degree {model.degree}): {knots}", 100)


def _details(fit: SplineRegressor) -> dict[str, Any]:
    model = fit.model_
    pieces = [piece._asdict() for piece in model.pieces()]
    return {"degree": model.degree, "knots": model.knots, "pieces": pieces}


def _draw(figure: Any, fit: SplineRegressor, data: Any) -> None:
    from leanfit.plots.spline import draw_fit

    draw_fit(figure, fit.model_, fit.front_, data.x, data.y)


def _parameters(model: leanfit.Spline) -> int:
    """Count the coefficients and the knots' places."""
    return len(model.coefficients) + len(set(model.breaks)) - 2

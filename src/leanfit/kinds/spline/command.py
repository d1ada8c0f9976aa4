"""The ``leanfit spline`` command."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import leanfit
from leanfit.cli.command import FitCommand
from leanfit.cli.fitting import fit_files
from leanfit.cli.flags import NO_FLAGS, File, FitFlags, FurtherFile, panel
from leanfit.cli.values import distance, place
from leanfit.kinds.spline.advice import suggest_tolerance

if TYPE_CHECKING:
    from leanfit import SplineRegressor


@panel("Constraints", 1.5)
@dataclass(frozen=True, kw_only=True)
class ConstraintFlags:
    """What the curve and its knots must obey."""

    shape: tuple[str, ...] = ()
    """Any of increasing, decreasing, convex, concave and nonnegative, with commas between."""
    through: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = ()
    """A point X,Y that the curve passes through. May be repeated."""
    periodic: str | None = None
    """The period. Where x holds dates, a duration such as 24h or 365.25D."""
    knot_step: str | None = None
    """Put knots on multiples of this; 1 gives whole numbers."""
    min_spacing: str | None = None
    """The least distance between knots."""
    fixed_knots: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """Knots that every model keeps, with commas between them."""

    def parameters(self) -> dict[str, Any]:
        """Return the estimator's parameters that were given."""
        given: dict[str, Any] = {
            name: distance(f"--{name.replace('_', '-')}", text)
            for name in ("periodic", "knot_step", "min_spacing")
            if (text := getattr(self, name)) is not None
        }
        if self.shape:
            given["shape"] = tuple(name.strip() for name in ",".join(self.shape).split(","))
        if self.through:
            given["through"] = [_point(text) for text in self.through]
        if self.fixed_knots is not None:
            given["fixed_knots"] = [place(text) for text in self.fixed_knots.split(",")]
        return given


_UNCONSTRAINED = ConstraintFlags()


def command(
    file: File,
    /,
    *more: FurtherFile,
    degree: int = 3,
    loss: Literal["squared", "huber", "max"] = "squared",
    noise: Literal["auto", "independent"] = "auto",
    log_x: bool = False,
    log_y: bool = False,
    extrapolate: Literal["linear", "constant", "polynomial", "nan", "error"] = "linear",
    average: bool = False,
    search: Literal["memetic", "gas"] = "memetic",
    constraints: ConstraintFlags = _UNCONSTRAINED,
    flags: FitFlags = NO_FLAGS,
) -> int:
    """Fit a curve with as few knots as it needs.

    Parameters
    ----------
    degree
        0 for steps, 1 for a broken line, 3 for a smooth curve; up to 18.
    loss
        What the fit minimises. huber ignores spikes, and max is the worst error.
    noise
        auto allows for correlation, uneven size, spikes and rounding. independent does not.
    log_x
        Fit against the logarithm of x. Everything given and shown stays in x's own units.
    log_y
        Likewise fit the logarithm of y, which suits noise that is a share of y.
    extrapolate
        What the curve does outside the range of x.
    average
        Use the average over plausible curves, which predicts better but is not small.
    search
        The tuned search, or Pittman's as published.
    """
    if flags.intervals and loss == "max":
        raise ValueError("--intervals assumes noise, and --loss max assumes none. Drop one.")
    given = flags.parameters(leanfit.GAS() if search == "gas" else None) | constraints.parameters()
    fitting = FitCommand(
        kind="spline",
        estimator=lambda _: leanfit.SplineRegressor(
            degree=degree,
            loss=loss,
            noise=noise,
            log_x=log_x,
            log_y=log_y,
            extrapolate=extrapolate,
            average=average,
            **given,
        ),
        inputs="one",
        describe=_describe,
        details=_details,
        parameters=partial(_parameters, pins=len(constraints.through)),
        columns=_columns,
        advice=suggest_tolerance,
    )
    return fit_files([file, *more], flags, fitting)


def _point(text: str) -> tuple[float | str, float]:
    try:
        x, y = text.strip("() ").split(",")
        return place(x), float(y)
    except ValueError:
        raise ValueError(
            f"--through takes one point as X,Y, such as 0,0, not {text!r}. Repeat it for more."
        ) from None


def _describe(fit: SplineRegressor) -> str:
    chosen = fit.front_.member(fit.front_.chosen or 0)
    lines = [_knots(chosen.model), f"Worst error: {chosen.max_error:.6g}"]
    if fit.average:
        lines.append(f"The result is the average of plausible curves, in {fit.model_.size} knots.")
    return "\n".join(lines + _interval_lines(chosen.model, _intervals(fit)))


def _samples_knots(fit: SplineRegressor) -> bool:
    from leanfit.spline.data.problem import MAX_TUNED_DEGREE

    return bool(fit.model_.uncertainty) and fit.degree <= MAX_TUNED_DEGREE


def _columns(fit: SplineRegressor) -> dict[str, Any]:
    if not _samples_knots(fit):
        return {}
    low, high = fit.knot_intervals().T
    return {"knots_low": low, "knots_high": high}


def _intervals(fit: SplineRegressor) -> dict[str, Any]:
    """Return what --intervals adds to the output."""
    if not _samples_knots(fit):
        return {}
    found = {"knot_intervals": fit.knot_intervals(), "size_probabilities": fit.size_probabilities()}
    return found | ({"slope_intervals": fit.slope_intervals()} if fit.degree == 1 else {})


def _interval_lines(model: leanfit.Spline, intervals: dict[str, Any]) -> list[str]:
    if not intervals:
        return []
    lines = (
        [f"\n95% intervals, given size {model.size}:"] if model.size or model.degree == 1 else []
    )
    for knot, ends in zip(model.breaks[1:-1], intervals["knot_intervals"], strict=True):
        places = [knot, *model.axis.offsets(ends), *model.breaks[[0, -1]]]
        lines.append("  knot  {}: {} to {}".format(*model.axis.labels(places)))
    if "slope_intervals" in intervals:
        slopes = intervals["slope_intervals"]
        for piece, (low, high) in zip(model.pieces(), slopes, strict=True):
            lines.append(f"  slope {piece.coefficients[1]:.5g}: {low:.5g} to {high:.5g}")
    likely = [f"{k}: {p:.2f}" for k, p in intervals["size_probabilities"].items() if p >= 0.005]
    return [*lines, "", textwrap.fill(f"Probability of each size: {', '.join(likely)}", 100)]


def _knots(model: leanfit.Spline) -> str:
    if not model.size:
        return f"No knots: one polynomial of degree {model.degree} is enough."
    knots = ", ".join(model.axis.labels(model.breaks)[1:-1])
    return textwrap.fill(f"Knots ({model.size}, degree {model.degree}): {knots}", 100)


def _details(fit: SplineRegressor) -> dict[str, Any]:
    average = {"average": _curve(fit.model_)} if fit.average else {}
    return _curve(fit.front_[fit.front_.chosen or 0]) | _intervals(fit) | average


def _curve(model: leanfit.Spline) -> dict[str, Any]:
    pieces = [piece._asdict() for piece in model.pieces()]
    return {"degree": model.degree, "knots": model.knots, "pieces": pieces}


def _parameters(model: leanfit.Spline, pins: int) -> int:
    """Count the coefficients and the knots' places, less what the constraints settle."""
    seam = max(model.degree, 1) if model.period else 0
    return max(len(model.coefficients) + len(set(model.breaks)) - 2 - pins - seam, 0)

"""The ``leanfit spline`` command."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import leanfit
from leanfit.cli.command import Findings, FitCommand
from leanfit.cli.fitting import fit_files
from leanfit.cli.flags import NO_FLAGS, File, FitFlags, FurtherFile, panel
from leanfit.cli.values import distance, place
from leanfit.cli.wording import naming_flags

if TYPE_CHECKING:
    from leanfit import SplineRegressor
    from leanfit.cli.data import Dataset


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
    level: float | None = None,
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
    level
        The coverage of the intervals, 0.95 by default. It implies --intervals.
    search
        The tuned search, or Pittman's as published.
    """
    from leanfit.core import validation

    flags = replace(flags, intervals=flags.intervals or level is not None)
    if flags.intervals and loss == "max":
        raise ValueError("--intervals assumes noise, and --loss max assumes none. Drop one.")
    with naming_flags():
        level = 0.95 if level is None else validation.level(level)
    given = flags.parameters(leanfit.GAS() if search == "gas" else None) | constraints.parameters()
    given |= {"degree": degree, "loss": loss, "noise": noise, "log_x": log_x, "log_y": log_y}
    fitting = FitCommand(
        kind="spline",
        estimator=lambda _: leanfit.SplineRegressor(
            extrapolate=extrapolate, average=average, **given
        ),
        inputs="one",
        describe=partial(_describe, level=level, full=flags.output.full),
        details=partial(_details, level=level),
        parameters=partial(_parameters, pins=len(constraints.through)),
        columns=partial(_columns, level=level),
        check=partial(_check_logarithms, log_x=log_x, log_y=log_y),
        findings=partial(_findings, level=level),
        picture={"level": level},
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


def _check_logarithms(data: Dataset, log_x: bool, log_y: bool) -> None:
    from leanfit.cli.columns import require_positive

    for flag, asked, column in (("--log-x", log_x, data.x), ("--log-y", log_y, data.y)):
        if asked and column.dtype.kind != "M":
            require_positive(f"A fit with {flag}", str(column.name), column.to_numpy(), data.lines)


def _describe(fit: SplineRegressor, level: float, full: bool) -> str:
    from leanfit.kinds.spline.printing import describe

    return describe(fit, level, full)


def _findings(fit: SplineRegressor, data: Dataset, level: float) -> Findings:
    from leanfit.kinds.spline.findings import findings

    return findings(fit, data, level)


def _columns(fit: SplineRegressor, level: float) -> dict[str, Any]:
    from leanfit.kinds.spline import description

    cells: dict[str, Any] = {}
    if description.samples_knots(fit):
        cells["knots_low"], cells["knots_high"] = fit.knot_intervals(level).T
    if noise := description.noise(fit):
        cells |= {"noise": noise["Noise"], "doubt": noise.get("Doubt")}
    return cells


def _details(fit: SplineRegressor, level: float) -> dict[str, Any]:
    from leanfit.kinds.spline.printing import chosen, intervals

    average = {"average": _curve(fit.model_)} if fit.average else {}
    return _curve(chosen(fit)) | intervals(fit, level) | average


def _curve(model: leanfit.Spline) -> dict[str, Any]:
    pieces = [piece._asdict() for piece in model.pieces()]
    scales = {"log_x": model.axis.kind == "log", "link": model.link}
    return {"degree": model.degree, **scales, "knots": model.knots, "pieces": pieces}


def _parameters(model: leanfit.Spline, pins: int) -> int:
    """Count the coefficients and the knots' places, less what the constraints settle."""
    seam = max(model.degree, 1) if model.period else 0
    return max(len(model.coefficients) + len(set(model.breaks)) - 2 - pins - seam, 0)

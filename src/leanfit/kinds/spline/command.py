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


@panel("Rates, seasons and centiles", 1.7)
@dataclass(frozen=True, kw_only=True)
class TrendFlags:
    """What is fitted beside the curve, or in place of the mean."""

    exposure: str | None = None
    """The column of populations or trials, for --loss poisson or binomial."""
    covariates: tuple[str, ...] = ()
    """Columns of numbers or categories to adjust for, with commas between."""
    season: str | None = None
    """The period of a cycle that is added to the trend. For dates, a duration such as 365.25D."""
    quantile: str | None = None
    """Levels such as 0.05,0.5,0.95, whose curves never cross. It implies --loss quantile."""

    def parameters(self) -> dict[str, Any]:
        """Return the estimator's parameters that were given."""
        given = {} if self.season is None else {"season": distance("--season", self.season)}
        if self.quantile is not None:
            levels = [place(text) for text in self.quantile.split(",")]
            if not all(isinstance(level, float) for level in levels):
                raise ValueError(f"--quantile takes levels such as 0.1,0.9, not {self.quantile!r}.")
            given["quantile"] = sorted(levels) if len(levels) > 1 else levels[0]
        return given


_UNCONSTRAINED, _NO_TREND = ConstraintFlags(), TrendFlags()


def command(
    file: File,
    /,
    *more: FurtherFile,
    degree: int = 3,
    loss: Literal["squared", "huber", "max", "poisson", "binomial", "quantile"] = "squared",
    noise: Literal["auto", "independent"] = "auto",
    log_x: bool = False,
    log_y: bool = False,
    extrapolate: Literal["linear", "constant", "polynomial", "nan", "error"] = "linear",
    average: bool = False,
    level: float | None = None,
    search: Literal["memetic", "gas"] = "memetic",
    constraints: ConstraintFlags = _UNCONSTRAINED,
    trend: TrendFlags = _NO_TREND,
    flags: FitFlags = NO_FLAGS,
) -> int:
    """Fit a curve with as few knots as it needs.

    Parameters
    ----------
    degree
        0 for steps, 1 for a broken line, 3 for a smooth curve; up to 18.
    loss
        What the fit minimises. huber ignores spikes, and max is the worst error. poisson is for
        counts, and binomial for cases out of trials, or 0 and 1.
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
    loss = "quantile" if trend.quantile is not None and loss == "squared" else loss
    given |= trend.parameters()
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
        check=partial(_check_rows, log_x=log_x, log_y=log_y, loss=loss),
        findings=partial(_findings, level=level),
        picture={"level": level},
        exposure=trend.exposure,
        covariates=trend.covariates,
    )
    if loss in ("poisson", "binomial", "quantile") and flags.columns.sigma:
        raise ValueError(f"--sigma cannot be combined with --loss {loss}. Use --weights.")
    if isinstance(given.get("quantile"), list):
        fitting = _for_centiles(fitting, flags)
    return fit_files([file, *more], flags, fitting)


def _for_centiles(fitting: FitCommand, flags: FitFlags) -> FitCommand:
    from leanfit.kinds.centiles import printing

    if flags.intervals:
        raise ValueError("--intervals is for one --quantile at a time. Fit that level alone.")
    describe = partial(printing.describe, full=flags.output.full)
    shown: dict[str, Any] = {"details": printing.details, "columns": lambda _: {}}
    return replace(fitting, kind="centiles", describe=describe, **shown)


def _point(text: str) -> tuple[float | str, float]:
    try:
        x, y = text.strip("() ").split(",")
        return place(x), float(y)
    except ValueError:
        raise ValueError(
            f"--through takes one point as X,Y, such as 0,0, not {text!r}. Repeat it for more."
        ) from None


def _check_rows(data: Dataset, log_x: bool, log_y: bool, loss: str) -> None:
    from leanfit.cli.columns import require_positive

    if loss in ("poisson", "binomial"):
        data.check_counts(loss, " (for rates, use --log-y)")
    for flag, asked, column in (("--log-x", log_x, data.x), ("--log-y", log_y, data.y)):
        if asked and column.dtype.kind != "M":
            require_positive(f"A fit with {flag}", str(column.name), column.to_numpy(), data.lines)


def _describe(fit: SplineRegressor, level: float, full: bool) -> str:
    from leanfit.kinds.spline.printing import describe

    return describe(fit, level, full)


def _findings(fit: SplineRegressor, data: Dataset, level: float) -> Findings:
    from leanfit.kinds.centiles import printing
    from leanfit.kinds.spline.findings import findings

    return printing.findings(fit, data) if fit.loss == "quantile" else findings(fit, data, level)


def _columns(fit: SplineRegressor, level: float) -> dict[str, Any]:
    from leanfit.kinds.spline import description, trends

    cells = trends.cells(fit, level)
    if description.samples_knots(fit):
        cells["knots_low"], cells["knots_high"] = fit.knot_intervals(level).T
    if noise := description.noise(fit):
        cells |= {"noise": noise["Noise"], "doubt": noise.get("Doubt")}
    return cells


def _details(fit: SplineRegressor, level: float) -> dict[str, Any]:
    from leanfit.kinds.spline import trends
    from leanfit.kinds.spline.printing import chosen, curve_details, intervals

    average = {"average": curve_details(fit.model_)} if fit.average else {}
    return curve_details(chosen(fit)) | intervals(fit, level) | trends.details(fit, level) | average


def _parameters(model: leanfit.Spline, pins: int) -> int:
    """Count the coefficients and the knots' places, less what the constraints settle."""
    seam = max(model.degree, 1) if model.period else 0
    added = len(model.covariates.effects) if model.covariates else 0
    added += int((model.season.coefficients != 0).sum()) if model.season else 0
    return max(len(model.coefficients) + added + len(set(model.breaks)) - 2 - pins - seam, 0)

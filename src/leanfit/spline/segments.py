"""The tables with which `SplineRegressor` reports a trend: its pieces, and the covariates."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from leanfit.core import losses, validation
from leanfit.core.arrays import Floats
from leanfit.core.scales import LINKS
from leanfit.spline import terms
from leanfit.spline.centiles import Centiles
from leanfit.spline.generalized import settings
from leanfit.spline.generalized.inference import FamilyPosterior
from leanfit.spline.generalized.posterior import Draws
from leanfit.spline.model import Spline
from leanfit.spline.uncertainty.intervals import IntervalsMixin, central

if TYPE_CHECKING:
    import pandas as pd

_YEAR = 365.25 * 86_400


class SegmentsMixin(IntervalsMixin):
    """Estimates with intervals, which allow for the knots' places, given their number."""

    loss: str

    def segments(self, level: float = 0.95) -> pd.DataFrame:
        """Return a row for each piece of a broken line, or of steps.

        The columns are `start`, `end`, and `slope` or for steps `level`. On a log scale
        `percent_change` follows: per unit of x, or per year if x holds dates, and for steps from
        the level before. For binomial counts it is that of the odds. Each but `end` has an
        interval, in columns that end in `_low` and `_high`.

        Examples
        --------
        >>> from leanfit import SplineRegressor
        >>> year = np.arange(1990, 2021)
        >>> cases = np.rint(1e5 * np.where(year < 2005, 1.03, 0.98) ** (year - 2005))
        >>> fit = SplineRegressor(degree=1, loss="poisson").fit(year, cases)
        >>> fit.segments()[["start", "end", "percent_change"]].round(1)
            start     end  percent_change
        0  1990.0  2005.0             3.0
        1  2005.0  2020.0            -2.0
        """
        import pandas as pd

        model = self._chosen()
        if model.degree > 1:
            raise ValueError(
                f"Segments belong to degree 0 or 1, not {model.degree}. Fit with degree=1."
            )
        edges, table = model.polynomials()
        found = (
            self._slopes(model, table[:, 1], level) if model.degree else self._steps(model, level)
        )
        columns = {"start": model.axis.values(edges[:-1]), "end": model.axis.values(edges[1:])}
        for name, values in found.items():
            columns |= dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
        starts = np.vstack([np.repeat(model.domain[0], 2), self.knot_intervals(level)])
        firsts, lasts = (
            np.searchsorted(model.breaks, edges[:-1], side) for side in ("left", "right")
        )
        columns |= {"start_low": starts[firsts, 0], "start_high": starts[lasts - 1, 1]}
        return pd.DataFrame(columns)

    def average_percent_change(
        self, start: Any = None, end: Any = None, level: float = 0.95
    ) -> tuple[float, float, float]:
        """Return the steady percent change that would take the trend from `start` to `end`.

        It is per unit of x, or per year if x holds dates, and comes with the low and high ends of
        its interval. By default it covers the whole range.
        """
        model, unit = self._chosen(), self._posterior.inference.problem.rows.unit
        if model.link == "identity":
            raise ValueError(
                'Percent changes need a log scale. Fit with log_y=True or loss="poisson".'
            )
        ends = _span(model, start, end)
        length = np.ptp(np.exp(ends) if model.axis.kind == "log" else ends) / _unit_of_time(model)
        rise = np.diff(model.trend.at(ends))
        rises = np.diff(_values(self._posterior.draws(model.size), ends / unit, model.degree))
        estimate, low, high = _percent(np.append(rise, central(rises, rise, level)) / length)
        return float(estimate), float(low), float(high)

    def effects(self, level: float = 0.95) -> pd.DataFrame:
        """Return each covariate's `estimate`, and the `low` and `high` ends of its interval.

        An effect is what one unit adds to y, or on a log scale to its logarithm or log odds. A
        category has a row for each level but its first, with which it is compared.
        """
        import pandas as pd

        model = self._chosen()
        if not (model.covariates and isinstance(self._posterior, FamilyPosterior)):
            raise ValueError("There are no effects, as fit was given no covariates.")
        estimates = model.covariates.effects
        low, high = central(self._posterior.effects(model.size), estimates, level).T
        names = pd.Index(model.covariates.names, name="covariate")
        return pd.DataFrame({"estimate": estimates, "low": low, "high": high}, index=names)

    def adjusted(self, x: Any, y: Any, exposure: Any = None, covariates: Any = None) -> Floats:
        """Return rows as the curve shows them: per unit of exposure, at the covariates' means."""
        check_is_fitted(self, "model_")
        model: Any = self.model_
        if isinstance(model, Centiles):
            model = model.curves[np.abs(model.quantiles - 0.5).argmin()]
        values = validation.finite_column("y", y, len(x))
        if exposure is not None:
            values = values / settings.checked_exposure(losses.named(self.loss), y, exposure, None)
        if covariates is None:
            return values
        offsets = model.axis.offsets(validation.column("x", x))
        predictor = model.at(model.folded(offsets).clip(*model.breaks[[0, -1]]))
        return terms.adjusted(values, model.link, predictor, model.shift(offsets, covariates))

    def _slopes(self, model: Spline, slopes: Floats, level: float) -> dict[str, Floats]:
        found = {"slope": np.vstack([slopes, self.slope_intervals(level).T])}
        if model.link != "identity" and model.axis.kind != "log":
            found["percent_change"] = _percent(found["slope"] * _unit_of_time(model))
        return found

    def _steps(self, model: Spline, level: float) -> dict[str, Floats]:
        levels, drawn = model.coefficients, self._posterior.draws(model.size).coefficients
        found = np.vstack([levels, central(drawn, levels, level).T])
        if model.link == "identity":
            return {"level": found}
        if (loss := losses.named(self.loss)).counts:
            found[1:] = [loss.profiled(levels, end - levels) for end in found[1:]]
        jumps = np.vstack([np.diff(levels), central(np.diff(drawn), np.diff(levels), level).T])
        changes = np.column_stack([np.full(3, np.nan), _percent(jumps)])
        return {"level": LINKS[model.link].inverse(found), "percent_change": changes}


def _unit_of_time(model: Spline) -> float:
    return _YEAR if model.axis.kind == "datetime" else 1.0


def _percent(logarithms: Floats) -> Floats:
    return 100 * (LINKS["log"].inverse(logarithms) - 1)


def _span(model: Spline, start: Any, end: Any) -> Floats:
    """Return the offsets of the user's `start` and `end`."""
    ends, blur = model.breaks[[0, -1]], 1e-12 * np.abs(model.breaks).max()
    for side, (name, given) in enumerate({"start": start, "end": end}.items()):
        if given is not None:
            ends[side] = validation.finite_column(name, model.axis.offsets([given], name))[0]
    if not model.breaks[0] - blur <= ends[0] < ends[1] <= model.breaks[-1] + blur:
        first, last = model.axis.labels(model.breaks[[0, -1]])
        raise ValueError(f"start must come before end, and both must lie from {first} to {last}.")
    return ends.clip(model.breaks[0], model.breaks[-1])


def _values(draws: Draws, places: Floats, degree: int) -> Floats:
    """Return a row for each drawn trend, with its values at these places."""
    from scipy.interpolate import BSpline

    firsts = np.flatnonzero(np.diff(draws.breaks, axis=0, prepend=np.nan).any(axis=1))
    groups = zip(draws.breaks[firsts], np.split(draws.coefficients, firsts[1:]), strict=True)
    curves = (BSpline(np.pad(breaks, degree, "edge"), rows.T, degree) for breaks, rows in groups)
    return np.hstack([curve(places) for curve in curves]).T

"""What ``leanfit spline`` suggests after a fit."""

import math
import warnings
from typing import Any

import numpy as np
from sklearn.base import clone

from leanfit.cli.data import Dataset
from leanfit.core.arrays import Floats
from leanfit.kinds.spline import description

_DIGITS = 3  # the suggested tolerance is this many powers of ten below the range of y
_QUIET = 0.1  # an RMSE below this share of that tolerance is not noise that anyone would model
_DECADES = 2
_DISPERSIONS = 0.4, 25.0  # the variance of counts over their mean, as a rule
_GAIN = 1.5  # the ratio of errors that is worth a word
_LOSS = 1.2  # and that which half the knots are worth


def suggestion(fit: Any, data: Dataset) -> str | None:
    """Return the flag that would serve these rows better, in a sentence, if there is one."""
    if fit.loss in ("poisson", "binomial"):
        return None
    if data.covariates is not None or fit.season is not None:
        return _counts(fit, data)
    return _counts(fit, data) or _logarithms(fit, data) or _tolerance(fit, data.y)


def _counts(fit: Any, data: Dataset) -> str | None:
    """Suggest a loss for counts, if y holds whole numbers that scatter about as counts do."""
    y, name = data.y.to_numpy(), data.y.name
    usual = fit.loss == "squared" and fit.tolerance is None and not (fit.log_y or data.sigma)
    if not usual or y.min() < 0 or not np.ptp(y) or (y != np.rint(y)).any():
        return None
    if y.max() == 1:
        return f"{name} is always 0 or 1. Try --loss binomial, which fits a probability."
    dispersion = fit.front_.member(fit.front_.chosen).rmse ** 2 / y.mean()
    if not _DISPERSIONS[0] < dispersion < _DISPERSIONS[1]:
        return None
    return (
        f"{name} looks like counts. Try --loss poisson, which fits a rate, with --exposure if a "
        "column holds the population."
    )


def _tolerance(fit: Any, y: Any) -> str | None:
    """Suggest a tolerance if, with no noise to stop it, the criterion took needless knots."""
    front, spread = fit.front_, y.max() - y.min()
    if fit.tolerance is not None or fit.size is not None or not spread > 0:
        return None
    tolerance = 10.0 ** (round(math.log10(spread)) - _DIGITS)
    enough = front.sizes[front.max_error <= tolerance]
    quiet = front.member(front.chosen).rmse < _QUIET * tolerance
    if not (quiet and len(enough) and 2 * enough[0] < front.chosen):
        return None
    return (
        f"y has next to no noise, so {front.chosen} knots were chosen to follow it very closely. "
        f"Say what error you accept: with --tolerance {tolerance:g}, {enough[0]} or so will do. "
        "For an integer table, see leanfit table."
    )


def _logarithms(fit: Any, data: Dataset) -> str | None:
    """Suggest log scales if x or y spans decades, and a trial fit on them does better."""
    columns = {"log_x": data.x, "log_y": data.y}
    wide = {name: v for name, v in columns.items() if not getattr(fit, name) and _spans_decades(v)}
    if not wide or fit.tolerance is not None or fit.loss not in ("squared", "huber"):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            trial = clone(fit).set_params(**dict.fromkeys(wide, True), average=False)
            trial.fit(data.x, data.y, data.weights)
    except ValueError:  # the constraints do not carry over to those scales
        return None
    sizes = [each.front_.chosen for each in (fit, trial)]
    errors = [_error(each, data, relative=trial.log_y) for each in (fit, trial)]
    smaller = sizes[0] >= max(2 * sizes[1], 2) and errors[1] <= _LOSS * errors[0]
    if not (smaller or _GAIN * errors[1] < errors[0]):
        return None
    old, new = (f"{100 * error:.3g}%" if trial.log_y else f"{error:.3g}" for error in errors)
    names = " and ".join(str(values.name) for values in wide.values())
    flags = " ".join(f"--{name.replace('_', '-')}" for name in wide)
    return (
        f"{names} span{'s' * (len(wide) == 1)} decades. Try {flags}: it gives "
        f"{description.knots(sizes[1])} and an RMSE of {new}, "
        f"against {description.knots(sizes[0])} and {old}."
    )


def _spans_decades(column: Any) -> bool:
    """Return whether positive values cover decades, with most in the lowest quarter."""
    if column.dtype.kind not in "fiu":
        return False
    low, high = float(column.min()), float(column.max())
    return 0 < low * 10**_DECADES <= high and column.median() < high / 4


def _error(fit: Any, data: Dataset, relative: bool) -> float:
    """Return the residuals' standard deviation, over the rows that the fit kept."""
    model, kept = fit.front_[fit.front_.chosen], ~fit.noise_.marks(data.y)
    y: Floats = data.y.to_numpy()[kept]
    errors = (y - model(data.x[kept])) / (y if relative else 1)
    return float(np.sqrt(errors @ errors / max(len(y) - len(model.coefficients) - model.size, 1)))

"""What ``leanfit spline`` suggests after a fit."""

import math
from typing import Any

_DIGITS = 3  # the suggested tolerance is this many powers of ten below the range of y
_QUIET = 0.1  # an RMSE below this share of that tolerance is not noise that anyone would model


def suggest_tolerance(fit: Any, y: Any) -> str | None:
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

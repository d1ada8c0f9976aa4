"""From `SplineRegressor`'s parameters to a checked request and problem."""

from typing import Any

import numpy as np

from leanfit.core import losses, validation
from leanfit.core.settings import check_choice
from leanfit.search.gas import GAS
from leanfit.search.memetic import Memetic
from leanfit.spline.data.constraints import Constraints
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.rows import Rows
from leanfit.spline.model import EXTRAPOLATIONS, MAX_DEGREE
from leanfit.spline.request import MAX_SIZE, Request


def checked_request(given: Any) -> Request:
    """Check an estimator's parameters, as far as is possible without the rows."""
    validation.whole_number("degree", given.degree, 0, MAX_DEGREE)
    validation.one_of("extrapolate", given.extrapolate, EXTRAPOLATIONS)
    validation.one_of("noise", given.noise, ("auto", "independent"))
    check_choice(given, 0, MAX_SIZE)
    if np.size(given.fixed_knots) > MAX_SIZE:
        count = np.size(given.fixed_knots)
        raise ValueError(f"fixed_knots has {count:,} knots; the most is {MAX_SIZE:,}.")
    if given.log_y and given.loss == "max":
        raise ValueError(
            'log_y contradicts loss="max", which is in y\'s own units. Drop one, or for the '
            "least relative error fit the logarithms yourgiven."
        )
    _check_average(given)
    search = Memetic() if given.search is None else given.search
    if not isinstance(search, Memetic | GAS):
        raise ValueError(f"search must be Memetic(...) or GAS(...) for splines, not {search!r}.")
    return Request(
        search, criterion=given.criterion, max_size=given.max_size, tolerance=given.tolerance
    )


def _check_average(given: Any) -> None:
    promises = {name: getattr(given, name) for name in ("tolerance", "knot_step", "min_spacing")}
    broken = [name for name, value in promises.items() if value is not None]
    broken += ['loss="max"'] * (given.loss == "max")
    if given.average and broken:
        raise ValueError(f"average contradicts {broken[0]}, which is about one model. Drop one.")


def checked_problem(given: Any, rows: Rows) -> Problem:
    """Return the problem that an estimator's parameters pose on these rows."""
    constraints = Constraints.of(
        rows, given.shape, given.through, given.periodic, given.knot_step, given.min_spacing
    )
    degree, loss = int(given.degree), losses.named(given.loss)
    plain = given.tolerance is not None or loss.minimax or isinstance(given.search, GAS)
    models_noise = given.noise == "auto" and not plain
    return Problem.of(
        rows, degree, given.fixed_knots, given.extrapolate, constraints, loss, models_noise
    )

"""Which family the user's settings call for, what they cannot be combined with, and its fit."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from leanfit.core import losses, validation
from leanfit.core.arrays import Floats
from leanfit.core.front import Front, Member
from leanfit.core.noise.rounding import UNROUNDED
from leanfit.search.gas import GAS
from leanfit.search.runner import Runner
from leanfit.spline.centiles import checked_quantiles
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.rows import Rows
from leanfit.spline.generalized import levels
from leanfit.spline.generalized.columns import Columns
from leanfit.spline.generalized.counts import Counts
from leanfit.spline.generalized.family import ResponseFamily
from leanfit.spline.generalized.fitting import JointFits, Survey, climb, front_of
from leanfit.spline.generalized.quantiles import Quantile
from leanfit.spline.request import Request
from leanfit.spline.reweighting import Weighting

_MOST_COUNT = 2.0**53


def additions(parameters: Mapping[str, Any], covariates: Any) -> list[str]:
    """Return the names of the settings that call for a family, unless others contradict them."""
    loss, levels = parameters["loss"], checked_quantiles(parameters["quantile"])
    if loss != "quantile" and levels.tolist() != [0.5]:
        raise ValueError('quantile belongs to loss="quantile". Choose that, or drop it.')
    counts, own = losses.named(loss).counts, f"loss={loss!r}"
    given = {name for name in ("tolerance", "through", "periodic") if parameters[name] is not None}
    given |= {name for name in ("log_x", "log_y", "average") if parameters[name]}
    given |= {"GAS"} if isinstance(parameters["search"], GAS) else set()
    given |= {own, *(f"shape={name!r}" for name in np.ravel(parameters["shape"]).tolist())}
    always, floor = {"tolerance", "GAS", "loss='max'"}, {"shape='nonnegative'"}
    on_logs = {"log_y", "shape='convex'", "shape='concave'"}
    conflicts = {
        own: (counts or loss == "quantile", always | (on_logs if counts else set())),
        "quantile with several levels": (len(levels) > 1, {"through", "average"}),
        "covariates": (covariates is not None, always | floor),
        "season": (
            parameters["season"] is not None,
            always | floor | {"through", "periodic", "log_x"},
        ),
    }
    for name, (applies, others) in conflicts.items():
        if applies and others & given:
            raise ValueError(f"{name} cannot be combined with {min(others & given)}. Drop one.")
    return [name for name, (applies, _) in conflicts.items() if applies]


def family_of(
    problem: Problem, columns: Columns, loss: losses.Loss, exposure: Floats
) -> ResponseFamily:
    """Return the family of a loss. Exposures are in the user's order."""
    rows, width = problem.rows, int(columns.widths[-1])
    if loss.counts or loss.name == "quantile":  # weights are then of the loss, and not 1 / σ²
        w = rows.user_columns[1] if rows.weighted and not loss.counts else rows.w
        problem = problem.on(replace(rows, w=w / w.mean(), weighted=False))
        problem = replace(problem, loss=losses.SQUARED)
    if loss.counts:
        problem = replace(problem, rounding=UNROUNDED)
    shared = problem, columns, width, Weighting.none(problem)
    if loss.counts:
        return Counts(*shared, loss, exposure if rows.numbers is None else exposure[rows.numbers])
    return Quantile(*shared, 0.5) if loss.name == "quantile" else ResponseFamily(*shared)


def with_exposure(
    rows: Rows, loss: losses.Loss, y: Any, exposure: Any, sample_weight: Any
) -> tuple[Rows, Floats]:
    """Return the rows under the link and the name that counts call for, and their exposures."""
    checked = checked_exposure(loss, y, exposure, sample_weight)
    if rows.y_name and (per := validation.name_of(exposure)):
        rows = replace(rows, y_name=f"{rows.y_name} per {per}")
    return replace(rows, link=loss.link) if loss.counts else rows, checked


def checked_exposure(loss: losses.Loss, y: Any, exposure: Any, sample_weight: Any) -> Floats:
    """Return the exposures, once they and the counts are known to suit the loss."""
    if not loss.counts:
        if exposure is not None:
            raise ValueError(
                'exposure belongs to loss="poisson" or "binomial". Choose one, or drop it.'
            )
        return np.empty(0)
    counts = validation.finite_column("y", y)
    present, given = validation.weights(sample_weight, len(counts)) > 0, np.ones(len(counts))
    if exposure is not None:
        given = np.full(len(counts), exposure) if np.ndim(exposure) == 0 else exposure
        given = validation.finite_column("exposure", given, len(counts))
    validation.refuse_rows(present & (counts > _MOST_COUNT), "y is too large to be a count")
    loss.check(np.where(present, counts, 0.0), np.where(present, given, 1.0))
    return given


def fit_family(
    family: ResponseFamily,
    quantiles: Floats,
    request: Request,
    size: int | None,
    rng: np.random.Generator,
    runner: Runner,
) -> tuple[Front[Any], JointFits]:
    """Return the user's front, and the fits behind it. `quantiles` matter only to that family."""
    surveys = [Survey.of(family, request, rng, runner)]
    if isinstance(judged := surveys[0].family, Quantile):
        families = (replace(judged, level=level) for level in levels.leading(quantiles))
        surveys = [surveys[0]._replace(family=each) for each in families]
    archives, searches = zip(
        *(climb(each, request, size, rng, runner) for each in surveys), strict=True
    )
    members: Iterable[Member[Any]]
    if len(quantiles) > 1:
        members, archive = levels.fit_levels(archives, quantiles)
    else:
        archive = archives[0]
        members = map(archive.family.member, archive.fits.values())
    return front_of(members, archive, searches[0], size), archive

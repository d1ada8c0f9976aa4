"""Cross-validation: each size's error on rows that its knots have not seen."""

import numpy as np

from leanfit.core.arrays import Floats, Ints
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner
from leanfit.spline.data.problem import Problem
from leanfit.spline.request import Request
from leanfit.spline.searching import KnotSearch

_FOLDS = 5


def cross_validate(
    problem: Problem,
    request: Request,
    sizes: Ints,
    run: float,
    rng: np.random.Generator,
    runner: Runner,
) -> Floats:
    """Return each size's mean squared error on held-out rows, over five folds.

    Each fold places its own knots: the front's have seen every row, and would flatter. Where
    a `run` of rows err alike, twice so many neighbours are held out together.
    """
    rows, largest = problem.rows, int(sizes[-1])
    fold = np.concatenate([[0], np.cumsum(np.diff(rows.x) > 0)])
    fold = fold // max(min(round(2 * run - 1), fold[-1] // (2 * _FOLDS)), 1) % _FOLDS
    fold[(rows.x == rows.x[0]) | (rows.x == rows.x[-1])] = -1  # the range stays whole
    search = request.search
    if isinstance(search, Memetic):  # the last gains in RSS are noise, which no fold shares
        search = Memetic(search.effort / 2)
    request, errors = Request(search, max_size=largest), np.zeros(len(sizes))
    for held in np.unique(fold[fold >= 0]):
        try:
            part = problem.on(rows.where(fold != held))
        except ValueError as error:
            raise ValueError(f'criterion="cv" leaves too few rows in a fold: {error}') from None
        curves = KnotSearch(part, request, rng, runner).finish().curves()
        test, found = rows.where(fold == held), np.array(list(curves))
        squares = np.array(runner.map(test.errors, curves.values()))[:, 0]
        errors += squares[(np.searchsorted(found, sizes, side="right") - 1).clip(0)]
    return errors / (rows.w[fold >= 0].sum() or 1.0)

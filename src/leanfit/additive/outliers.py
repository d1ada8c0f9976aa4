"""Rows whose y is wild, such as a mistyped reading, are left out unless the inputs explain them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from leanfit.additive.data.rows import RawRows
from leanfit.additive.model import AdditiveModel
from leanfit.additive.results import SearchOutcome
from leanfit.core.arrays import Ints
from leanfit.core.front import Member

_EXPLAINED = 3  # fewer wild rows than this are never a pattern, since a bump can reach any one


def search_without_outliers(
    rows: RawRows, search: Callable[[RawRows], SearchOutcome]
) -> tuple[SearchOutcome, Ints]:
    """Return the findings, and the rows that were left out."""
    wild = rows.wild()
    if not len(wild):
        return search(rows), wild
    if len(wild) >= _EXPLAINED:
        found = search(rows)
        model = found.front.members[np.argmin(found.scores("auto"))].model
        misses = np.abs(rows.y[wild] - model.at(rows.X[wild]))
        if np.median(misses / np.abs(rows.y[wild] - np.median(rows.y[rows.used]))) < 1 / 2:
            return found, wild[:0]
    found = search(rows.without(wild))
    listed = ", ".join(map(str, wild[:5])) + ", ..." * (len(wild) > 5)
    notice = (
        f"y is far from all its other values in {len(wild)} row{'s' * (len(wild) > 1)}, which the "
        f"fit leaves out: {listed} (counted from 0). noise='independent' fits every row. "
    )
    members = tuple(_with_errors_at(member, rows, wild) for member in found.front.members)
    front = replace(
        found.front, members=members, notice=(notice + (found.front.notice or "")).strip()
    )
    return replace(found, front=front), wild


def _with_errors_at(
    member: Member[AdditiveModel], rows: RawRows, wild: Ints
) -> Member[AdditiveModel]:
    """Return a member whose errors are those of every row."""
    wild = np.intersect1d(wild, rows.used)
    misses = np.abs(rows.y[wild] - member.model.at(rows.X[wild]))
    rss = member.rss + rows.weights[wild] @ misses**2
    rmse = np.sqrt(rss / rows.weights[rows.used].sum())
    return replace(member, rss=rss, rmse=rmse, max_error=max(member.max_error, misses.max()))

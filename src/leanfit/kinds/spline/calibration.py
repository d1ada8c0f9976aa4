"""A calibration's standards, read back through the curve as if they were unknown samples."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from leanfit.cli import layout
from leanfit.cli.data import Dataset

_MOST_STANDARDS = 30


def standards(fit: Any, data: Dataset, level: float) -> list[dict[str, float]]:
    """Return each standard's mean reading and the x that it gives; none if this is no calibration.

    Rows that were set aside take no part, unless a standard has no others: it is never hidden.
    The interval is that of a single reading.
    """
    model = replace(fit.model_, extrapolate="linear")  # an end standard may read just outside
    if not _is_calibration(fit, data):
        return []
    kept = ~fit.noise_.marks(data.y)
    known, group = np.unique(data.x, return_inverse=True)
    counts = np.bincount(group, kept).astype(int)
    weights = (kept | (counts[group] == 0)) * (1.0 if data.weights is None else data.weights)
    means = np.bincount(group, weights * data.y) / np.bincount(group, weights)
    try:
        found = model.inverse(means)
    except ValueError:  # the curve both rises and falls
        return []
    errors = 100 * (found - known) / np.where(known == 0, np.nan, np.abs(known))
    columns = {"x": known, "readings": counts, "mean_y": means, "read_back": found}
    columns["error_percent"] = errors
    if model.uncertainty:
        columns["low"], columns["high"] = model.inverse_interval(means, level)
    return pd.DataFrame(columns).to_dict("records")


def table(records: list[dict[str, float]], data: Dataset, level: float) -> list[str]:
    """Return the lines that show the standards, under the worst of their errors."""
    ranged = "low" in records[0]
    headings = [str(data.x.name), "readings", f"mean {data.y.name}", "read back", "error"]
    rows = [headings + [f"{100 * level:g}% for one reading"] * ranged]
    for each in records:
        error = f"{each['error_percent']:+z.2f}%" if np.isfinite(each["error_percent"]) else "-"
        rows.append([f"{each['x']:.6g}", str(each["readings"]), f"{each['mean_y']:.6g}"])
        rows[-1] += [f"{each['read_back']:.6g}", error]
        rows[-1] += [f"{each['low']:.5g} to {each['high']:.5g}"] if ranged else []
    errors = np.abs([each["error_percent"] for each in records if each["x"]])
    if np.isfinite(errors).all():
        return [
            f"The standards read back with errors of up to {errors.max():.2f}%:",
            *layout.aligned(rows),
        ]
    return ["The curve never reaches some standards' readings:", *layout.aligned(rows)]


def _is_calibration(fit: Any, data: Dataset) -> bool:
    """Return whether x holds a few standards. Single readings at even steps are rather a series."""
    model = fit.model_
    if model.degree == 0 or model.period or model.axis.kind == "datetime" or model.axis.origin:
        return False
    if model.season or model.covariates or fit.noise_.dispersion:
        return False
    if data.x.iloc[:1000].nunique() > _MOST_STANDARDS:  # spares a long series the count
        return False
    places = data.x.unique()
    if not 3 <= len(places) <= _MOST_STANDARDS:
        return False
    steps = np.diff(np.sort(places))
    asked = {"increasing", "decreasing"} & set(fit.shape or ())
    return bool(asked or data.sigma or len(places) < len(data.x) or steps.max() > 2.5 * steps.min())

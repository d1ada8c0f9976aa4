"""Centiles as the command prints them."""

from typing import Any

import numpy as np

from leanfit.cli import layout
from leanfit.cli.command import Findings
from leanfit.cli.data import Dataset
from leanfit.kinds.spline import printing

_ROWS = 7


def describe(fit: Any, full: bool) -> str:
    """Return the knots that the curves share, and their values at a few x."""
    model, first = fit.model_, fit.model_.curves[0]
    places = np.linspace(first.breaks[0], first.breaks[-1], _ROWS)
    rows = [[first.x_name or "x", *model.labels]]
    for label, values in zip(first.axis.labels(places), model.at(places), strict=True):
        rows.append([label, *(f"{value:.5g}" for value in values)])
    shared = f"{len(model.curves)} centiles that never cross. {printing.headline(first, full)}"
    return "\n".join([shared, "", *layout.aligned(rows)])


def details(fit: Any) -> dict[str, Any]:
    """Return the keys for ``--json``."""
    curves = zip(fit.model_.quantiles, fit.model_.curves, strict=True)
    listed = [{"quantile": level, **printing.curve_details(curve)} for level, curve in curves]
    return {"degree": fit.degree, "knots": fit.model_.knots, "curves": listed}


def findings(fit: Any, data: Dataset) -> Findings:
    """Say what share of the rows lies below each curve."""
    values = fit.predict(data.x, data.covariates).reshape(len(data.y), -1)
    shares = np.average(data.y.to_numpy()[:, None] < values, axis=0, weights=data.weights)
    listed = ", ".join(f"{100 * share:.1f}%" for share in shares)
    curves = "each curve" if len(shares) > 1 else "the curve"
    return Findings(f"Rows below {curves}: {listed}.", {"shares_below": shares})

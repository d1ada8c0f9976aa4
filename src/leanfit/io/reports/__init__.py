"""One offline HTML page for exploring a fit's front."""

import html
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

from leanfit.io.reports.content import streams

_STYLES = ("uplot/uPlot.min.css", "page.css")
_SCRIPTS = ("uplot/uPlot.iife.min.js", "data.js", "axes.js", "plot.js", "panel.js", "page.js")


def report(
    fit: Any,
    x: Any,
    y: Any,
    title: str = "Fit",
    intervals: bool = False,
    facts: Mapping[str, str] | None = None,
) -> str:
    """Return a page on which picking a size redraws the fit, its residuals and its model.

    A reader can zoom, read off points, compare two sizes, and download any size's model or code
    at full precision. The page is one file that needs no network. It holds a few thousand of the
    rows at most, so its size does not grow with their number.

    Parameters
    ----------
    fit : fitted estimator
    x, y : array_like
        The rows to draw, usually those that it was fitted to.
    title : str
        The page's heading.
    intervals : bool
        Whether to draw a 95% band around the chosen curve, where there is one input.
    facts : mapping, optional
        Further lines under the heading, such as ``{"Instrument": "load cell 7"}``.

    Examples
    --------
    >>> import numpy as np
    >>> from leanfit import SplineRegressor, report
    >>> x = np.linspace(0, 1, 50)
    >>> page = report(SplineRegressor(degree=1).fit(x, abs(x - 0.3)), x, abs(x - 0.3))
    >>> page.splitlines()[0]
    '<!doctype html>'
    """
    return Template(_read("page.html")).substitute(
        streams(fit, x, y, intervals, facts or {}),
        title=html.escape(title),
        style=_read(*_STYLES),
        script=_read(*_SCRIPTS),
        licence=_read("uplot/LICENSE"),
    )


def _read(*names: str) -> str:
    return "".join((files(__name__) / "page" / name).read_text("utf-8") for name in names)

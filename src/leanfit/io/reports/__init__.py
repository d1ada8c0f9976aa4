"""One offline HTML page for exploring a fit's front."""

import html
import json
from importlib.resources import files
from string import Template
from typing import Any

from leanfit.io.reports.content import content


def report(fit: Any, x: Any, y: Any, title: str = "Fit", intervals: bool = False) -> str:
    """Return a page on which picking a size redraws the fit, its residuals and its model.

    The page is self-contained. It holds a few thousand of the rows at most, at the precision of
    a picture, so its size does not grow with their number.

    Parameters
    ----------
    fit : fitted estimator
    x, y : array_like
        The rows to draw, usually those that it was fitted to.
    title : str
        The page's heading.
    intervals : bool
        Whether to draw a 95% band around the chosen curve, where there is one input.

    Examples
    --------
    >>> import numpy as np
    >>> from leanfit import SplineRegressor, report
    >>> x = np.linspace(0, 1, 50)
    >>> page = report(SplineRegressor(degree=1).fit(x, abs(x - 0.3)), x, abs(x - 0.3))
    >>> page.splitlines()[0]
    '<!doctype html>'
    """
    page, style, script = (
        files(__name__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.css", "page.js")
    )
    # With no "<" in it, nothing that a file named can close the element that holds the data.
    data = json.dumps(content(fit, x, y, intervals), allow_nan=False, separators=(",", ":"))
    return Template(page).substitute(
        title=html.escape(title), style=style, script=script, data=data.replace("<", r"\u003c")
    )

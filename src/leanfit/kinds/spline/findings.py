"""What the command tells of a spline's rows: their errors, their noise, and the standards."""

import textwrap
from dataclasses import replace
from typing import Any

import numpy as np

from leanfit.cli import layout
from leanfit.cli.command import Findings
from leanfit.cli.data import Dataset
from leanfit.core.noise.model import Noise
from leanfit.kinds.spline import calibration, description
from leanfit.kinds.spline.advice import suggestion

_LINES = 8  # of rows set aside that are named in the text
_FEATURES = (
    "scale",
    "relative",
    "correlation",
    "varies_with",
    "ratio",
    "long_tails",
    "rounding",
    "dispersion",
)


def findings(fit: Any, data: Dataset, level: float) -> Findings:
    """Return the text, the keys for ``--json``, and any advice."""
    shown, details = replace(data, y=data.shown(fit)), {}
    lines = [] if fit.noise_.dispersion else [_worst_error(fit, shown)]
    if data.sigma and len(fit.noise_.set_aside):
        lines.insert(0, _chi_squared_kept(fit, shown))
    if description.noise(fit):
        lines.append(_noise(fit.noise_, data))
        details = {"noise": _noise_details(fit.noise_, data), "doubt": fit.noise_.doubt}
    if standards := calibration.standards(fit, data, level):
        lines += ["", *calibration.table(standards, data, level)]
        details["standards"] = standards
    advice = suggestion(fit, data)
    return Findings("\n".join(lines), details | {"suggestion": advice}, advice, _footnote(fit))


def _footnote(fit: Any) -> str:
    """Explain a front whose errors are not those by which its sizes were compared."""
    noise = fit.noise_
    if fit.tolerance is None and (fit.log_y or noise.varies_with or len(noise.set_aside)):
        return "These errors are in y's units, over every row. The score allows for the noise."
    return ""


def _chi_squared_kept(fit: Any, data: Dataset) -> str:
    squares = data.weights * (data.y.to_numpy() - fit.model_(data.x)) ** 2
    return f"Without the rows set aside, it is {squares[~fit.noise_.marks(data.y)].sum():.6g}."


def _worst_error(fit: Any, data: Dataset) -> str:
    """Say how far the result lies from the rows that took part, and where."""
    aside = fit.noise_.marks(data.y)
    fitted, relative = fit.model_(data.x), fit.log_y and fit.tolerance is None
    errors = np.abs(data.y.to_numpy() - fitted) / (fitted if relative else 1)
    errors[aside] = -1
    row = np.nanargmax(errors)
    among = ", among the rows that were kept" * bool(aside.any())
    size = f"{100 * errors[row]:.3g}%" if relative else f"{errors[row]:.6g}"
    return f"Worst error: {size}, on line {data.lines[row]}{among}."


def _noise(noise: Noise, data: Dataset) -> str:
    text, lines = str(noise), list(map(str, data.lines[noise.set_aside[: _LINES + 1]]))
    if lines:
        lines[_LINES:] = ["..."] * (len(lines) > _LINES)
        text = f"{text.removesuffix('.')} (line{'s' * (len(lines) > 1)} {', '.join(lines)})."
    return textwrap.fill(text, layout.WIDTH)


def _noise_details(noise: Noise, data: Dataset) -> dict[str, Any]:
    features = {name: getattr(noise, name) for name in _FEATURES}
    return {"summary": str(noise), **features, "lines_set_aside": data.lines[noise.set_aside]}

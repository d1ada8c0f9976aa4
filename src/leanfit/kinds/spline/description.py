"""A spline in words and as a table, for exports, pictures and reports."""

from collections.abc import Callable
from typing import Any

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.scales import LINKS
from leanfit.io.exporters.text import inert
from leanfit.spline.model import Spline

_EXTRAPOLATIONS = {
    "linear": "it continues as a straight line",
    "constant": "it keeps its end value",
    "polynomial": "the end pieces continue",
    "nan": "it has no value",
    "error": "it has no value",
}


def x_label(spline: Spline) -> str:
    """Return the label of a picture's horizontal axis."""
    return (spline.x_name or "x") + (", folded into one period" if spline.period else "")


def y_label(spline: Spline) -> str:
    """Return the label of a picture's vertical axis."""
    return (spline.y_name or "y") + (", adjusted" if spline.covariates else "")


def points(spline: Spline, usual: int) -> int:
    """Return how many even points draw the curve smoothly, with any season."""
    season = spline.season
    waves = np.ptp(spline.breaks) / season.period * season.harmonics if season else 0
    return int(np.clip(12 * waves, usual, 20 * usual))


def knots(count: int) -> str:
    """Return a number of knots in words."""
    return f"{count or 'no'} knot{'' if count == 1 else 's'}"


def scaled(spline: Spline) -> tuple[str, str]:
    """Return what the pieces take and give, such as "ln x" and "ln y"."""
    y = {"identity": "y", "log": "ln y", "logit": "logit y"}[spline.link]
    return "ln x" if spline.axis.kind == "log" else "x", y


def log_axis(spline: Spline, y: Any) -> bool:
    """Return whether a picture's y axis should be logarithmic. A count of 0 has no place there."""
    values = np.asarray(y, dtype=float)
    rare = spline.link == "logit" and not (values > 0.1).any()  # log odds are then about log y
    return (spline.link == "log" or rare) and not (values <= 0).any()


def scales(spline: Spline) -> str:
    """Return the words that follow a spline's name if it is not one of y against x."""
    return ", for {1} against {0}".format(*scaled(spline)) if spline.transformed else ""


def places(spline: Spline, offsets: Floats) -> Floats:
    """Return offsets as the numbers that an export takes: x, or seconds since 1970."""
    log = spline.axis.kind == "log"
    return spline.axis.values(offsets) if log else offsets + spline.axis.origin


def samples_knots(fit: Any) -> bool:
    """Return whether intervals were asked for, and the degree allows them for the knots."""
    from leanfit.spline.data.problem import MAX_TUNED_DEGREE

    return bool(fit.model_.uncertainty) and fit.degree <= MAX_TUNED_DEGREE


def has_intervals(fit: Any) -> bool:
    """Return whether the fit can give intervals for its knots and coefficients."""
    from leanfit.spline.data.problem import MAX_TUNED_DEGREE

    spare = fit.n_samples_ - len(fit.front_[fit.front_.chosen].coefficients) - fit.front_.chosen
    return bool(noise(fit)) and fit.degree <= MAX_TUNED_DEGREE and spare > 0


def change(spline: Spline) -> str:
    """Return what a percent change is of, and over what."""
    per = " per year" if spline.axis.kind == "datetime" else ""
    return f"change{' in odds' * (spline.link == 'logit')}{per * spline.degree}"


def noise(fit: Any) -> dict[str, str]:
    """Return what a fit found of its noise, and any doubt, unless it takes the rows as exact."""
    if fit.loss == "max" or fit.tolerance is not None:
        return {}
    found = {"Noise": str(fit.noise_), "Doubt": fit.noise_.doubt}
    return {name: text for name, text in found.items() if text}


def losses(fit: Any) -> tuple[str, Floats]:
    """Return the errors by which the sizes were compared: on the fit's scale, with its weights."""
    front, noise = fit.front_, fit.noise_
    if name := next(iter(front.members[0].extras), None):
        return name.replace("_", " "), np.array([member.extras[name] for member in front.members])
    losses, log = np.array([member.loss for member in front.members]), fit.model_.link == "log"
    if log and noise.weighted:
        return "weighted RMSE of ln y", np.sqrt(losses / fit.n_samples_)
    weighted = noise.weighted or noise.varies_with or noise.long_tails or fit.loss == "huber"
    name = f"{'weighted ' * bool(weighted)}RMSE{' of ln y' * log}"
    shares = np.divide(losses, front.rss, out=np.ones(len(front)), where=front.rss > 0)
    return name + ", rows kept" * bool(len(noise.set_aside)), front.rmse * np.sqrt(shares)


def comment(spline: Spline) -> list[str]:
    """Return the lines of the comment above an exported function."""
    name, output = inert(spline.x_name or "x"), inert(spline.y_name or "y")
    digits = 13 if spline.axis.kind == "log" else 15  # a logarithm loses the last two
    start, end = (f"{x:.{digits}g}" for x in places(spline, spline.breaks[[0, -1]]))
    units = ", in seconds since 1970-01-01 UTC" if spline.axis.kind == "datetime" else ""
    beyond = "it repeats" if spline.period else _EXTRAPOLATIONS[spline.extrapolate]
    floor = ["It never goes below zero."] * spline.nonnegative
    scale = ["The spline and its extrapolation give {1} against {0}.".format(*scaled(spline))]
    return [
        f"{output}: a spline of degree {spline.degree} with {spline.size} knots, from leanfit.",
        "",
        f"x is {name}{units}. The fitted range is {start} to {end};",
        f"outside it, {beyond}.",
        *floor,
        *scale * spline.transformed,
        *_added(spline),
    ]


def _added(spline: Spline) -> list[str]:
    lines = [f"A season of period {spline.season.period:.15g} is added."] if spline.season else []
    if spline.covariates:
        lines.append("The covariates follow. A level is 1 or 0, and a date is days since 1970.")
        lines += [f"  {i}: {inert(name)}" for i, name in enumerate(spline.covariates.names)]
    return lines


def table(spline: Spline, spell: Callable[[Floats], list[Any]]) -> list[list[Any]]:
    """Return headings, then a row per piece or corner. `spell` turns offsets into cells."""
    return _corners(spline, spell) if spline.degree == 1 else _pieces(spline, spell)


def _pieces(spline: Spline, spell: Callable[[Floats], list[Any]]) -> list[list[Any]]:
    edges, coefficients = spline.polynomials()
    ends = spell(edges)
    rows = zip(ends[:-1], ends[1:], coefficients.tolist(), strict=True)
    headings = ["start", "end", *(f"c{power}" for power in range(spline.degree + 1))]
    return [headings, *([start, end, *row] for start, end, row in rows)]


def _corners(spline: Spline, spell: Callable[[Floats], list[Any]]) -> list[list[Any]]:
    """A broken line's B-spline coefficients are its corners; a jump is two at one x."""
    heights = LINKS[spline.link].inverse(spline.coefficients).tolist()
    corners = zip(spell(spline.breaks), heights, strict=True)
    return [[spline.x_name or "x", spline.y_name or "y"], *map(list, corners)]

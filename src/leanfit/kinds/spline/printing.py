"""A fitted spline as the command prints it: its knots, its pieces and their intervals."""

import textwrap
from typing import Any

import numpy as np

from leanfit.cli import layout
from leanfit.core.scales import LINKS
from leanfit.kinds.spline import description, trends
from leanfit.spline.model import Spline

_ROWS = 12  # of a table of knots or pieces
_KNOTS = 24  # in a running list
_SIZES = 10  # with their probabilities
_DURATIONS = {"year": 365.25 * 86_400, "day": 86_400, "hour": 3600, "minute": 60}


def describe(fit: Any, level: float, full: bool) -> str:
    """Return the answer, after any reason to doubt it."""
    model = chosen(fit)
    found = intervals(fit, level) if model.degree <= 1 or full else {}  # only breaks have a meaning
    doubt = description.noise(fit).get("Doubt")
    lines = [f"Warning: {doubt}", ""] if doubt else []
    lines.append(headline(model, full))
    if fit.average:
        size = description.knots(fit.model_.size)
        lines.insert(-1, f"The result is the average of plausible curves, which has {size}.")
        lines.insert(-1, "The best single model is as follows.")
    segments = trends.segments(fit, level)
    if model.size and (found or segments is not None):
        table = _knots(model, fit.knot_intervals(level), level)
        lines += ["", *layout.shortened(table, _ROWS, "knots", full)]
    if model.degree <= 1:
        table = layout.aligned(_columns_to_rows(pieces(model, segments, level)))
        lines += ["", *layout.shortened(table, _ROWS, "pieces", full)]
    lines += trends.remarks(fit, level)
    if found:
        lines += ["", _probabilities(found["size_probabilities"], model.size)]
    return "\n".join(lines)


def chosen(fit: Any) -> Spline:
    """Return the front's chosen model, even where the result is the average."""
    return fit.front_[fit.front_.chosen]


def intervals(fit: Any, level: float) -> dict[str, Any]:
    """Return what --intervals adds to the output."""
    if not description.samples_knots(fit):
        return {}
    found = {"level": level, "knot_intervals": fit.knot_intervals(level)}
    found["size_probabilities"] = fit.size_probabilities()
    return found | ({"slope_intervals": fit.slope_intervals(level)} if fit.degree == 1 else {})


def pieces(model: Spline, segments: Any, level: float) -> list[tuple[str, list[str]]]:
    """Return the printed columns, with their headings, for steps or a broken line."""
    edges, coefficients = model.polynomials()
    ends = model.axis.labels(edges)
    if model.degree:
        name, (heading, run), values = "slope", _slope_unit(model), coefficients[:, 1]
    else:
        name, heading, run, values = (
            "level",
            "level",
            1.0,
            LINKS[model.link].inverse(coefficients[:, 0]),
        )
    columns = [("from", ends[:-1]), ("to", ends[1:])]
    columns.append((heading, [f"{value * run:.{6 - model.degree}g}" for value in values]))
    if segments is None:
        return columns
    columns.append((_interval(level), trends.intervals(segments, name, ".5g", run)))
    if "percent_change" in segments and segments["percent_change"].notna().any():
        changes = ["" if np.isnan(each) else f"{each:+.2f}%" for each in segments["percent_change"]]
        columns.append((description.change(model), changes))
        columns.append((_interval(level), trends.intervals(segments, "percent_change", "+.2f")))
    return columns


def curve_details(model: Spline) -> dict[str, Any]:
    """Return a curve's keys for ``--json``."""
    pieces = [piece._asdict() for piece in model.pieces()]
    scales = {"log_x": model.axis.kind == "log", "link": model.link}
    return {"degree": model.degree, **scales, "knots": model.knots, "pieces": pieces}


def headline(model: Spline, full: bool) -> str:
    """Return the sentence that names the curve and its knots."""
    noun = {0: "Steps", 1: "A broken line"}.get(model.degree, f"A spline of degree {model.degree}")
    if not model.size:
        simple = {0: "one level", 1: "one straight line"}
        shape = simple.get(model.degree, f"one polynomial of degree {model.degree}")
        return f"No knots: {shape} is enough{description.scales(model)}."
    places, counts = np.unique(model.breaks, return_counts=True)
    labels = zip(model.axis.labels(places)[1:-1], counts[1:-1], strict=True)
    knots = [label + _repeats(count, model.degree) for label, count in labels]
    if len(knots) > _KNOTS and not full:
        knots[_KNOTS:] = [f"and {len(knots) - _KNOTS:,} more places; {layout.FULL}"]
    head = f"{noun}{description.scales(model)}{',' * model.transformed}"
    line = f"{head} with {description.knots(model.size)}, at {', '.join(knots)}."
    return textwrap.fill(line, layout.WIDTH, break_on_hyphens=False)


def _repeats(count: int, degree: int) -> str:
    effect = {degree: ", a corner", degree + 1: ", a jump"}.get(count, "")
    return f" ({count} times{effect})" if count > 1 else ""


def _knots(model: Spline, spans: Any, level: float) -> list[str]:
    rows = [["knot", _interval(level)]]
    for knot, ends in zip(model.breaks[1:-1], spans, strict=True):
        place, low, high, *_ = model.axis.labels(
            [knot, *model.axis.offsets(ends), *model.breaks[[0, -1]]]
        )
        if (row := [place, f"{low} to {high}"]) != rows[-1]:  # the knots of a jump are alike
            rows.append(row)
    return layout.aligned(rows)


def _slope_unit(model: Spline) -> tuple[str, float]:
    """Return the heading of the slopes, and the run along the axis that they are given for."""
    x, y = description.scaled(model)
    heading = "slope" if model.link == "identity" else f"slope of {y}"
    if model.axis.kind != "datetime":
        return f"{heading} on {x}" if model.axis.kind == "log" else heading, 1.0
    span = np.ptp(model.breaks)
    unit = next((name for name, seconds in _DURATIONS.items() if span >= 3 * seconds), "second")
    return f"{heading} per {unit}", _DURATIONS.get(unit, 1.0)


def _probabilities(probabilities: dict[int, float], size: int) -> str:
    """Show the likeliest sizes, with the smallest and the chosen one."""
    likeliest = sorted(probabilities, key=lambda k: -probabilities[k])[:_SIZES]
    sizes = sorted({min(probabilities), size, *(k for k in likeliest if probabilities[k] >= 0.005)})
    rows = [
        ["knots", *map(str, sizes)],
        ["probability", *(f"{probabilities[k]:.2f}" for k in sizes)],
    ]
    given = f"Those intervals take {description.knots(size)} as given. " * bool(size)
    return "\n".join([f"{given}How likely each number of knots is:", *layout.aligned(rows)])


def _interval(level: float) -> str:
    return f"{100 * level:g}% interval"


def _columns_to_rows(columns: list[tuple[str, list[str]]]) -> list[list[str]]:
    return list(map(list, zip(*([heading, *cells] for heading, cells in columns), strict=True)))

"""What the command tells of a trend: its segments' intervals, percent changes, and added terms."""

from typing import Any

import numpy as np
import pandas as pd

from leanfit.cli import layout
from leanfit.kinds.spline import description

MOST_KNOTS = 20
"""More than this are not read one by one, so their intervals wait for ``--intervals``."""


def segments(fit: Any, level: float) -> pd.DataFrame | None:
    """Return the segments, if the fit has some and its noise gives them intervals."""
    unasked = not fit.model_.uncertainty
    if fit.degree > 1 or (unasked and (fit.front_.chosen > MOST_KNOTS or not _noisy(fit))):
        return None
    return fit.segments(level)


def details(fit: Any, level: float) -> dict[str, Any]:
    """Return the keys for ``--json``."""
    model, found = fit.front_[fit.front_.chosen], dict[str, Any]()
    if (table := segments(fit, level)) is not None:
        columns = {name: table[name].to_numpy() for name in table}
        rows = [{name: each[row] for name, each in columns.items()} for row in range(len(table))]
        found |= {"level": level, "segments": rows}
        if "percent_change" in table and model.degree:
            average = fit.average_percent_change(level=level)
            found["average_percent_change"] = dict(
                zip(("estimate", "low", "high"), average, strict=True)
            )
    if model.covariates and description.has_intervals(fit):
        found |= {"level": level, "effects": fit.effects(level).reset_index().to_dict("records")}
    if season := model.season:
        found["season"] = {"period": season.period, "coefficients": season.coefficients}
    return found


def cells(fit: Any, level: float) -> dict[str, Any]:
    """Return the cells for a table of many fits. Plain fits get theirs with ``--intervals``."""
    model = fit.model_
    if not (model.uncertainty or model.link != "identity" or model.season or model.covariates):
        return {}
    found, known = dict[str, Any](), details(fit, level)
    if rows := known.get("segments"):
        names = [
            name for name in rows[0] if name not in ("start", "end", "start_low", "start_high")
        ]
        found["knots_low"], found["knots_high"] = fit.knot_intervals(level).T
        found |= {name: np.array([row[name] for row in rows]) for name in names}
    estimates = {f"effect_{row['covariate']}": row for row in known.get("effects", ())}
    if "average_percent_change" in known:
        estimates = {"average_percent_change": known["average_percent_change"]} | estimates
    for name, row in estimates.items():
        found |= {name: row["estimate"], f"{name}_low": row["low"], f"{name}_high": row["high"]}
    return found


def intervals(table: pd.DataFrame, name: str, digits: str, run: float = 1.0) -> list[str]:
    """Return the printed intervals of one of the segments' columns."""
    ends = table[[f"{name}_low", f"{name}_high"]].to_numpy() * run
    return ["" if np.isnan(low) else f"{low:{digits}} to {high:{digits}}" for low, high in ends]


def remarks(fit: Any, level: float) -> list[str]:
    """Return the lines on the average change, the season and the covariates."""
    model, known, lines = fit.front_[fit.front_.chosen], details(fit, level), []
    share = f"{100 * level:g}% interval"
    if (average := known.get("average_percent_change")) and model.size:
        lines += [
            "",
            f"The average {description.change(model)} is {average['estimate']:+.2f}% "
            f"({share}: {average['low']:+.2f} to {average['high']:+.2f}).",
        ]
    if season := model.season:
        swing = np.ptp(season(np.linspace(0, season.period, 500)))
        count = f"{season.harmonics} harmonic{'s' * (season.harmonics > 1)}"
        y = description.scaled(model)[1]
        lines += ["", f"The season has {count}, and moves {y} by {swing:.3g} from trough to peak."]
    if effects := known.get("effects"):
        rows = [["covariate", f"effect on {description.scaled(model)[1]}", share]]
        for row in effects:
            rows.append(
                [
                    row["covariate"],
                    f"{row['estimate']:.5g}",
                    f"{row['low']:.5g} to {row['high']:.5g}",
                ]
            )
        lines += ["", *layout.aligned(rows)]
    return lines


def _noisy(fit: Any) -> bool:
    """Return whether the rows scatter about the curve, with enough to spare to say how much."""
    member = fit.front_.member(fit.front_.chosen)
    exact = (
        member.max_error <= 1e-9 * np.ptp(member.model.coefficients) and not fit.noise_.dispersion
    )
    return description.has_intervals(fit) and not exact

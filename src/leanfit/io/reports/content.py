"""What a report shows. Every value is computed here; the page only draws series and tables."""

import contextlib
import inspect
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from leanfit.core import registry
from leanfit.core.arrays import Ints
from leanfit.io import storage
from leanfit.io.exporters import export
from leanfit.io.reports.chart import Chart, Listing, Panel
from leanfit.io.reports.packing import Bundle
from leanfit.io.reports.panels import pack_panel
from leanfit.io.reports.thinning import shown_rows, with_rows

MAX_SIZES = 80
MAX_WEIGHT = 600_000
"""The compressed bytes past which a page takes no further size."""

_MAX_CELLS = 2400  # of one table
_MAX_OPTION = 60  # characters
_UNSAID = ("n_jobs", "progress")  # which do not change the result
_FILES = {
    "c": ("C", "c"),
    "python": ("Python", "py"),
    "excel": ("Excel formula", "excel.txt"),
    "csv": ("CSV", "csv"),
    "latex": ("LaTeX", "tex"),
    "sympy": ("SymPy", "sympy.txt"),
}


def streams(fit: Any, x: Any, y: Any, intervals: bool, facts: Mapping[str, str]) -> dict[str, str]:
    """Return the page's streams. Their records are a view of each size, then the whole fit's."""
    own, kind = registry.resolve(fit)
    front, chart, archive = fit.front_, kind.reporter()(fit, x, y), Bundle()
    banded = fit.with_intervals() if intervals and hasattr(fit, "with_intervals") else own
    whole = chart.panels(banded, slice(None))
    rows = shown_rows(whole)
    first = "average" if getattr(fit, "average", False) else front.chosen
    archive.record(_view(first, own, [with_rows(panel, rows) for panel in whole], chart, archive))
    others = [size for size in _by_interest(front.sizes, front.chosen) if size != first]
    for size in others[: MAX_SIZES - 1]:
        if archive.weight > MAX_WEIGHT:
            break
        archive.record(_view(size, front[size], chart.panels(front[size], rows), chart, archive))
    told = {**facts, **chart.facts, **_remarks(fit, whole, len(rows))}
    archive.record({"facts": list(told.items()), "first": first, **_front(fit, chart)})
    return archive.close()


def _by_interest(sizes: Ints, chosen: int) -> list[int]:
    """Return the sizes from the chosen outwards, in turn with an ever finer spread of them."""
    last = len(sizes) - 1
    near = np.argsort(np.abs(sizes - chosen), kind="stable")
    halvings = [np.linspace(0, last, 2**k + 1) for k in range(last.bit_length() + 1)]
    spread = np.rint(np.concatenate(halvings)).astype(int)
    places = np.column_stack([near, list(dict.fromkeys(spread))]).ravel()
    return list(dict.fromkeys(sizes[places].tolist()))


def _view(
    size: int | str, model: Any, panels: Sequence[Panel], chart: Chart, archive: Bundle
) -> dict[str, Any]:
    first = not archive.weight
    return {
        "size": size,
        "panels": [pack_panel(panel, archive, exact=first) for panel in panels],
        "listings": [_listing(listing) for listing in chart.listings(model)],
        "figures": {name: f"{value:.6g}" for name, value in chart.figures(model).items()},
        "files": [
            {"label": label, "suffix": suffix, "text": text}
            for label, suffix, text in _files(model)
        ],
    }


def _files(model: Any) -> list[tuple[str, str, str]]:
    """Return each download's label, suffix and text."""
    files = [("Model (JSON)", "json", storage.dumps(model))]
    for target in registry.resolve(model)[1].targets:
        # Leave out an export that fails or warns, as a formula too long for one cell does.
        with warnings.catch_warnings(action="error"), contextlib.suppress(ValueError, UserWarning):
            files.append((*_FILES.get(target, (target, f"{target}.txt")), export(model, target)))
    return files


def _listing(listing: Listing) -> dict[str, Any]:
    headings, *rows = listing.cells
    kept = rows[: max(_MAX_CELLS // len(headings), 2)]
    rest = f"The downloads hold {len(rows) - len(kept):,} more rows." * (len(kept) < len(rows))
    return {
        "title": listing.title,
        "note": f"{listing.note} {rest}".strip(),
        "bars": listing.bars,
        # A float's text has just the digits that give it back, so a copied table is the model.
        "cells": [[str(cell) for cell in row] for row in (headings, *kept)],
    }


def _front(fit: Any, chart: Chart) -> dict[str, Any]:
    front, tolerance = fit.front_, getattr(fit, "tolerance", None)
    headings, *table = (row[:-1] for row in front.table())
    worst = chart.error == "max_error" or tolerance is not None
    label, errors = (
        ("max error", front.max_error) if worst else chart.losses or ("RMSE", front.rmse)
    )
    return {
        "headings": headings,
        "table": table,
        "sizes": front.sizes.tolist(),
        "errors": [error if np.isfinite(error) else None for error in errors.tolist()],
        "errorLabel": label,
        "tolerance": None if tolerance is None else float(tolerance),
        "unit": chart.unit,
        "chosen": front.chosen,
    }


def _remarks(fit: Any, panels: Sequence[Panel], drawn: int) -> dict[str, str]:
    """Return the facts that every kind has: its rows, its options and the search's notice."""
    count = next((len(panel.points.y) for panel in panels if panel.points), 0)
    thinned = f", of which {drawn:,} are drawn: a sample, and the extremes of each stretch"
    remarks = {
        "Rows": f"{count:,}{thinned * (drawn < count)}" if count else "",
        "Options": ", ".join(_options(fit)) or "the defaults",
        "Notice": fit.front_.notice,
    }
    return {name: text for name, text in remarks.items() if text}


def _options(fit: Any) -> Iterator[str]:
    for name, parameter in inspect.signature(type(fit)).parameters.items():
        text = repr(getattr(fit, name, parameter.default))
        if name not in _UNSAID and text != repr(parameter.default):
            yield f"{name}={text if len(text) <= _MAX_OPTION else '…'}"

"""What a report shows of a dynamic model."""

from functools import lru_cache
from typing import Any

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.io.reports.chart import MAX_ROWS, Chart, Overlay
from leanfit.kinds.narx import description
from leanfit.narx import recordings
from leanfit.narx.diagnostics import simulated


def chart(fit: Any, u: Any, y: Any) -> Chart:
    """Return the measured output by sample, under each model's free run."""
    data = recordings.read(u, y)
    measured = np.concatenate([recording[0] for recording in data])
    run = lru_cache(1)(lambda model: simulated(model, data))
    return Chart(
        x=np.arange(len(measured), dtype=float),
        y=measured,
        x_label="sample",
        y_label=fit.model_.y_name or "y",
        predict=lambda model, rows: run(model)[rows],
        table=description.table,
        overlay=lambda model: _extremes(run(model)),
    )


def _extremes(run: Floats) -> Overlay:
    """Keep each short stretch's lowest and highest sample, so that a long run keeps its outline."""
    width = -(-len(run) // (MAX_ROWS // 2))
    starts = np.arange(0, len(run), width)
    stretches = np.pad(run, (0, -len(run) % width), "edge").reshape(-1, width)
    kept = np.union1d(starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1))
    return Overlay(kept.astype(float), run[kept])

"""What a report shows of a dynamic model."""

from functools import lru_cache
from typing import Any

import numpy as np

from leanfit.io.reports.chart import Chart, Curve, Listing, Panel, Points, Rows, Scale
from leanfit.kinds.narx import description
from leanfit.narx import diagnostics, recordings
from leanfit.narx.model import DynamicModel


def chart(fit: Any, u: Any, y: Any) -> Chart:
    """Return the measured output by sample, under each model's free run."""
    data = recordings.read(u, y)
    measured = np.concatenate([recording[0] for recording in data])
    samples = np.arange(len(measured), dtype=float)
    joins = np.cumsum([recording.shape[1] for recording in data[:-1]]) - 0.5
    run = lru_cache(1)(lambda model: diagnostics.simulated(model, data))

    def panels(model: DynamicModel, rows: Rows) -> list[Panel]:
        panel = Panel(
            x=Scale("sample"),
            y=Scale(model.y_name or "y"),
            points=Points(samples[rows], measured[rows], run(model)[rows], label="measured"),
            curves=[Curve(samples, run(model), "free run")],
            marks={"next recording": joins},
        )
        return [panel]

    def figures(model: DynamicModel) -> dict[str, float]:
        errors = (measured - run(model))[diagnostics.computed(model, data)]
        return {"RMSE on the rows drawn": diagnostics.rms(errors)}

    return Chart(
        panels=panels,
        listings=lambda model: [Listing("Coefficients and units", description.table(model))],
        facts={"Model": "a dynamic model, run freely from its first measured values"},
        unit="units",
        figures=figures,
    )

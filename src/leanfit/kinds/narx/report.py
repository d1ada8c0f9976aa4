"""What a report shows of a dynamic model."""

from functools import lru_cache
from typing import Any

import numpy as np

from leanfit.io.reports.chart import Chart, Curve, Listing, Panel, Points, Rows, Scale
from leanfit.kinds.narx import description
from leanfit.narx.models import Model, recordings
from leanfit.narx.selection import diagnostics


def chart(fit: Any, u: Any, y: Any) -> Chart:
    """Return the measured outputs by sample, under each model's free run."""
    data = recordings.read(u, y)
    measured = diagnostics.joined(data).y
    samples = np.arange(len(measured), dtype=float)
    joins = np.cumsum([len(recording.y) for recording in data[:-1]]) - 0.5
    run = lru_cache(1)(lambda model: diagnostics.simulated(model, data))

    def panels(model: Model, rows: Rows) -> list[Panel]:
        outputs = zip(model.output_names, measured.T, run(model).T, strict=True)
        return [
            Panel(
                x=Scale("sample"),
                y=Scale(name),
                points=Points(samples[rows], own[rows], simulated[rows], label="measured"),
                curves=[Curve(samples, simulated, "free run")],
                marks={"next recording": joins},
            )
            for name, own, simulated in outputs
        ]

    def figures(model: Model) -> dict[str, float]:
        errors = (measured - run(model))[diagnostics.computed(model, data)]
        return {"RMSE on the rows drawn": diagnostics.rms(errors)}

    return Chart(
        panels=panels,
        listings=lambda model: [Listing("Coefficients and units", description.table(model))],
        facts={"Model": "a dynamic model, run freely from its first measured values"},
        unit="units",
        figures=figures,
    )

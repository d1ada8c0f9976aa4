"""The free-run error of a model as a least-squares problem in its parameters."""

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.narx import kernels, steps
from leanfit.narx.kernels import Linearised, Plant, Run
from leanfit.narx.record import STRETCHES, Record

_SKETCH = 400  # rows that stand in for a longer run's, or two per parameter if that is more


class FreeRun:
    """A model's simulation of a record, which `step` improves in place.

    A run reads no measured output but its start values, so a stretch is held out simply by
    leaving its errors out of the sum.
    """

    def __init__(self, record: Record, plant: Plant, parameters: Floats) -> None:
        self.record, self.plant = record, plant
        self.parameters = np.where(np.isfinite(parameters), parameters, 0.0)
        self.signals, self.errors = record.signals.copy(), np.empty(len(record.free))
        self.signals[0] = record.samples.measured
        self._run = Run(self.parameters, self.signals, self.errors)
        steps.rerun(plant, record.samples, self._run)

    @property
    def rss(self) -> float:
        return float(self.errors @ self.errors)

    def linearise(self, offered: Floats | None = None) -> Linearised:
        """Return the sensitivities at the present parameters.

        The series `offered` become further linear terms, with coefficients of zero.
        """
        plant, run = (self.plant, self._run) if offered is None else self._with_terms(offered)
        count = len(run.parameters)
        slots = min(max(_SKETCH, 2 * count) // STRETCHES, self.record.longest)
        linear = Linearised(np.zeros((STRETCHES, slots, count)), np.zeros((STRETCHES, count)))
        kernels.differentiate(plant, self.record.samples, run, linear)
        return linear

    def step(
        self, matrix: Floats, pulls: Floats, penalties: Floats, damping: float, held: int = -1
    ) -> tuple[float, float]:
        """Take one step. See `steps.step`."""
        samples = self.record.samples
        return steps.step(self.plant, samples, self._run, matrix, pulls, penalties, damping, held)

    def _with_terms(self, series: Floats) -> tuple[Plant, Run]:
        terms = np.outer(len(self.signals) + np.arange(len(series)), [1, 0])
        parameters = np.insert(self.parameters, 1 + len(self.plant.terms), np.zeros(len(series)))
        plant = self.plant._replace(terms=np.concatenate([self.plant.terms, terms]))
        return plant, Run(parameters, np.concatenate([self.signals, series]), self.errors)

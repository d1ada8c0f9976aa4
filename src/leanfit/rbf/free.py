"""Networks with free centres and widths: searched on a sample, finished on all rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from leanfit.arrays import Ints
from leanfit.rbf.data import Data
from leanfit.rbf.fit import Fit, linear_fit
from leanfit.rbf.goal import DEFAULT_CAP, Found, Goal
from leanfit.rbf.kernels import Rows
from leanfit.rbf.model import Network
from leanfit.rbf.moves import SURE_INPUTS
from leanfit.rbf.population import FreeUnits, better, grow, record
from leanfit.rbf.refine import refine
from leanfit.rbf.scaling import Scaling
from leanfit.rbf.trend import trend
from leanfit.search.memetic import Memetic
from leanfit.search.runner import Runner

SAMPLE = 16_384
"""The most rows that the search itself sees."""

_PARAMETERS = (600, 1200)  # the range of the default cap, which is 0.6 per row
_MOST_UNITS, _MOST_PARAMETERS = 500, 6000
_MENDED = 30  # past this size a gap in the front matters little, and is dear to close
_FINISHING_STEPS = 12
_NEARING_STEPS, _LAST_STEPS = 16, 3  # in their place: on an eighth of the rows, then on all


@dataclass(frozen=True)
class FreeCenters:
    """The `Finder` that fits centres, and a width per unit and input."""

    search: Memetic

    def front(self, data: Data, goal: Goal, rng: np.random.Generator, runner: Runner) -> Found:
        scaling = Scaling(data)
        inputs, deviation = len(scaling.varying), data.y_moments[1]
        if goal.least > (limit := min(_MOST_UNITS, _units(_MOST_PARAMETERS, inputs))):
            raise ValueError(
                f"A network with free centres on {inputs} inputs has at most {limit} units, not "
                f"{goal.least}. Ask for a smaller size or max_size."
            )
        order = rng.permutation(len(data))
        rows, sample = _shuffled(scaling, order)
        population, capped = FreeUnits(sample, runner, self.search.effort, goal.min_size), False

        def max_error(size: int) -> float:
            return deviation * float(np.abs(population.elites[size].residuals(rows)).max())

        if inputs and sample.y.any():
            cap = min(DEFAULT_CAP, _units(np.clip(0.6 * len(data), *_PARAMETERS), inputs))
            horizon = goal.horizon(len(sample.y), cap, lambda: population.records, max_error)
            capped = self.search.run(population, horizon, rng, runner)
            if rows is sample and len(population.elites) > 1 and (line := trend(rows)):
                population.absorb([line])
            population.mend(rng, max(goal.least, _MENDED))
        fits = [fit for fit in population.elites if not fit.refused]
        fits = [fit for fit in fits if fit.size >= goal.min_size] or fits[-1:]
        if rows is not sample:
            fits = runner.map_long("finishing on all rows", partial(_finish, rows), fits)
        back = np.argsort(order)
        members = [
            data.member(scaling.network(fit), deviation * fit.residuals(rows)[back]) for fit in fits
        ]
        records = [record(fit, len(data)) for fit in fits]
        return Found(members, records, max(len(population.elites) - 1, goal.least), capped)

    def replicate(self, data: Data, sizes: list[int], rng: np.random.Generator) -> list[Network]:
        scaling = Scaling(data)
        rows, sample = _shuffled(scaling, rng.permutation(len(data)))
        if not (len(rows.x) and rows.y.any()):
            return [scaling.network(linear_fit(rows))] * len(sizes)
        fits = grow(sample, sizes, rng)
        if rows is sample and 1 in sizes and (line := trend(rows)):
            fits[sizes.index(1)] = better(rows, fits[sizes.index(1)], line)
        return [scaling.network(fit if rows is sample else _finish(rows, fit)) for fit in fits]


def _units(parameters: float, inputs: int) -> int:
    return int(parameters // (2 * min(inputs, SURE_INPUTS) + 1))


def _shuffled(scaling: Scaling, order: Ints) -> tuple[Rows, Rows]:
    """Return all the rows in a random order, and the sample of them that is searched."""
    rows = scaling.rows(order)
    return rows, rows if len(order) <= SAMPLE else scaling.rows(order[:SAMPLE])


def _finish(rows: Rows, fit: Fit) -> Fit:
    """Refine on all the rows. If they are very many, most steps are taken on a share of them."""
    if not fit.size:
        return linear_fit(rows)
    steps, share = _FINISHING_STEPS, len(rows.y) // 8
    if share > 2 * SAMPLE:
        some = Rows(*(array[..., :share].copy() for array in rows))
        fit, steps = refine(some, fit.measured(some), 1, _NEARING_STEPS), _LAST_STEPS
    return refine(rows, fit.measured(rows), 1, steps)

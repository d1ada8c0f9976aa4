"""Finding a floor or ceiling of the output, such as a tank's rim or the end of a sensor's range."""

from dataclasses import replace

import numpy as np

from leanfit.narx.data.record import Record
from leanfit.narx.data.structure import Structure
from leanfit.narx.lagged import moves
from leanfit.narx.solver.noise import EXACT
from leanfit.narx.solver.refine import refine

_WORTHWHILE = 0.95  # the factor by which a limit must lower a linear model's loss
_STEPS = 12


def limits(record: Record, structure: Structure, rng: np.random.Generator) -> tuple[float, float]:
    """Return the output's extremes where it piles up at them and a limit there explains it.

    A pile alone is not enough: a plant also rests at zero, and settles after its largest step.
    """
    levels, counts = np.unique(record.signals[0, record.scored], return_counts=True)
    if len(levels) < 4 or counts[0] + counts[-1] > 0.8 * record.rows:
        return -np.inf, np.inf
    y, least = record.signals[0], max(5, record.rows // 200)
    floors, ceilings = [-np.inf], [np.inf]
    if levels[0] == y.min() and counts[0] >= max(least, 3 * counts[1]):
        floors.append(float(levels[0]))
    if levels[-1] == y.max() and counts[-1] >= max(least, 3 * counts[-2]):
        ceilings.append(float(levels[-1]))
    options = [(floor, ceiling) for floor in floors for ceiling in ceilings]
    if len(options) == 1:
        return options[0]

    def loss(option: tuple[float, float]) -> float:
        limited = replace(record, limits=np.array([option])).sample()
        starts = (moves.one_step(limited, lags, 0, rng) for lags in structure.seeds())
        least = min(refine(limited, start, _STEPS).score for start in starts)
        return (least + EXACT) / _WORTHWHILE ** np.isfinite(option).sum()

    return min(options, key=loss)

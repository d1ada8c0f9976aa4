"""Whether the rows can support any curve with confidence."""

import numpy as np
from scipy import special

from leanfit.core.front import Front
from leanfit.core.noise.scale import SIGNIFICANCE
from leanfit.spline.data.problem import Problem
from leanfit.spline.model import Spline

LEAST_SPARE = 3
"""With fewer degrees of freedom, Student's t has no variance."""
FEW_ROWS = 20


def doubt(problem: Problem, front: Front[Spline], size: int, inflation: float) -> str | None:
    """Return why the member of this size is not to be trusted, if it is not."""
    (_, y, w), loss = problem.corridor[:3], front.member(size).loss
    used = problem.least_parameters - problem.nuisance + 2 * (size - len(problem.fixed))
    independent = (len(problem.rows) - problem.nuisance) / inflation
    spare = independent - used
    if spare < LEAST_SPARE:
        if independent > FEW_ROWS:  # so many precise rows show the curve itself
            return None
        rows = "few" if inflation == 1 else "few, and too alike,"
        return f"The rows are too {rows} to tell the curve from the noise. Add rows."
    gain = w @ (y - np.average(y, weights=w)) ** 2 + problem.sites.scatter - loss
    if used > 1 and loss > problem.floor + 1e-300:
        ratio = max(float(gain), 0) / (used - 1) / (loss / spare)
        if special.fdtrc(used - 1, spare, ratio) > SIGNIFICANCE:
            return "No curve fits plainly better than a level does. Its shape may be noise."
    coarse = 10 * np.sqrt(loss / w.sum()) > np.ptp(y)
    if coarse and len(problem.rows) < FEW_ROWS and spare < 2 * used:
        return "So few rows cannot tell noise this large from a sharp feature. Add rows."
    return None

"""What the user asks of a search."""

from dataclasses import dataclass

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.settings import Settings
from leanfit.search.gas import GAS
from leanfit.search.memetic import Memetic
from leanfit.spline.data.problem import Problem
from leanfit.spline.selection import scores
from leanfit.spline.selection.likelihood import Summary

MAX_SIZE = 2000
DEFAULT_CAP = 500


@dataclass(frozen=True)
class Request(Settings):
    """How to search, and what the front will be asked for. `size` plays no part in that."""

    search: Memetic | GAS

    @property
    def thorough(self) -> float:
        """The largest size that may be asked for exactly."""
        return np.inf if self.tolerance is not None else self.max_size or 0

    def check_against(self, problem: Problem, size: int | None) -> None:
        """Refuse sizes that this problem cannot have."""
        for name, given in (("size", size), ("max_size", self.max_size)):
            if given is not None and given < len(problem.fixed):
                raise ValueError(
                    f"{name}={given} is below the {len(problem.fixed)} fixed_knots, which count in "
                    f"the size. Raise {name}."
                )
        least = self.search.min_size if isinstance(self.search, GAS) else 0
        most = min(n for n in (size, self.max_size, problem.most_knots) if n is not None)
        if least > most:
            raise ValueError(
                f"min_size={least} is above {most}, the most knots that size, max_size and the "
                "rows allow. Lower min_size."
            )
        ends = problem.sites.x[0], problem.sites.x[-1]
        room = max(problem.constraints.capacity(*ends, problem.degree), len(problem.fixed))
        if size is not None and size > room:
            name = "min_spacing" if problem.constraints.spacing else "knot_step"
            raise ValueError(
                f"size={size} contradicts {name}, which leaves room for {room:.0f} knots. "
                "Lower one of them."
            )
        if size is not None and size > problem.most_knots:
            raise ValueError(
                f"size={size} at degree {problem.degree} needs at least "
                f"{size + problem.degree + 1} distinct x values, but got "
                f"{len(problem.sites)}. Lower the size or the degree."
            )

    def scores(self, problem: Problem, summary: Summary, criterion: str | None = None) -> Floats:
        """Score splines. A search is led by "auto" where the criterion is "cv"."""
        criterion = criterion or self.criterion
        automatic = criterion in ("auto", "cv")
        if isinstance(self.search, GAS):
            return scores.textbook(
                "gcv" if automatic else criterion, problem, summary, self.search.d
            )
        if automatic:
            return scores.automatic(problem, summary)
        return scores.textbook(criterion, problem, summary)

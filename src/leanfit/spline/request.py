"""What the user asks of a search."""

from dataclasses import dataclass

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.core.front import Front
from leanfit.search.gas import GAS
from leanfit.search.memetic import Memetic
from leanfit.spline.data.problem import Problem
from leanfit.spline.model import Spline
from leanfit.spline.selection import scores

MAX_SIZE = 2000
DEFAULT_CAP = 500


@dataclass(frozen=True)
class Request:
    """How to search, and what the front will be asked for."""

    search: Memetic | GAS
    criterion: str = "auto"
    size: int | None = None
    max_size: int | None = None
    tolerance: float | None = None

    @property
    def thorough(self) -> float:
        """The largest size that may be asked for exactly."""
        return np.inf if self.tolerance is not None else self.max_size or self.size or 0

    def check(self, problem: Problem) -> None:
        """Refuse sizes that this problem cannot have."""
        for name, size in (("size", self.size), ("max_size", self.max_size)):
            if size is not None and size < len(problem.fixed):
                raise ValueError(
                    f"{name}={size} is below the {len(problem.fixed)} fixed_knots, which count in "
                    f"the size. Raise {name}."
                )
        least = self.search.min_size if isinstance(self.search, GAS) else 0
        most = min(n for n in (self.size, self.max_size, problem.most_knots) if n is not None)
        if least > most:
            raise ValueError(
                f"min_size={least} is above {most}, the most knots that size, max_size and the "
                "rows allow. Lower min_size."
            )
        ends = problem.sites.x[0], problem.sites.x[-1]
        room = max(problem.constraints.capacity(*ends, problem.degree), len(problem.fixed))
        if self.size is not None and self.size > room:
            name = "min_spacing" if problem.constraints.spacing else "knot_step"
            raise ValueError(
                f"size={self.size} contradicts {name}, which leaves room for {room:.0f} knots. "
                "Lower one of them."
            )
        if self.size is not None and self.size > problem.most_knots:
            raise ValueError(
                f"size={self.size} at degree {problem.degree} needs at least "
                f"{self.size + problem.degree + 1} distinct x values, but got "
                f"{len(problem.sites)}. Lower the size or the degree."
            )

    def scores(self, criterion: str, problem: Problem, knots: list[Floats], rss: Floats) -> Floats:
        """Score splines by any criterion but "cv", from their knots and RSS alone."""
        if isinstance(self.search, GAS):
            criterion = "gcv" if criterion == "auto" else criterion
            return scores.scores(criterion, problem, knots, rss, self.search.d)
        return scores.scores(criterion, problem, knots, rss)

    def score_front(self, criterion: str, problem: Problem, front: Front[Spline]) -> Floats:
        """Score a front's members by any criterion but "cv"."""
        if criterion == "auto" and isinstance(self.search, Memetic):
            return scores.automatic(problem, front)
        return self.scores(criterion, problem, *scores.knots_and_rss(problem, front))

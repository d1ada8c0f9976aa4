"""Ways to make knots of one size from those of a neighbouring size. Each offers a few."""

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.spline.bsplines import measure
from leanfit.spline.search.general.polish import Polisher
from leanfit.spline.solvers.constrained.solver import Fit

_TRIES = 3
_LEVELLINGS = 3


class Variation:
    """The mutations and the crossover. All keep the fixed knots and return ascending arrays."""

    def __init__(self, polisher: Polisher, rng: np.random.Generator) -> None:
        self._solver, self._problem, self._rng = polisher.solver, polisher.problem, rng
        self._x = polisher.problem.sites.x
        self._ranks = np.arange(len(self._x), dtype=float)

    def grown(self, parent: Fit, count: int = 1) -> list[Floats]:
        """Add knots: where the residuals have a bump, where they jump, and at random."""
        x, y, w = self._solver.task.points[:3]
        residuals = y - _values(x, self._solver.padded(parent.knots), parent.coefficients)
        width = max(int(len(x) / (len(parent.knots) + 2) * 0.1 ** self._rng.random()), 1)
        starts = np.arange(0, len(x), width)
        bumps = np.add.reduceat(w * residuals, starts) ** 2 / np.add.reduceat(w, starts)
        bump = min(starts[bumps.argmax()] + width // 2, len(x) - 2)
        jump = np.abs(np.diff(residuals)).argmax()
        places = [(x[site] + x[site + 1]) / 2 for site in (bump, jump)]
        if count > 1 and len(parent.knots):
            places.append(self._rng.choice(parent.knots))
        places.append(self._anywhere(parent.knots))
        return [_joined(parent.knots, [place] * count) for place in places]

    def shrunk(self, knots: Floats) -> list[Floats]:
        """Take out a knot."""
        free = self._problem.searched(knots)
        dropped = self._rng.permutation(len(free))[:_TRIES]
        return [self._whole(np.concatenate([free[:i], free[i + 1 :]])) for i in dropped]

    def moved(self, knots: Floats) -> list[Floats]:
        """Take out a knot, and put it back elsewhere."""
        return [_joined(fewer, [self._anywhere(fewer)]) for fewer in self.shrunk(knots)]

    def gathered(self, knots: Floats) -> list[Floats]:
        """Make one repeated knot of a few neighbours, for a corner or a jump."""
        free, children = self._problem.searched(knots), []
        for _ in range(_TRIES if len(free) > 1 else 0):
            count = min(int(self._rng.integers(2, self._problem.degree + 3)), len(free))
            first, child = self._rng.integers(len(free) - count + 1), free.copy()
            child[first : first + count] = free[first : first + count].mean()
            children.append(self._whole(child))
        return children

    def respaced(self, knots: Floats, size: int) -> list[Floats]:
        """Spread `size` knots with the density of these; with none, evenly among the sites."""
        edges = self._edges(self._problem.searched(knots))
        return [self._shared_out(edges, np.ones(len(edges) - 1), size)]

    def levelled(self, knots: Floats, size: int) -> list[Floats]:
        """Spread `size` knots so that all spans err alike, as at the minimax optimum.

        A span's error grows as its length to the power degree + 1.
        """
        problem, points = self._problem, self._problem.points
        x, y, _ = points
        for _ in range(_LEVELLINGS):
            curve = problem.solve(knots, points)[0]
            errors = np.abs(y - _values(x, curve.t, curve.c))
            edges = self._edges(problem.searched(knots))
            worst = np.maximum.reduceat(errors, np.searchsorted(x, edges[:-1]))
            shares = (worst / (worst.max() or 1.0) + 1e-6) ** (0.7 / (problem.degree + 1))
            knots = self._shared_out(edges, shares, size)
        return [knots]

    def pinned(self, size: int) -> list[Floats]:
        """Put `size` knots at and between the pins, where a shape may leave little choice."""
        stops = np.unique(self._edges(self._problem.constraints.pins[:, 0]))
        count, children = size - len(self._problem.fixed), []
        for _ in range(_TRIES):
            positions = self._rng.random(count) * (len(stops) - 1)
            at_pins = np.clip(positions.round(), 1, max(len(stops) - 2, 1))
            positions = np.where(self._rng.random(count) < 0.5, positions, at_pins)
            children.append(self._whole(np.sort(np.interp(positions, range(len(stops)), stops))))
        return children

    def crossed(self, knots: Floats, mate: Floats) -> list[Floats]:
        """Join the first knots of one parent to the last of the other, at the first one's size."""
        ours, theirs = self._problem.searched(knots), self._problem.searched(mate)
        shared, children = min(len(ours), len(theirs)), []
        for _ in range(_TRIES if shared > 1 else 0):
            cut = int(self._rng.integers(1, shared))
            left = self._rng.random() < 0.5
            parts = (theirs[:cut], ours[cut:]) if left else (ours[:-cut], theirs[-cut:])
            children.append(self._whole(np.sort(np.concatenate(parts))))
        return children

    def _shared_out(self, edges: Floats, shares: Floats, size: int) -> Floats:
        """Return `size` knots, the searched ones falling between `edges` by these shares."""
        totals = np.concatenate([[0], np.cumsum(shares)])
        cuts = np.linspace(0, totals[-1], size - len(self._problem.fixed) + 2)[1:-1]
        ranks = np.interp(cuts, totals, np.interp(edges, self._x, self._ranks))
        return self._whole(np.interp(ranks, self._ranks, self._x))

    def _anywhere(self, knots: Floats) -> float:
        """Return a random place: in any span alike, or among the sites alike."""
        stops = self._edges(knots) if self._rng.random() < 0.5 else self._x
        span, share = divmod(self._rng.random() * (len(stops) - 1), 1)
        return float(stops[int(span)] + share * (stops[int(span) + 1] - stops[int(span)]))

    def _edges(self, knots: Floats) -> Floats:
        return np.concatenate([self._x[:1], knots, self._x[-1:]])

    def _whole(self, free: Floats) -> Floats:
        return _joined(free, self._problem.fixed) if len(self._problem.fixed) else free


def _values(x: Floats, padded: Floats, coefficients: Floats) -> Floats:
    """Evaluate a spline at ascending x, many times sooner than SciPy does."""
    values = np.empty(len(x))
    measure(x, x, x, padded, coefficients, values)
    return values


def _joined(knots: Floats, more: Floats | list[float]) -> Floats:
    joined = np.concatenate([knots, more])
    joined.sort()
    return joined

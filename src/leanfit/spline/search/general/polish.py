"""Local improvement of a set of knots: damped steps of all at once, then steps on the lattice."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.spline.bsplines import oscillation
from leanfit.spline.data.problem import Problem
from leanfit.spline.search.general.lattice import arrange
from leanfit.spline.solvers.constrained import rules
from leanfit.spline.solvers.constrained.solver import Fit, Solver

_ITERATIONS = 20
_WALKERS = 12  # the most knots that one polish moves on their own
_PAIRED = 4  # among so few knots, they also move in pairs
_HOPE = 0.25  # a step must promise this share of the way to the target
REFUSED = Fit(np.empty(0), np.empty(0), np.inf)


class Polisher:
    """Prices and improves sets of knots. It keeps no state, so threads may share it."""

    def __init__(self, problem: Problem, floor: float) -> None:
        self.problem, self.floor, self.minimax = problem, floor, problem.loss.minimax
        self.solver = Solver.of(problem, problem.points, problem.extremes if self.minimax else None)
        self.lattice = rules.lattice(problem)
        self._may_oscillate = problem.degree > 0 and not problem.constraints.sign(1)
        self._anywhere = self.lattice._replace(step=0.0)
        self.tolerance = 2e-3 if self.minimax else min(0.1 / len(problem.sites), 5e-4)
        """A relative gain too small to matter."""
        self._precision = self.tolerance / (10 if self.minimax else 1)

    def fit(self, knots: Floats, bar: float = np.inf, rounded: bool = True) -> Fit:
        """Fit the nearest allowed knots to these ascending ones, which it may overwrite.

        A fit whose loss is above `bar` may be refused.
        """
        searched = len(knots) > len(self.problem.fixed)
        if searched and not arrange(self.lattice if rounded else self._anywhere, knots):
            return REFUSED
        solver = self.solver
        fit = solver.fit(knots, self._precision, bar)
        if fit.loss == np.inf or not self._may_oscillate:
            return fit
        curve = solver.padded(knots), solver.level + solver.scale * fit.coefficients
        cost = oscillation(self.problem.corridor, *curve, np.empty(len(knots) + 1))
        return Fit(knots, fit.coefficients, fit.loss + cost) if cost else fit

    def best(self, candidates: Iterable[Floats], fit: Fit = REFUSED) -> Fit:
        """Return the best of `fit` and the fits to these knots."""
        for knots in candidates:
            trial = self.fit(knots, fit.loss)
            fit = trial if trial.loss < fit.loss else fit
        return fit

    def losses(self, candidates: Floats) -> Floats:
        """Return the loss of each row of ascending knots."""
        return np.maximum([self.fit(knots.copy()).loss for knots in candidates], self.floor)

    def polish(self, start: Fit, target: float, rng: np.random.Generator) -> Fit:
        """Return an improved fit. Give up once it seems unable to beat the loss `target`."""
        if start.loss == np.inf or len(start.knots) == len(self.problem.fixed):
            return start
        fit = self._descend(start, self.problem.fixed, target)
        if self.lattice.step and fit is not start:
            fit = self._round(fit, start) if fit.loss < target else start
        return self._walk(fit, rng) if fit.loss < 1.05 * target else fit

    def _descend(self, fit: Fit, held: Floats, target: float) -> Fit:
        """Move every knot but those `held`, by Levenberg and Marquardt's method."""
        if not self.problem.degree or fit.loss == np.inf:
            return fit
        least = 0.02 / len(fit.knots) if self.minimax else 3 / len(self.problem.sites)
        stiffness = np.full(len(fit.knots), least * fit.loss)
        if len(held):
            stiffness[(fit.knots[:, None] == held).any(axis=1)] = np.inf
        follow_corners = self.minimax and self.problem.degree == 1
        for _ in range(_ITERATIONS):
            knots, predicted = self.solver.step(fit, stiffness, self._precision, follow_corners)
            gain = fit.loss - predicted
            enough = max(self.tolerance * fit.loss, _HOPE * (fit.loss - target), 1e-14 * self.floor)
            if not gain > enough:
                if not follow_corners:
                    break
                follow_corners = False
                continue
            trial = self.fit(knots, fit.loss, rounded=False)
            if not trial.loss < fit.loss:
                follow_corners &= gain > 0.02 * fit.loss
                stiffness = np.maximum(6 * stiffness, 0.3 * gain / len(knots))
            else:
                stiffness *= 0.2 if fit.loss - trial.loss > 0.5 * gain else 2.0
                fit = trial
        return fit

    def _round(self, fit: Fit, best: Fit) -> Fit:
        """Put the knots on the lattice, the most crowded first, so that the rest can make up.

        Returns `best` unless that does better.
        """
        best = self.best([fit.knots.copy()], best)
        for share in (0.25, 0.6):
            if not best.loss > fit.loss * (1 + 3 * self.tolerance):
                break
            rounded = fit.knots.copy()
            if not arrange(self.lattice, rounded):
                break
            room = np.diff(
                np.concatenate([self.lattice.sites[:1], rounded, self.lattice.sites[-1:]])
            )
            crowded = np.argsort(np.minimum(room[:-1], room[1:]))[: int(share * len(rounded) + 1)]
            knots = fit.knots.copy()
            knots[crowded] = rounded[crowded]
            held = np.concatenate([self.problem.fixed, rounded[crowded]])
            fit = self._descend(self.fit(np.sort(knots), rounded=False), held, np.inf)
            if fit.loss == np.inf:
                break
            best = self.best([fit.knots.copy()], best)
        return best

    def _walk(self, fit: Fit, rng: np.random.Generator) -> Fit:
        """Move knots one by one where no derivative can guide them: jumps, and on the lattice."""
        knots, degree = fit.knots, self.problem.degree
        jumps = knots[degree:][knots[degree:] == knots[: max(len(knots) - degree, 0)]]
        places = knots if self.lattice.step else jumps
        if not len(places):
            return fit
        for place in rng.permutation(np.setdiff1d(places, self.problem.fixed))[:_WALKERS]:
            stride = self.lattice.step
            if place in jumps:
                site = np.searchsorted(self.lattice.sites, place)
                stride = max(stride, self.lattice.sites[site] - self.lattice.sites[site - 1])
            for direction in (1, -1):
                moved = self._gallop(fit, place, direction * stride)
                if moved is not fit:
                    fit = moved
                    break
        if self.lattice.step and len(knots) <= _PAIRED:
            return self.best(self._paired(fit.knots), fit)
        return fit

    def _paired(self, knots: Floats) -> Iterable[Floats]:
        """Step each two neighbours at once, for a gain that neither can make alone."""
        for i, signs in product(range(len(knots) - 1), product((-1, 1), repeat=2)):
            moved = knots.copy()
            moved[i : i + 2] += np.multiply(signs, self.lattice.step)
            yield np.sort(moved)

    def _gallop(self, fit: Fit, place: float, stride: float) -> Fit:
        """Move the knot at `place` by growing strides, for as long as that helps."""
        knots, moving = fit.knots.copy(), fit.knots == place
        while moving.any():
            knots[moving] += stride
            trial = self.fit(np.sort(knots), fit.loss)
            if not trial.loss < fit.loss * (1 - 1e-9):
                break
            fit, stride = trial, 2 * stride
        return fit

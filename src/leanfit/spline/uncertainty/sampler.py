"""The two sets of plausible models, and chains that explore them."""

from dataclasses import dataclass
from math import factorial
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from leanfit.compiled.lists import new_stream
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.data.problem import Problem, depths
from leanfit.spline.solvers.messages.evaluator import Evaluator
from leanfit.spline.uncertainty import chain
from leanfit.spline.uncertainty.events import (
    FIRST_PIECE,
    FIXED,
    FREE_EVENT,
    GRID,
    GRID_EVENT,
    Prior,
)
from leanfit.spline.uncertainty.evidence import (
    KIND,
    PLACE,
    POSITION,
    STIFFNESS,
    STRENGTH,
    WIDTH,
    Marginal,
)

NO_NODES = np.empty((2, 0))

_START_STRENGTH = 0.8
_SHAPE, _RATE = 0.05, 6.0  # a kind of event is unlikely to occur at all, but may then recur


@dataclass(frozen=True)
class Models:
    """A set of models with their prior, and the one from which chains start.

    Where errors are correlated, `inflation` rows say as much as one independent row would.
    """

    evaluator: Evaluator
    prior: Prior
    likelihood: Marginal
    start: Floats

    @classmethod
    def splines(cls, problem: Problem, knots: Floats, inflation: float, any_size: bool) -> Self:
        """Splines of the problem's degree, each knot's jump large enough to be seen at all.

        If `any_size`, the chances of 0, 1, 2, ... places with knots are 56%, 28%, 11%, ... before
        the data: negative binomial, with one in ten a repeated knot.
        """
        evaluator, degree = Evaluator.of(problem), problem.degree
        x, powers = evaluator.table.x, np.arange(degree + 1)
        places, copies = np.unique(problem.searched(knots), return_counts=True)
        positions = (np.linspace(0, 1, len(x)) + (x - x[0]) / (x[-1] - x[0])) / 2
        kinds = np.array([(low, degree) for low in range(degree + 1)])
        noise = inflation * _noise(problem, knots)
        stiffnesses = np.full((3, degree + 1, 2), np.inf)
        # A jump must stand five standard errors high within one of the start's pieces.
        faintest = _faintest(degree, 1) - np.log(25) - (2 * powers + 1) * np.log(len(places) + 1)
        stiffnesses[FREE_EVENT] = _between(faintest, _wildest(x, degree, 1, noise))
        shares = np.where(powers == degree, 9.0 * max(degree, 1), 1.0)
        shapes = 2.0 * any_size * shares / shares.sum()
        widths = np.full(len(x), x[-1] - x[0])
        prior = Prior(positions, widths, kinds, stiffnesses, np.zeros(degree + 1), shapes, 3.0)
        free = _events(x, prior, places, degree + 1 - copies)
        return cls._of(problem, knots, evaluator, prior, [free], degree + 1, inflation)

    @classmethod
    def curves(cls, problem: Problem, knots: Floats, inflation: float) -> Self:
        """Penalised splines whose penalty varies along x, plus events in single powers.

        So a step costs one coefficient, as in degree 0, and a corner one, as in degree 1.
        """
        evaluator, degree = Evaluator.of(problem), problem.degree
        x, powers = evaluator.table.x, np.arange(degree + 1)
        positions, cells = _positions_near(x, knots), _cells(len(x), len(knots))
        middles = (np.arange(cells) + 0.5) / cells
        edges = np.interp(np.linspace(0, 1, cells + 1), positions, x)
        widths = np.interp(positions, middles, np.diff(edges))
        trend = np.array([problem.trend(x[0], p) / factorial(p) for p in powers]) / evaluator.y_unit
        noise, faintest = inflation * _noise(problem, knots), _faintest(degree, cells)
        stiffnesses = np.empty((3, degree + 1, 2))
        stiffnesses[FREE_EVENT] = _between(faintest, _wildest(x, degree, cells, noise))
        stiffnesses[GRID_EVENT] = _between(faintest + np.log(cells), np.log(25 * noise))
        boldest = np.log(
            noise / (1 + (trend * widths[0] ** powers * evaluator.y_unit / _span(problem)) ** 2)
        )
        stiffnesses[FIRST_PIECE] = _between(faintest + 2, boldest)
        stiffnesses[GRID_EVENT, : min(degree, 2)] = stiffnesses[FIRST_PIECE, :2] = np.inf
        kinds, shapes = np.column_stack([powers, powers]), np.full(degree + 1, _SHAPE)
        prior = Prior(positions, widths, kinds, stiffnesses, -trend, shapes, _RATE)
        searched = problem.searched(knots)
        grid = _events(x, prior, np.interp(middles, positions, x), np.zeros(cells, dtype=np.int64))
        grid[:, KIND] = GRID
        free = _events(x, prior, searched, degree - depths(searched))
        return cls._of(
            problem, knots, evaluator, prior, [grid, free], min(degree + 1, 2), inflation
        )

    @classmethod
    def _of(
        cls,
        problem: Problem,
        knots: Floats,
        evaluator: Evaluator,
        prior: Prior,
        parts: list[Floats],
        flat: int,
        inflation: float,
    ) -> Self:
        places, copies = np.unique(problem.fixed, return_counts=True)
        kinds = np.array([(low, problem.degree) for low in range(problem.degree + 1)])
        lowest = problem.degree + 1 - copies
        fixed = _events(evaluator.table.x, prior._replace(kinds=kinds), places, lowest)
        fixed[:, KIND] = FIXED
        events = np.concatenate([*parts, fixed])
        scatter = problem.sites.scatter + _shortfall(problem, knots)
        unexplained = evaluator.table.total + scatter / evaluator.unit
        freedom, floor = (
            max((len(problem.rows) - problem.nuisance) / inflation - flat, 1.0),
            max(evaluator.rules.floor, 1e-30),
        )
        likelihood = Marginal(unexplained, float(freedom), floor)
        return cls(
            evaluator, prior, likelihood, events[np.argsort(events[:, PLACE], kind="stable")]
        )


class Chain:
    """One chain over some models."""

    def __init__(self, models: Models, rng: np.random.Generator) -> None:
        table = models.evaluator.table
        # Were a fine grid to start stiff, it might never find a cycle that it could follow.
        supple = 0.5 + 0.4 * np.clip((len(models.start) - 64) / len(table.x), 0, 1) ** 2
        smoothness = np.full(chain.SMOOTHNESS_SHAPE, 0.25)
        smoothness[chain.GRID_ROW], smoothness[chain.FIRST_ROW] = -0.2, 0.7
        smoothness[chain.GRID_ROW, rng.integers(min(table.degree, 2), table.degree + 1)] = supple
        smoothness[chain.PROFILE_ROW, 0] = 0.7  # level as yet, but quick to vary along the curve
        self._state = chain.State.starting(table, models.prior, models.start, smoothness)
        self._arguments = table, models.prior, models.likelihood, self._state
        self._stream = new_stream(rng)

    def advance(self, sweeps: int, nodes: Floats = NO_NODES) -> Floats:
        """Run some sweeps, and return the sums that `evidence.record` made at the nodes."""
        sums = np.zeros_like(nodes)
        chain.advance(*self._arguments, sweeps, nodes, sums, self._stream)
        return sums

    @property
    def noise(self) -> float:
        """The noise's variance, in the evaluator's units, as the current model estimates it."""
        return float(self._state.noise[0])

    @property
    def knots(self) -> Floats:
        """The current events' places, each repeated once for every power that jumps."""
        events = self._state.events[: self._state.length[0]]
        return np.repeat(events[:, PLACE], (events[:, STIFFNESS:] < np.inf).sum(axis=1))


def _noise(problem: Problem, knots: Floats) -> float:
    """Return the noise's variance, where the weights sum to 1 and y's `_span` is 1."""
    rss = max(problem.solve(knots)[1], problem.floor) + problem.sites.scatter
    variance = max(rss / len(problem.rows), problem.dispersion)
    return max(variance / problem.weight / _span(problem) ** 2, 1e-30)


def _shortfall(problem: Problem, knots: Floats) -> float:
    """Return how much less the RSS is than the rows' known dispersion leads one to expect."""
    spare = len(problem.rows) - problem.least_parameters - 2 * len(problem.searched(knots))
    return max(problem.dispersion * spare - problem.solve(knots)[1] - problem.sites.scatter, 0.0)


def _span(problem: Problem) -> float:
    """Return twice the range of y about its trend, however little the extreme rows weigh."""
    x, y, _ = problem.points
    return 2 * float(np.ptp(y - problem.trend(x))) + 1e-9 * float(np.abs(y).max()) or 1.0


def _faintest(degree: int, cells: int) -> Floats:
    """Return by power the log stiffness at which a jump at mid-range is one standard error."""
    return np.log(0.25 * (cells**2 / 30) ** np.arange(degree + 1.0))


def _wildest(x: Floats, degree: int, cells: int, noise: float) -> Floats:
    """Return by power the log stiffness at which a jump spans y's range within two sites."""
    return np.log(noise) - 2 * np.arange(degree + 1) * np.log(max(len(x) / cells / 2, 1))


def _between(weakest: Floats, strongest: Floats) -> Floats:
    return np.column_stack([weakest, np.minimum(strongest, weakest - 5)])


def _cells(sites: int, knots: int) -> int:
    """Return the grid's size. Data that need very many knots are rough at every site."""
    return min(32 + knots + 100 * max(knots - 15, 0) ** 2 // sites, sites)


def _positions_near(x: Floats, knots: Floats) -> Floats:
    """Return positions that mostly count sites, but give gaps and crowds of knots a share too."""
    crowding = np.bincount(np.searchsorted(x[1:-1], knots), minlength=len(x) - 1) + 1 / len(x)
    for _ in range(2):
        crowding = uniform_filter1d(crowding, 2 + len(x) // (3 * len(knots) + 3))
    trust = np.clip((len(knots) - 15) / 80, 0, 0.6)  # a few knots say little of where the detail is
    shares = (0.85 - trust) / (len(x) - 1) + 0.15 * np.diff(x) / (x[-1] - x[0])
    positions = np.concatenate([[0], np.cumsum(shares + trust * crowding / crowding.sum())])
    return positions / positions[-1]


def _events(x: Floats, prior: Prior, places: Floats, kinds: Ints) -> Floats:
    """Return free events of these kinds at these places."""
    powers = np.arange(prior.stiffnesses.shape[1])
    events = np.empty((len(places), STIFFNESS + len(powers)))
    events[:, PLACE], events[:, POSITION] = places, np.interp(places, x, prior.positions)
    events[:, KIND], events[:, STRENGTH] = kinds, _START_STRENGTH
    events[:, WIDTH] = np.interp(places, x, prior.widths)
    stiffness = np.exp(prior.stiffnesses[FREE_EVENT] @ [1 - _START_STRENGTH, _START_STRENGTH])
    jumps = (prior.kinds[kinds, :1] <= powers) & (powers <= prior.kinds[kinds, 1:])
    local = stiffness * events[:, WIDTH, None] ** (2 * powers)
    events[:, STIFFNESS:] = np.where(jumps, local, np.inf)
    return events

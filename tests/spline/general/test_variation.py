"""The operators keep their invariants, and the lattice's kernels match enumeration."""

import functools
import itertools

import numpy as np
import pytest

from leanfit.core.losses import named
from leanfit.spline.data.constraints import Constraints
from leanfit.spline.data.problem import Problem
from leanfit.spline.data.ranges import Ranges
from leanfit.spline.data.rows import Rows
from leanfit.spline.search.general.lattice import arrange
from leanfit.spline.search.general.polish import Polisher
from leanfit.spline.search.general.strips import Spans, longest_spans
from leanfit.spline.search.general.variation import Variation
from leanfit.spline.solvers.constrained import rules

X = np.linspace(0, 0.99, 400)


@pytest.mark.parametrize("seed", range(5))
def test_children_ascend_inside_the_range_at_their_size_with_the_fixed_knots(seed):
    rng, rows = np.random.default_rng(seed), Rows.of(X, np.sin(9 * X))
    pins = Constraints.of(rows, through=[(X[100], np.sin(9 * X[100]))])
    problem = Problem.of(rows, 3, [0.5, 0.5], constraints=pins)
    polisher = Polisher(problem, 0.0)
    ours, mate = (
        np.sort(np.append(rng.uniform(0.05, 0.9, n) / rows.unit, problem.fixed)) for n in (6, 8)
    )
    vary = Variation(polisher, rng)
    litters = {
        7: vary.shrunk(ours),
        8: vary.moved(ours) + vary.gathered(ours) + vary.crossed(ours, mate),
        10: vary.grown(polisher.fit(ours), 2),
        12: vary.respaced(ours, 12) + vary.levelled(ours, 12) + vary.pinned(12),
    }
    for size, litter in litters.items():
        for child in litter:
            assert len(child) == size
            assert (np.diff([rows.x[0], *child, rows.x[-1]]) >= 0).all()
            assert np.count_nonzero(child == problem.fixed[0]) >= 2


def test_levelling_evens_out_the_spans_errors():
    problem = Problem.of(Rows.of(X, np.exp(5 * X)), 1, loss=named("max"))
    polisher, even = Polisher(problem, 0.0), np.linspace(*problem.rows.x[[0, -1]], 12)[1:-1]
    (levelled,) = Variation(polisher, np.random.default_rng(0)).levelled(even, 10)
    optimum = (2 * (np.exp(2.5 * X[-1]) - 1) / 11) ** 2 / 16  # (∫√f″ / spans)² / 16
    assert (polisher.fit(levelled).loss / len(X)) ** 0.5 == pytest.approx(optimum, rel=0.25)


@pytest.mark.parametrize("seed", range(20))
def test_arranged_knots_lie_on_the_step_and_apart(seed):
    rows = Rows.of(np.arange(100), np.zeros(100))
    constraints = Constraints.of(rows, knot_step=4, min_spacing=7)
    lattice = rules.lattice(Problem.of(rows, 1, constraints=constraints))
    knots = np.sort(np.random.default_rng(seed).uniform(0, 99, seed % 13)) / rows.unit
    assert arrange(lattice, knots) == (len(knots) <= 11)  # 8, 16, ..., 88
    if len(knots) <= 11:
        assert not (knots * rows.unit % 4).any()
        assert np.diff([0, *knots * rows.unit, 99]).min() >= 7


@pytest.mark.parametrize("walls", [[], [5]])
@pytest.mark.parametrize("sloped", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_longest_spans_give_the_lowest_strips(seed, sloped, walls):
    x, y = np.arange(14.0), np.random.default_rng(seed).normal(size=14).cumsum()

    @functools.cache
    def height(first, last):
        pairs = itertools.combinations(range(first, last + 1), 2)
        slopes = [(y[j] - y[i]) / (j - i) for i, j in pairs if sloped]
        return min(np.ptp((y - slope * x)[first : last + 1]) for slope in [0, *slopes])

    def worst(cuts):
        lasts = sorted({*cuts, *walls})
        return max(map(height, [0, *np.add(lasts, not sloped)], [*lasts, 13]))

    ends = np.empty(3, dtype=np.int64)
    spans = Spans(Ranges(x, y, y), np.arange(14), np.array([*walls, 13]), sloped)
    count, found = longest_spans(spans, np.ptp(y), ends)
    best = min(map(worst, itertools.combinations(range(13), 3)))
    assert [found, worst(ends[:count])] == pytest.approx([best, best], rel=1e-3)

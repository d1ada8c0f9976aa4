"""Draws of plausible splines: where their knots are, how many, and their pieces' slopes."""

import numpy as np

from leanfit.core.arrays import Floats
from leanfit.search.runner import Runner
from leanfit.spline.data.problem import Problem
from leanfit.spline.uncertainty.average import CHAINS
from leanfit.spline.uncertainty.evidence import FIRST, SECOND
from leanfit.spline.uncertainty.sampler import Chain, Models

_BATCHES, _DRAWS, _SWEEPS_PER_DRAW = 16, 80, 4
_OVERHANG = 1e9  # so long that value + overhang·slope is all slope


def draw_splines(
    problem: Problem, models: Models, rng: np.random.Generator, runner: Runner
) -> tuple[list[Floats], list[Floats]]:
    """Return each draw's knots and, at degree 1, its pieces' slopes; NaN within a jump."""
    streams = rng.spawn(CHAINS)
    chains = [Chain(models, stream) for stream in streams]

    def batch(chain: Chain, stream: np.random.Generator) -> list[tuple[Floats, Floats]]:
        return [_draw(problem, models, chain, stream) for _ in range(_DRAWS)]

    draws: list[tuple[Floats, Floats]] = []
    for done in range(_BATCHES):
        runner.report("sampling plausible knots", done, _BATCHES)
        batches = runner.map(batch, chains, streams)
        draws += [draw for found in batches for draw in found] if done >= 2 else []
    return [knots for knots, _ in draws], [slopes for _, slopes in draws]


def _draw(
    problem: Problem, models: Models, chain: Chain, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    chain.advance(_SWEEPS_PER_DRAW - (problem.degree == 1))
    knots, x = chain.knots, models.evaluator.table.x
    if problem.degree != 1:
        return knots, knots[:0]
    edges = np.concatenate([x[:1], knots, x[-1:]])
    middles = (edges[:-1] + edges[1:]) / 2
    sums = chain.advance(1, np.stack([middles, np.full(len(middles), _OVERHANG)]))
    spread = np.sqrt(np.maximum(sums[SECOND] - sums[FIRST] ** 2, 0))
    freedom = max(models.likelihood.freedom - len(knots), 1)
    slopes = (sums[FIRST] + spread * rng.standard_t(freedom, len(spread))) / _OVERHANG
    trend = np.diff(problem.trend.c)[0] / (x[-1] - x[0])
    return knots, np.where(edges[1:] > edges[:-1], slopes * models.evaluator.y_unit + trend, np.nan)

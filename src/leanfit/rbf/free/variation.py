"""Crossover and mutation: the units that a child inherits."""

from dataclasses import replace

import numpy as np

from leanfit.rbf.units.kernels import StandardRows
from leanfit.rbf.units.network import StandardNetwork, activations

_SKETCH = 512  # rows enough to locate a unit


def crossover(
    rows: StandardRows, mother: StandardNetwork, father: StandardNetwork, rng: np.random.Generator
) -> StandardNetwork:
    """Return the mother's units on one side of a random plane, and the father's on the other."""
    units, x = np.concatenate([mother.units, father.units]), rows.x[:, :_SKETCH]
    basis = activations(x, units)
    places = basis @ (rng.normal(size=len(x)) @ x) / (basis.sum(axis=1) + 1e-300)
    maternal = np.arange(len(units)) < mother.size
    return replace(
        mother,
        units=units[maternal == (places <= rng.choice(places))],
        scale_variances=np.maximum(mother.scale_variances, father.scale_variances),
        rss=np.inf,
    )


def drop_units(fit: StandardNetwork, rng: np.random.Generator) -> StandardNetwork:
    """Remove one to three units at random."""
    return replace(fit, units=rng.permutation(fit.units)[rng.integers(1, 4) :], rss=np.inf)

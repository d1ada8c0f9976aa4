"""Slow and obvious ways to the same answers."""

import itertools

import numpy as np
from scipy.optimize import linprog


def least_worst_error(design, y):
    """Return the least worst error of a linear model, by linear programming."""
    ones, cost = np.ones((len(y), 1)), np.r_[np.zeros(design.shape[1]), 1]
    sides = np.block([[design, -ones], [-design, -ones]])
    return linprog(cost, sides, np.r_[y, -y], bounds=(None, None)).fun


def least_line_error(x, low, high, links):
    """Return the least worst error of a broken line, over every way to share out the samples.

    Two links meet between their samples if their difference changes sign there, one way or the
    other. That leaves a linear programme for each choice of cuts and signs. A link with no sample
    gains nothing, since it could take its neighbour's nearest.
    """
    best, basis = np.inf, np.column_stack([np.ones(len(x)), x])
    for cuts in itertools.combinations(range(1, len(x)), links - 1):
        owners = np.eye(links)[np.searchsorted(cuts, np.arange(len(x)), side="right")]
        design = (owners[:, :, None] * basis[:, None]).reshape(len(x), -1)
        fits = np.column_stack([np.vstack([design, -design]), -np.ones(2 * len(x))])
        for signs in itertools.product([-1, 1], repeat=links - 1):
            meets = [
                np.r_[sign * turn * np.kron(owners[cut] - owners[cut - 1], basis[sample]), 0]
                for cut, sign in zip(cuts, signs, strict=True)
                for sample, turn in ((cut - 1, 1), (cut, -1))
            ]
            sides, limits = np.vstack([fits, *meets]), np.r_[low, -high, np.zeros(len(meets))]
            cost = np.r_[np.zeros(2 * links), 1]
            best = min(best, linprog(cost, sides, limits, bounds=(None, None)).fun)
    return best

"""Slow and obvious ways to the same answers."""

import numpy as np
from scipy.optimize import linprog


def least_worst_error(design, y):
    """Return the least worst error of a linear model, by linear programming."""
    ones, cost = np.ones((len(y), 1)), np.r_[np.zeros(design.shape[1]), 1]
    sides = np.block([[design, -ones], [-design, -ones]])
    return linprog(cost, sides, np.r_[y, -y], bounds=(None, None)).fun

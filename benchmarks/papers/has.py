"""Luo and Wahba's hybrid adaptive splines (HAS), for x in [0, 1].

Bases are chosen by forward selection among the cubic smoothing spline's reproducing kernels, one
for each row. GCV decides how many to keep, and then how much to penalise their roughness.
"""

import numpy as np
from scipy.linalg import blas, solve_triangular

from leanfit.core.arrays import Floats
from leanfit.core.criteria import gcv

INFLATION = 1.2  # the degrees of freedom charged for a selected basis
_DEPENDENT = 1e-24  # the share of its squared norm below which a column is only round-off


def fit(x: Floats, y: Floats, most: int) -> tuple[int, Floats]:
    """Return the number of bases kept, of at most `most` with the line's two, and fitted values."""
    line = np.column_stack([np.ones(len(x)), x - 0.5])
    kernels = kernel(x, x)
    order, rss = forward_selection(line, kernels, y, most - 2)
    kept = order[: gcv(rss, len(x), 2 + INFLATION * np.arange(len(rss))).argmin()]
    return 2 + len(kept), penalised(line, kernels[:, kept], kernels[np.ix_(kept, kept)], y)


def kernel(s: Floats, t: Floats) -> Floats:
    """Return k₂(s)·k₂(t) − k₄(|s − t|), where kᵣ is the Bernoulli polynomial Bᵣ over r!."""
    apart = np.abs(s[:, None] - t)
    k2_s, k2_t = ((u * (u - 1) + 1 / 6) / 2 for u in (s, t))
    return np.outer(k2_s, k2_t) - ((apart * (apart - 1)) ** 2 - 1 / 30) / 24


def forward_selection(
    fixed: Floats, candidates: Floats, y: Floats, steps: int
) -> tuple[list[int], Floats]:
    """Return the columns in the order that lowers RSS most, and the RSS with 0, 1, ... of them."""
    basis = np.linalg.qr(fixed)[0]
    residual = y - basis @ (basis.T @ y)
    rest = np.asfortranarray(candidates - basis @ (basis.T @ candidates))
    floor = _DEPENDENT * (candidates**2).sum(axis=0)
    order, rss = [], [residual @ residual]
    for _ in range(steps):
        norms = np.einsum("ij,ij->j", rest, rest)
        best = int(np.argmax((residual @ rest) ** 2 / np.where(norms > floor, norms, np.inf)))
        direction = rest[:, best] / np.sqrt(norms[best])
        residual -= direction * (direction @ residual)
        rest = blas.dger(-1.0, direction, direction @ rest, a=rest, overwrite_a=True)
        order.append(best)
        rss.append(residual @ residual)
    return order, np.array(rss)


def penalised(fixed: Floats, columns: Floats, roughness: Floats, y: Floats) -> Floats:
    """Return the fit that pays λ·cᵀ·roughness·c for the weights c of `columns`, with λ by GCV."""
    basis, triangle = np.linalg.qr(np.column_stack([fixed, columns]))
    values, vectors = np.linalg.eigh(roughness)
    root = np.vstack([np.zeros((fixed.shape[1], len(values))), vectors * np.sqrt(values.clip(0))])
    rotation, singular, _ = np.linalg.svd(solve_triangular(triangle, root, trans="T"))
    basis, costs = basis @ rotation, np.pad(singular**2, (0, fixed.shape[1]))
    shares = 1 / (1 + np.logspace(-16, 2, 181)[:, None] * costs)
    fits = (shares * (y @ basis)) @ basis.T
    return fits[gcv(((fits - y) ** 2).sum(axis=1), len(y), shares.sum(axis=1)).argmin()]

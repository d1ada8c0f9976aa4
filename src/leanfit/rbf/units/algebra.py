"""Gram matrices and their Cholesky factors L. Only lower triangles are read or meaningful."""

import numpy as np
from scipy.linalg.lapack import dposv

from leanfit.compiled import lapack
from leanfit.compiled.jit import helper
from leanfit.compiled.lapack import PLAIN, TRANSPOSED, UPPER
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats

_ROUND_OFF = 1e-13  # of a Gram matrix in double precision, relative to its diagonal
_SINGLE_ROUND_OFF = 1e-6  # of one in single precision


def solve(matrix: Floats, ridge: Floats | float, right: Floats) -> Floats:
    """Solve with a Gram matrix plus a diagonal, from Python. The answer is zero if singular."""
    shifted = matrix.copy()
    diagonal = shifted.ravel()[:: len(matrix) + 1]
    diagonal += ridge + _ROUND_OFF * diagonal
    _, answer, failed = dposv(shifted.T, right, overwrite_a=True)
    return np.zeros_like(right) if failed else answer


def partial_out(series: Floats, known: Floats) -> Floats:
    """Return what is left of each row of `series` after regression on the rows of `known`."""
    return series - solve(known @ known.T, 1e-9, known @ series.T).T @ known


@helper
def cholesky(matrix: Floats, ridge: Floats, damping: float, out: Floats) -> None:
    """Set `out` to the factor of `matrix` plus a diagonal, with the slack that round-off needs."""
    slack = _SINGLE_ROUND_OFF
    for _ in range(8):
        for i in range(len(out)):
            copy(out[i, :i], matrix[i])
            out[i, i] = matrix[i, i] * (1 + slack) + ridge[i] + damping
        if lapack.dpotrf((UPPER, len(out), out, len(out))) == 0:
            break
        slack *= 10


@helper
def invert(factor: Floats) -> None:
    """Replace L by L⁻¹."""
    lapack.dtrtri((UPPER, PLAIN, len(factor), factor, len(factor)))


@helper
def forward_solve(factor: Floats, vector: Floats) -> None:
    """Replace `vector` by L⁻¹·vector."""
    lapack.dtrsv((UPPER, TRANSPOSED, PLAIN, len(factor), factor, len(factor), vector, 1))


@helper
def back_solve(factor: Floats, vector: Floats) -> None:
    """Replace `vector` by L⁻ᵀ·vector. After `forward_solve`, that solves with the matrix."""
    lapack.dtrsv((UPPER, PLAIN, PLAIN, len(factor), factor, len(factor), vector, 1))

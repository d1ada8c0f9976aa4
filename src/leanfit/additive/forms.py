"""The curves from which additive models are built. Each is a spline of two cubic pieces.

A curve has three knots a, b and c, which may ascend or descend. It is 0 up to a and constant from
c on. Its values lie from 0 to 1, and its slope is continuous within the input's range.

ramp
    Rises to 1 at b, which is also c. Over the whole range it is the straight line.
bump
    Rises to 1 at b, and falls back to 0 at c.
bend
    Turns upward between a and b, and then runs straight to c, which is an end of the range.
"""

import numpy as np

from leanfit.core.arrays import Bools, Floats, Ints

CURVES = ("ramp", "bump", "bend")
RAMP, BUMP, BEND = range(len(CURVES))

# A rise from 0 to 1 as the coefficients of u, u² and u³, by whether its start and its end are flat.
_RISES = np.array([[[1.0, 0, 0], [2, -1, 0]], [[0, 1, 0], [0, 3, -2]]])


def polynomials(form: Ints, knots: Floats, inside: Bools) -> Floats:
    """Return the coefficients of u, u² and u³ in each curve's pieces, of shape (curves, 2, 3).

    A curve is the sum of its pieces. Each piece's u runs from 0 to 1 between two knots, and stays
    at those values beyond them. `inside` marks the knots that are not ends of the range.
    """
    flat = inside.astype(int)
    pieces = np.zeros((len(form), 2, 3))
    pieces[:, 0] = _RISES[flat[:, 0], flat[:, 1]]
    bumps, bends = form == BUMP, form == BEND
    pieces[bumps, 1] = -_RISES[1, flat[bumps, 2]]
    turn, run = np.diff(knots[bends]).T
    height = turn / (turn + 2 * run)  # at b, where the two pieces then have one slope
    pieces[bends, 0] = np.outer(height, _RISES[1, 0])
    pieces[bends, 1] = np.outer(1 - height, _RISES[0, 0])
    return pieces


def evaluate(x: Floats, knots: Floats, pieces: Floats) -> Floats:
    """Return one curve's values."""
    values = np.zeros(np.shape(x))
    for start, end, (first, second, third) in zip(knots, knots[1:], pieces, strict=False):
        if start != end:
            u = (np.clip(x, min(start, end), max(start, end)) - start) / (end - start)
            values += u * (first + u * (second + u * third))
    return values

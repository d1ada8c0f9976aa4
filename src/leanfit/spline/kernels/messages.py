"""Least squares on a spline as messages passed from knot to knot.

Stand at a point t, and let c be the Taylor coefficients there of the spline's current piece.
The least RSS that the rows on one side of t can then have is a quadratic in c:

    Σ w·y² + [c, −1]ᵀ M [c, −1].

The symmetric matrix M is the *message* from that side, kept as its packed lower triangle.
`absorb` carries it across a span. At a knot the top coefficient may jump, so `release`
minimises over it; at a repeated knot, over the next ones down. Adding the messages from the two
sides gives the whole problem. So a change to a few knots costs the same however many rows and
other knots there are.
"""

from math import isqrt
from typing import Any

from leanfit.spline.kernels.unroll import reciprocal, unrolled

Message = tuple[float, ...]
Polynomial = tuple[float, ...]
Matrix = list[list[Any]]

_RIDGE = 1 + 4e-15  # outweighs round-off on the diagonal, so that singular pivots stay positive


def empty(degree: int) -> Message:
    """Return the message from no rows. Its length tells the compiler the degree."""
    return (0.0,) * ((degree + 2) * (degree + 3) // 2)


@unrolled
def absorb(message: Message, step: float, head: Any, tail: Any, offset: float) -> Message:
    """Move a message by `step` and add the rows passed.

    `head` and `tail` hold two halves of those rows' moments, Σw·uᵖ and then Σw·y·uᵖ, about a
    centre that is `offset` from the new point.
    """
    matrix = _unpack(message)
    order = len(matrix) - 1
    for _ in range(2):  # Tᵀ M T: shift the rows, transpose, and shift them again
        shifted = [[*_shift(row[:order], step * -1.0), row[order]] for row in matrix]
        matrix = [list(column) for column in zip(*shifted, strict=True)]
    sums = [head[p] + tail[p] for p in range(3 * order - 1)]
    moments, products = _shift(sums[: 2 * order - 1], offset), _shift(sums[2 * order - 1 :], offset)
    for i in range(order):
        for j in range(i + 1):
            matrix[i][j] += moments[i + j] * (_RIDGE if i == j else 1.0)
        matrix[order][i] += products[i]
    return _pack(matrix)


@unrolled
def release(message: Message, power: int, stiffness: float) -> tuple[Message, tuple[float, ...]]:
    """Let one coefficient jump, at a cost of stiffness × jump².

    Returns the message beyond the jump, and the gain with which `restore` recovers the jump.
    """
    matrix = _unpack(message)
    power = min(power, len(matrix) - 2)
    column = matrix[power]
    inverse = reciprocal(column[power] + stiffness)
    gain = tuple(entry * inverse for entry in column)
    matrix = _subtract_outer(matrix, column, gain)
    for i, share in enumerate(gain):  # the same values, without cancellation
        matrix[i][power] = matrix[power][i] = share * stiffness
    return _pack(matrix), gain


@unrolled
def restore(piece: Polynomial, gain: Any, power: int) -> tuple[Polynomial, float]:
    """Undo a `release`: return the polynomial before the jump, and the jump."""
    jump = sum(gain[p] * coefficient for p, coefficient in enumerate(piece)) - gain[len(piece)]
    return tuple(c - jump if p == power else c for p, c in enumerate(piece)), jump


@unrolled
def meet(left: Message, right: Message) -> tuple[float, Polynomial, Message]:
    """Solve the problem that two messages at one point make.

    Returns the least RSS less Σw·y², the best polynomial, and the factor that `variance` takes:
    the L of LDLᵀ with 1 / D on its diagonal, then the pivots' shares of their diagonal entries.
    """
    matrix = whole = _unpack(tuple(a + b for a, b in zip(left, right, strict=True)))
    order = len(matrix) - 1
    factor = _unpack(empty(order - 1))
    for p in range(order):
        column = matrix[p]
        inverse = reciprocal(column[p])
        gain = [entry * inverse for entry in column]
        matrix = _subtract_outer(matrix, column, gain)
        factor[p] = [*gain[:p], inverse, *gain[p + 1 :]]
    piece = [factor[p][order] for p in range(order)]
    for p in reversed(range(order)):
        piece[p] -= sum(factor[p][q] * piece[q] for q in range(p + 1, order))
    lower = [[factor[j][i] for j in range(i + 1)] for i in range(order)]
    shares = [reciprocal(factor[p][p] * whole[p][p]) for p in range(order)]
    return matrix[order][order], tuple(piece), _pack([*lower, [*shares, 0.0]])


@unrolled
def variance(factor: Message, offset: float, lever: float) -> float:
    """Return the variance, per unit of noise, of value + lever·slope at `offset`."""
    lower = _unpack(factor)
    order = len(lower) - 1
    powers = [1.0]
    for _ in range(order - 1):
        powers.append(powers[-1] * offset)
    basis = [powers[p] + p * lever * powers[p - 1] if p else 1.0 for p in range(order)]
    for p in range(order):
        basis[p] -= sum(lower[p][q] * basis[q] for q in range(p))
    return sum(basis[p] * basis[p] * lower[p][p] for p in range(order))


@unrolled
def independence(factor: Message) -> float:
    """Return 1 / Σ(diagonal / pivot): near 0 where the rows do not settle the polynomial."""
    shares = _unpack(factor)[-1][:-1]
    return reciprocal(sum(reciprocal(share + 1e-300) for share in shares))


@unrolled
def translate(piece: Polynomial, step: float) -> Polynomial:
    """Return a polynomial's Taylor coefficients at a point `step` further on."""
    moved = list(piece)
    for done in range(len(moved) - 1):
        for p in reversed(range(done, len(moved) - 1)):
            moved[p] += step * moved[p + 1]
    return tuple(moved)


@unrolled
def load(row: Any, like: tuple[float, ...]) -> tuple[float, ...]:
    """Read a tuple as long as `like` from the start of an array."""
    return tuple(row[i] for i in range(len(like)))


@unrolled
def store(row: Any, values: tuple[float, ...]) -> None:
    """Write a tuple to the start of an array."""
    for i, value in enumerate(values):
        row[i] = value


def _shift(moments: list[Any], offset: Any) -> list[Any]:
    """Turn the sums Σuᵖ into Σ(u + offset)ᵖ, by Pascal's triangle."""
    moments = list(moments)
    for done in range(len(moments) - 1):
        for p in range(len(moments) - 1, done, -1):
            moments[p] += offset * moments[p - 1]
    return moments


def _subtract_outer(matrix: Matrix, column: Any, gain: Any) -> Matrix:
    lower = [[matrix[i][j] - column[i] * gain[j] for j in range(i + 1)] for i in range(len(gain))]
    return _unpack(_pack(lower))


def _unpack(message: Message) -> Matrix:
    indices = range(isqrt(2 * len(message)))
    return [
        [message[max(i, j) * (max(i, j) + 1) // 2 + min(i, j)] for j in indices] for i in indices
    ]


def _pack(matrix: Matrix) -> Message:
    return tuple(row[j] for i, row in enumerate(matrix) for j in range(i + 1))

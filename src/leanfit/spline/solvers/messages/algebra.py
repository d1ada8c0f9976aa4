"""Least squares on a spline as messages passed from knot to knot.

Stand at a point t, and let c be the Taylor coefficients there of the spline's current piece.
The least RSS that the rows on one side of t can then have is a quadratic in c:

    Σ w·y² + constant + Σₚ weightₚ · (rowₚ · c − targetₚ)²,

where rowₚ starts at column p with a 1. This is the *message* from that side. `absorb` carries it
across a span. At a knot the top coefficient may jump, so `release` minimises over it; at a
repeated knot, over the next ones down. The messages from the two sides `meet` in the whole
problem. So a change to a few knots costs the same however many rows and other knots there are.

Multiplying the squares out would halve the work, but lose twice the digits where a short span
follows a long one, and the search would find and exploit the error.
"""

from math import isqrt, prod
from typing import Any, NamedTuple

from leanfit.compiled.unroll import reciprocal, unrolled

Message = tuple[float, ...]
Polynomial = tuple[float, ...]

_RIDGE = 1 + 4e-15  # outweighs round-off on the diagonal, so that singular pivots stay positive
_TRACE = 1e-140  # a weight that stands in for none, so that rotations never divide by zero


class _Square(NamedTuple):
    """One term of a message. The last entry of `row` is its target."""

    weight: Any
    row: list[Any]


def empty(degree: int) -> Message:
    """Return the message from no rows. Its length tells the compiler the degree."""
    return (0.0,) * ((degree + 2) * (degree + 3) // 2)


@unrolled
def absorb(message: Message, step: float, moments: tuple[float, ...], offset: float) -> Message:
    """Move a message by `step` and add the rows passed.

    Their `moments` are Σw·uᵖ and then Σw·y·uᵖ, about a centre that is `offset` from the new point.
    """
    squares, constant = _unpack(message)
    passed, explained = _factor(moments)
    return _merge(_shift(squares, step * -1.0), _shift(passed, offset), constant - explained)


@unrolled
def release(
    message: Message, power: int, stiffness: float
) -> tuple[Message, tuple[float, ...], float]:
    """Let one coefficient jump, at a cost of stiffness × jump².

    Returns the message beyond the jump, the gain with which `restore` recovers the jump, and the
    stiffness's share of all that resists the jump.
    """
    squares, constant = _unpack(message)
    power = min(power, len(squares) - 1)
    jump = _Square(stiffness + _TRACE, [0.0] * (len(squares) + 1))
    held = 1.0  # 1 − jump.row[power], without cancellation
    for p in range(power, -1, -1):
        lead = squares[p].row[power]
        jump, squares[p], kept = _rotate(jump, squares[p], lead)
        squares[p].row[power], held = lead * held, held * kept
    return _pack(squares, constant), tuple(jump.row), held


@unrolled
def restore(piece: Polynomial, gain: Any, power: int) -> tuple[Polynomial, float]:
    """Undo a `release`: return the polynomial before the jump, and the jump."""
    jump = sum(gain[p] * coefficient for p, coefficient in enumerate(piece)) - gain[len(piece)]
    return tuple(c - jump if p == power else c for p, c in enumerate(piece)), jump


@unrolled
def meet(left: Message, right: Message) -> Message:
    """Join two messages at one point. The last entry is then the least RSS, less Σw·y²."""
    return _merge(_unpack(left)[0], _unpack(right)[0], left[-1] + right[-1])


@unrolled
def solve(message: Message) -> Polynomial:
    """Return the polynomial that minimises a message."""
    squares = _unpack(message)[0]
    piece = [square.row[-1] for square in squares]
    for p in reversed(range(len(piece))):
        piece[p] -= sum(squares[p].row[q] * piece[q] for q in range(p + 1, len(piece)))
    return tuple(piece)


@unrolled
def determinant(message: Message) -> float:
    """Return the determinant of a message's quadratic part."""
    return prod(square.weight for square in _unpack(message)[0])


@unrolled
def variance(message: Message, offset: float, overhang: float) -> float:
    """Return the variance, per unit of noise, of `solve`'s value + overhang·slope at `offset`."""
    squares = _unpack(message)[0]
    powers = [1.0]
    for _ in squares[1:]:
        powers.append(powers[-1] * offset)
    basis = [powers[p] + p * overhang * powers[p - 1] if p else 1.0 for p in range(len(powers))]
    for p in range(len(basis)):
        basis[p] -= sum(squares[q].row[p] * basis[q] for q in range(p))
    return sum(b * b * (1.0 / square.weight) for b, square in zip(basis, squares, strict=True))


@unrolled
def translate(piece: Polynomial, step: float) -> Polynomial:
    """Return a polynomial's Taylor coefficients at a point `step` further on."""
    moved = list(piece)
    for done in range(len(moved) - 1):
        for p in reversed(range(done, len(moved) - 1)):
            moved[p] += step * moved[p + 1]
    return tuple(moved)


@unrolled
def plus(piece: Polynomial, other: Polynomial) -> Polynomial:
    """Return the sum of two polynomials."""
    return tuple(a + b for a, b in zip(piece, other, strict=True))


@unrolled
def joined(head: Any, tail: Any, like: Message) -> tuple[float, ...]:
    """Add two sets of moments, as many as a message `like` this absorbs."""
    return tuple(head[p] + tail[p] for p in range(3 * order_of(like) - 1))


def order_of(message: Message) -> int:
    """Return the number of coefficients in a message's polynomial."""
    return isqrt(2 * len(message)) - 1


@unrolled
def load(row: Any, like: tuple[float, ...]) -> tuple[float, ...]:
    """Read a tuple as long as `like` from the start of an array."""
    return tuple(row[i] + 0.0 for i in range(len(like)))  # a copy, even of a row of lanes


@unrolled
def store(row: Any, values: tuple[float, ...]) -> None:
    """Write a tuple to the start of an array."""
    for i, value in enumerate(values):
        row[i] = value


def _factor(sums: tuple[Any, ...]) -> tuple[list[_Square], Any]:
    """Complete the squares of some rows' moments. Also return the RSS that they can explain."""
    order = (len(sums) + 1) // 3
    gram = [[*sums[p : p + order], sums[2 * order - 1 + p]] for p in range(order)]
    for p in range(order):
        gram[p][p] = gram[p][p] * _RIDGE
    squares, explained = [], 0.0
    for p, line in enumerate(gram):
        inverse = reciprocal(line[p])
        row = [*[0.0] * p, 1.0, *(entry * inverse for entry in line[p + 1 :])]
        for q in range(p + 1, order):
            gram[q] = [entry - line[q] * share for entry, share in zip(gram[q], row, strict=True)]
        squares.append(_Square(line[p] * (line[p] * inverse), row))
        explained += line[-1] * row[-1]
    return squares, explained


def _shift(squares: list[_Square], offset: Any) -> list[_Square]:
    """Rewrite squares in the coefficients at a point from which theirs is `offset` away."""
    for _, row in squares:
        for done in range(len(squares) - 1):
            for p in range(len(squares) - 1, done, -1):
                row[p] += offset * row[p - 1]
    return squares


def _merge(squares: list[_Square], others: list[_Square], constant: Any) -> Message:
    """Rotate `others` into `squares`."""
    squares = [_Square(weight + _TRACE, row) for weight, row in squares]
    for first, other in enumerate(others):
        for p in range(first, len(squares)):
            squares[p], other, _ = _rotate(squares[p], other, other.row[p])
        constant += other.weight * other.row[-1] * other.row[-1]
    return _pack(squares, constant)


def _rotate(pivot: _Square, other: _Square, lead: Any) -> tuple[_Square, _Square, Any]:
    """Eliminate from `other` the unknown that it has `lead` of and `pivot` has 1 of.

    This is Gentleman's rotation. It also returns the share of `pivot` that is kept.
    """
    weighted = other.weight * lead
    weight = pivot.weight + weighted * lead
    inverse = 1.0 / weight
    kept, taken = pivot.weight * inverse, weighted * inverse
    pairs = list(zip(pivot.row, other.row, strict=True))
    rest = _Square(other.weight * kept, [b - lead * a for a, b in pairs])
    return _Square(weight, [kept * a + taken * b for a, b in pairs]), rest, kept


def _unpack(message: Message) -> tuple[list[_Square], Any]:
    order, entries = order_of(message), iter(message)
    squares = [
        _Square(next(entries), [*[0.0] * p, 1.0, *(next(entries) for _ in range(order - p))])
        for p in range(order)
    ]
    return squares, next(entries)


def _pack(squares: list[_Square], constant: Any) -> Message:
    rows = ((square.weight, *square.row[p + 1 :]) for p, square in enumerate(squares))
    return (*(entry for row in rows for entry in row), constant)

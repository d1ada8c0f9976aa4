"""Products of two factors, which are what the search selects, and their values on rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from leanfit.additive import forms
from leanfit.additive.data.axes import InputAxes
from leanfit.additive.forms import BEND, BUMP, RAMP
from leanfit.compiled.jit import inlined, kernel
from leanfit.core.arrays import Bools, Floats, Ints

LEVEL = len(forms.CURVES)
"""The form that is 1 in one group of an axis, and 0 in the others."""

CORRELATION_LENGTH = 0.3
"""The prior's, as a share of an axis's sites."""

_ROUNDING = {np.float32: 4e-6, np.float64: 1e-13}  # of a Gram matrix, relative to its diagonal
_BLOCK = 1024  # rows evaluated at a time, so that they stay in the cache


class Gene(NamedTuple):
    """A factor: one of `forms` with its knots as sites of an axis, or the level `a`."""

    axis: int
    form: int
    a: int
    b: int
    c: int


Genes = tuple[Gene, Gene]
"""A product, with its factors in ascending order. A term of one input begins with `ONE`."""

ONE = Gene(-1, LEVEL, 0, 0, 0)
INTERCEPT: Genes = (ONE, ONE)


@dataclass(frozen=True, eq=False)
class Basis:
    """Products as arrays. Each has a row per product, and most then a column per factor.

    Attributes
    ----------
    genes : ndarray of shape (products, 2, 5)
    knots : ndarray of shape (products, 2, 3)
    inside : ndarray of shape (products, 2, 3)
        Which knots are not ends of the range, and so count in a model's size.
    pieces : ndarray of shape (products, 2, 2, 3)
        See `forms.polynomials`.
    columns : ndarray of shape (products, 2)
        The table's columns that it depends on, or -1.
    roughness : ndarray of shape (products,)
        Its squared norm under the prior, which is greater the narrower it is.
    signs : ndarray of shape (products, 2)
        Whether the inputs' shapes allow it a negative coefficient, and a positive one.
    """

    genes: Ints
    knots: Floats
    inside: Bools
    pieces: Floats
    columns: Ints
    roughness: Floats
    signs: Bools

    @classmethod
    def of(cls, products: Sequence[Genes], axes: InputAxes) -> Self:
        genes = np.fromiter(chain.from_iterable(chain.from_iterable(products)), int).reshape(-1, 5)
        axis, form, places = genes[:, 0], genes[:, 1], genes[:, 2:]
        curve = form != LEVEL
        # Among whole numbers, a narrow bump picks out one.
        knots = np.where(
            curve[:, None], axes.sites[axis[:, None], places], places + np.arange(-1, 2)
        )
        inside = (places > 0) & (places < axes.last[axis, None]) & curve[:, None]
        pieces = forms.polynomials(np.where(curve, form, BUMP), knots, inside | ~curve[:, None])
        roughness = np.ones(len(genes))
        roughness[curve] = _roughness(axes.grid, axis[curve], knots[curve], pieces[curve])
        signs = _signs(axes, genes, inside)
        each = genes, knots, inside, pieces, axes.columns[axis], roughness, signs
        paired: list[Any] = [array.reshape(-1, 2, *array.shape[1:]) for array in each]
        paired[-2:] = paired[-2].prod(axis=1), paired[-1].all(axis=1)
        return cls(*paired)

    def __len__(self) -> int:
        return len(self.genes)

    def take(self, chosen: Ints | Bools) -> Self:
        return type(self)(*(getattr(self, each.name)[chosen] for each in fields(self)))

    @cached_property
    def products(self) -> list[Genes]:
        return [(Gene(*first), Gene(*second)) for first, second in self.genes.tolist()]

    @cached_property
    def terms(self) -> list[tuple[int, int]]:
        """Each product's columns, which name its term."""
        return list(map(tuple, self.columns.tolist()))

    def knot_numbers(self) -> Ints:
        """Return a number for each knot that counts, else -1, with shape (products, 6)."""
        places = self.genes[..., 2:]
        counts = self.inside.copy()
        counts[..., 2] &= places[..., 2] != places[..., 1]
        numbers = self.genes[..., :1] * (places.max() + 1) + places
        return np.where(counts, numbers, -1).reshape(len(self), 6)

    @cached_property
    def size(self) -> int:
        """The number of coefficients and distinct knots."""
        knots = self.knot_numbers()
        return len(self) + len(np.unique(knots[knots >= 0]))

    def blocks(self, table: Floats, spare: int = 0) -> Iterator[tuple[slice, Floats]]:
        """Yield some rows and the products' values there, below which are `spare` lines."""
        axes = np.ascontiguousarray(self.genes[..., 0])
        for start in range(0, table.shape[1], _BLOCK):
            values = np.empty((len(self) + spare, min(_BLOCK, table.shape[1] - start)))
            _fill(table, start, axes, self.knots, self.pieces, values)
            yield slice(start, start + _BLOCK), values

    def combine(self, table: Floats, coefficients: Floats) -> Floats:
        """Return the weighted sum of the products at each row."""
        return np.concatenate([coefficients @ values for _, values in self.blocks(table)])

    def gram(self, table: Floats, responses: Floats, weights: Floats, ridge: float = 0) -> Floats:
        """Return the weighted inner products of the products and, last, the responses.

        If a `ridge` will hide the rounding, they are taken in single precision, at twice the speed.
        The diagonal is raised by what rounding may have cost, so the result is positive definite.
        """
        precision = np.float32 if ridge > 2 * _ROUNDING[np.float32] * weights.sum() else np.float64
        gram, roots = np.zeros((len(self) + 1, len(self) + 1)), np.sqrt(weights)
        for rows, values in self.blocks(table, spare=1):
            values[-1] = responses[rows]
            weighted = np.multiply(values, roots[rows], out=np.empty(values.shape, precision))
            gram += weighted @ weighted.T
        gram[np.diag_indices(len(gram))] *= 1 + _ROUNDING[precision]
        return gram


def _roughness(grid: Floats, axis: Ints, knots: Floats, pieces: Floats) -> Floats:
    """Return the norms under an exponential kernel, on a scale where the sites are even."""
    values = np.empty((len(axis), grid.shape[1]))
    _fill(grid, 0, axis.reshape(-1, 1), knots[:, None], pieces[:, None], values)
    squares = (values**2).mean(axis=1) / CORRELATION_LENGTH
    # A bump that the grid misses still rises and falls by 1.
    steps = (np.diff(values) ** 2).sum(axis=1) + 2 * (1 - values.max(axis=1)) ** 2
    slopes = steps * (grid.shape[1] - 1) * CORRELATION_LENGTH
    return (squares + slopes + values[:, 0] ** 2 + values[:, -1] ** 2) / 2


def _signs(axes: InputAxes, genes: Ints, inside: Bools) -> Bools:
    """Return whether each factor's shape allows a negative multiple of it, and a positive one."""
    allowed = np.ones((len(genes), 2), bool)
    shaped = [(place, word) for place, axis in enumerate(axes.axes) for word in axis.shape]
    if not shaped:
        return allowed
    axis, form, a, b, _ = genes.T
    falls, rises = (form == BUMP) | (b < a), (form == BUMP) | (b > a)
    sags = (form == BEND) | inside[:, 0] | ((form == BUMP) & inside[:, 2])
    arches = (form == BUMP) | ((form == RAMP) & inside[:, 1])
    forbidden = {
        "increasing": (rises, falls),
        "decreasing": (falls, rises),
        "convex": (sags, arches),
        "concave": (arches, sags),
    }
    for place, word in shaped:
        allowed &= ~(np.transpose(forbidden[word]) & (axis == place)[:, None])
    return allowed


@kernel
def _fill(
    table: Floats, start: int, axes: Ints, knots: Floats, pieces: Floats, values: Floats
) -> None:
    """Write each product's values at the rows from `start` on."""
    count = values.shape[1]
    for product in range(len(axes)):
        line = values[product]
        for row in range(count):
            line[row] = 1.0
        for factor in range(axes.shape[1]):
            if axes[product, factor] < 0:
                continue
            x = table[axes[product, factor], start : start + count]
            a, b, c = knots[product, factor]
            first, second = 1 / (b - a), 1 / (c - b) if c != b else 0.0
            p1, p2, p3 = pieces[product, factor, 0]
            q1, q2, q3 = pieces[product, factor, 1]
            for row in range(count):
                rise = _piece((x[row] - a) * first, p1, p2, p3)
                line[row] *= rise + _piece((x[row] - b) * second, q1, q2, q3)


@inlined
def _piece(u: float, first: float, second: float, third: float) -> float:
    u = u if u > 0.0 else 0.0
    u = u if u < 1.0 else 1.0
    return u * (first + u * (second + u * third))

"""A fitted additive model: plain immutable data, evaluated with NumPy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from leanfit.additive import forms
from leanfit.additive.factors import (
    CurveFactor,
    Factor,
    GapFactor,
    KnotVector,
    LevelFactor,
    Product,
)
from leanfit.core import validation
from leanfit.core.arrays import Floats
from leanfit.core.variables import UNSEEN, Variable, encode

if TYPE_CHECKING:
    import pandas as pd

Key = str | tuple[str, str]

_BLOCK = 2**14  # rows evaluated at a time


@dataclass(frozen=True, eq=False, repr=False)
class AdditiveModel:
    """A sum of terms, each of one input or two. Call it with a table to evaluate it.

    Each term is constant beyond the training range of its inputs.

    Attributes
    ----------
    variables : tuple of Variable
        Every column of the table, whether the model uses it or not.
    knot_vectors : mapping of int to KnotVector
        The knots, by the place of their column.
    intercept : float
    products : tuple of Product
        With the intercept, they sum to the linear predictor.
    link : {"identity", "log", "logit"}
        The function of the prediction that the linear predictor is.
    y_name : str or None
    classes : tuple of two str, or None
        For a classifier, the labels. The model gives the probability of the second.

    Examples
    --------
    >>> from leanfit import AdditiveRegressor
    >>> X = np.random.default_rng(0).integers(0, 11, (200, 3))
    >>> model = AdditiveRegressor().fit(X, 3 * X[:, 0] + X[:, 2] ** 2).model_
    >>> model
    <AdditiveModel of 3 numbers: x1, x3>
    >>> model([[1, 0, 2]]).round(3)
    array([7.])
    >>> np.diff(model.terms["x1"]([4, 5, 6])).round(3)
    array([3., 3.])
    """

    variables: tuple[Variable, ...]
    knot_vectors: Mapping[int, KnotVector]
    intercept: float
    products: tuple[Product, ...]
    link: Literal["identity", "log", "logit"] = "identity"
    y_name: str | None = None
    classes: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        validation.one_of("link", self.link, ("identity", "log", "logit"))
        if len({variable.name for variable in self.variables}) < len(self.variables):
            raise ValueError("The variables must have distinct names.")
        if not all(map(self._has_place_for, self.factors)):
            raise ValueError("A factor refers to a column, knot or level that the model lacks.")

    def __repr__(self) -> str:
        terms = ", ".join(term.name for term in self.terms.values()) or "a constant"
        return f"<AdditiveModel of {self.size} number{'s' * (self.size > 1)}: {terms}>"

    @property
    def size(self) -> int:
        """The fitted numbers: the intercept, the coefficients and the knots."""
        knots = sum(len(vector.breaks) - 2 for vector in self.knot_vectors.values())
        return 1 + len(self.products) + knots

    @cached_property
    def factors(self) -> list[Factor]:
        """The distinct factors of the products."""
        return list(dict.fromkeys(factor for each in self.products for factor in each.factors))

    @property
    def columns(self) -> list[int]:
        """The places of the columns that it uses."""
        return sorted({factor.column for factor in self.factors})

    @property
    def terms(self) -> dict[Key, Term]:
        """Each term, by its column's name or its pair of names. With `baseline` they sum to the
        linear predictor.
        """
        found = {product.columns for product in self.products}
        for first, second in (each.factors for each in self.products if len(each.factors) == 2):
            found |= {(a.column,) for a, b in ((first, second), (second, first)) if self.typical(b)}
        terms = (Term(self, columns) for columns in sorted(found, key=lambda c: (len(c), c)))
        return {term.key: term for term in terms}

    @property
    def baseline(self) -> float:
        """The linear predictor of the typical row: median numbers, and average categories."""
        heights = (np.prod(list(map(self.typical, each.factors))) for each in self.products)
        return float(self.intercept + self.coefficients @ np.fromiter(heights, float))

    @cached_property
    def coefficients(self) -> Floats:
        """The coefficient of each product."""
        return np.array([product.coefficient for product in self.products])

    def __call__(self, X: Any) -> Floats:
        """Return the prediction for each row: a value, a rate or a probability."""
        return self.mean(self.at(encode(self.variables, X)))

    def at(self, table: Floats) -> Floats:
        """Return the linear predictor at the rows of an encoded table."""
        predictor = np.full(len(table), self.intercept)
        for start in range(0, len(table), _BLOCK):
            rows = slice(start, start + _BLOCK)
            values = {each: self.values(each, table[rows, each.column]) for each in self.factors}
            for product in self.products:
                first, *second = map(values.__getitem__, product.factors)
                predictor[rows] += product.coefficient * (first * second[0] if second else first)
        return predictor

    def mean(self, predictor: Any) -> Any:
        """Return the predictions that have this linear predictor."""
        if self.link == "logit":
            return np.exp(-np.logaddexp(0, -predictor))
        return np.exp(predictor) if self.link == "log" else predictor

    def contributions(self, X: Any) -> pd.DataFrame:
        """Split each row's linear predictor into the baseline and a column for each term."""
        import pandas as pd

        table, terms = encode(self.variables, X), self.terms.values()
        parts = [np.full(len(table), self.baseline), *(term.of_rows(table) for term in terms)]
        names = ["baseline", *(term.name for term in terms)]
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(np.column_stack(parts), index, names)

    def values(self, factor: Factor, cells: Floats) -> Floats:
        """Return a factor's values at encoded cells of its column."""
        gaps = np.isnan(cells)
        if isinstance(factor, GapFactor):
            return gaps.astype(float)
        if isinstance(factor, LevelFactor):
            inside = np.isin(cells, factor.levels)
            return np.select([gaps, cells == UNSEEN], [factor.gap, factor.share], inside)
        typical = self.knot_vectors[factor.column].typical
        return forms.evaluate(np.where(gaps, typical, cells), *self.splines[factor])

    def typical(self, factor: Factor) -> float:
        """Return a factor's value in the typical row."""
        return self._typical[factor]

    @cached_property
    def splines(self) -> dict[Factor, tuple[Floats, Floats]]:
        """Each curve's knots and pieces, as `forms.evaluate` takes them."""
        curves = (factor for factor in self.factors if isinstance(factor, CurveFactor))
        return {curve: curve.spline(self.knot_vectors[curve.column]) for curve in curves}

    @cached_property
    def _typical(self) -> dict[Factor, float]:
        cells = {column: vector.typical for column, vector in self.knot_vectors.items()}
        return {
            f: float(self.values(f, np.array(cells.get(f.column, UNSEEN)))) for f in self.factors
        }

    def _has_place_for(self, factor: Factor) -> bool:
        if not 0 <= factor.column < len(self.variables):
            return False
        levels = self.variables[factor.column].levels
        if isinstance(factor, LevelFactor):
            return levels is not None and all(0 <= place < len(levels) for place in factor.levels)
        vector = self.knot_vectors.get(factor.column)
        needed = max(factor.knots) if isinstance(factor, CurveFactor) else -1
        return levels is None and needed < (len(vector.breaks) if vector else 0)


@dataclass(frozen=True, repr=False)
class Term:
    """What one input adds to the linear predictor, or what a pair adds beyond that.

    Call it with each input's values. It is 0 wherever one of its inputs is typical.
    """

    model: AdditiveModel
    columns: tuple[int, ...]

    def __repr__(self) -> str:
        return f"<Term: {self.name}>"

    @property
    def variables(self) -> list[Variable]:
        return [self.model.variables[column] for column in self.columns]

    @property
    def key(self) -> Key:
        first, *second = (variable.name for variable in self.variables)
        return (first, second[0]) if second else first

    @property
    def name(self) -> str:
        return " × ".join(variable.name for variable in self.variables)

    def __call__(self, *inputs: Any) -> Floats:
        """Return the term's values. A pair takes two arrays, or one table of two columns."""
        return self.at(*self.encode(inputs))

    def encode(self, inputs: tuple[Any, ...]) -> list[Floats]:
        """Return what `__call__` is given as an array of floats for each input."""
        if len(inputs) == len(self.columns):
            pairs = zip(self.variables, inputs, strict=True)
            return [each.encode(cells).reshape(np.shape(cells)) for each, cells in pairs]
        if len(inputs) != 1:
            raise TypeError(f"The term {self.name} takes {len(self.columns)} inputs.")
        return list(encode(self.variables, inputs[0]).T)

    def of_rows(self, table: Floats) -> Floats:
        """Return its values at the rows of an encoded table that has all the model's columns."""
        return self.at(*(table[:, column] for column in self.columns))

    def at(self, *cells: Floats) -> Floats:
        """Return its values at encoded cells."""
        total = np.zeros(np.broadcast_shapes(*map(np.shape, cells)))
        for place, values in self.parts(*cells):
            total += self.model.coefficients[place] * values
        return total

    def parts(self, *cells: Floats) -> Iterator[tuple[int, Floats]]:
        """Yield the place of each product that has a part in this term, and that part's values."""
        model, given = self.model, dict(zip(self.columns, cells, strict=True))
        for place, product in enumerate(model.products):
            if given.keys() <= set(product.columns):
                values: Any = 1.0
                for factor in product.factors:
                    typical, own = model.typical(factor), given.get(factor.column)
                    values = values * (
                        typical if own is None else model.values(factor, own) - typical
                    )
                yield place, values

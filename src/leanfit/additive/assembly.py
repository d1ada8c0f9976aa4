"""From the search's genes and standardised coefficients to a model in the user's units."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from leanfit.additive import forms
from leanfit.additive.data.axes import InputAxes
from leanfit.additive.data.basis import LEVEL, ONE, Basis, Gene
from leanfit.additive.data.rows import RawRows
from leanfit.additive.factors import (
    CurveFactor,
    Factor,
    GapFactor,
    KnotVector,
    LevelFactor,
    Product,
)
from leanfit.additive.model import AdditiveModel
from leanfit.core.arrays import Floats
from leanfit.core.variables import Variable


@dataclass(frozen=True, eq=False)
class Assembler:
    """What all the models of one fit have in common."""

    axes: InputAxes
    variables: tuple[Variable, ...]
    centre: float
    scale: float
    link: Literal["identity", "log", "logit"]
    y_name: str | None
    classes: tuple[str, str] | None

    @classmethod
    def of(cls, rows: RawRows, axes: InputAxes) -> Self:
        return cls(axes, rows.variables, *rows.y_scaling, rows.loss.link, rows.y_name, rows.classes)

    def model(self, basis: Basis, coefficients: Floats) -> AdditiveModel:
        """Return the model whose products are those of `basis`, in order."""
        products = [[gene for gene in genes if gene != ONE] for genes in basis.products[1:]]
        genes = {gene for product in products for gene in product}
        sites: dict[int, list[int]] = {}
        for gene in sorted(gene for gene in genes if gene.form != LEVEL):
            known = sites.get(gene.axis, [0, int(self.axes.last[gene.axis])])
            sites[gene.axis] = sorted({*known, *gene[2:]})
        factors = {gene: self._factor(gene, sites.get(gene.axis, [])) for gene in genes}
        used = {factor.column for factor in factors.values()}
        intercept, *scaled = (self.scale * coefficients).tolist()
        return AdditiveModel(
            variables=tuple(
                # The labels of an unused column may be a million names of people.
                Variable(each.name, ()) if each.levels and column not in used else each
                for column, each in enumerate(self.variables)
            ),
            knot_vectors={
                axis.column: KnotVector(axis.sites[sites[place]], axis.typical)
                for place, axis in enumerate(self.axes.axes)
                if place in sites
            },
            intercept=float(self.centre + intercept),
            products=tuple(
                Product(coefficient, tuple(map(factors.__getitem__, product)))
                for coefficient, product in zip(scaled, products, strict=True)
            ),
            link=self.link,
            y_name=self.y_name,
            classes=self.classes,
        )

    def _factor(self, gene: Gene, sites: list[int]) -> Factor:
        axis = self.axes[gene.axis]
        if gene.form != LEVEL:
            form: Any = forms.CURVES[gene.form]
            a, b, c = map(sites.index, gene[2:])
            return CurveFactor(axis.column, form, (a, b, c))
        if axis.groups is None or axis.shares is None:
            return GapFactor(axis.column)
        levels, share = np.flatnonzero(axis.groups[:-1] == gene.a), float(axis.shares[gene.a])
        gap = float(axis.groups[-1] == gene.a) if axis.groups[-1] >= 0 else share
        return LevelFactor(axis.column, tuple(levels.tolist()), share, gap)

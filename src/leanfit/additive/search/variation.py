"""Mutation and crossover of products. The children join a pool, from which selection picks."""

from collections.abc import Iterator, Sequence
from random import Random

from leanfit.additive.data.axes import InputAxes
from leanfit.additive.data.basis import LEVEL, ONE, Gene, Genes
from leanfit.additive.forms import BEND, BUMP, RAMP


def curve(axis: int, last: int, form: int, a: int, b: int, c: int) -> Gene | None:
    """Return the one spelling of a curve on an axis with this `last` site, or None if flat."""
    a, b, c = min(max(a, 0), last), min(max(b, 0), last), min(max(c, 0), last)
    if form == BUMP:
        a, b, c = sorted((a, b, c))
        if a < b < c:
            return Gene(axis, BUMP, a, b, c)
        form, a = RAMP, c if a == b else a
    end = last if b > a else 0
    if form == BEND and (b != end or a == last - end) and last > 1:
        return Gene(axis, BEND, a, b, end) if a != b else None
    return Gene(axis, RAMP, a, b, b) if a != b else None


def product(axes: InputAxes, first: Gene | None, second: Gene | None) -> Genes | None:
    """Return two factors as a product, unless one is None or both read the same column."""
    if first is None or second is None or axes.columns[first.axis] == axes.columns[second.axis]:
        return None
    return (first, second) if first < second else (second, first)


def canonical(genes: Genes, last: Sequence[int]) -> Genes:
    """Let a straight line of one input rise. A model would take both to halve their prior."""
    first, (axis, form, a, b, _) = genes
    falls = first == ONE and form == RAMP and (a, b) == (last[axis], 0)
    return (ONE, Gene(axis, RAMP, 0, a, a)) if falls else genes


class TermVariation:
    """The operators, for one parent."""

    def __init__(self, axes: InputAxes, parent: Sequence[Genes], seed: int, pairs: bool) -> None:
        self.axes, self.parent, self.random, self.pairs = axes, parent, Random(seed), pairs
        self.last: list[int] = axes.last.tolist()
        self.factors = [gene for genes in parent for gene in genes if gene != ONE]
        self.by_axis: dict[int, list[Gene]] = {}
        for gene in self.factors:
            self.by_axis.setdefault(gene.axis, []).append(gene)

    def mutants(self, count: int) -> Iterator[Genes]:
        """Yield up to `count` products that each differ from one of the parent's in one factor."""
        operators = (self._nudge, self._nudge, self._slide, self._snap, self._reform, self._borrow)
        for _ in range(count if self.factors else 0):
            changed, kept = self.random.sample(self.random.choice(self.parent[1:]), 2)
            if changed == ONE and not (self.pairs and self.random.random() < 1 / 3):
                changed, kept = kept, changed
            operator = self.random.choice(operators)
            if changed == ONE or changed.form == LEVEL:
                operator = self._borrow
            if child := product(self.axes, operator(changed), kept):
                yield child

    def moved_knot(self) -> tuple[list[int], list[Genes]]:
        """Return the places of the products that share some knot, and them with it moved."""
        gene = self.random.choice(self.factors)
        old = self.random.choice(gene[2:])
        new = old + self._step(gene.axis)

        def holds(factor: Gene) -> bool:
            return factor.axis == gene.axis and old in factor[2:]

        def moved(factor: Gene) -> Gene | None:
            if not holds(factor) or factor.form == LEVEL:
                return factor
            return self._curve(factor, [new if site == old else site for site in factor[2:]])

        places = [place for place, genes in enumerate(self.parent) if any(map(holds, genes))]
        children = (product(self.axes, *map(moved, self.parent[place])) for place in places)
        return places, list(filter(None, children))

    def _nudge(self, gene: Gene) -> Gene | None:
        """Move one knot."""
        sites = list(gene[2:])
        sites[self._knot(gene)] += self._step(gene.axis)
        return self._curve(gene, sites)

    def _slide(self, gene: Gene) -> Gene | None:
        """Move every knot."""
        step = self._step(gene.axis)
        return self._curve(gene, [site + step for site in gene[2:]])

    def _snap(self, gene: Gene) -> Gene | None:
        """Move one knot to where it is free: an end of the range, or another factor's knot."""
        sites, other = list(gene[2:]), self.random.choice(self.by_axis[gene.axis])
        sites[self._knot(gene)] = self.random.choice([0, self.last[gene.axis], *other[2:]])
        return self._curve(gene, sites)

    def _reform(self, gene: Gene) -> Gene | None:
        """Make any curve from the knots of this factor and another."""
        other = self.random.choice(self.by_axis[gene.axis])
        sites = self.random.sample([0, self.last[gene.axis], *gene[2:], *other[2:]], 3)
        return self._curve(gene._replace(form=self.random.choice((RAMP, BUMP, BEND))), sites)

    def _borrow(self, gene: Gene) -> Gene:
        """Take another product's factor, on the same axis or on any, or do without."""
        near = self.by_axis.get(gene.axis, self.factors)
        return self.random.choice(self.random.choice((near, self.factors, [ONE])))

    def _knot(self, gene: Gene) -> int:
        return self.random.randrange(3 if gene.form == BUMP else 2)

    def _step(self, axis: int) -> int:
        """Return a number of sites, with every order of magnitude as likely."""
        return self.random.choice((-1, 1)) * round(
            (self.last[axis] / 4) ** self.random.random() + 0.25
        )

    def _curve(self, gene: Gene, sites: Sequence[int]) -> Gene | None:
        return curve(gene.axis, self.last[gene.axis], gene.form, *sites)

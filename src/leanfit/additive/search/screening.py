"""Promising new products, found from histograms of the residuals.

Each axis has a dictionary of factors at all places and widths on a coarse grid. Once the rows are
binned, trying every product of two dictionaries costs the same whatever the number of rows.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain, combinations
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from leanfit.additive.data.axes import InputAxes
from leanfit.additive.data.basis import LEVEL, ONE, Basis, Gene, Genes
from leanfit.additive.data.problem import TableProblem
from leanfit.additive.forms import BEND, BUMP, RAMP
from leanfit.additive.search.variation import curve
from leanfit.core.arrays import Bools, Floats, Ints

_OLD_PAIRS, _NEW_PAIRS = 12, 8  # screened at a time
_PER_AXIS, _PER_PAIR, _LEVELS = 4, 8, 24  # candidates
_KEPT = 96  # of all the single axes' candidates, and of all the pairs'
_BROAD = 4  # the lines and parabolas, with which a dictionary of curves begins
_SAMPLED = 80  # of a dictionary's factors, for screening pairs
_MOST_AXES = 48  # among which new pairs are sought at a time
_PROBES = 3  # broad factors on each axis, whose products rank the new pairs


class Dictionary(NamedTuple):
    """An axis's factors, with their values in its bins, and the sites at the bins' centres."""

    genes: list[Gene]
    centres: Floats
    values: NDArray[np.float32]
    roughness: NDArray[np.float32]
    signs: Bools

    def sample(self, rng: np.random.Generator) -> "Dictionary":
        """Return the lines and parabolas, and some of the other factors at random."""
        if len(self.genes) <= _SAMPLED:
            return self
        kept = np.arange(_SAMPLED)
        kept[_BROAD:] = _BROAD + rng.permutation(len(self.genes) - _BROAD)[: _SAMPLED - _BROAD]
        genes = [self.genes[place] for place in kept.tolist()]
        return Dictionary(
            genes, self.centres, self.values[kept], self.roughness[kept], self.signs[kept]
        )


@dataclass(frozen=True, eq=False)
class Screen:
    """The dictionaries, and each row's bin on every axis."""

    axes: InputAxes
    dictionaries: list[Dictionary]
    bins: Ints

    @classmethod
    def of(cls, problem: TableProblem) -> Self:
        dictionaries = [_dictionary(problem.axes, axis) for axis in range(len(problem.axes))]
        bins = np.empty(problem.table.shape, int)
        for axis, each in enumerate(dictionaries):
            edges = each.centres[:-1] + np.diff(each.centres) / 2
            bins[axis] = np.searchsorted(edges, problem.table[axis])
        return cls(problem.axes, dictionaries, bins)

    def take(self, rows: Bools) -> Self:
        return replace(self, bins=np.ascontiguousarray(self.bins[:, rows]))

    def candidates(
        self,
        residuals: Floats,
        weights: Floats,
        penalty: float,
        pairs: Collection[tuple[int, int]],
        rng: np.random.Generator,
    ) -> list[Genes]:
        """Return the products of single axes and of these pairs that would gain most alone."""
        pulls = residuals * weights
        scale = np.abs(pulls).max() or 1.0
        sums = (pulls / scale, weights / weights.sum(), penalty / weights.sum())
        singles = [each for axis in range(len(self.axes)) for each in self._single(axis, *sums)]
        some = {axis: self.dictionaries[axis].sample(rng) for axis in sorted({*chain(*pairs)})}
        double = [each for i, j in pairs for each in self._double(some[i], some[j], *sums)]
        ranked = (sorted(found, reverse=True)[:_KEPT] for found in (singles, double))
        return [genes for found in ranked for _, genes in found]

    def pairs(
        self, pulls: Floats, present: Basis, new: bool, rng: np.random.Generator
    ) -> list[tuple[int, int]]:
        """Return pairs of axes to screen: some that are `present`, and the likeliest `new` ones."""
        axes = present.genes[..., 0]
        old = sorted({(first, second) for first, second in axes.tolist() if first >= 0})
        chosen = [old[place] for place in rng.permutation(len(old))[:_OLD_PAIRS]]
        if not new:
            return chosen
        preference = rng.random(len(self.axes)) + np.isin(np.arange(len(self.axes)), axes) / 2
        among = np.sort(np.argsort(-preference)[:_MOST_AXES]).tolist()
        strength = self._interactions(pulls, among, rng)
        columns, taken = self.axes.columns.tolist(), set(old)
        ranked = sorted(
            (-strength[i][j], (first, second))
            for (i, first), (j, second) in combinations(enumerate(among), 2)
            if columns[first] != columns[second] and (first, second) not in taken
        )
        return chosen + [pair for _, pair in ranked[:_NEW_PAIRS]]

    def _interactions(
        self, pulls: Floats, among: list[int], rng: np.random.Generator
    ) -> list[list[float]]:
        """Return how much of the residuals the products of a few broad factors explain."""
        probes = np.zeros((len(among), _PROBES, len(pulls)), np.float32)
        for lines, axis in zip(probes, among, strict=True):
            count = len(self.dictionaries[axis].centres)
            shares = np.bincount(self.bins[axis], minlength=count) / len(pulls)
            ranks = np.cumsum(shares) - shares / 2
            if self.axes[axis].kind != "number":
                ranks = rng.random(count)
            waves = np.cos(np.pi * np.outer(np.arange(1, _PROBES + 1), ranks))
            waves -= (waves @ shares)[:, None]
            waves /= np.sqrt(waves**2 @ shares + 1e-6)[:, None]
            np.take(waves.astype(np.float32), self.bins[axis], axis=1, out=lines, mode="clip")
        flat = probes.reshape(-1, len(pulls))
        inner = (flat * (pulls / (np.abs(pulls).max() or 1.0)).astype(np.float32)) @ flat.T
        return (inner**2).reshape(len(among), _PROBES, len(among), _PROBES).sum((1, 3)).tolist()

    def _single(
        self, axis: int, pulls: Floats, weights: Floats, penalty: float
    ) -> Iterator[tuple[float, Genes]]:
        genes, centres, values, roughness, signs = self.dictionaries[axis]
        pull, mass = (np.bincount(self.bins[axis], each, len(centres)) for each in (pulls, weights))
        inner = values @ pull
        gains = inner**2 / (np.abs(values**2 @ mass - (values @ mass) ** 2) + penalty * roughness)
        gains *= np.where(inner > 0, signs[:, 1], signs[:, 0])
        if self.axes[axis].kind != "number":
            yield from (
                (gains[place], (ONE, genes[place])) for place in np.argsort(-gains)[:_LEVELS]
            )
            return
        # The best plain factor comes first, since it costs least. An axis's candidates are much
        # alike, so each counts for less than the one before, which leaves room for other axes.
        plain = np.r_[0, _BROAD : _BROAD + 2 * (len(centres) - 2)]
        places = [
            plain[gains[plain].argmax()],
            *np.argsort(-gains)[:_PER_AXIS],
            *range(_BROAD)[: len(genes)],
        ]
        for rank, place in enumerate(dict.fromkeys(places), 1):
            yield gains[places[rank > 1]] / rank**2, (ONE, genes[place])

    def _double(
        self, left: Dictionary, right: Dictionary, pulls: Floats, weights: Floats, penalty: float
    ) -> Iterator[tuple[float, Genes]]:
        first, second = left.genes[0].axis, right.genes[0].axis
        shape = len(left.centres), len(right.centres)
        cells = self.bins[first] * shape[1] + self.bins[second]
        pull, mass = (
            np.bincount(cells, each, shape[0] * shape[1]).reshape(shape).astype(np.float32)
            for each in (pulls, weights)
        )
        inner = left.values @ pull @ right.values.T
        squares = left.values**2 @ mass @ right.values.T**2
        squares -= (left.values @ mass @ right.values.T) ** 2
        squares += np.outer(np.float32(penalty) * left.roughness + 1e-6, right.roughness)
        gains = inner**2 / squares
        if self.axes[first].shape or self.axes[second].shape:
            down, up = map(np.outer, left.signs.T, right.signs.T)
            gains *= np.where(inner > 0, up, down)
        partners = gains.argmax(axis=1)
        best = gains[np.arange(len(gains)), partners]
        # Neighbours in the ranking are much alike, so the picks are spread out.
        for place in np.argsort(-best)[: 2 * _PER_PAIR : 2]:
            yield best[place], (left.genes[place], right.genes[partners[place]])
        yield best.max(), (left.genes[0], right.genes[0])


def _dictionary(axes: InputAxes, axis: int) -> Dictionary:
    sites = axes[axis].sites
    if axes[axis].kind == "number":
        grid = np.unique(np.linspace(0, len(sites) - 1, axes.cells + 1).round().astype(int))
        genes, centres = (
            list(dict.fromkeys(filter(None, _curves(axis, grid.tolist())))),
            sites[grid],
        )
    else:
        first = int(axes[axis].kind == "missing")
        genes, centres = [Gene(axis, LEVEL, k, k, k) for k in range(first, len(sites))], sites
    basis = Basis.of([(ONE, gene) for gene in genes], axes)
    basis.genes[:, 1, 0] = 0
    ((_, values),) = basis.blocks(centres[None].copy())
    single = np.float32
    return Dictionary(
        genes, centres, values.astype(single), basis.roughness.astype(single), basis.signs
    )


def _curves(axis: int, grid: list[int]) -> Iterator[Gene | None]:
    """Yield the lines and parabolas, the ramps that level off, and then all other widths."""
    last, cells = grid[-1], len(grid) - 1
    for form in (RAMP, BEND):
        yield curve(axis, last, form, 0, last, last)
        yield curve(axis, last, form, last, 0, 0)
    stretches = [(end, site) for site in grid[1:-1] for end in (0, last)]
    yield from (curve(axis, last, RAMP, end, site, site) for end, site in stretches)
    yield from (curve(axis, last, RAMP, site, end, end) for end, site in stretches)
    for width in (2**power for power in range(cells.bit_length() - 1)):
        for centre in range(0, cells + 1, max(width // 2, 1)):
            a, b, c = (grid[min(max(centre + step, 0), cells)] for step in (-width, 0, width))
            yield curve(axis, last, BUMP, a, b, c)
            for form in (RAMP, BEND) if width > 1 else (RAMP,):
                yield curve(axis, last, form, b, c, c)
                yield curve(axis, last, form, c, b, b)

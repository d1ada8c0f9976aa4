"""Networks whose units are chosen among given centres, all of one width."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from leanfit.core import inputs, validation
from leanfit.core.arrays import Bools, Floats
from leanfit.rbf.data import limits
from leanfit.rbf.data.limits import DEFAULT_CAP
from leanfit.rbf.data.probes import Probes, bounds
from leanfit.rbf.data.table import TrainingTable
from leanfit.rbf.model import Network
from leanfit.rbf.results import FoundNetworks
from leanfit.rbf.scores import NetworkSummary
from leanfit.rbf.settings import NetworkSettings
from leanfit.rbf.subset.population import SubsetPopulation, losses_of
from leanfit.rbf.subset.sweep import CandidatePool
from leanfit.search.memetic import Memetic
from leanfit.search.moga import MOGA
from leanfit.search.runner import Runner

_UNIT_SEARCH = 1.25  # what picking a unit costs, in parameters, on top of its weight
_GRAM_WORK = 4e11  # rows × candidates², past which the search sees a sample
_PROBES = 1024
_NOTHING = (
    "MOGA found no usable network, so the model is a constant. Raise max_size or the generations, "
    "or use the default search."
)


@dataclass(frozen=True)
class SubsetSearch:
    """The `NetworkSearch` that picks a subset of `centers`, with least-squares weights."""

    centers: Floats
    width: Floats
    search: Memetic | MOGA

    @classmethod
    def checked(
        cls, data: TrainingTable, centers: Any, width: Any, search: Memetic | MOGA
    ) -> "SubsetSearch":
        """Return the finder, once the user's centres and width are known to suit the data."""
        columns = data.X.shape[1]
        centers = centers(data.X) if callable(centers) else centers
        inputs.check_names(centers, data.x_names, "centers")
        places = inputs.table(centers, "centers")
        places = inputs.finite_table(places[:, None] if places.ndim == 1 else places, "centers")
        if places.shape[1] != columns or not len(places):
            raise ValueError(
                f"centers must have shape (candidates, {columns}), a column for each of X's, but "
                f"has shape {np.shape(centers)}."
            )
        limits.check_centers(len(places))
        widths = [validation.positive("width", value) for value in np.ravel(width).tolist()]
        if len(widths) not in (1, columns):
            raise ValueError(f"width must be one number, or one for each of {columns} inputs.")
        return cls(places.copy(), np.broadcast_to(widths, columns), search)

    def front(
        self,
        data: TrainingTable,
        settings: NetworkSettings,
        rng: np.random.Generator,
        runner: Runner,
    ) -> FoundNetworks:
        if (settings.size or 0) > len(self.centers):
            raise ValueError(f"size={settings.size} is more than the {len(self.centers)} centers.")
        masks, reach, capped = self._search(data, settings, rng, runner)
        members = runner.map(lambda mask: data.member(*self._solve(data, mask)), masks.values())
        summaries = [_summary(member.model.size, len(data), member.loss) for member in members]
        notice = _NOTHING if isinstance(self.search, MOGA) and reach and not max(masks) else None
        return FoundNetworks(members, summaries, max(reach, settings.least), capped, masks, notice)

    def replicate(
        self, data: TrainingTable, sizes: list[int], rng: np.random.Generator
    ) -> list[Network]:
        quick = replace(self, search=Memetic(0.25)) if isinstance(self.search, Memetic) else self
        with Runner(1) as runner:
            masks, _, _ = quick._search(data, NetworkSettings(max_size=sizes[-1]), rng, runner)
        nearest = [
            max((found for found in masks if found <= size), default=min(masks)) for size in sizes
        ]
        return [self._solve(data, masks[size])[0] for size in nearest]

    def _search(
        self,
        data: TrainingTable,
        settings: NetworkSettings,
        rng: np.random.Generator,
        runner: Runner,
    ) -> tuple[dict[int, Bools], int, bool]:
        """Return the best subset by size, the largest size tried, and whether a cap ended it."""
        count = len(self.centers)
        sample = data.sample(int(_GRAM_WORK / count**2))
        pool = self._pool(sample)
        if isinstance(self.search, MOGA):
            masks = self.search.run(lambda masks: losses_of(pool, masks), count, rng, runner)
            reach = count if settings.max_size is None else settings.max_size
            masks = {size: mask for size, mask in masks.items() if size <= reach}
            return masks or {0: np.zeros(count, dtype=bool)}, reach, False
        subsets = SubsetPopulation(pool, (self.centers - self.centers.mean(axis=0)) / self.width)
        stopping_rules = settings.stopping_rules(
            len(sample),
            DEFAULT_CAP,
            lambda: [_summary(size, len(sample), loss) for size, loss in enumerate(subsets.losses)],
            lambda size: np.abs(self._solve(data, subsets.masks[size])[1]).max(),
        )
        for stopping in stopping_rules:
            most = min(stopping.most, count, len(sample) - 1)
            stopping = replace(stopping, least=min(stopping.least, most), most=most)
            capped = self.search.run(subsets, stopping, rng, runner) and most >= DEFAULT_CAP
            if len(subsets.losses) > settings.least:
                break
        sizes = np.flatnonzero(np.isfinite(subsets.losses))
        return {int(size): subsets.masks[size] for size in sizes}, len(subsets.losses) - 1, capped

    def _units(self, data: TrainingTable, mask: Bools | slice) -> Network:
        centers = self.centers[mask]
        widths = np.broadcast_to(self.width, centers.shape)
        return data.network(centers, widths, np.zeros(len(centers)), 0.0)

    def _pool(self, data: TrainingTable) -> CandidatePool:
        units = self._units(data, slice(None))
        moments = np.zeros((units.size + 2, units.size + 2))
        for block in data.designs(units):
            moments += block.T @ block
        means = moments[0, 1:]
        if means[:-1].max() < 1e-9:
            raise ValueError(
                "No centre lies within reach of the rows. centers and width must be in X's units."
            )
        points = Probes.among((data.X / self.width).T, _PROBES).of(data.X.T).T
        probes = np.ascontiguousarray((units.activations(points) - means[:-1]).T)
        low, high = (bounds(data.y) - data.y_moments[0]) / data.y_moments[1] - means[-1]
        return CandidatePool(moments[1:, 1:] - np.outer(means, means), probes, low, high)

    def _solve(self, data: TrainingTable, mask: Bools) -> tuple[Network, Floats]:
        """Return a subset's network, fitted by QR on all the rows, and its residuals."""
        units = self._units(data, mask)
        factor: Any = np.zeros((1, units.size + 2))
        for block in data.designs(units):
            factor = np.linalg.qr(np.concatenate([factor, block]), mode="r")
        square = factor[: units.size + 1]
        mean, deviation = data.y_moments
        solution = deviation * solve_triangular(square[:, :-1], square[:, -1], check_finite=False)
        network = replace(units, weights=solution[1:], bias=mean + solution[0])
        return network, data.y - network(data.X)


def _summary(size: int, rows: int, mse: float) -> NetworkSummary:
    return NetworkSummary(size, rows, mse, 1 + size, _UNIT_SEARCH * size)

"""The result of a search: the best model at each size."""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

import numpy as np

from leanfit.core.arrays import Floats, Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Model(Protocol):
    """All that a front needs to know of a model."""

    @property
    def size(self) -> int: ...


M = TypeVar("M", bound=Model, covariant=True)


@dataclass(frozen=True)
class Member(Generic[M]):
    """A model with its true errors on the training rows, in the user's units."""

    model: M
    rss: float
    rmse: float
    max_error: float
    loss: float
    """What the fit minimised; the RSS for least squares."""
    extras: Mapping[str, float] = field(default_factory=dict)
    """Further columns of the table, by name."""


@dataclass(frozen=True, repr=False)
class Front(Generic[M]):
    """The best model found at each size, less those that a smaller one matches.

    ``front[size]`` is a model, iterating gives the models from small to large, and printing
    gives a table with the chosen row marked.

    Attributes
    ----------
    members : tuple of Member
        The models with their errors, by ascending size.
    reach : int
        The largest size searched.
    notice : str or None
        What the user should know of how the search ended, such as a cap that stopped it.
    criterion : str
        The name of the criterion behind `scores`.
    scores : tuple of float
        Each member's score; lower is better.
    chosen : int or None
        The size of the chosen model.
    """

    members: tuple[Member[M], ...]
    reach: int
    notice: str | None = None
    criterion: str = "auto"
    scores: tuple[float, ...] = ()
    chosen: int | None = None

    @classmethod
    def of(
        cls, members: Iterable[Member[M]], reach: int, floor: float = 0.0, notice: str | None = None
    ) -> Front[M]:
        """Keep the members that beat every smaller one. Losses up to `floor` are all exact."""
        kept: list[Member[M]] = []
        for member in sorted(members, key=lambda member: (member.model.size, member.loss)):
            if not kept or max(member.loss, floor) < kept[-1].loss * (1 - 1e-9):
                kept.append(member)
        return cls(tuple(kept), reach, notice)

    @property
    def sizes(self) -> Ints:
        """The sizes, ascending."""
        return np.array([member.model.size for member in self.members])

    @property
    def rss(self) -> Floats:
        """Each model's weighted residual sum of squares."""
        return np.array([member.rss for member in self.members])

    @property
    def rmse(self) -> Floats:
        """Each model's weighted root mean square error."""
        return np.array([member.rmse for member in self.members])

    @property
    def max_error(self) -> Floats:
        """Each model's largest absolute error."""
        return np.array([member.max_error for member in self.members])

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[M]:
        return (member.model for member in self.members)

    def __getitem__(self, size: int) -> M:
        return self.member(size).model

    def member(self, size: int) -> Member[M]:
        """Return the member of this size, or the smaller one that matched it."""
        if size > self.reach:
            raise BeyondFrontError(
                f"size {size} is beyond the search, which ended at size {self.reach}. "
                f"Fit again with max_size={size}."
            )
        if size < self.sizes[0]:
            raise BeyondFrontError(f"size {size} is below the smallest size, {self.sizes[0]}.")
        return self.members[np.searchsorted(self.sizes, size, side="right") - 1]

    def choose(
        self,
        criterion: str,
        scores: Floats,
        size: int | None = None,
        tolerance: float | None = None,
    ) -> Front[M]:
        """Return this front with a model chosen: by size, else by tolerance, else by score."""
        if size is not None:
            chosen = self.member(size).model.size
        elif tolerance is not None:
            chosen = self._smallest_within(tolerance)
        else:
            chosen = int(self.sizes[np.argmin(scores)])
        return replace(self, criterion=criterion, scores=tuple(map(float, scores)), chosen=chosen)

    def _smallest_within(self, tolerance: float) -> int:
        within = self.sizes[self.max_error <= tolerance]
        if not len(within):
            raise ValueError(
                f"No model up to size {self.reach} is within tolerance {tolerance:g}. The least "
                f"error reached is {self.max_error.min():.6g}, at size "
                f"{self.sizes[self.max_error.argmin()]}. Raise the tolerance or max_size."
            )
        return int(within[0])

    def records(self) -> list[dict[str, float | None]]:
        """Return a dictionary per member, ready for JSON or a data frame."""
        return [
            {
                "size": member.model.size,
                "rss": member.rss,
                "rmse": member.rmse,
                "max_error": member.max_error,
                **{name: _finite(value) for name, value in member.extras.items()},
                "score": _finite(score),
            }
            for member, score in zip(self.members, self.scores, strict=True)
        ]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw error against size, with the chosen model marked."""
        from leanfit.io.plots.front import plot_front

        return plot_front(self, ax)

    def table(self) -> list[list[str]]:
        """Return the printed table's cells, headings first."""
        extras = [name.replace("_", " ") for name in self.members[0].extras]
        rows = [["size", "RMSE", "max error", *extras, f"score ({self.criterion})", ""]]
        for member, score in zip(self.members, self.scores, strict=True):
            figures = (member.rmse, member.max_error, *member.extras.values(), score)
            mark = "<- chosen" if member.model.size == self.chosen else ""
            rows.append([str(member.model.size), *(f"{value:.6g}" for value in figures), mark])
        return rows

    def __repr__(self) -> str:
        rows = self.table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)).rstrip() for row in rows)

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        head, *body = self.table()
        return f"<table>{line('th', head)}{''.join(line('td', row) for row in body)}</table>"


class BeyondFrontError(IndexError, ValueError):
    """A size was asked for that the search did not cover."""


def _finite(value: float) -> float | None:
    return value if np.isfinite(value) else None

"""The search for the front of bytes against worst error, over every family of tables.

Each family climbs a ladder of numbers of pieces, and the family whose next rung is smallest goes
first. Rungs are then bisected wherever a smaller table might be within the tolerance, or a better
one within the largest size.
"""

import heapq
import itertools
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from leanfit.lookup.draft import Draft, TableFamily
from leanfit.lookup.even import EvenFamily
from leanfit.lookup.layouts import TooWideError
from leanfit.lookup.model import IntegerTable
from leanfit.lookup.uneven import UnevenFamily
from leanfit.lookup.wanted import Wanted
from leanfit.lookup.words import LENGTHS

# How much the number of pieces grows at a rung, if the family has just improved the front or not.
_GAINING, _LOSING = 0.2, 0.8
_CHEAP = 16  # with fewer pieces, a table's luck in rounding is worth a try

Rungs = dict[int, list[tuple[int, float]]]
"""For each number of pieces that a family has tried, its good tables' sizes and errors."""


def families(
    wanted: Wanted, degrees: Sequence[int], spacing: str | None, tolerance: float
) -> Iterator[TableFamily]:
    """Yield the families to search. Of two tables that tie, the earlier family's is faster."""
    domain, aims = wanted.domain, [wanted.aim]
    if tolerance < 0.75 * domain.y_step:  # most codes then have only one result that will do
        aims.append(np.rint(wanted.aim))
    for aim, degree in itertools.product(aims, degrees):
        if spacing != "uneven":
            yield from (EvenFamily(domain, aim, degree, binary) for binary in (True, False))
        if spacing != "even":
            useful = (n for n in LENGTHS if n == 1 or 256 ** (n // 2) < domain.inputs)
            yield from (UnevenFamily(domain, aim, degree, length) for length in useful)


@dataclass
class Search:
    """The tables found so far that no smaller one matches, by ascending size.

    Attributes
    ----------
    tolerance : float
        The search finds the smallest table within this, and ends there unless `max_size` is set.
    least_error : float
        What no table can beat.
    """

    wanted: Wanted
    tolerance: float
    least_error: float
    max_size: int | None = None
    front: list[IntegerTable] = field(default_factory=list)

    def run(self, candidates: Sequence[TableFamily]) -> list[IntegerTable]:
        """Return the front."""
        tried: list[Rungs] = [{0: []} for _ in candidates]
        queue = sorted((family.least_size(1), rank, 1) for rank, family in enumerate(candidates))
        while queue and queue[0][0] <= self._limit():
            _, rank, pieces = heapq.heappop(queue)
            before = self.front
            tried[rank][pieces] = self._try(candidates[rank], pieces, max(tried[rank]))
            if pieces < self.wanted.domain.inputs:
                above = self._rung_above(pieces, gaining=self.front is not before)
                heapq.heappush(queue, (candidates[rank].least_size(pieces + 1), rank, above))
        for family, rungs in zip(candidates, tried, strict=True):
            while gap := self._promising(rungs):
                rungs[sum(gap) // 2] = self._try(family, sum(gap) // 2, gap[0])
        return [table for table in self.front if table.size <= self._limit()]

    def _rung_above(self, pieces: int, gaining: bool) -> int:
        """Return the next number of pieces. The rungs include every power of two's width."""
        inputs = self.wanted.domain.inputs
        share = _GAINING if gaining or pieces < _CHEAP else _LOSING
        binary = (-(-inputs >> shift) for shift in range(inputs.bit_length()))
        return min([pieces + 1 + int(share * pieces), *(n for n in binary if n > pieces)])

    def _promising(self, rungs: Rungs) -> tuple[int, int] | None:
        """Return two rungs between which there might be a table worth finding."""
        smallest, limit = self._smallest_within(self.tolerance), self._limit()
        for below, above in itertools.pairwise(sorted(rungs)):
            for size, error in rungs[above] if above - below > 1 else ():
                least = size * (below + 1) / above
                if least < smallest and error <= self.tolerance:
                    return below, above
                if self.max_size and least <= limit < size and error < self._error_at(limit):
                    return below, above
        return None

    def _try(self, family: TableFamily, pieces: int, below: int) -> list[tuple[int, float]]:
        """Offer a family's tables to the front, and return the good ones' sizes and errors.

        One that is too large is judged all the same, if it would not be with fewer pieces, down to
        the rung `below`.
        """
        found, y_step = [], self.wanted.domain.y_step
        for draft in family.drafts(pieces):
            bar = max(self._error_at(min(draft.size, self._limit())), self.tolerance)
            least = draft.size * (below + 1) / pieces
            hopeful = least <= self._limit() and (draft.error - 0.5) * y_step <= bar
            if hopeful and (table := self._judged(draft, bar)):
                found.append((table.size, table.max_error))
                if table.max_error < self._error_at(table.size):
                    self._admit(table)
        return found

    def _judged(self, draft: Draft, bar: float) -> IntegerTable | None:
        """Return the draft's table with its true error, if it keeps the shape and beats `bar`."""
        for cautious in (False, True) if self.wanted.domain.sign else (False,):
            try:
                table = draft.table(cautious)
            except TooWideError:
                return None
            if (error := self.wanted.error(table, bar)) < math.inf:
                return replace(table, max_error=error) if error <= bar else None
        return None

    def _admit(self, table: IntegerTable) -> None:
        smaller = [each for each in self.front if each.size < table.size]
        better = [each for each in self.front if each.max_error < table.max_error]
        self.front = [*smaller, table, *better]

    def _error_at(self, size: float) -> float:
        place = bisect_right(self.front, size, key=lambda table: table.size)
        return self.front[place - 1].max_error if place else math.inf

    def _smallest_within(self, error: float) -> float:
        return next((table.size for table in self.front if table.max_error <= error), math.inf)

    def _limit(self) -> float:
        """Return the largest size that is still of interest."""
        if self.max_size is None:
            return self._smallest_within(self.tolerance)
        return min(self.max_size, self._smallest_within(self.least_error))

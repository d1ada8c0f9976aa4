"""What a table's columns are called, and which of them a user's key means."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import zip_longest


class Headings:
    """The text above each column.

    Attributes
    ----------
    given : list of str
        Each column's name as the file has it, which may be empty or repeated.
    names : list of str
        A distinct name for each column: the given one, or else "column 3".
    copies : set of int
        The places of columns that repeat both the name and the cells of an earlier one, as told by
        `same`. Only the first answers to the name.
    """

    def __init__(
        self, rows: Sequence[Sequence[str]], width: int, same: Callable[[int, int], bool]
    ) -> None:
        stacks = list(zip_longest(*rows, [""] * width, fillvalue=""))[:width]
        self._stacks = [list(map(_printable, stack)) for stack in stacks]
        self.given = [stack[0] for stack in self._stacks]
        firsts: dict[str, int] = {}
        self.copies = {
            place
            for place, name in enumerate(self.given)
            if name and (first := firsts.setdefault(name, place)) < place and same(first, place)
        }
        uses = Counter(name for place, name in enumerate(self.given) if place not in self.copies)
        self.names = [
            name if name and uses[name] == 1 and place not in self.copies else f"column {place + 1}"
            for place, name in enumerate(self.given)
        ]

    def matches(self, key: str | int) -> list[int]:
        """Return the places of the columns that answer to the key most exactly."""
        places = range(len(self.names))
        if not isinstance(key, str):
            return [key - 1] if key - 1 in places else []
        folded = _folded(key)
        tests: list[Callable[[int], bool]] = [
            lambda place: key == self.names[place],
            lambda place: folded == _folded(self.given[place]),
            lambda place: key.strip() in (str(place + 1), f"column {place + 1}"),
            lambda place: folded == _folded(re.split(r"[(\[]", self.names[place])[0]),
            lambda place: folded in map(_folded, self._stacks[place]),
        ]
        found = (list(filter(test, places)) for test in tests)
        best = next(filter(None, found), []) if folded else []
        return [place for place in best if place not in self.copies] or best


def _printable(name: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in name).split())


def _folded(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())

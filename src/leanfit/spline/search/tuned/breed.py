"""One parent's turn: gather edits, combine the best of them, and offer the children."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, large_kernel
from leanfit.compiled.lists import Stream, append, integer, uniform
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.search.tuned.edits import Edits, graft, growth, mutate
from leanfit.spline.search.tuned.polish import Goal, Scratch, polish
from leanfit.spline.solvers.messages.moments import Table
from leanfit.spline.solvers.messages.window import KnotRules, Window, between, exchange

_STRAY = 8  # the most by which a child's size differs from its parent's
_DONORS = 3


class Elites(NamedTuple):
    """The best knots of each size. Row k holds k knots between the ends of the range."""

    knots: Floats
    losses: Floats


class Workspace(NamedTuple):
    """Working memory for one thread."""

    scratch: Scratch
    edits: Edits
    parent: Floats
    messages: Floats
    child: Floats
    gains: Floats
    picks: Ints

    @classmethod
    def sized(cls, table: Table, reach: int) -> "Workspace":
        room = reach + 64
        parent, child = np.empty((2, room))
        messages, plans = np.empty((2, room, len(table.empty))), (room, 2 * _STRAY + 1)
        gains, picks = np.empty(plans), np.empty(plans, dtype=np.int64)
        edits = Edits.sized(2 * room)
        return cls(Scratch.sized(table, room), edits, parent, messages, child, gains, picks)


@large_kernel
def breed(
    table: Table,
    rules: KnotRules,
    elites: Elites,
    sizes: Ints,
    mutations: Ints,
    workspace: Workspace,
    stream: Stream,
) -> None:
    """Give the elite of each size a turn as parent. With no mutations, only polish it finely."""
    for turn in range(len(sizes)):
        size = sizes[turn]
        if elites.losses[size] == np.inf:
            continue
        parent = workspace.parent[: size + 2]
        copy(parent, elites.knots[size, : size + 2])
        if mutations[turn]:
            loss = exchange(table, Window(table.empty, table.empty), parent, workspace.messages)
            count = _gather(table, rules, elites, parent, mutations[turn], workspace, stream)
            _plan(workspace, count, len(parent), loss)
            _offer_children(table, rules, elites, parent, count, loss, workspace)
        copy(parent, elites.knots[size, : size + 2])
        _offer(table, rules, elites, parent, not mutations[turn], workspace.scratch)


@helper
def _gather(
    table: Table,
    rules: KnotRules,
    elites: Elites,
    parent: Floats,
    mutations: int,
    workspace: Workspace,
    stream: Stream,
) -> int:
    """Fill `workspace.edits` with polished mutations and grafts. Return how many there are."""
    edits, size, reach = workspace.edits, len(parent) - 2, len(elites.losses) - 1
    count, donors, donor, start = 0, _DONORS, size, 0
    while count < len(edits.loss) and (mutations or donors or start):
        if mutations:
            mutate(
                table, rules, parent, workspace.messages, edits, count, workspace.scratch, stream
            )
            mutations -= 1
        else:
            if not start:
                distance = int((_STRAY + size / 4) ** (uniform(stream) ** 2))
                donor, start = size + distance * (2 * integer(stream, 0, 2) - 1), 1
                donors -= 1
            usable = 0 <= donor <= reach and elites.losses[donor] < np.inf
            knots = elites.knots[donor, : donor + 2] if usable else parent
            start = graft(parent, knots, start, table.degree, edits, count, stream)
            if not start:
                continue
        rival = size + growth(edits, count)
        if 0 <= rival <= reach:
            window = between(table, workspace.messages, edits.first[count], edits.last[count])
            # An edit that loses alone may still win beside others, if there is room for any.
            partial = edits.last[count] - edits.first[count] + 2 * table.degree < size
            goal = _goal(table, rules, elites, rival, False, partial and rival != size)
            knots = edits.knots[count, : edits.length[count]]
            edits.loss[count] = polish(table, rules, window, knots, goal, workspace.scratch)
            count += edits.loss[count] < np.inf
    return count


@helper
def _plan(workspace: Workspace, count: int, length: int, loss: float) -> None:
    """For each change of size, find the edits that do not overlap and gain most together.

    Splines are local, so the gains of separate edits nearly add, and this is a knapsack problem.
    ``gains[i, _STRAY + change]`` is the best with edits up to knot i; `picks` has the last edit.
    """
    edits, gains, picks = workspace.edits, workspace.gains, workspace.picks
    for slot in range(2 * _STRAY + 1):
        gains[0, slot] = 0.0 if slot == _STRAY else -np.inf
    for i in range(1, length):
        for slot in range(2 * _STRAY + 1):
            gains[i, slot], picks[i, slot] = gains[i - 1, slot], -1
        for edit in range(count):
            if edits.last[edit] == i:
                change = growth(edits, edit)
                for slot in range(max(change, 0), 2 * _STRAY + 1 + min(change, 0)):
                    gain = gains[edits.first[edit], slot - change] + loss - edits.loss[edit]
                    if gain > gains[i, slot]:
                        gains[i, slot], picks[i, slot] = gain, edit


@helper
def _offer_children(
    table: Table,
    rules: KnotRules,
    elites: Elites,
    parent: Floats,
    count: int,
    loss: float,
    workspace: Workspace,
) -> None:
    """Offer each planned child that comes near its rival, and each edit that wins alone."""
    edits, child, size = workspace.edits, workspace.child, len(parent) - 2
    for rival in range(max(size - _STRAY, 0), min(size + _STRAY + 1, len(elites.losses))):
        slot = rival - size + _STRAY
        hope = 0.3 * abs(loss - elites.losses[rival]) if abs(rival - size) == 1 else 0.0
        if loss - workspace.gains[size + 1, slot] < elites.losses[rival] * (1 - 1e-5) + hope:
            _assemble(parent, workspace, slot, child[: rival + 2])
            _offer(table, rules, elites, child[: rival + 2], False, workspace.scratch)
    for edit in range(count):
        if edits.loss[edit] < elites.losses[size + growth(edits, edit)] * (1 - 1e-4):
            length = append(child, 0, parent[: edits.first[edit]])
            length = append(child, length, edits.knots[edit, : edits.length[edit]])
            length = append(child, length, parent[edits.last[edit] + 1 :])
            _offer(table, rules, elites, child[:length], False, workspace.scratch)


@helper
def _assemble(parent: Floats, workspace: Workspace, slot: int, child: Floats) -> None:
    """Write out a plan, from right to left."""
    edits, i = workspace.edits, len(parent) - 1
    child[0] = parent[0]
    while i > 0:
        edit = workspace.picks[i, slot]
        if edit < 0:
            child[i + slot - _STRAY] = parent[i]
            i -= 1
        else:
            i, slot = edits.first[edit], slot - growth(edits, edit)
            append(child, i + slot - _STRAY, edits.knots[edit, : edits.length[edit]])


@helper
def _offer(
    table: Table, rules: KnotRules, elites: Elites, child: Floats, finely: bool, scratch: Scratch
) -> None:
    """Polish a whole child, and let it replace the elite of its size if it is better."""
    size = len(child) - 2
    goal = _goal(table, rules, elites, size, finely, False)
    loss = polish(table, rules, Window(table.empty, table.empty), child, goal, scratch)
    if loss < elites.losses[size] or (finely and loss == rules.floor):
        elites.losses[size] = loss
        copy(elites.knots[size], child)


@helper
def _goal(
    table: Table, rules: KnotRules, elites: Elites, size: int, finely: bool, hopeful: bool
) -> Goal:
    known = size
    while known > 0 and elites.losses[known] == np.inf:
        known -= 1
    loss = max(min(elites.losses[known], table.total), rules.floor)
    if finely:
        return Goal(np.inf, np.inf, 1e-12 * loss, 100)
    cutoff = np.inf if hopeful else elites.losses[size] * (1 - 1e-6)
    return Goal(elites.losses[size], cutoff, 0.02 * loss / len(table.x), 15)

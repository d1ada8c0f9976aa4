"""One parent's turn: gather edits, combine the best of them, and offer the children."""

from typing import NamedTuple

import numpy as np

from leanfit.compiled.jit import helper, large_kernel
from leanfit.compiled.lists import Stream, append, integer, uniform
from leanfit.compiled.unroll import LANES
from leanfit.compiled.vectors import copy
from leanfit.core.arrays import Floats, Ints
from leanfit.spline.search.tuned.edits import (
    CUTOFF,
    STEPS,
    TARGET,
    TOLERANCE,
    WIDEST,
    Edits,
    graft,
    growth,
    mutate,
)
from leanfit.spline.search.tuned.polish import Scratch, polish
from leanfit.spline.solvers.messages.moments import Table
from leanfit.spline.solvers.messages.window import KnotRules, Window, exchange

_STRAY = 8  # the most by which a child's size differs from its parent's
_DONORS = 3
_BROOD = 2 * _STRAY + 2  # a child of each size within reach, and the parent


class Elites(NamedTuple):
    """The best knots of each size. Row k holds k knots between the ends of the range."""

    knots: Floats
    losses: Floats


class Workspace(NamedTuple):
    """Working memory for one thread."""

    scratch: Scratch
    edits: Edits
    children: Edits
    """Edits that replace the whole parent."""
    parent: Floats
    messages: Floats
    """The parent's, and then spare ones."""
    gains: Floats
    picks: Ints

    @classmethod
    def sized(cls, table: Table, reach: int) -> "Workspace":
        room = reach + 32
        messages, plans = np.empty((2, 2, room, len(table.empty))), (room, 2 * _STRAY + 1)
        gains, picks = np.empty(plans), np.empty(plans, dtype=np.int64)
        edits = Edits.sized(2 * room + 32, WIDEST), Edits.sized(_BROOD, room)
        return cls(Scratch.sized(table, room), *edits, np.empty(room), messages, gains, picks)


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
    edits, children, messages, born = workspace.edits, workspace.children, workspace.messages[0], 0
    for turn in range(len(sizes)):
        size, finely = sizes[turn], not mutations[turn]
        parent = workspace.parent[: size + 2]
        copy(parent, elites.knots[size])
        loss = exchange(table, Window(table.empty, table.empty), parent, messages)
        count = 0
        if elites.losses[size] < np.inf:
            children.length[born] = append(children.knots[born], 0, parent)
            born += 1
            if not finely:
                count = _gather(table, rules, elites, parent, mutations[turn], workspace, stream)
                polish(table, rules, messages, edits, count, workspace.scratch)
                _plan(workspace, count, len(parent), loss)
                born = _planned_children(elites, parent, loss, born, workspace)
        while born and (not finely or born == _BROOD or turn == len(sizes) - 1):
            _offer(table, rules, elites, len(parent), born, finely, workspace)
            born = _lone_children(elites, parent, count, workspace)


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
    """Fill `workspace.edits` with mutations and grafts. Return how many there are."""
    edits, size, reach = workspace.edits, len(parent) - 2, len(elites.losses) - 1
    count, donors, donor, start = 0, _DONORS, size, 0
    while count < len(edits.loss) and (mutations or donors or start):
        if mutations:
            messages, batch = workspace.messages, workspace.scratch.batch
            mutate(table, rules, parent, messages[0], edits, count, messages[1], batch, stream)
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
            # An edit that loses alone may still win beside others, if there is room for any.
            partial = edits.last[count] - edits.first[count] + 2 * table.degree < size
            _aim(table, rules, elites, rival, False, partial and rival != size, edits.goals[count])
            count += 1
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
def _planned_children(
    elites: Elites, parent: Floats, loss: float, born: int, workspace: Workspace
) -> int:
    """Add each planned child that comes near its rival. Return how many children there are."""
    children, size = workspace.children, len(parent) - 2
    for rival in range(max(size - _STRAY, 0), min(size + _STRAY + 1, len(elites.losses))):
        slot = rival - size + _STRAY
        hope = 0.3 * abs(loss - elites.losses[rival]) if abs(rival - size) == 1 else 0.0
        if loss - workspace.gains[size + 1, slot] < elites.losses[rival] * (1 - 1e-5) + hope:
            _assemble(parent, workspace, slot, children.knots[born])
            children.length[born], born = rival + 2, born + 1
    return born


@helper
def _lone_children(elites: Elites, parent: Floats, count: int, workspace: Workspace) -> int:
    """Make a child of each edit that still wins alone, once. Return how many there are."""
    edits, children, born = workspace.edits, workspace.children, 0
    for edit in range(count):
        rival = elites.losses[len(parent) - 2 + growth(edits, edit)]
        if edits.loss[edit] < rival * (1 - 1e-4) and born < LANES:
            child = children.knots[born]
            length = append(child, 0, parent[: edits.first[edit]])
            length = append(child, length, edits.knots[edit, : edits.length[edit]])
            children.length[born] = append(child, length, parent[edits.last[edit] + 1 :])
            edits.loss[edit], born = np.inf, born + 1
    return born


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
    table: Table,
    rules: KnotRules,
    elites: Elites,
    length: int,
    born: int,
    finely: bool,
    workspace: Workspace,
) -> None:
    """Polish the children whole, and let each replace the elite of its size if it is better."""
    children = workspace.children
    for i in range(born):
        children.first[i], children.last[i] = 0, length - 1
        _aim(table, rules, elites, children.length[i] - 2, finely, False, children.goals[i])
    polish(table, rules, workspace.messages[0], children, born, workspace.scratch)
    for i in range(born):
        size, loss = children.length[i] - 2, children.loss[i]
        if loss < elites.losses[size] or (finely and loss == rules.floor):
            elites.losses[size] = loss
            copy(elites.knots[size], children.knots[i, : size + 2])


@helper
def _aim(
    table: Table,
    rules: KnotRules,
    elites: Elites,
    size: int,
    finely: bool,
    hopeful: bool,
    goal: Floats,
) -> None:
    """Write the goal of a polish whose rival is the elite of this size."""
    known = size
    while known > 0 and elites.losses[known] == np.inf:
        known -= 1
    loss = max(min(elites.losses[known], table.total), rules.floor)
    goal[TARGET] = np.inf if finely else elites.losses[size]
    goal[CUTOFF] = np.inf if hopeful else goal[TARGET] * (1 - 1e-6)
    goal[TOLERANCE], goal[STEPS] = (
        (1e-12 * loss, 100) if finely else (0.05 * loss / len(table.x), 15)
    )

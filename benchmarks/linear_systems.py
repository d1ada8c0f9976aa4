"""The linear peers of a dynamic model: ARX, and the subspace method of the package nfoursid."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.signal import dlsim

from leanfit.core.arrays import Floats

# Given inputs and start values, each with a row per sample, it returns the free run.
Simulation = Callable[[Floats, Floats], Floats]
Peer = Callable[[Floats, Floats], Iterator[Simulation]]

_ORDERS = 10  # no more lags than the fewest start values that a test allows
_STATES, _BLOCK_ROWS = 12, 20
_START = 20
_LONGEST = 5000  # samples for nfoursid, whose memory grows as their square


def chosen(peer: Peer, u: Floats, y: Floats) -> Simulation:
    """Return the order whose fit to the first two thirds best simulates the rest, refitted."""
    end = 2 * len(y) // 3
    u_mean, y_mean = u.mean(axis=0), y.mean(axis=0)
    u, y = u - u_mean, y - y_mean
    with np.errstate(all="ignore"):
        runs = (run(u[end:], y[end : end + _START]) for run in peer(u[:end], y[:end]))
        errors = np.nan_to_num([np.mean((run - y[end:]) ** 2) for run in runs], nan=np.inf)
    best = list(peer(u, y))[int(np.argmin(errors))]
    return lambda u, start: best(u - u_mean, start - y_mean) + y_mean


def arx(u: Floats, y: Floats) -> Iterator[Simulation]:
    """Yield the least-squares ARX model of each order, with the inputs from lag 1."""
    for order in range(1, _ORDERS + 1):
        both = np.hstack([y, u])
        design = np.hstack([both[k : len(y) - order + k] for k in range(order)])
        weights = np.linalg.lstsq(design, y[order:])[0]

        def run(u: Floats, start: Floats, order: int = order, weights: Floats = weights) -> Floats:
            both, outputs = np.hstack([np.zeros((len(u), y.shape[1])), u]), y.shape[1]
            both[: len(start), :outputs] = start
            for t in range(len(start), len(u)):
                both[t, :outputs] = both[t - order : t].ravel() @ weights
            return both[:, :outputs]

        yield run


def subspace(u: Floats, y: Floats) -> Iterator[Simulation]:
    """Yield N4SID's model of each order. Its first states are fitted to the start values."""
    from nfoursid.nfoursid import NFourSID

    u, y = u[:_LONGEST], y[:_LONGEST]
    names = [
        [f"{letter}{i}" for i in range(each.shape[1])]
        for letter, each in zip("yu", (y, u), strict=True)
    ]
    frame = pd.DataFrame(np.hstack([y, u]), columns=names[0] + names[1])
    peer = NFourSID(frame, *names, num_block_rows=min(_BLOCK_ROWS, len(y) // 7))
    peer.subspace_identification()
    for states in range(1, _STATES + 1):
        found = peer.system_identification(rank=states)[0]

        def run(
            u: Floats, start: Floats, system: tuple = (found.a, found.b, found.c, found.d, 1)
        ) -> Floats:
            a, _, c, *_ = system
            free = np.vstack([c @ np.linalg.matrix_power(a, t) for t in range(len(start))])
            forced = dlsim(system, u[: len(start)])[1]
            return dlsim(system, u, x0=np.linalg.lstsq(free, (start - forced).ravel())[0])[1]

        yield run

"""Sharing the work on networks among threads."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from leanfit.core.arrays import Ints

Map = Callable[..., Iterable[Any]]

THREADED = 3e7
"""The work between returns to Python under which threads would mostly wait for the GIL."""


def as_tasks(works: dict[int, float]) -> list[Ints]:
    """Give each heavy size a task of its own, and all the light ones a single task."""
    heavy = [[size] for size, work in works.items() if work > THREADED]
    light = [size for size, work in works.items() if work <= THREADED]
    return [np.array(sizes) for sizes in (*heavy, light) if sizes]

"""Settings for the whole process, which make the command start sooner.

They are for a process that the command owns. The library never applies them.
"""

import atexit
import gc
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any

DEFERRED = frozenset(
    {
        "scipy.stats",  # which scikit-learn imports, and is a quarter of a small fit's time
        *("narwhals", "narwhals.stable", "narwhals.stable.v2"),
        *("numpy.f2py", "numpy.testing"),  # which SciPy's ``from numpy import *`` brings in
        *("pandas.api.typing", "pandas.testing", "scipy.spatial.transform", "asyncio", "yaml"),
        *("numba.experimental", "numba.typed"),
    }
)
"""Modules that a dependency imports whole, and that a fit seldom or never uses."""


def tune_process() -> None:
    """Spare the process the work that a short run does not need."""
    # Walking the libraries' objects, as they are imported and at exit, costs 0.3 s a run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Fits keep BLAS to one thread. Its others would only spin as they start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.meta_path.insert(0, Deferrer(DEFERRED))


def on_one_stack(work: Callable[[], int]) -> int:
    """Call `work` from a frame so large that all deeper ones fit in the memory that it comes with.

    CPython keeps frames in blocks of 16 kB, and frees one as soon as it is empty. A loop that calls
    across a block's end then makes two system calls each time, which cost some imports 0.1 s.
    """

    def call() -> int:
        return work()

    call.__code__ = call.__code__.replace(co_stacksize=2**16)
    return call()


class Deferrer:
    """An import hook under which some modules run only when a name in them is first used.

    Unlike under `importlib.util.LazyLoader`, a second import does not count as a use.
    """

    def __init__(self, names: frozenset[str]) -> None:
        self._names, self._lock = names, threading.RLock()
        self._waiting: dict[str, tuple[ModuleType, dict[str, Any]]] = {}

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in self._names else None
        if spec:
            spec.loader_state, spec.loader = spec.loader, self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python."""

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = module.__spec__.loader_state
        module.__getattr__ = partial(self._look_up, module)
        # Without its path, a package is also run before any module inside it.
        hidden = {"__path__": vars(module).pop("__path__")} if "__path__" in vars(module) else {}
        self._waiting[module.__name__] = module, hidden
        for name in self._names:
            parent, _, last = name.rpartition(".")
            if parent == module.__name__ and (spec := self.find_spec(name, hidden["__path__"])):
                sys.modules[name] = vars(module)[last] = module_from_spec(spec)
                self.exec_module(sys.modules[name])

    def _look_up(self, module: Any, name: str) -> Any:
        before = module.__getattr__
        self._run(module.__name__)
        if name in vars(module) or module.__getattr__ is not before:
            return getattr(module, name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    def _run(self, name: str) -> None:
        with self._lock:
            if name in self._waiting:
                self._run(name.rpartition(".")[0])
            if name in self._waiting:  # still, after its parent has run
                module, hidden = self._waiting.pop(name)
                vars(module).update(hidden)
                vars(module)["__loader__"].exec_module(module)

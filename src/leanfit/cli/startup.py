"""Settings for the whole process, which make the command start sooner.

They are for a process that the command owns. The library never applies them.
"""

import atexit
import gc
import os
import sys
import threading
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

DEFERRED = frozenset(
    {
        "scipy.stats",  # which scikit-learn imports, and is a third of a small fit's time
        "numpy.f2py",  # which SciPy's ``from numpy import *`` brings in
        "numpy.testing",
        "asyncio",
        "yaml",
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


class Deferrer:
    """An import hook under which some modules run only when a name in them is first used."""

    def __init__(self, names: frozenset[str]) -> None:
        self._names = names

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in self._names else None
        if spec and spec.loader:
            spec.loader = _DeferredLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _DeferredLoader:
    """Unlike under `importlib.util.LazyLoader`, a second import does not count as a use."""

    def __init__(self, loader: Any) -> None:
        self._loader, self._lock, self._started = loader, threading.RLock(), False
        self.create_module = loader.create_module

    def exec_module(self, module: ModuleType) -> None:
        names = vars(module)
        names["__loader__"] = names["__spec__"].loader = self._loader
        # Without its path, a package is also run before any module inside it.
        path = {"__path__": names.pop("__path__")} if "__path__" in names else {}

        def load(name: str) -> Any:
            with self._lock:
                if not self._started:
                    self._started = True
                    names.update(path)
                    self._loader.exec_module(module)
            if name in names:
                return names[name]
            if names["__getattr__"] is not load:
                return names["__getattr__"](name)
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        names["__getattr__"] = load

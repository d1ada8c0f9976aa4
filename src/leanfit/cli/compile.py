"""``leanfit compile``."""

import contextlib
import io
import time
import warnings
from collections.abc import Callable

from leanfit.cli.console import notice, show
from leanfit.core.registry import KINDS


def compile_kernels(*commands: str, n_jobs: int = -1) -> None:
    """Compile ahead of time all that fits would compile on first use.

    Run this while building an image, or once before a cluster's jobs start. The code serves
    only the same kind of processor, and goes to NUMBA_CACHE_DIR if that is set.

    Parameters
    ----------
    commands
        Compile only for these commands, such as spline. By default, for all.
    n_jobs
        Processes; -1 uses every core.
    """
    from joblib import Parallel, delayed

    from leanfit.compiled.cache import writable_folder

    kinds = {kind.command or kind.name: kind for kind in KINDS.values()}
    if unknown := [name for name in commands if name not in kinds]:
        raise ValueError(f"There is nothing called {unknown[0]!r}. Choose from {', '.join(kinds)}.")
    if not n_jobs:
        raise ValueError("--n-jobs must be a number of processes, or -1 for all, not 0.")
    jobs = {
        f"{name}, {part}": job
        for name in commands or kinds
        for part, job in kinds[name].warm_ups().items()
    }
    folder, start = writable_folder(), time.monotonic()
    workers = Parallel(n_jobs, batch_size=1, return_as="generator_unordered")
    for count, name in enumerate(workers(delayed(_run)(*each) for each in jobs.items()), 1):
        notice(f"compiled {count} of {len(jobs)}: {name}")
    show(f"The compiled code is in {folder}, after {time.monotonic() - start:.0f} s.")


def _run(name: str, job: Callable[[], object]) -> str:
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
        job()
    return name

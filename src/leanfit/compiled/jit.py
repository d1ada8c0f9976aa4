"""The one place that sets numba's options."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from leanfit.compiled import pipeline
from leanfit.compiled.cache import Cache

Function = TypeVar("Function", bound=Callable[..., Any])

# Not fastmath=True, which would assume away the infinities that mark a refused candidate.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
    "pipeline_class": pipeline.Compiler,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _kernel(function)


def large_kernel(function: Function) -> Function:
    """Compile a `kernel` that has dozens of helpers, with less optimisation.

    Code that is mostly branches and `unrolled` arithmetic runs as fast, and compiles much sooner.
    A short loop of fixed length is not unrolled, which can halve the speed of a loop around it.
    """
    return _kernel(function, pipeline_class=pipeline.LargeCompiler)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It may not allocate or return arrays.

    Leaving out the Python wrapper shortens compilation, and leaving out reference counting
    keeps threads from contending for the arrays that they share.
    """
    return _helper(function)


def allocating(function: Function) -> Function:
    """Compile a `helper` that does allocate or return arrays, at the cost of counting them."""
    return _helper(function, _nrt=True)


def inlined(function: Function) -> Function:
    """Compile a `helper` that is so small and hot that it belongs inside its callers."""
    return _helper(function, forceinline=True)


def reduction(function: Function) -> Function:
    """Compile a `helper` whose sums may be reordered, so that they vectorise."""
    return _helper(function, fastmath={"contract", "nsz", "arcp", "reassoc"})


def _kernel(function: Function, **options: Any) -> Any:
    compiled: Any = numba.njit(function, **(_OPTIONS | options))
    compiled._cache = Cache(compiled)
    return compiled


def _helper(function: Function, **options: Any) -> Any:
    bare: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True}
    compiled: Any = numba.njit(function, **(_OPTIONS | bare | options))
    if compiled is not function:  # else NUMBA_DISABLE_JIT is set
        # Left to itself, numba compiles a function again for each integer constant passed to it.
        resolve = compiled.get_call_template
        compiled.get_call_template = lambda kinds, names: resolve(
            tuple(map(numba.types.unliteral, kinds)), names
        )
    return compiled

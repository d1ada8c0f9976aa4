"""The one place that sets numba's options and decides where compiled code is cached."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching

from leanfit.compiled import linking

Function = TypeVar("Function", bound=Callable[..., Any])

# Not fastmath=True, which would assume away the infinities that mark a refused candidate.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
    "pipeline_class": linking.Compiler,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    compiled: Any = numba.njit(function, **_OPTIONS)
    with contextlib.suppress(RuntimeError):  # no writable folder: compile in every process
        compiled._cache = _Cache(function)
    return compiled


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


class _Cache(caching.FunctionCache):
    """A cache that notices changes to a kernel's callees and explains the wait for a miss.

    numba watches only the kernel's own file, so this stamps the entry with the whole family.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba compares its version before it unpickles an index, which may name classes now gone.
        self._cache_file._version += _stamp(_family(function))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = super().load_overload(sig, target_context)
        if compiled is None:
            _announce_compilation()
        return compiled


def _family(function: Callable[..., Any]) -> str:
    return function.__module__.split(".")[1]


@functools.cache
def _stamp(family: str) -> str:
    """Hash every source file whose functions or constants this family's kernels could use."""
    here = Path(__file__)
    families = {family, "rbf"} if family == "narx" else {family}
    folders = [here.parent, *(here.parent.with_name(name) for name in families)]
    paths = sorted(path for folder in folders for path in folder.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()


@functools.cache
def _announce_compilation() -> None:
    print(
        "leanfit: compiling for this machine, which takes some seconds. Later runs reuse it.",
        file=sys.stderr,
    )

"""Machine code on disk, in a form that cannot go stale or be half written.

An entry is one file, named by a hash of all that its code was made from, and opening with a
checksum of that name and the content. So there is no index to disagree with and no lock to take,
and any file that is not exactly the right one is a miss.

numba's own cache watches only the kernel's file, and trusts an index that it writes before the
code: after a failed or concurrent write it runs another signature's code, or an older one.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
import tempfile
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import binding
from numba.core import caching, compiler, config, serialize
from numba.core.runtime import _nrt_python  # type: ignore[attr-defined]
from numba.core.runtime.nrt import rtsys
from numba.misc.appdirs import user_cache_dir

from leanfit.compiled.fingerprint import fingerprint
from leanfit.io import files

_SETTINGS = "BOUNDSCHECK DEBUGINFO_DEFAULT LOOP_VECTORIZE OPT SLP_VECTORIZE USING_SVML"
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_MOST_ENTRIES = 1000  # several versions of every kernel, in some 100 MB

_compiled_from: dict[Any, str] = {}
"""For each kernel that this process has compiled, its fingerprint when it first did."""


class Cache(caching.NullCache):
    """One kernel's entries. numba calls `load_overload`, and after a miss `save_overload`."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        _link_allocator()
        name = self._name(sig, target_context)
        for folder in _folders():
            with contextlib.suppress(Exception):  # whatever is amiss, compiling mends it
                return compiler.CompileResult._rebuild(target_context, *_read(folder / name))
        rtsys.initialize(target_context)
        _compiled_from.setdefault(self._kernel, fingerprint(self._kernel))
        _say("compiling for this machine, which takes some seconds. Later runs reuse it.")
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        # Neither an address in this process, nor a helper compiled before a constant was patched.
        patched = any(fingerprint(kernel) != first for kernel, first in _compiled_from.items())
        if cres.library.has_dynamic_globals or patched:
            return
        name, content = self._name(sig, cres.target_context), serialize.dumps(cres._reduce())
        for folder in _folders():
            with contextlib.suppress(OSError):
                _write(folder / name, content)
                return
        _say(f"cannot keep compiled code in {_folders()[-1]}. Set NUMBA_CACHE_DIR to a folder.")

    def _name(self, signature: Any, context: Any) -> str:
        function = self._kernel.py_func
        versions = [sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__]
        settings = [getattr(config, name) for name in _SETTINGS.split()]
        source = [function.__module__, function.__qualname__, self._kernel, signature]
        key = fingerprint([source, versions, settings, context.codegen().magic_tuple()])
        return f"{function.__name__}-{key[:32]}.kernel"


@functools.cache
def _link_allocator() -> None:
    """Name numba's allocator to LLVM. `rtsys.initialize` also compiles what our code has in it."""
    for name, address in _nrt_python.c_helpers.items():
        binding.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


def writable_folder() -> Path:
    """Return the folder that new entries go to, or refuse if none takes them."""
    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    raise ValueError(f"Cannot keep compiled code in {folder}. Set NUMBA_CACHE_DIR to a folder.")


def _folders() -> list[Path]:
    """Return where entries are looked for. They are written to the first that takes them."""
    if chosen := config.CACHE_DIR:  # type: ignore[attr-defined]
        return [Path(chosen, "leanfit")]
    return [Path(__file__).with_name("__pycache__"), Path(user_cache_dir("leanfit", False))]


def _read(path: Path) -> Any:
    data = path.read_bytes() if path.is_file() else b""  # reading a pipe could wait for ever
    content = data[_CHECKSUM_BYTES:]
    if data[:_CHECKSUM_BYTES] != _checksum(path, content):
        raise ValueError(f"{path} is missing or damaged.")
    return pickle.loads(content)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(path) as draft:
        draft.write(_checksum(path, content) + content)
    with contextlib.suppress(OSError):  # another process may be clearing the same files
        entries = sorted(path.parent.glob("*.kernel"), key=lambda entry: entry.lstat().st_mtime)
        for entry in entries[:-_MOST_ENTRIES]:
            entry.unlink()


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


@functools.cache
def _say(message: str) -> None:
    """Tell the user once, if there is a way to."""
    with contextlib.suppress(AttributeError, OSError, ValueError):  # None, full or closed
        sys.stderr.write(f"leanfit: {message}\n")

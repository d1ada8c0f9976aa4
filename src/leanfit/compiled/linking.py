"""Optimise each kernel once, together with all of its helpers.

Left to itself, numba optimises every function with all that it calls, and makes machine code of
the result. A helper five calls deep is thus compiled six times, and only the last is ever run.
"""

import secrets
from collections.abc import Callable
from typing import Any

from llvmlite.binding import Linkage
from numba.core import codegen, compiler


class _HelperLibrary(codegen.JITCodeLibrary):
    """Hands its code to callers as it is, and leaves nothing to make machine code of."""

    def _optimize_final_module(self) -> None:
        _relink(self._final_module, Linkage.external, Linkage.linkonce_odr)
        self._shared_module = self._final_module.clone()
        _relink(self._final_module, Linkage.linkonce_odr, Linkage.available_externally)


class _KernelLibrary(codegen.JITCodeLibrary):
    """Makes its helpers private, so that LLVM may inline them or drop their unused arguments."""

    def _optimize_final_module(self) -> None:
        _relink(self._final_module, Linkage.linkonce_odr, Linkage.internal)
        super()._optimize_final_module()


class Compiler(compiler.Compiler):
    """numba's usual pipeline, writing into one of the libraries above."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        library = _HelperLibrary if state.flags.no_cpython_wrapper else _KernelLibrary
        state.library = library(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        return super().compile_extra(function)

    def _compile_bytecode(self) -> Any:
        # numba tells like-named symbols apart by a count, which starts anew in each process. Two
        # cached kernels could then share a symbol, and one that calls both would get only one.
        self.state.func_id.unique_id = secrets.randbits(63)
        return super()._compile_bytecode()


def _relink(module: Any, old: Linkage, new: Linkage) -> None:
    for function in module.functions:
        if function.linkage == old and not function.is_declaration:
            function.linkage = new

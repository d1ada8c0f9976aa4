"""Optimise each kernel once, together with all of its helpers.

Left to itself, numba optimises every function with all that it calls, and makes machine code of
the result. A helper five calls deep is thus compiled six times, and only the last is ever run.
"""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from llvmlite import binding as llvm
from llvmlite.binding import Linkage
from numba.core import codegen

_WRAPPER = "_ZN7cpython"  # begins the name of the function through which Python calls a kernel
_SHORT = 20  # basic blocks


class _Library(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Put each function's variables in registers, once for all the kernels that call it."""
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_dead_code_elimination_pass()
        passes.add_simplify_cfg_pass()
        passes.add_refprune_pass()
        passes.run(module, self._codegen._pass_builder())


class HelperLibrary(_Library):
    """Keeps a function's code as it is for its callers, and makes no machine code of it."""

    @property
    def codegen(self) -> Any:
        return _NoEngine(self._codegen)

    def finalize(self) -> None:
        _relink(self._final_module.functions, Linkage.external, Linkage.linkonce_odr)
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _get_module_for_linking(self) -> Any:
        module = self._final_module.clone()
        _link(module, self._linking_libraries)
        return module


class KernelLibrary(_Library):
    """Makes its helpers private, so that LLVM may inline them or drop their unused arguments."""

    def finalize(self) -> None:
        own = {variable.name for variable in self._final_module.global_variables}
        _link(self._final_module, self._linking_libraries)
        self._linking_libraries = []
        _relink(self._final_module.functions, Linkage.linkonce_odr, Linkage.internal)
        linked = [each for each in self._final_module.global_variables if each.name not in own]
        _relink(linked, Linkage.common, Linkage.internal)
        for function in self._final_module.functions:
            if function.name.startswith(_WRAPPER):  # it only calls Python's functions, one by one
                _mark(function, "noinline", "optnone")
        super().finalize()


class LargeKernelLibrary(KernelLibrary):
    """Optimises lightly: loops are vectorised, but neither unrolled nor interleaved.

    Long helpers stay apart, since LLVM would optimise one again inside each of its callers.
    """

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            long = sum(1 for _ in function.blocks) > _SHORT
            if long and not any(b"alwaysinline" in each for each in function.attributes):
                _mark(function, "noinline")
        options = llvm.create_pipeline_tuning_options(speed_level=1)
        options.loop_vectorization = True
        options.loop_unrolling = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _NoEngine:
    """numba's code generator, for a function that is not in its execution engine."""

    def __init__(self, generator: Any) -> None:
        self._generator = generator

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)

    def set_env(self, name: str, environment: Any) -> None:
        """Do nothing: only code that touches Python's objects reads its environment."""


def _link(module: Any, libraries: list[Any]) -> None:
    """Link in libraries and all that they call, each once and before its callees."""
    for library in reversed(list(_callees_first(libraries, set()))):
        lazy = isinstance(library, HelperLibrary)
        module.link_in(library._final_module if lazy else library._get_module_for_linking(), True)


def _callees_first(libraries: list[Any], seen: set[Any]) -> Iterator[Any]:
    for library in libraries:
        if library not in seen:
            seen.add(library)
            if isinstance(library, HelperLibrary):
                yield from _callees_first(library._linking_libraries, seen)
            yield library


def _mark(function: Any, *attributes: str) -> None:
    for attribute in attributes if _can_mark() else ():
        function.add_function_attribute(attribute)


@functools.cache
def _can_mark() -> bool:
    """Older llvmlite puts a function's attribute on its result, which LLVM then refuses."""
    module = llvm.parse_assembly("declare i32 @probe()")
    module.get_function("probe").add_function_attribute("noinline")
    return "noinline i32" not in str(module)


def _relink(symbols: Iterable[Any], old: Linkage, new: Linkage) -> None:
    for symbol in symbols:
        if symbol.linkage == old and not symbol.is_declaration:
            symbol.linkage = new

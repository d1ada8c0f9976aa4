"""numba's compiler, with our libraries and our lowering in place of its own."""

import contextlib
import gc
import inspect
import secrets
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from numba.core import compiler, errors, ir, types
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import InlineOverloads, NativeLowering, NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

from leanfit.compiled import primitives
from leanfit.compiled.borrowing import Lowering
from leanfit.compiled.linking import HelperLibrary, KernelLibrary, LargeKernelLibrary

_LEAVES = frozenset({str, int, ir.Loc, type(None)})


class Compiler(compiler.Compiler):
    """Compiles a kernel or a helper. numba holds its global lock meanwhile."""

    kernel_library = KernelLibrary

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state, generator = self.state, self.state.targetctx.codegen()
        library = HelperLibrary if state.flags.no_cpython_wrapper else self.kernel_library
        state.library = library(generator, function.__qualname__)
        state.library.enable_object_caching()
        typing = state.typingctx
        with (
            _collector_paused(),
            _replacing(generator, "create_library", partial(_create_library, generator)),
            _replacing(typing, "resolve_function_type", partial(_resolve, state, {})),
            _replacing(ir.Inst, "_rec_list_vars", _variables_in),
            _replacing(errors.termcolor(), "errmsg", str),  # it colours even errors that it catches
        ):
            return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        # One fuses expressions of whole arrays, and LLVM does the other's work.
        idle: list[type] = [NopythonRewrites, InlineOverloads]
        if not any(map(inspect.iscode, self.state.func_id.code.co_consts)):
            idle.append(InlineClosureLikes)
        pipeline.passes = [
            (Lowering if step is NativeLowering else step, name)
            for step, name in pipeline.passes
            if step not in idle
        ]
        pipeline.finalize()
        return [pipeline]

    def _compile_bytecode(self) -> Any:
        # numba tells like-named symbols apart by a count, which starts anew in each process. Two
        # cached kernels could then share a symbol, and one that calls both would get only one.
        self.state.func_id.unique_id = secrets.randbits(63)
        return super()._compile_bytecode()


class LargeCompiler(Compiler):
    """Compiles a kernel that is optimised lightly."""

    kernel_library = LargeKernelLibrary


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes millions of objects, and walking them took an eighth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():  # age them all at once, without a walk for each age
                gc.freeze()
                gc.unfreeze()
            gc.enable()


@contextlib.contextmanager
def _replacing(owner: Any, method: str, by: Callable[..., Any]) -> Iterator[None]:
    """Replace one object's method for a while. Others who use numba get it back as it was."""
    before = getattr(owner, method)
    setattr(owner, method, by)
    try:
        yield
    finally:
        setattr(owner, method, before)


def _create_library(generator: Any, name: str) -> Any:
    """Treat numba's own functions, such as `np.empty`, as helpers if Python cannot call them."""
    flags = ConfigStack.top_or_none()
    if flags and flags.no_cpython_wrapper and not flags.no_compile:  # which marks a C callback
        return HelperLibrary(generator, name)
    return type(generator).create_library(generator, name)


def _resolve(state: Any, known: dict[Any, Any], func: Any, args: Any, kws: Any) -> Any:
    """Work out the type of each operation, such as indexing a vector, once in a function.

    One that numba does not have to compile is the same under any options, so that is done once.
    """
    context = state.typingctx
    resolve = type(context).resolve_function_type
    if kws or not isinstance(func, types.Function):
        return resolve(context, func, args, kws)
    ours = context.callstack and context.callstack[0].func_id is state.func_id  # else numba's own
    if ours and (call := primitives.signature_of(func.typing_key, args)):
        return call
    key, everywhere = (func, *args), _known_everywhere(context)
    if key not in known:
        known[key] = call = everywhere.get(key) or resolve(context, func, args, kws)
        if call and vars(func)["_impl_keys"].get(call.args) is func.typing_key:
            everywhere[key] = call
    return known[key]


@cache
def _known_everywhere(_context: Any) -> dict[Any, Any]:
    return {}


def _variables_in(_: Any, value: Any) -> list[Any]:
    """List the variables within part of an instruction, without numba's call for each leaf."""
    found, waiting = [], [value]
    while waiting:
        value = waiting.pop()
        if type(value) in _LEAVES:
            continue
        if isinstance(value, ir.Var):
            found.append(value)
        elif isinstance(value, ir.Inst):
            found += value.list_vars()
        elif isinstance(value, dict):
            waiting += reversed(value.values())
        elif isinstance(value, (list, tuple)):
            waiting += reversed(value)
    return found

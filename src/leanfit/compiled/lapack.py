"""SciPy's BLAS and LAPACK routines, for kernels to call without Python or the GIL.

A routine takes one tuple: its Fortran arguments, less LAPACK's final `info`, which it returns.
Fortran sees a contiguous matrix as its transpose.

SciPy may be built with integers of 32 bits or of 64. Every integer is passed by address, and
numba's targets are all little-endian, so a 64-bit cell serves both. An array of integers would not.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import get_cython_function_address, intrinsic

Routine = Callable[[tuple[Any, ...]], int]

UPPER, PLAIN, TRANSPOSED = np.frombuffer(b"UNT", np.uint8)


def _bind(library: str, name: str) -> Routine:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    make = _interpreted if numba.config.DISABLE_JIT else _compiled  # type: ignore[attr-defined]
    return make(f"leanfit_{name}", address, library == "lapack")


def _compiled(symbol: str, address: int, has_info: bool) -> Any:
    # Addresses differ from one process to the next, so cached code must call by name.
    binding.add_symbol(symbol, address)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def pointer(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if kind != types.uint8 and isinstance(kind, types.Integer):
                value = context.cast(builder, value, kind, types.int64)
            return cgutils.alloca_once_value(builder, value)

        info = pointer(types.int64, context.get_constant(types.int64, 0))
        values = cgutils.unpack_tuple(builder, arguments[0])
        pointers = [*map(pointer, signature.args[0], values), *[info] * has_info]
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        function = cgutils.get_or_insert_function(builder.module, shape, symbol)
        builder.call(function, [builder.bitcast(each, cgutils.voidptr_t) for each in pointers])
        return context.cast(builder, builder.load(info), types.int64, types.int32)

    return intrinsic(lambda context, arguments: (types.int32(arguments), emit))


def _interpreted(symbol: str, address: int, has_info: bool) -> Routine:
    def call(arguments: tuple[Any, ...]) -> int:
        info = np.zeros(1, np.int64)
        arrays = [np.asarray(each, np.int64 if type(each) is int else None) for each in arguments]
        ctypes.CFUNCTYPE(None)(address)(*(each.ctypes for each in arrays + [info] * has_info))
        return int(info.astype(np.int32)[0])

    return call


dtrsv = _bind("blas", "dtrsv")
dpotrf, dtrtri = (_bind("lapack", name) for name in ("dpotrf", "dtrtri"))

"""Explicit SIMD: a short run of floats that a kernel holds in registers.

LLVM vectorises only an innermost loop, behind checks and with a scalar tail, which cost more than
a short loop's work. Lanes have neither, so an array must be padded to a multiple of `width`.
They do arithmetic with each other and with numbers. Without the compiler they are short arrays.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model
from numpy.lib.stride_tricks import as_strided

from leanfit.compiled.jit import Function, allocating

Lanes = Any

_GIVEN = vars(config)["CPU_FEATURES"]
_FEATURES = codegen.get_host_cpu_features() if _GIVEN is None else _GIVEN
_BYTES = 128 if "+avx512f" in _FEATURES else 64  # two registers
_LINE = 64  # bytes of a cache line
_FLAGS = ("contract", "nsz")
_INSTRUCTIONS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
_DEGREES = {32: 6, 64: 11}  # by bits: where exp's series on ±ln 2 / 2 has reached round-off


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")

    def vector(self) -> Any:
        single = self.dtype == types.float32
        element = ir.FloatType() if single else ir.DoubleType()
        return ir.VectorType(element, 8 * _BYTES // self.dtype.bitwidth)

    def spread(self, context: Any, builder: Any, kind: Any, value: Any) -> Any:
        """Return lanes as they are, and a number in every lane."""
        if kind == self:
            return value
        number, zeros = context.cast(builder, value, kind, self.dtype), self.vector()(None)
        first = builder.insert_element(zeros, number, cgutils.int32_t(0))
        return _shuffle(builder, first, [0] * self.vector().count)

    def arithmetic(self, name: str, context: Any, builder: Any, call: Any, values: Any) -> Any:
        pair = (
            self.spread(context, builder, *each) for each in zip(call.args, values, strict=True)
        )
        return getattr(builder, name)(*pair, flags=_FLAGS)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, kind.vector())


def _declare(function: Any, result: Callable[..., Any]) -> None:
    """Tell numba the type that a function returns, given those of its arguments."""

    class Typing(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, kinds: tuple[Any, ...], _keywords: Any) -> Any:
            kind = result(*(kinds := tuple(map(types.unliteral, kinds))))
            return None if kind is None else signature(kind, *kinds)

    infer_global(function, types.Function(Typing))


def _compiled(result: Callable[..., Any], emit: Any) -> Callable[[Function], Function]:
    """Return a decorator that has kernels run `emit`'s code in a function's place."""

    def register(function: Function) -> Function:
        _declare(function, result)
        lower_builtin(function, types.VarArg(types.Any))(emit)
        return function

    return register


def _define_operators() -> None:
    def result(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, _LanesType)), None)

    for name, instruction in _INSTRUCTIONS.items():

        def emit(
            context: Any, builder: Any, call: Any, values: Any, name: str = instruction
        ) -> Any:
            return call.return_type.arithmetic(name, context, builder, call, values)

        for function in getattr(operator, name), getattr(operator, f"i{name}"):
            _declare(function, result)
            lower_builtin(function, _LanesType, _LanesType)(emit)
            lower_builtin(function, _LanesType, types.Number)(emit)
            lower_builtin(function, types.Number, _LanesType)(emit)


def _shuffle(builder: Any, vector: Any, places: Any) -> Any:
    return builder.shuffle_vector(
        vector, vector, ir.VectorType(cgutils.int32_t, len(places))(places)
    )


def _address(context: Any, builder: Any, call: Any, values: Any) -> Any:
    start = context.make_array(call.args[0])(context, builder, values[0]).data
    vector = _LanesType(call.args[0].dtype).vector()
    return builder.bitcast(builder.gep(start, [values[1]]), vector.as_pointer())


def _emit_width(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return cgutils.intp_t(_LanesType(call.args[0].dtype).vector().count)


def _emit_full(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return call.return_type.spread(context, builder, call.args[1], values[1])


def _emit_load(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, call, values), align=4)


def _emit_store(context: Any, builder: Any, call: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, call, values), align=4)
    return context.get_dummy_value()


def _emit_total(context: Any, builder: Any, call: Any, values: Any) -> Any:
    vector = values[0]
    while half := vector.type.count // 2:
        halves = (_shuffle(builder, vector, list(range(at, at + half))) for at in (0, half))
        vector = builder.fadd(*halves, flags=_FLAGS)
    number = builder.extract_element(vector, cgutils.int32_t(0))
    return context.cast(builder, number, call.args[0].dtype, types.float64)


def _emit_clip(context: Any, builder: Any, call: Any, values: Any) -> Any:
    vector = values[0]
    for comparison, kind, value in zip("><", call.args[1:], values[1:], strict=True):
        bound = call.return_type.spread(context, builder, kind, value)
        vector = builder.select(builder.fcmp_ordered(comparison, vector, bound), vector, bound)
    return vector


def _emit_exp(context: Any, builder: Any, call: Any, values: Any) -> Any:
    """Split x into k·ln 2 + r, sum the series of r, and add k to the result's exponent."""
    vector, bits = values[0].type, call.return_type.dtype.bitwidth
    words, mantissa = ir.VectorType(ir.IntType(bits), vector.count), np.finfo(f"f{bits // 8}").nmant

    def each(value: Any) -> Any:
        return vector([value] * vector.count) if isinstance(value, float) else value

    def fma(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, each(b), flags=_FLAGS), each(c), flags=_FLAGS)

    rounder = 1.5 * 2.0**mantissa  # adding it leaves the nearest whole number in the lowest bits
    rounded = fma(values[0], 1 / math.log(2), rounder)
    power = fma(builder.fsub(rounded, each(rounder)), -math.log(2), values[0])
    terms = [1 / math.factorial(k) for k in range(_DEGREES[bits] + 1)]
    while len(terms) > 1:  # Estrin's scheme, whose chain of operations is shorter than Horner's
        pairs = [fma(power, high, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms, power = pairs + terms[2 * len(pairs) :], builder.fmul(power, power)
    exponent = builder.shl(builder.bitcast(rounded, words), words([mantissa] * vector.count))
    return builder.bitcast(builder.add(builder.bitcast(terms[0], words), exponent), vector)


def _of(array: Any, *_: Any) -> Any:
    return _LanesType(array.dtype)


_define_operators()


@_compiled(lambda array: types.intp, _emit_width)
def width(array: Any) -> int:
    """Return how many of an array's items fill the lanes."""
    return int(_BYTES // array.itemsize)


@_compiled(_of, _emit_full)
def full(array: Any, value: float) -> Lanes:
    """Return lanes of an array's type that all hold one value."""
    return np.full(width(array), value, array.dtype)


@_compiled(_of, _emit_load)
def load(row: Any, start: int) -> Lanes:
    """Return the items of a contiguous row from `start` on. No bounds are checked."""
    return as_strided(row[start:], (width(row),)).copy()


@_compiled(lambda *_: types.none, _emit_store)
def store(row: Any, start: int, lanes: Lanes) -> None:
    """Write lanes to a contiguous row from `start` on. No bounds are checked."""
    as_strided(row[start:], (width(row),))[:] = lanes


@_compiled(lambda lanes: types.float64, _emit_total)
def total(lanes: Lanes) -> float:
    """Return the sum of the lanes."""
    return float(lanes.sum())


@_compiled(_of, _emit_clip)
def clip(lanes: Lanes, low: float, high: float) -> Lanes:
    """Return the lanes within bounds. NaN becomes `low`."""
    return np.fmin(np.fmax(lanes, low), high)


@_compiled(_of, _emit_exp)
def exp(lanes: Lanes) -> Lanes:
    """Return the exponentials of lanes that lie within ±80."""
    return np.exp(lanes)


def zeros(rows: int, columns: int, like: Any) -> Any:
    """Return a matrix of the type of `like`, with each row padded and starting a cache line."""
    padded = -(-columns // width(like)) * width(like)
    spare = np.zeros(rows * padded + _LINE, like.dtype)
    first = -np.int64(spare.ctypes.data) % _LINE // like.itemsize
    return spare[first : first + rows * padded].reshape(rows, padded)


workspace = allocating(zeros)
"""`zeros`, for kernels."""

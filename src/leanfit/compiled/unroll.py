"""Turn small-matrix arithmetic, written with Python loops and lists, into straight-line code.

A span's matrices have a dozen entries, so looping over them in memory would cost several times
the arithmetic. `unrolled` instead runs the Python function once, at compile time, on values that
emit an instruction for each operation. The same function still runs on plain floats.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin

from leanfit.compiled.jit import Function
from leanfit.core.arrays import Floats

LANES = 8
"""The floats on which one instruction works. A narrower processor takes several for it."""

_DOUBLE = ir.DoubleType()
_VECTOR = ir.VectorType(_DOUBLE, LANES)
_MOST_CASES = 6


def unrolled(function: Function) -> Function:
    """Let kernels call `function`, with its loops unrolled for the lengths of its tuples.

    It may take floats, tuples of floats, rows of floats, and one integer below 6, for each value
    of which it is unrolled apart. It returns floats, tuples of them, or None, and may not branch
    on a float.

    Given arrays of shape (n, `LANES`) for its rows, it works on all their columns at once, by
    vector instructions. Its other arguments then only steer it, and it returns None.
    """

    class Typing(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, kinds: tuple[Any, ...], _keywords: Any) -> Any:
            kinds = tuple(map(types.unliteral, kinds))
            return signature(numba.typeof(function(*map(_example, kinds))), *kinds)

    def lower(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        def emit(case: int) -> Any:
            pairs = zip(call.args, arguments, strict=True)
            result = function(*(_wrap(context, builder, *pair, case) for pair in pairs))
            return _unwrap(context, builder, call.return_type, result)

        for kind, argument in zip(call.args, arguments, strict=True):
            if isinstance(kind, types.Integer):
                return _switch(builder, argument, emit)
        return emit(0)

    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(lower)
    return function


def lanes(*shape: int) -> Floats:
    """Return zeros of shape (*shape, `LANES`), aligned so that no vector straddles a cache line."""
    memory = np.zeros((prod(shape) + 1) * LANES)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start - LANES].reshape(*shape, LANES)


def reciprocal(value: Any) -> Any:
    """Return 1 / value, or 0 unless the value is positive."""
    if not isinstance(value, _Value):
        return 1.0 / np.where(value > 0, value, np.inf)
    builder, zero = value.builder, _code(0.0, value.code.type)
    positive = builder.fcmp_ordered(">", value.code, zero)
    return _Value(builder, builder.select(positive, (1.0 / value).code, zero))


class _Value:
    """A float that is not known until run time. Known zeros and ones cost no instruction."""

    def __init__(self, builder: Any, code: Any) -> None:
        self.builder, self.code = builder, code

    def _emit(self, operation: str, other: Any) -> "_Value":
        operands = self.code, _code(other, self.code.type)
        return _Value(
            self.builder, getattr(self.builder, operation)(*operands, flags=("contract", "nsz"))
        )

    def __add__(self, other: Any) -> "_Value":
        return self if other == 0 else self._emit("fadd", other)

    def __sub__(self, other: Any) -> "_Value":
        return self if other == 0 else self._emit("fsub", other)

    def __mul__(self, other: Any) -> Any:
        return 0.0 if other == 0 else self if other == 1 else self._emit("fmul", other)

    def __rtruediv__(self, other: Any) -> "_Value":
        return _Value(self.builder, self.builder.fdiv(_code(other, self.code.type), self.code))

    def __rsub__(self, other: Any) -> "_Value":
        return self * -1.0 + other

    __radd__, __rmul__ = __add__, __mul__


@dataclass(frozen=True)
class _Row:
    """An array of floats or of vectors, indexed by integers that are known at compile time."""

    builder: Any
    start: Any
    stride: Any
    kind: Any

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return replace(self, start=self._address(index.start))
        return _Value(self.builder, self.builder.load(self._address(index), align=8))

    def __setitem__(self, index: int, value: Any) -> None:
        self.builder.store(_code(value, self.kind), self._address(index), align=8)

    def _address(self, index: int) -> Any:
        offset = self.builder.mul(self.stride, self.stride.type(index))
        start = self.builder.bitcast(self.start, cgutils.voidptr_t)
        return self.builder.bitcast(self.builder.gep(start, [offset]), self.kind.as_pointer())


def _code(value: Any, kind: Any = _DOUBLE) -> Any:
    if isinstance(value, _Value):
        return value.code
    return kind([float(value)] * LANES if kind == _VECTOR else float(value))


def _example(kind: Any) -> Any:
    """Return a Python value of this numba type, with which to learn the result's type."""
    if isinstance(kind, types.UniTuple | types.Tuple):
        return tuple(map(_example, kind))
    if isinstance(kind, types.Array) and (kind.ndim == 1 or kind.layout == "C"):
        return np.ones(_MOST_CASES**3).tolist()
    return 0 if isinstance(kind, types.Integer) else {types.float64: 1.0}[kind]


def _wrap(context: Any, builder: Any, kind: Any, code: Any, case: int) -> Any:
    if isinstance(kind, types.UniTuple | types.Tuple):
        return tuple(_Value(builder, item) for item in cgutils.unpack_tuple(builder, code))
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, code)
        stride = builder.extract_value(array.strides, 0)
        if kind.layout == "C":
            stride = stride.type(8 * LANES ** (kind.ndim - 1))
        return _Row(builder, array.data, stride, _VECTOR if kind.ndim == 2 else _DOUBLE)
    return case if isinstance(kind, types.Integer) else _Value(builder, code)


def _unwrap(context: Any, builder: Any, kind: Any, result: Any) -> Any:
    if isinstance(kind, types.UniTuple | types.Tuple):
        items = [_unwrap(context, builder, *pair) for pair in zip(kind, result, strict=True)]
        return context.make_tuple(builder, kind, items)
    return context.get_dummy_value() if result is None else _code(result)


def _switch(builder: Any, index: Any, emit: Callable[[int], Any]) -> Any:
    """Emit a branch for each value of `index`, and return the result of the branch taken."""
    blocks = [builder.append_basic_block() for _ in range(_MOST_CASES)]
    end = builder.append_basic_block()
    switch = builder.switch(index, blocks[0])
    results = []
    for case, block in enumerate(blocks):
        switch.add_case(index.type(case), block)
        builder.position_at_end(block)
        results.append(emit(case))
        builder.branch(end)
    builder.position_at_end(end)
    merged = builder.phi(results[0].type)
    for result, block in zip(results, blocks, strict=True):
        merged.add_incoming(result, block)
    return merged

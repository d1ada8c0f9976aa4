"""Turn small-matrix arithmetic, written with Python loops and lists, into straight-line code.

A span's matrices have a dozen entries, so looping over them in memory would cost several times
the arithmetic. `unrolled` instead runs the Python function once, at compile time, on values that
emit an instruction for each operation. The same function still runs on plain floats.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin

from leanfit.compiled.jit import Function

LANES = 8
"""How many problems a `lanewise` function works on at once."""

_DOUBLE = ir.DoubleType()
_VECTOR = ir.VectorType(_DOUBLE, LANES)
_MOST_CASES = 6


def unrolled(function: Function) -> Function:
    """Let kernels call `function`, with its loops unrolled for the lengths of its tuples.

    It may take floats, tuples of floats, contiguous rows of floats, and one integer below 6,
    for each value of which it is unrolled apart. It returns floats, tuples of them, or None, and
    may not branch on a float.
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


def lanewise(function: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    """Let kernels apply `function` to all `LANES` columns of an array, in vector instructions.

    It is `unrolled`, and takes a column and a tuple, of which it may use only the length.
    """

    @functools.wraps(function)
    def each(columns: Any, like: Any) -> None:
        for column in columns.T:
            function(column, like)

    class Typing(AbstractTemplate):
        key = staticmethod(each)

        def generic(self, kinds: tuple[Any, ...], _keywords: Any) -> Any:
            return signature(types.none, *kinds)

    def lower(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        start = context.make_array(call.args[0])(context, builder, arguments[0]).data
        function(_Row(builder, builder.bitcast(start, _VECTOR.as_pointer())), call.args[1])
        return context.get_dummy_value()

    infer_global(each, types.Function(Typing))
    lower_builtin(each, types.VarArg(types.Any))(lower)
    return each


def reciprocal(value: Any) -> Any:
    """Return 1 / value, or 0 unless the value is positive."""
    if not isinstance(value, _Value):
        return 1.0 / value if value > 0 else 0.0
    builder, zero = value.builder, value.code.type(0.0)
    positive = builder.fcmp_ordered(">", value.code, zero)
    return _Value(builder, builder.select(positive, (1.0 / value).code, zero))


class _Value:
    """A float that is not known until run time. Known zeros and ones cost no instruction."""

    def __init__(self, builder: Any, code: Any) -> None:
        self.builder, self.code = builder, code

    def _emit(self, operation: str, other: Any) -> "_Value":
        operands = self.code, _code(other, self.code.type)
        code = getattr(self.builder, operation)(*operands, flags=("contract", "nsz"))
        return _Value(self.builder, code)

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


class _Row:
    """A contiguous array, indexed by integers that are known at compile time."""

    def __init__(self, builder: Any, start: Any) -> None:
        self.builder, self.start = builder, start

    def __getitem__(self, index: int) -> _Value:
        address = cgutils.gep(self.builder, self.start, index)
        return _Value(self.builder, self.builder.load(address, align=8))

    def __setitem__(self, index: int, value: Any) -> None:
        address = cgutils.gep(self.builder, self.start, index)
        self.builder.store(_code(value, self.start.type.pointee), address, align=8)


def _code(value: Any, kind: Any = _DOUBLE) -> Any:
    return value.code if isinstance(value, _Value) else kind(float(value))


def _example(kind: Any) -> Any:
    """Return a Python value of this numba type, with which to learn the result's type."""
    if isinstance(kind, types.UniTuple | types.Tuple):
        return tuple(map(_example, kind))
    if isinstance(kind, types.Array) and (kind.ndim, kind.layout) == (1, "C"):
        return np.ones(_MOST_CASES**3).tolist()
    return 0 if isinstance(kind, types.Integer) else {types.float64: 1.0}[kind]


def _wrap(context: Any, builder: Any, kind: Any, code: Any, case: int) -> Any:
    if isinstance(kind, types.UniTuple | types.Tuple):
        return tuple(_Value(builder, item) for item in cgutils.unpack_tuple(builder, code))
    if isinstance(kind, types.Array):
        return _Row(builder, context.make_array(kind)(context, builder, code).data)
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

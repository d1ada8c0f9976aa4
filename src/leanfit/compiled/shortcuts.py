"""Short code for what kernels do most: index a contiguous array, and count through a range.

numba's own is general, and five times as long. LLVM makes the same machine code of either, but
writing the long form and cutting it down again took a fifth of the time to compile.
"""

from operator import add, eq, ge, gt, iadd, imul, isub, le, lt, mul, ne, sub, truediv
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils, lowering, types

from leanfit.compiled import primitives

_WORD = llvm.IntType(64)
_ZERO = _WORD(0)
_ITEMS, _DATA, _SHAPE, _STRIDES = 2, 4, 5, 6  # the places of these in numba's array
_ARITHMETIC = frozenset({add, sub, mul, truediv, iadd, isub, imul, lt, le, gt, ge, eq, ne})
_PAIR = ("pair_first", "pair_second")


class Shortcuts(lowering.Lower):
    """Lowers the common cases itself, and leaves the rest to numba."""

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        kind, result = self.typeof(value.name), signature.return_type
        if not self._is_plain(kind, signature.args[1]):
            return super().lower_getitem(resty, expr, value, index, signature)
        array = self.loadvar(value.name)
        address, shape = self._locate(kind, array, index, signature.args[1])
        if shape:
            item = self._view(kind, array, result, address, shape)
            self.incref(result, item)
        else:
            item = self.context.unpack_value(self.builder, result, address)
        return self.context.cast(self.builder, item, result, resty)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        kind, indices = self.typeof(target.name), signature.args[1]
        if not self._is_plain(kind, indices) or _parts(indices) != [types.int64] * kind.ndim:
            return super().lower_setitem(target, index, value, signature)
        address, _ = self._locate(kind, self.loadvar(target.name), index, indices)
        return self.context.pack_value(
            self.builder, kind.dtype, self._cast_var(value, kind.dtype), address
        )

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        if expr.op in _PAIR:
            item = self.builder.extract_value(self.loadvar(expr.value.name), _PAIR.index(expr.op))
            self.incref(resty, item)
            return item
        if expr.op == "getiter" and self.typeof(expr.value.name) == types.range_state64_type:
            return self._start(resty, self.loadvar(expr.value.name))
        if expr.op == "iternext" and self.typeof(expr.value.name) == types.range_iter64_type:
            return self._next(resty, self.loadvar(expr.value.name))
        return super().lower_expr(resty, expr)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        """Skip numba's three attempts to find code for constant operands, where it has none."""
        call = self.fndesc.calltypes[expr]
        if op not in _ARITHMETIC or not {types.int64, types.float64}.issuperset(call.args):
            return super().lower_binop(resty, expr, op)
        operands = tuple(map(self._cast_var, (expr.lhs, expr.rhs), call.args))
        result = self.context.get_function(op, call)(self.builder, operands)
        return self.context.cast(self.builder, result, call.return_type, resty)

    def lower_call(self, resty: Any, expr: Any) -> Any:
        function = getattr(self.typeof(expr.func.name), "typing_key", None)
        call = self.fndesc.calltypes[expr]
        if function is len and isinstance(kind := call.args[0], types.Array) and kind.ndim:
            return self.builder.extract_value(self._arguments(expr)[0], [_SHAPE, 0])
        if not expr.kws and primitives.signature_of(function, call.args):
            made = primitives.emit(
                self.context, self.builder, function, call, self._arguments(expr)
            )
            return self.context.cast(self.builder, made, call.return_type, resty)
        return super().lower_call(resty, expr)

    def _arguments(self, expr: Any) -> list[Any]:
        kind, call = self.typeof(expr.func.name), self.fndesc.calltypes[expr]
        return self.fold_call_args(kind, call, expr.args, expr.vararg, expr.kws)

    def _is_plain(self, kind: Any, indices: Any) -> bool:
        """Whether these are whole numbers, then at most one slice, into contiguous numbers."""
        *first, last = _parts(indices) or [None]
        return (
            type(kind) is types.Array
            and (kind.layout, kind.aligned) == ("C", True)
            and isinstance(kind.dtype, types.Number | types.Boolean)
            and all(part == types.int64 for part in first)
            and last in (types.int64, types.slice2_type)
            and not self.context.enable_boundscheck
        )

    def _locate(self, kind: Any, array: Any, index: Any, indices: Any) -> tuple[Any, list[Any]]:
        """Return the address of the first item that an index picks, and the shape of all."""
        builder, value, parts = self.builder, self._cast_var(index, indices), _parts(indices)
        given = cgutils.unpack_tuple(builder, value) if _is_tuple(indices) else [value]
        offset, shape = None, []
        for axis in range(kind.ndim):
            length = builder.extract_value(array, [_SHAPE, axis])
            if axis >= len(parts):
                place = _ZERO
                shape.append(length)
            elif parts[axis] == types.int64:
                place = self._wrapped(given[axis], length)
            else:
                pair = cgutils.unpack_tuple(builder, given[axis], 2)
                ends = (self._wrapped(end, length) for end in pair)
                place, stop = (self._most(self._least(end, length), _ZERO) for end in ends)
                shape.append(self._most(builder.sub(stop, place), _ZERO))
            offset = place if offset is None else builder.add(builder.mul(offset, length), place)
        return builder.gep(builder.extract_value(array, _DATA), [offset]), shape

    def _view(self, kind: Any, array: Any, result: Any, address: Any, shape: list[Any]) -> Any:
        builder, view, items = self.builder, array, shape[0]
        for length in shape[1:]:
            items = builder.mul(items, length)
        fields: dict[Any, Any] = {_ITEMS: items, _DATA: address}
        fields |= {(_SHAPE, axis): length for axis, length in enumerate(shape)}
        if dropped := kind.ndim - result.ndim:
            view = self.context.get_constant_undef(result)
            fields |= {k: builder.extract_value(array, k) for k in range(_DATA) if k != _ITEMS}
            for axis in range(result.ndim):
                fields[_STRIDES, axis] = builder.extract_value(array, [_STRIDES, axis + dropped])
        for place, field in fields.items():
            view = builder.insert_value(view, field, place)
        return view

    def _wrapped(self, place: Any, length: Any) -> Any:
        negative = self.builder.icmp_signed("<", place, _ZERO)
        return self.builder.select(negative, self.builder.add(place, length), place)

    def _least(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.icmp_signed("<", a, b), a, b)

    def _most(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.icmp_signed(">", a, b), a, b)

    def _start(self, kind: Any, span: Any) -> Any:
        start, stop, step = cgutils.unpack_tuple(self.builder, span, 3)
        with cgutils.if_unlikely(self.builder, self.builder.icmp_signed("==", step, _ZERO)):
            self.return_exception(ValueError, ("range() arg 3 must not be zero",))
        return self._struct(kind, cgutils.alloca_once_value(self.builder, start), stop, step)

    def _next(self, kind: Any, iterator: Any) -> Any:
        builder = self.builder
        position, stop, step = cgutils.unpack_tuple(builder, iterator, 3)
        now = builder.load(position)
        builder.store(builder.add(now, step, flags=["nsw"]), position)
        rising, below, above = (
            builder.icmp_signed(">", *pair) for pair in [(step, _ZERO), (stop, now), (now, stop)]
        )
        return self._struct(kind, now, builder.select(rising, below, above))

    def _struct(self, kind: Any, *fields: Any) -> Any:
        value = self.context.get_constant_undef(kind)
        for place, field in enumerate(fields):
            value = self.builder.insert_value(value, field, place)
        return value


def _is_tuple(kind: Any) -> bool:
    return isinstance(kind, types.BaseTuple)


def _parts(indices: Any) -> list[Any]:
    return list(map(types.unliteral, indices if _is_tuple(indices) else [indices]))

"""`min`, `max`, `np.empty` and `np.zeros`, written straight into the function that calls them.

numba compiles each as a function of its own, for every list of argument types and every set of
options. That was a twentieth of the time to compile. Unusual calls are still left to numba.
"""

from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.core.typing.templates import signature

_ALIGNMENT = 32  # bytes, as in numba's own arrays
_NUMBERS = (types.int64, types.float64)


def signature_of(function: Any, kinds: Any) -> Any:
    """Return the signature of a call with no keywords, or None unless `emit` can write it."""
    if function not in (min, max, np.empty, np.zeros) or not kinds:
        return None
    kinds = [types.unliteral(kind) for kind in kinds]
    if function in (min, max):
        common = types.float64 if types.float64 in kinds else types.int64
        plain = len(kinds) > 1 and all(kind in _NUMBERS for kind in kinds)
        return signature(common, *[common] * len(kinds)) if plain else None
    shape, item = (*kinds, types.NumberClass(types.float64))[:2]
    lengths: Any = shape if isinstance(shape, types.BaseTuple) else [shape]
    if isinstance(item, types.NumberClass) and set(map(types.unliteral, lengths)) == {types.int64}:
        return signature(types.Array(item.instance_type, len(lengths), "C"), *kinds)
    return None


def emit(context: Any, builder: Any, function: Any, call: Any, values: list[Any]) -> Any:
    """Write a call whose arguments have been cast to its signature."""
    if function in (min, max):
        return _extreme(builder, "<" if function is min else ">", call.return_type, values)
    many = isinstance(call.args[0], types.BaseTuple)
    shape = cgutils.unpack_tuple(builder, values[0]) if many else values[:1]
    return _allocate(context, builder, call.return_type, shape, function is np.zeros)


def _extreme(builder: Any, beats: str, kind: Any, values: list[Any]) -> Any:
    """Keep the first value unless a later one beats it, which treats NaN as Python does."""
    compare = builder.fcmp_ordered if kind == types.float64 else builder.icmp_signed
    best = values[0]
    for value in values[1:]:
        best = builder.select(compare(beats, value, best), value, best)
    return best


def _allocate(context: Any, builder: Any, kind: Any, shape: list[Any], zeroed: bool) -> Any:
    """Return a new array. A negative or overflowing size raises `MemoryError`."""
    from numba.np.arrayobj import populate_array  # slow to import, and needed only to compile

    item = context.get_data_type(kind.dtype)
    strides, refused = [cgutils.intp_t(context.get_abi_sizeof(item))], cgutils.false_bit
    for length in reversed(shape):
        stride, overflow = cgutils.unpack_tuple(
            builder, builder.umul_with_overflow(strides[0], length), 2
        )
        strides.insert(0, stride)
        refused = builder.or_(refused, builder.or_(overflow, cgutils.is_neg_int(builder, stride)))
    with cgutils.if_unlikely(builder, refused):
        context.call_conv.return_user_exc(builder, MemoryError, ("An array's size is impossible.",))
    size, *strides = strides
    memory = context.nrt.meminfo_alloc_aligned(builder, size, _ALIGNMENT)
    data = context.nrt.meminfo_data(builder, memory)
    if zeroed:
        cgutils.memset(builder, data, size, 0)
    array = context.make_array(kind)(context, builder)
    populate_array(
        array, builder.bitcast(data, item.as_pointer()), shape, strides, strides[-1], memory
    )
    return array._getvalue()

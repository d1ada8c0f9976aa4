"""Operations on an integer's bits that numba lacks."""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numba.extending import overload


def bit_length(value: int) -> int:
    """Return `value.bit_length()` for a value that is not negative, in one instruction."""
    return int(value).bit_length()


@overload(bit_length)
def _compiled_bit_length(value):  # type: ignore[no-untyped-def]
    return lambda value: 64 - leading_zeros(np.int64(value))  # type: ignore[call-arg]

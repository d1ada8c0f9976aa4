"""The page's data as two compressed streams: lines of JSON, and the arrays that they refer to.

``page/data.js`` reads them.
"""

import base64
import hashlib
import json
import zlib
from typing import Any

import numpy as np

from leanfit.core.arrays import Floats


class Bundle:
    """Records and arrays, compressed as they come so that the page's weight is always known."""

    def __init__(self) -> None:
        self._text, self._numbers = _Stream(), _Stream()
        self._arrays: dict[bytes, dict[str, Any]] = {}
        self._length = 0

    @property
    def weight(self) -> int:
        """The compressed bytes so far."""
        return len(self._text.compressed) + len(self._numbers.compressed)

    def record(self, record: dict[str, Any]) -> None:
        """Add a line of JSON."""
        self._text.write(
            json.dumps(record, allow_nan=False, separators=(",", ":")).encode() + b"\n"
        )

    def array(self, values: Floats, bits: int, centred: bool = True) -> dict[str, Any]:
        """Add an array, unless an equal one is there, and return what refers to it.

        Each value's distance from the median, or else from zero, keeps `bits` significant bits.
        So neither a large offset nor one wild value costs the others their precision.
        """
        key = hashlib.sha256(values.tobytes()).digest()
        if key not in self._arrays:
            finite = values[np.isfinite(values)]
            centre = np.quantile(finite, 0.5, method="lower") if centred and len(finite) else 0.0
            fractions, exponents = np.frexp(values - centre)
            rounded = np.ldexp(np.rint(np.ldexp(fractions, bits)), exponents - bits).astype("<f8")
            # With every first byte together, then every second, those rounded off cost nothing.
            self._numbers.write(rounded.view(np.uint8).reshape(-1, 8).T.tobytes())
            place = {"start": self._length, "count": len(values)}
            self._arrays[key] = place | {"centre": float(centre), "bits": bits}
            self._length += rounded.nbytes
        return self._arrays[key]

    def close(self) -> dict[str, str]:
        """Return both streams in base 64, in which no text of the user's can become markup."""
        return {"records": self._text.close(), "arrays": self._numbers.close()}


class _Stream:
    def __init__(self) -> None:
        self._compressor = zlib.compressobj()
        self.compressed = bytearray()

    def write(self, data: bytes) -> None:
        self.compressed += self._compressor.compress(data)
        self.compressed += self._compressor.flush(zlib.Z_SYNC_FLUSH)

    def close(self) -> str:
        return base64.b64encode(self.compressed + self._compressor.flush()).decode()

"""A report's data, read as its script reads them."""

import base64
import json
import re
import zlib

import numpy as np


class Page:
    def __init__(self, text):
        records, self._planes = (
            zlib.decompress(base64.b64decode(re.search(f'id="{name}">(.*?)<', text)[1]))
            for name in ("records", "arrays")
        )
        *views, self.fit = map(json.loads, records.splitlines())
        self.views = {view["size"]: view for view in views}
        self.facts = dict(self.fit["facts"])

    def series(self, size, panel=0, plot=0):
        """Return the x and y of each series by its role: rows, marked, curve, dots, low, high."""
        drawn = self.views[size]["panels"][panel]["plots"][plot]["series"]
        return {each["role"]: (self._array(each["x"]), self._array(each["y"])) for each in drawn}

    def _array(self, array):
        planes = np.frombuffer(self._planes, np.uint8, 8 * array["count"], array["start"])
        return planes.reshape(8, -1).T.copy().view("<f8").ravel() + array["centre"]

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pytest

from leanfit.core.arrays import Bools, Floats, Ints
from leanfit.io.migrations import VERSION
from leanfit.io.serialization import Decoder, encode


@dataclass(frozen=True)
class Slope:
    value: float


@dataclass(frozen=True)
class Offset:
    value: float


def through_json(hint, value):
    holder = dataclass(type("Holder", (), {"__annotations__": {"held": hint}}))
    text = json.dumps(encode(holder(value)))
    return Decoder(VERSION).decode(holder, json.loads(text), "model").held


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (tuple[Slope | Offset | None, ...], (Offset(1.0), None, Slope(1.0))),
        (
            Mapping[str | tuple[str, str], Slope | Offset],
            {"b": Slope(2.0), ("a", "b"): Offset(2.0)},
        ),
        (
            Mapping[int, tuple[Slope, Offset]],
            {3: (Slope(1.0), Offset(2.0)), 1: (Slope(0.0), Offset(0.0))},
        ),
        (Mapping[str, float], {}),
        (Slope | str, Slope(1.0)),
        (tuple[float | int | bool | str, ...], (1, 1.0, True, "1", "", 'é"\n\0')),
    ],
)
def test_a_value_comes_back_with_its_types_and_order(hint, value):
    assert repr(through_json(hint, value)) == repr(value)


@pytest.mark.parametrize(
    ("hint", "array"),
    [
        (Ints, np.array([[2**63 - 1, -(2**63)], [2**53 + 1, 0]])),
        (Ints, np.array([], np.int64)),
        (Bools, np.array([True, False])),
        (Floats, np.array([1.0, 5e-324])),
    ],
)
def test_an_array_keeps_its_type_and_every_digit(hint, array):
    np.testing.assert_array_equal(through_json(hint, array), array, strict=True)


@pytest.mark.parametrize(
    ("hint", "value", "message"),
    [
        (Ints, [1.5], "whole numbers"),
        (Ints, [True], "whole numbers"),
        (Ints, [2**63], "64 bits"),
        (Bools, [1], "true and false"),
        (Slope | Offset, {"value": 1}, "it cannot be"),
        (Slope | Offset, {"class": "Path", "value": 1}, "it cannot be"),
        (Slope | Offset, {"class": "Offset", "value": "a"}, 'it.value cannot be "a"'),
        (Slope, {"class": "Offset", "value": 1}, "it.class cannot be"),
        (tuple[str, str], ["a"], "it cannot be"),
        (Mapping[str, int], [["a", 1], ["a", 2]], "a key twice"),
        (Mapping[str, int], [7], "it cannot be 7"),
        (str | int, None, "it cannot be null"),
    ],
)
def test_a_wrong_value_is_refused_with_its_place(hint, value, message):
    with pytest.raises(ValueError, match=message):
        Decoder(VERSION).decode(hint, value, "it")

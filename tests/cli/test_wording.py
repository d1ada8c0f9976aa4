import warnings

import pytest

from leanfit.cli.wording import in_flags, naming_flags


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Fit again with max_size=12.", "Fit again with --max-size 12."),
        ("average contradicts tolerance, so", "--average contradicts --tolerance, so"),
        ("log_x contradicts shape='convex'.", "--log-x contradicts --shape convex."),
        ("size and tolerance each choose", "--size and --tolerance each choose"),
        ("The least error is at size 3.", "The least error is at size 3."),
        ("--size 3 is in runs/max_size.csv", "--size 3 is in runs/max_size.csv"),
    ],
)
def test_parameters_become_flags_and_plain_words_stay(message, expected):
    assert in_flags(message) == expected


def test_a_column_keeps_its_name():
    assert in_flags("level holds log_x", ["level", "log_x"]) == "level holds log_x"


def test_warnings_are_reworded():
    shown = []
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = lambda message, *_: shown.append(message)
        with naming_flags():
            warnings.warn("Raise max_size.", stacklevel=1)
    assert shown == ["Raise --max-size."]

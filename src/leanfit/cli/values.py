"""Numbers, dates and durations as they are typed in flags."""

import contextlib
import re
from typing import Any

# pandas passes over what it does not know, and would read 1,5h as 15 hours and P1M as a minute.
_DURATION = re.compile(r"(?:\d+(?:\.\d+)? ?[^\W\d_]+ ?)*(?:\d+:\d\d:\d\d(?:\.\d+)?)?")


def place(text: str) -> float | str:
    """Read an x value: a number, or else a date, which the model's axis reads."""
    try:
        return float(text)
    except ValueError:
        return text.strip()


def distance(flag: str, text: str) -> Any:
    """Read a distance along x: a number, or else a duration."""
    import pandas as pd

    value = place(text)
    if not isinstance(value, str):
        return value
    if value and _DURATION.fullmatch(value):
        with contextlib.suppress(ValueError):
            return pd.Timedelta(value)
    raise ValueError(
        f"{flag} takes a number, or a duration such as 90s, 15min, 1.5h or 365.25D, not {text!r}."
    )


def refuse_fractions(_app: Any, _commands: Any, arguments: Any) -> None:
    """Stop at a fraction given to any flag that takes whole numbers, which cyclopts would round."""
    for argument in arguments:
        for token in argument.tokens if argument.hint in (int, int | None) else ():
            if isinstance(value := place(token.value), float) and not value.is_integer():
                raise ValueError(f"{token.keyword} takes a whole number, not {token.value}.")

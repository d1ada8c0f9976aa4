"""The library's messages in the command's words: ``--max-size 9`` for ``max_size=9``."""

import contextlib
import re
import warnings
from collections.abc import Collection, Iterator
from typing import Any

# Names that can only be parameters, and those that are also plain words.
_COMPOUND = (
    "fixed_knots|input_lags|knot_step|log_x|log_y|max_size|min_spacing|n_jobs|output_lags|"
    "random_state|y_step"
)
_PLAIN = (
    "average|cell|covariates|criterion|degree|effort|exposure|extrapolate|interactions|level|loss|"
    "name|noise|periodic|precision|quantile|season|shape|size|spacing|through|tolerance|width"
)
_VALUE = r"""=(?:"[\w-]+"|'[\w-]+'|-?\d+(?:\.\d+)?)"""
_SUBJECT = r"(?:^|(?<=^size and )|(?<=contradicts )|(?<=combined with )|(?<=setting of ))"
_PARAMETER = re.compile(
    rf"(?<![\w./\\(-])(?:{_COMPOUND}|(?:{_PLAIN})(?={_VALUE})|{_SUBJECT}(?:{_PLAIN}))\b({_VALUE})?"
)


def in_flags(message: str, columns: Collection[str] = ()) -> str:
    """Return a message with flags for its parameters. The names of `columns` stay as they are."""

    def flag(found: re.Match[str]) -> str:
        name, _, value = found[0].partition("=")
        if name in columns and not value:
            return name
        return " ".join(filter(None, [f"--{name.replace('_', '-')}", value.strip("\"'")]))

    return _PARAMETER.sub(flag, message)


@contextlib.contextmanager
def naming_flags(columns: Collection[str] = ()) -> Iterator[None]:
    """Reword the errors and warnings of the library calls within."""
    show = warnings.showwarning

    def reworded(message: Any, *details: Any, **more: Any) -> None:
        show(in_flags(str(message), columns), *details, **more)

    warnings.showwarning = reworded
    try:
        yield
    except ValueError as error:
        error.args = (in_flags(str(error), columns),)
        raise
    finally:
        warnings.showwarning = show

"""The settings that every family shares, and what is said when a cap ends a search."""

from dataclasses import dataclass, fields
from typing import Any

from leanfit.core import criteria, validation


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How far a front is searched, and how a model is chosen from it."""

    criterion: str = "auto"
    size: int | None = None
    max_size: int | None = None
    tolerance: float | None = None

    def check(self) -> None:
        """Refuse settings that cannot choose a model. Call this before any search."""
        validation.one_of("criterion", self.criterion, criteria.NAMES)
        if self.max_size is not None:
            validation.whole_number("max_size", self.max_size)
        if self.tolerance is not None:
            validation.positive("tolerance", self.tolerance)
        if self.size is None:
            return
        validation.whole_number("size", self.size)
        if self.tolerance is not None:
            raise ValueError("size and tolerance each choose the model. Give only one of them.")
        if self.max_size is not None and self.size > self.max_size:
            raise ValueError(
                f"size={self.size} is above max_size={self.max_size}. Raise or drop max_size."
            )


def check_choice(given: Any, least: int, most: int) -> None:
    """Check the parameters by which an estimator chooses a model of `least` to `most` parts."""
    Settings(**{field.name: getattr(given, field.name) for field in fields(Settings)}).check()
    for name in ("size", "max_size"):
        if (size := getattr(given, name)) is not None:
            validation.whole_number(name, size, least, most)


def cap_notice(cap: int, unit: str) -> str:
    """Say that a cap, and not the data, ended the front."""
    return (
        f"The search stopped at the cap of {cap} {unit}, where more still helped. "
        "Raise max_size to go on."
    )

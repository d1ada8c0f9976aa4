"""How models that earlier versions saved become those of today's format."""

from collections.abc import Callable
from typing import Any

VERSION = 2
"""The format that is written."""

Migration = Callable[[dict[str, Any]], dict[str, Any]]

MIGRATIONS: dict[tuple[str, int], Migration] = {
    ("Spline", 1): lambda fields: fields | {"link": "identity", "nonnegative": False},
}
"""By a dataclass's name and a version, what turns its JSON fields into the next version's.

It applies wherever the class occurs, so one for "Network" also serves the networks inside a dynamic
model. A class needs none while its fields stay as they were, or only gain some that may be None.
"""


def migrate(name: str, fields: dict[str, Any], version: int) -> dict[str, Any]:
    """Return today's fields for those that `version` saved of the dataclass `name`."""
    for step in range(version, VERSION):
        if migration := MIGRATIONS.get((name, step)):
            try:
                fields = migration(fields)
            except (LookupError, TypeError, AttributeError) as error:
                raise ValueError(f"it holds no {name} of version {step} ({error!r}).") from None
    return fields

"""A picture as a file that can go into a paper."""

import io

from matplotlib import rc_context
from matplotlib.figure import Figure

_DOTS_PER_INCH = 200
_TRUETYPE = 42  # publishers refuse matplotlib's default, Type 3 fonts


def figure(wide: bool) -> Figure:
    """Return a figure whose text stays legible at a page's width. A `wide` one has more panels."""
    return Figure(figsize=(9 if wide else 6.5, 5.2), dpi=_DOTS_PER_INCH, layout="constrained")


def encode(drawn: Figure, file_format: str) -> bytes:
    """Return the bytes of a figure's file."""
    picture = io.BytesIO()
    with rc_context({"pdf.fonttype": _TRUETYPE, "ps.fonttype": _TRUETYPE}):
        drawn.savefig(picture, format=file_format)
    return picture.getvalue()

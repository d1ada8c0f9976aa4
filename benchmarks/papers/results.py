"""The folder that keeps each method's results, replicate by replicate, and the figures."""

import io
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from leanfit.core.arrays import Floats
from leanfit.io import files

Arrays = dict[str, Floats]
Problem = TypeVar("Problem")


class MissingError(Exception):
    """A method needs a program that is not installed."""


@dataclass(frozen=True)
class Results:
    """Runs the methods named in `fresh`, and reads the others' results from `folder`."""

    folder: Path
    fresh: Collection[str]

    def gather(
        self, name: str, problem: Problem, methods: Mapping[str, Callable[[Problem], Arrays]]
    ) -> dict[str, Arrays]:
        """Return each method's results, leaving out those that have none."""
        found = {}
        for method, run in methods.items():
            path = self.folder / f"{name}-{method}.npz"
            if method in self.fresh:
                print(f"{name}: running {method}", file=sys.stderr)
                try:
                    np.savez(content := io.BytesIO(), **run(problem))
                except MissingError as error:
                    print(f"{name}: skipped {method}, because {error}.", file=sys.stderr)
                    continue
                files.write(path, content.getvalue())
            if path.exists():
                with np.load(path) as kept:
                    found[method] = dict(kept)
        return found

    def save(self, name: str, figure: Figure) -> None:
        """Write a figure as a PNG with a palette, which is a third of the usual size."""
        figure.savefig(full := io.BytesIO(), format="png", dpi=90)
        picture = Image.open(full).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
        picture.save(small := io.BytesIO(), format="png", optimize=True)
        files.write(self.folder / f"{name}.png", small.getvalue())

"""The curves of a run of many fits, by key: one for each file, group of rows and y column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from leanfit.cli.console import notice
from leanfit.cli.data import Dataset, SelectedColumns


@dataclass
class Curves:
    """What there is to fit.

    Attributes
    ----------
    data : dict
        Each usable curve's rows.
    refused : dict
        For each other key, why it cannot be fitted.
    keys : list of str
        Both kinds, in the order of the files and their rows.
    """

    data: dict[str, Dataset] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    rows: int = 0
    rows_used: int = 0

    @classmethod
    def of_files(cls, files: Sequence[Path], read: Callable[[Path], SelectedColumns]) -> Self:
        """Read every file. One that cannot be used is a failure, unless that goes for all."""
        curves = cls()
        for file, key in zip(files, _keys(files), strict=True):
            try:
                selection = read(file)
                notice(f"{selection.table.source}: {selection.summary()}")
            except (ValueError, OSError) as error:
                cause = f"{file}: {error.strerror}." if isinstance(error, OSError) else str(error)
                curves.refused[curves._enter(key)] = cause
            else:
                curves.add(selection, key)
        if not curves.data:
            raise ValueError(f"No file can be fitted. {next(iter(curves.refused.values()))}")
        return curves

    def add(self, selection: SelectedColumns, *prefix: str) -> None:
        """Take in a table's curves, under keys that begin with `prefix`."""
        self.rows += len(selection.table)
        self.rows_used += int(selection.used.sum())
        for parts, output, rows in selection.curves():
            key = self._enter("/".join([*prefix, *parts]))
            try:
                self.data[key] = selection.dataset(output, rows)
            except ValueError as error:
                self.refused[key] = str(error)

    def screen(self, check: Callable[[Dataset], None]) -> None:
        """Refuse the curves that fail a check."""
        for key, data in list(self.data.items()):
            try:
                check(data)
            except ValueError as error:
                self.refused[key] = str(error)
                del self.data[key]
        if not self.data:
            raise ValueError(f"No curve can be fitted. {next(iter(self.refused.values()))}")

    def _enter(self, key: str) -> str:
        if key in self.data or key in self.refused:
            raise ValueError(f"Two fits would have the key {key!r}. Take the / out of the labels.")
        self.keys.append(key)
        return key


def _keys(files: Sequence[Path]) -> list[str]:
    """Return the files' names without folder or extension, unless only those tell them apart."""
    for keys in ([file.stem for file in files], [file.as_posix() for file in files]):
        if len(set(keys)) == len(keys):
            return keys
    raise ValueError(f"{next(key for key in keys if keys.count(key) > 1)} is given twice.")

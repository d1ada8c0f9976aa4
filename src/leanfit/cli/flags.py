"""The groups of flags that the commands share."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

import leanfit

if TYPE_CHECKING:
    from leanfit.io.readers import DataTable

File = Annotated[
    Path,
    Parameter(
        allow_leading_hyphen=True,
        help="A table: CSV, TSV, aligned text, a workbook or Parquet. - is standard input.",
    ),
]
FurtherFile = Annotated[
    Path, Parameter(help="Further files. Each is fitted apart, and the results come as one table.")
]


def panel(title: str, place: float) -> Parameter:
    """Return the decorator that turns a dataclass's fields into one panel of flags."""
    return Parameter(name="*", group=Group(title, sort_key=place), show_default=False)


@panel("Columns, by name or by number from 1", 1)
@dataclass(frozen=True, kw_only=True)
class ColumnFlags:
    """Which columns to fit, and which of their rows."""

    x: tuple[str, ...] | None = None
    """The input; for a network, several. Date+Time joins two columns; row is the row number."""
    y: tuple[str, ...] | None = None
    """The output. Several, with commas between, are fitted one by one."""
    weights: str | None = None
    """Weights that multiply the squared residuals."""
    sigma: str | None = None
    """Standard errors of y. The fit is weighted by them and reports chi-squared."""
    x_start: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """For a file with no x column: the x of its first row, a number or a date. 0 by default."""
    x_step: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """For a file with no x column: the step from row to row, such as 0.01 or 15min."""
    range: tuple[str, ...] = ()
    """Keep only the rows in COL=LOW..HIGH, such as time=0..60 or time=0.. May be repeated."""


@panel("Choosing a model", 2)
@dataclass(frozen=True, kw_only=True)
class ChoiceFlags:
    """How one model is chosen from the front."""

    size: int | None = None
    """Choose this size."""
    max_size: int | None = None
    """Search every size up to this. By default the front grows until the score has turned."""
    criterion: Literal["auto", "gcv", "aicc", "bic", "cv"] | None = None
    """Choose the best score under this criterion."""
    tolerance: float | None = None
    """Choose the smallest model whose largest error is within this."""


@panel("Searching", 3)
@dataclass(frozen=True, kw_only=True)
class SearchFlags:
    """How the search runs."""

    effort: float | None = None
    """Search this many times as long as usual."""
    random_state: int | None = None
    """The seed, 0 by default. The same seed gives the same result."""
    n_jobs: int | None = None
    """The number of cores to use; all by default."""
    progress: Annotated[bool | None, Parameter(negative="--no-progress")] = None
    """Show a progress bar. By default a terminal gets one on long fits."""

    def parameters(self, published: Any = None) -> dict[str, Any]:
        """Return the estimator's parameters. A `published` search takes the tuned one's place."""
        given = _given(self) | {"search": published}
        if "effort" in given:
            if published is not None:
                raise ValueError("--effort belongs to the tuned search. Drop it, or drop --search.")
            given["search"] = leanfit.Memetic(effort=given.pop("effort"))
        return given


@panel("Reading the file", 4)
@dataclass(frozen=True, kw_only=True)
class ReadingFlags:
    """The options of `leanfit.read_table`."""

    missing: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = ()
    """A value that marks a missing reading, such as -200. May be repeated."""
    sheet: str | None = None
    """The workbook's sheet, by name or number; by default the first with rows of numbers."""
    encoding: str | None = None
    """The text encoding, if it is not UTF-8, UTF-16 or cp1252."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where a number such as 1,234 leaves it open."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year, where a date such as 01/02/2024 leaves it open."""

    def read(self, file: Path) -> "DataTable":
        """Read a table as these flags say."""
        return leanfit.read_table(file, **asdict(self))


@panel("Results", 5)
@dataclass(frozen=True, kw_only=True)
class OutputFlags:
    """Where a fit's results go."""

    json: bool = False
    """Print one JSON object instead of tables."""
    full: bool = False
    """Print every size on the front, and long lists whole."""
    save: Path | None = None
    """Save the chosen model as JSON, for predict and export."""
    plot: Path | None = None
    """Draw the fit to a PNG, SVG or PDF file."""
    no_front: bool = False
    """Leave the panel of error against size out of the picture."""
    report: Path | None = None
    """Write an HTML page for exploring every size on the front."""


@panel("Many fits", 6)
@dataclass(frozen=True, kw_only=True)
class BatchFlags:
    """How a file is split into many fits, and where they run."""

    by: tuple[str, ...] = ()
    """Fit the rows with each value of this column apart. --save then takes a folder."""
    output: Path | None = None
    """Write the table of fits to this file instead of standard output."""
    scheduler: str | None = None
    """Run the fits on the Dask cluster at this address."""


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class FitFlags:
    """Every flag that the commands for curves and tables have in common."""

    columns: ColumnFlags = field(default_factory=ColumnFlags)
    choice: ChoiceFlags = field(default_factory=ChoiceFlags)
    search: SearchFlags = field(default_factory=SearchFlags)
    reading: ReadingFlags = field(default_factory=ReadingFlags)
    output: OutputFlags = field(default_factory=OutputFlags)
    batch: BatchFlags = field(default_factory=BatchFlags)
    intervals: Annotated[bool, Parameter(show_default=False)] = False
    """Estimate intervals too. They are shown, drawn, and saved for predict."""

    def parameters(self, published: Any) -> dict[str, Any]:
        """Return the estimator's parameters. A `published` search takes the tuned one's place."""
        return _given(self.choice) | self.search.parameters(published)


NO_FLAGS = FitFlags()


def _given(flags: ChoiceFlags | SearchFlags) -> dict[str, Any]:
    return {name: value for name, value in asdict(flags).items() if value is not None}

"""Reading files and getting models out."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import leanfit
from benchmarks import common
from benchmarks.common import print_table, seconds

ROWS = 1_000_000

# For each file: its rows, as counted in the source, then the keys of x and y.
RAW = {
    "AirQualityUCI.csv": (9357, "Date", "T"),
    "AirQualityUCI.xlsx": (9357, "Date", "T"),
    "co2_mm_mlo.txt": (752, 3, 4),
    "GLB.Ts+dSST.csv": (140, "Year", "Dec"),
    "Hahn1.dat": (236, "x", "y"),
    "DD11_7_1.ASC": (1290, "Maytec", "Kraft"),
    "test1.csv": (8, "Wavelength", "S1"),
    "pesa.txt": (41, 1, 2),
}


def raw(data: Path) -> None:
    """Files as their makers saved them."""

    def row(name: str, expected: int, *keys: str | int) -> list[object]:
        with warnings.catch_warnings(action="ignore"):
            table = leanfit.read_table(data / "raw" / name, missing=[-200])
        x, y = map(table.column, keys)
        return [name, expected, len(table), x.name, y.name, int((x.known & y.known).sum())]

    headings = ["file", "rows in the file", "rows read", "x", "y", "rows with both"]
    print_table(headings, (row(name, *facts) for name, facts in RAW.items()))


def reading(_: Path) -> None:
    """A million rows, from file to arrays."""
    curve = _curve()
    moments = pd.date_range("2024-01-01", periods=ROWS, freq="s")
    files = {
        "17 digits": (curve, {}, {}),
        "4 decimals": (curve.round(4), {}, {}),
        "semicolons, decimal commas": (curve.round(4), {"sep": ";", "decimal": ","}, {}),
        "1% NaN": (curve.round(4).assign(y=curve.y.round(4).mask(curve.index % 100 == 0)), {}, {}),
        "dates as x": (curve.round(4).assign(x=moments), {}, {"parse_dates": ["x"]}),
    }

    def row(name: str, frame: pd.DataFrame, dialect: dict, options: dict) -> list[object]:
        frame.to_csv(path, index=False, na_rep="NaN", **dialect)
        ours = seconds(lambda: list(map(leanfit.read_table(path).column, "xy")))
        theirs = seconds(lambda: pd.read_csv(path, **dialect, **options))
        return [name, ours, theirs, ours / theirs]

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "curve.csv")
        headings = ["file", "leanfit, s", "pandas, told the format, s", "ratio"]
        print_table(headings, (row(name, *case) for name, case in files.items()))


def _curve() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, ROWS)
    return pd.DataFrame({"x": x, "y": np.sin(x) + rng.normal(0, 0.1, ROWS)})


if __name__ == "__main__":
    common.run(__doc__, raw, reading)

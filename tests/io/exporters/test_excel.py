import csv
import shutil
import subprocess
import warnings
from datetime import datetime

import numpy as np
import openpyxl
import pytest

from leanfit import Spline, export
from tests.samples import MODELS, network, probes, values

OFFICE = shutil.which("soffice")
DAYS = network(inputs=1, start=19_800.0, x_names=("day (days since 1970)",))


def formulas(model, row):
    with warnings.catch_warnings(action="ignore"):
        return export(model, "excel", cell=f"B{row}").strip().split("\t")


@pytest.mark.skipif(OFFICE is None, reason="LibreOffice is not installed")
@pytest.mark.parametrize(("epoch", "serial"), [("1899-12-30", 25_569), ("1904-01-01", 24_107)])
def test_libreoffice_computes_the_model(epoch, serial, tmp_path):
    book, expected = openpyxl.Workbook(), []
    book.epoch = datetime.fromisoformat(epoch)
    for key, model in (MODELS | {"days": DAYS}).items():
        if serial != 25_569 and key not in ("dates", "daily", "days"):
            continue
        points = probes(model)[:: 4 if key in ("many knots", "wide network") else 1]
        points = points.round(3) if key == "daily" else points  # a date cell holds no finer
        for point, value in zip(points, values(model, points), strict=True):
            serials = dict.fromkeys(["dates", "daily"], point / 86_400 + serial)
            serials["days"] = point + serial
            inputs = np.atleast_1d(serials.get(key, point)).tolist()
            row = len(expected) + 1
            result = f"={openpyxl.utils.get_column_letter(len(inputs) + 2)}{row}"
            # As formulas, the inputs keep all of their digits.
            book.active.append([result, *(f"={x!r}" for x in inputs), *formulas(model, row)])
            expected.append((key, value))
    book.save(tmp_path / "all.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [OFFICE, profile, "--headless", "--convert-to", "csv", "all.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    rows = csv.reader((tmp_path / "all.csv").read_text().splitlines())
    for (key, value), row in zip(expected, rows, strict=True):
        found = np.nan if row[0] == "#N/A" else float(row[0])
        assert found == pytest.approx(value, rel=1e-9, abs=1e-9, nan_ok=True), key


@pytest.mark.parametrize("key", ["log x", "narrow log x", "log x and y", "logit", "nonnegative"])
def test_scales_and_the_floor_read_as_arithmetic(key):
    model, x = MODELS[key], probes(MODELS[key])
    words = {"IF": np.where, "LN": np.log, "EXP": np.exp, "MAX": np.maximum, "NA": lambda: np.nan}
    found = eval(formulas(model, 2)[0].removeprefix("="), words | {"MIN": np.minimum, "B2": x})
    np.testing.assert_allclose(found, model(x), rtol=1e-9)


@pytest.mark.parametrize("key", ["many knots", "wide network"])
def test_a_long_model_fills_several_cells_that_excel_accepts(key):
    with pytest.warns(UserWarning, match="too long for one cell"):
        cells = export(MODELS[key], "excel").split("\t")
    assert len(cells) > 1
    assert max(map(len, cells)) <= 8192


def test_short_numbers_do_not_overfill_a_parsed_formula():
    """A number takes 9 bytes however short it is, or 3 if it is a small whole one."""
    steps = Spline(0, np.arange(430) + 0.5, np.arange(429) % 9 + 0.5)
    cells = formulas(steps, 2)
    for cell in cells:
        tokens = openpyxl.formula.Tokenizer(cell).items
        sizes = {"NUMBER": 9, "RANGE": 7, "OPEN": 16, "CLOSE": 0, "ARG": 0}
        assert sum(sizes.get(token.subtype, 1) for token in tokens) <= 16_384
    assert sum(map(len, cells)) < 7500  # so its characters alone would not have split it


def test_a_bad_cell_is_refused():
    with pytest.raises(ValueError, match="reference such as A2"):
        export(MODELS["linear"], "excel", cell="A2)+1")

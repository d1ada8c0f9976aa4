import csv
import re
import shutil
import subprocess
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
import sympy
from numpy.testing import assert_allclose

from leanfit import AdditiveModel, export
from leanfit.core.variables import Variable, encode
from tests.additive.tables import LEVELS, by_hand, probes
from tests.samples import HOSTILE

CASES = {
    "identity": (by_hand(y_name=HOSTILE), probes()),
    "log": (by_hand(link="log"), probes()),
    "logit": (by_hand(1.7e9, link="logit", classes=("no", HOSTILE)), probes(1.7e9)),
    "constant": (AdditiveModel((Variable("x"),), {}, 2.5, ()), pd.DataFrame({"x": [1.0]})),
}
every_case = pytest.mark.parametrize(("model", "X"), CASES.values(), ids=CASES)


@every_case
def test_python(model, X):
    names = {}
    exec(export(model, "python"), names)
    assert_allclose([names["additive"](row) for row in X.to_numpy()], model(X), rtol=1e-12)


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
@pytest.mark.parametrize(("precision", "error"), [("double", 1e-12), ("float", 1e-5)])
def test_c(precision, error, tmp_path):
    lines, calls = ["#include <stdio.h>"], []
    for name, (model, X) in CASES.items():
        lines.append(export(model, "c", name=f"f_{name}", precision=precision))
        real = re.search(r"\(const (\w+) x", lines[-1])[1]
        for row in encode(model.variables, X).tolist():
            cells = ", ".join(f"({real}){cell!r}" for cell in row).replace("nan", "NAN")
            calls.append(f'printf("%.17g\\n", (double)f_{name}(({real}[]){{{cells}}}));')
    (tmp_path / "all.c").write_text("\n".join([*lines, "int main(void) {", *calls, "}\n"]), "utf-8")
    strict = "-std=c99 -pedantic -Wall -Wextra -Wconversion -Wdouble-promotion -Werror"
    subprocess.run(["cc", *strict.split(), "all.c", "-o", "all", "-lm"], cwd=tmp_path, check=True)
    found = np.array(subprocess.check_output([tmp_path / "all"]).split(), float)
    expected = np.concatenate([model(X) for model, X in CASES.values()])
    assert_allclose(found, expected, rtol=error, atol=error)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_spreadsheet(tmp_path):
    book = openpyxl.Workbook()
    for model, X in CASES.values():
        for row in X.astype(object).where(X.notna(), None).to_numpy().tolist():
            line = book.active._current_row + 1
            with warnings.catch_warnings(action="ignore"):
                formulas = export(model, "excel", cell=f"B{line}").strip().split("\t")
            cells = [f"={cell!r}" if isinstance(cell, float) else cell for cell in row]
            book.active.append([f"={'ABCDEF'[len(row) + 1]}{line}", *cells, *formulas])
            if HOSTILE in row:
                book.active.cell(line, 4).data_type = "s"
    book.save(tmp_path / "all.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "csv", "all.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    with (tmp_path / "all.csv").open(encoding="latin-1", newline="") as file:
        found = [float(row[0]) for row in csv.reader(file)]
    assert_allclose(found, np.concatenate([model(X) for model, X in CASES.values()]), rtol=1e-9)


def test_a_label_cannot_split_a_formula_or_lose_a_sign():
    formula = export(by_hand(), "excel")
    assert formula.count("\n") == 1
    assert '"a"&"+"&"-b"' in formula


@pytest.mark.parametrize("case", ["identity", "logit"])
def test_sympy(case):
    model, X = CASES[case]
    X = X[X["E"] != "unseen"]
    values = {
        HOSTILE: X[HOSTILE].fillna(model.knot_vectors[0].typical),
        f"{HOSTILE} missing": X[HOSTILE].isna(),
        "beta": X["beta"],
        "E missing": X["E"].isna(),
        **{f"E={level}": X["E"] == level for level in LEVELS},
    }
    expression = sympy.sympify(export(model, "sympy"))
    plain = {sympy.Symbol(name): sympy.Symbol(f"v{k}") for k, name in enumerate(values)}
    function = sympy.lambdify(list(plain.values()), expression.xreplace(plain))
    assert_allclose(function(*np.array(list(values.values()), float)), model(X), rtol=1e-5)


def test_latex_and_csv_list_each_product():
    model = by_hand(link="logit", classes=("no", "50%"), y_name="sold_out")
    text = export(model, "latex")
    assert text.splitlines()[1].startswith(
        r"\operatorname{logit} \Pr(\text{sold\_out} = \text{50\%}) &= -0.75"
    )
    assert rf"+ {model.products[0].coefficient:.6g}\,\operatorname{{line}}(" in text
    assert text.count(r"\quad") - text.count(r"\qquad") == len(model.products)
    rows = list(csv.reader(export(model, "csv").splitlines(keepends=True)))
    assert sorted(float(row[0]) for row in rows[2:]) == sorted(model.coefficients)

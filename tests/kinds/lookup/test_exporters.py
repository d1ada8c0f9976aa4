import re
import shutil
import subprocess

import numpy as np
import pytest
import sympy

from leanfit import LookupTable, export
from tests.lookup.jobs import BY_HAND, job, thermistor

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
TRAPS = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
MAIN = """
#include <stdio.h>
int main(void)
{
    int32_t (*const functions[])(int32_t) = {%s};
    long which, code;
    while (scanf("%%ld %%ld", &which, &code) == 2)
        printf("%%ld\\n", (long)functions[which]((int32_t)code));
    return 0;
}
"""


@pytest.fixture(scope="module")
def tables():
    fits = [LookupTable(**settings).fit(x, y) for x, y, settings in map(job, range(100, 121))]
    tables = [*BY_HAND.values(), *(table for fit in fits for table in list(fit.front_)[::-3])]
    assert len({(table.degree, table.spacing) for table in tables}) == 8
    return tables


def probes(table):
    """Return every code of an ordinary range, and some on each side of it."""
    first, last = table.domain.first, table.domain.last
    inside = np.arange(first, last + 1, 1 + (last - first) // 5000)
    outside = [-(2**31), first - 1, last + 1, 0, 2**31 - 1]
    return np.r_[inside, outside].clip(-(2**31), 2**31 - 1)


def sources(tables):
    return "".join(export(table, "c", name=f"f{k}") for k, table in enumerate(tables))


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_c_gives_the_same_integers_with_no_warning_or_undefined_behaviour(tables, tmp_path):
    names = ", ".join(f"f{k}" for k in range(len(tables)))
    (tmp_path / "f.c").write_text(sources(tables) + MAIN % names, encoding="utf-8")
    subprocess.run(["cc", *STRICT, *TRAPS, "f.c", "-o", "f"], cwd=tmp_path, check=True)
    calls = "".join(f"{k} {code}\n" for k, table in enumerate(tables) for code in probes(table))
    run = subprocess.run([tmp_path / "f"], input=calls, capture_output=True, text=True, check=True)
    expected = np.concatenate([table.counts(probes(table)) for table in tables])
    np.testing.assert_array_equal(np.array(run.stdout.split(), np.int64), expected)


def test_c_has_only_fixed_width_integers_and_no_division(tables):
    code = re.sub(r"/\*.*?\*/", "", sources(tables), flags=re.DOTALL)
    assert not re.search(r"[/%]|\d\.|\b(float|double|int|long|unsigned|u?int64_t)\b", code)
    assert set(re.findall(r"#include (.*)", code)) == {"<stdint.h>"}


def test_the_size_is_the_bytes_of_the_arrays(tables):
    for table in tables:
        arrays = re.findall(r"static const u?int(\d+)_t \w+\[(\d+)\]", export(table, "c"))
        assert sum(int(bits) // 8 * int(length) for bits, length in arrays) == table.size


def test_the_comment_states_units_range_bytes_and_error():
    table = LookupTable(tolerance=0.1, shape="decreasing").fit(*thermistor()).model_
    counts, source = table.counts(thermistor()[0]), export(table, "c")
    assert f"units of 0.01, from {counts.min()} to {counts.max()}." in source
    for fact in ("from 135 to 3977", f"{table.size} bytes", f"{table.max_error:.6g}", "decreasing"):
        assert fact in source


def test_python_gives_the_same_integers(tables):
    for table in tables:
        names = {}
        exec(export(table, "python"), names)
        codes = probes(table)[::-3]
        assert list(map(names["lookup"], codes)) == table.counts(codes).tolist()


def test_sympy_gives_the_same_values(tables):
    small = [table for table in tables if table.layout.pieces < 5]
    for table in small[:5] + small[5::6]:
        expression = sympy.sympify(export(table, "sympy"))
        x = sympy.Symbol(table.domain.x_name or "x")
        for code in np.unique(np.r_[table.starts, table.starts - 1, table.domain.last]).tolist():
            value = float(expression.subs(x, code))
            assert round(value / table.y_step) == table.counts(code)


def test_latex_has_a_case_for_each_piece():
    lines = export(BY_HAND["capped"], "latex").splitlines()
    assert lines[1] == r"u &= \min(\max(x, 0), 5) \\"
    assert lines[3].endswith(r"{4} \right\rfloor, 5) & 0 \le u < 4 \\")
    assert lines[4].endswith(r"{4} \right\rfloor + 5 & 4 \le u < 6")


def test_csv_lists_the_stored_words():
    assert export(BY_HAND["uneven"], "csv").splitlines() == [
        "first code,starts (uint8),zooms (uint8),c0 (uint8),c1 (int8)",
        "-2,0,1,0,8",
        "0,1,0,10,-4",
    ]


@pytest.mark.parametrize(
    "options", [{"name": "int32_t"}, {"precision": "float"}, {"inverse": True}, {"to": "excel"}]
)
def test_what_does_not_apply_is_refused(options):
    with pytest.raises(ValueError, match=r"already means|cannot be exported"):
        export(BY_HAND["uneven"], **options)

import contextlib
import datetime
import io
import random
import sys
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest

from leanfit import read_table

X, Y = [0.5, 1.0, 1.5, 2.25, 3.0], [-1.25, 2.0, 1234.5, 4.0, 0.125]


def rows(form="{},{}\n"):
    return "".join(form.format(x, y) for x, y in zip(X, Y, strict=True))


CLEAN = "time,force\n" + rows()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ALIGNED = rows("  {:6}  {:9}\n")

SAME_AS_CLEAN = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "quoted decimal commas": "time,force\n"
    + rows('"{}";"{}"\n').replace(".", ",").replace(";", ","),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "spaces after commas": CLEAN.replace(",", ", "),
    "tabs after commas": CLEAN.replace(",", ",\t"),
    "aligned": "  time   force\n  ----   -----\n" + ALIGNED,
    "aligned with units": "time (s) force (N)\n" + ALIGNED,
    "aligned under a label": "Data:  time  force\n" + ALIGNED,
    "names in a comment": "# logger 7\n# time force\n" + ALIGNED,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "title": 'Run 7, "cold" start, 2 of 3\n\n' + CLEAN,
    "padded title": "Run 7,\n,\n" + CLEAN,
    "settings": "".join(f"Setting {n},{n}\n" for n in range(12)) + "Operator,Kim\n\n" + CLEAN,
    "a row of settings": "rate,gain\n1000,2\n\n" + CLEAN,
    "long preamble": "# note\n" * 6000 + CLEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "units row": "time,force\ns,kN\n" + rows(),
    "bracketed units row": "time,force\n[ticks],[counts]\n" + rows(),
    "group row": "Rig,Rig\n" + CLEAN,
    "name over two lines": '"time\n(s)",force\n' + rows(),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators on rows": "time,force\n" + rows("{},{},\n"),
    "blank rows": CLEAN.replace("\n1.5", "\n\n,\n   \n1.5") + ",\n\n",
    "comments": CLEAN.replace("\n1.5", '\n# a "pause, 3\n#9,9\n1.5') + "# end\n",
    "footer": CLEAN + "\nExported by Logger 2.1, page 1 of 1\nEnd\n",
    "statistics": CLEAN + "Mean:,1.65\nStd. dev.,0.9\n",
    "totals under a caption": CLEAN + "\nTotals\n8.25,1239.375\n",
    "a line of dimensions": "5 2\ntime force\n" + ALIGNED,
    "row names from R": '"time" "force"\n' + rows('"a" {} {}\n'),
    "totals": "site,time,force\n" + rows("a,{},{}\n") + "Total,8.25,1239.375\n",
    "margin note": CLEAN.replace("2.0\n", "2.0,checked\n"),
    "empty named column": "time,force,note\n" + rows(),
    "labels with digits": "time\tforce\tlabel\n" + rows("{}\t{}\trun 10 20 30\n"),
    "quoted line end": "time,force,note\n" + rows('{},{},"a\nb"\n'),
    "units in cells": "time,force\n" + rows("{} s,{} N\n"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "brackets": CLEAN.replace("-1.25", "(1.25)"),
    "full width": CLEAN.replace("0.5", "\uff10\uff0e\uff15"),
    "fortran": CLEAN.replace("1234.5", "1.2345D+03"),
}


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("key", SAME_AS_CLEAN)
def test_gives_the_clean_files_result(key, read):
    table = read(SAME_AS_CLEAN[key])
    assert (table["time"].tolist(), table["force"].tolist()) == (X, Y)
    assert table.names[table.place("time")].startswith("time")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding, read):
    assert read(("Größe µm,Temp °C\n" + rows()).encode(encoding)).names == ["Größe µm", "Temp °C"]


def test_a_named_encoding(read):
    assert read(("время,сила\n" + rows()).encode("cp1251"), encoding="windows-1251")["СИЛА"][1] == 2


@pytest.mark.parametrize("text", [rows(), ALIGNED, "A title\n" + rows()])
def test_a_file_without_names_keeps_its_first_row(text, read):
    table = read(text)
    assert (table.names, table[1].tolist()) == (["column 1", "column 2"], X)


@pytest.mark.parametrize("line", [1, 3, 5])
@pytest.mark.parametrize(
    "bad", ["9,", "9", "9,NA", "9,oops", "oops,9", "#N/A,9", "NaN,NaN", "9,inf", "9,9,9"]
)
def test_a_bad_row_is_kept_as_a_gap_wherever_it_is(line, bad, read):
    lines = CLEAN.splitlines()
    lines.insert(line + (line == 5), bad)
    table = read("\n".join(lines))
    known = table.column("time").known & table.column("force").known
    assert table["force"][known].tolist() == Y
    assert table.lines[~known].tolist() == [line + 1 + (line == 5)]


def test_failed_first_readings_are_not_taken_for_names(read):
    table = read("time,force\nERR,ERR\nERR,1\n" + rows())
    assert (table.names, table.lines[0]) == (["time", "force"], 2)


def test_a_short_row_of_aligned_text_is_not_shifted(read):
    table = read("a b c\n1 2 3\n4   6\n7 8 9\n1 1 1\n")
    np.testing.assert_array_equal(table["b"], [2, np.nan, 8, 1])


def test_a_footer_is_announced(read):
    with pytest.warns(UserWarning, match="footer from line 7: 'Total 9'"):
        read(CLEAN + "Total,9\n")


def test_doubts_are_voiced(read):
    with pytest.warns(UserWarning, match="line 1, which does not fit the table: 'time force'"):
        read(CLEAN.replace(".", ","))
    with pytest.warns(UserWarning, match="read 2.500 as a fraction"):
        read("a;b\n1;2.500\n2;999\n")
    with pytest.warns(UserWarning, match="line 1, which does not fit the table: 'a b'"):
        read("a,b\n1,999\n2,1,000\n3,1,200\n")
    with pytest.warns(UserWarning, match="comments that look like data, from line 3: '#2,5,6'"):
        read("id,a,b\nA,3,4\n#2,5,6\nC,7,8\n")


def test_the_numbers_that_pandas_gives_nameless_columns_are_no_data(read):
    assert read(pd.DataFrame(np.c_[X, Y]).to_csv())[3].tolist() == Y


def test_a_long_file_with_a_late_oddity(read):
    body = "".join(f"{n},{n / 8}\n" for n in range(30_000))
    with pytest.warns(UserWarning, match="line 30003"):
        table = read(f"n,v\n{body}30000,oops\nThe end\n")
    np.testing.assert_array_equal(table["v"], [*np.arange(30_000) / 8, np.nan])


@pytest.mark.parametrize(
    ("top", "middle", "end"),
    [
        ("id,n,v\n", "", "\n\n"),
        ("Run 7\n\nid,n,v\n-,s,m\n", "\n,,\nNA,NaN,NaN\n", ""),
        ('id,"n\n",v\n', "", ""),
        ("id,n,v\n", "#a,5,5\n", ""),
        ("id,n,v\n", "a,5,5,5\n", ""),
        ("id,n,v\n", "a,5,oops\n", "Total,1,1\n"),
        ("id,n,v\n", "\u00b0,5,5\n", ""),
    ],
)
@pytest.mark.filterwarnings("ignore:.*left out")
def test_the_fast_path_for_large_files_agrees_with_the_general_one(
    top, middle, end, read, monkeypatch
):
    monkeypatch.setattr("leanfit.tables.text._EDGE", 500)
    half = "".join(f"0{n % 3},{n},{n / 8}\n" for n in range(400))
    data = (top + half + middle + half + end).replace("\n", "\r\n").encode("cp1252")
    fast, general = read(data), read(data, encoding="cp1252")
    assert (fast.names, fast.lines.tolist()) == (general.names, general.lines.tolist())
    assert fast.labels("id").values.tolist() == general.labels("id").values.tolist()
    np.testing.assert_array_equal(fast["v"], general["v"])


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert read_table("-")["force"].tolist() == Y


@pytest.mark.filterwarnings("ignore:.*read sheet 'Log'")
def test_a_workbook(read):
    book, day = openpyxl.Workbook(), datetime.date(2024, 3, 1)
    book.active.append(["Exported by Logger", 2.1])
    sheet = book.create_sheet("Log")
    for row in [["Run 7"], [], ["Date", "Time", "force"]]:
        sheet.append(row)
    for hour, y in enumerate([*Y, "#DIV/0!"]):
        sheet.append([day, datetime.time(hour), y])
    book.save(saved := io.BytesIO())
    for choice in (None, "log", 2):
        table = read(saved.getvalue(), sheet=choice)
        np.testing.assert_array_equal(table["force"], [*Y, np.nan])
        assert (table["date"][2], table.lines[0]) == (np.datetime64("2024-03-01T02"), 4)
    with pytest.raises(ValueError, match="Its sheets are: Sheet, Log"):
        read(saved.getvalue(), sheet="other")


def test_parquet(read):
    moments = pd.date_range("2024-01-01 01:00", periods=5, tz="Europe/Paris", name="when")
    table = read(pd.DataFrame({"force": [*Y[:4], None]}, moments).to_parquet())
    np.testing.assert_array_equal(table["force"], [*Y[:4], np.nan])
    assert table["when"][1] == np.datetime64("2024-01-02T00:00")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("time,force\n", "no rows of numbers. It begins 'time,force'"),
        ("id,time,force\n" + rows("#1,{},{}\n"), "lines that begin with # are comments"),
        (b"\x89PNG\0\0\0\x81", "not text"),
        (b"PK\x03\x04 broken", "cannot be read as a workbook"),
        (b"PAR1 broken PAR1", "cannot be read as Parquet"),
        (CLEAN.replace("1234.5", '"1234.5'), "quote on line 4"),
    ],
)
def test_what_is_no_table_is_refused_with_its_cause(content, message, read):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.filterwarnings("ignore:.*left out")
def test_fuzzed_layouts_give_the_numbers_that_were_written(read):
    rng = random.Random(0)
    for _ in range(150):
        width, length = rng.randint(2, 5), rng.randint(3, 30)
        truth = [[round(rng.gauss(0, 50), 2) for _ in range(width)] for _ in range(length)]
        separator = rng.choice([",", ";", "\t", "   ", ", "])
        mark = "." if "," in separator else rng.choice(".,")
        lines = [separator.join(map(str, row)).replace(".", mark) for row in truth]
        lines.insert(rng.randrange(length), rng.choice(["", "# 1 2", " "]))
        lines = [separator.join("abcde"[:width])] * rng.randint(0, 1) + lines
        lines = (
            rng.sample(["Test 5 of 7 on rig 2", "", "# 3,4", "Rate: 10"], rng.randint(0, 3)) + lines
        )
        ending = rng.choice(["", separator]) + rng.choice(["\n", "\r\n", "\r"])
        text = ending.join(lines) + rng.choice(["", ending])
        table = read(text.encode(rng.choice(["utf-8", "utf-16"])))
        assert np.transpose([table[n + 1] for n in range(width)]).tolist() == truth, text


def test_fuzzed_bytes_give_finite_values_or_a_clear_error(read):
    rng, columns = random.Random(0), 0
    dated = "date,time,v\n" + "".join(f"{d}/03/2024,1{d % 9}:30,{d}\n" for d in range(11, 16))
    seeds = [text.encode() for text in (*SAME_AS_CLEAN.values(), *[dated] * 9) if len(text) < 999]
    scraps = [*b'\n \r , ; \t " # - . e : / \xff \0 9999999999999999999999 1e999'.split(b" "), b" "]
    for _ in range(400):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 6)):
            place = rng.randrange(len(data) + 1)
            data[place : place + rng.choice([0, 0, 1, 9])] = rng.choice(scraps)
        with contextlib.suppress(ValueError), warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            table = read(bytes(data))
            for column in map(table.column, table.value_keys()):
                assert np.isfinite(column.values[column.known]).all()
                columns += 1
    assert columns > 400

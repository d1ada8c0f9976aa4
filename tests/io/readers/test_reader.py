import contextlib
import io
import random
import sys
import warnings

import numpy as np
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
    "spelled units row": "time,force\nSecond,Newton\n" + rows(),
    "rows of units and of processing": "time,force,id\nTS,RN,TIME\n,Avg,Avg\n" + rows("{},{},7\n"),
    "settings in the units row": "time,force,Start,Step,\nraw,raw,-1e-3,1e-4\n" + rows("{},{},\n"),
    "a setting over units": "Operator,Kim\ntime,force\ns,N\n" + rows(),
    "a full line over units": "Wax,Kim,cold\ntime,force,id\ns,N,-\n" + rows("{},{},7\n"),
    "labelled settings": "Channels\t2\t\nSamples\t5\t5\nUnit\ts\tN\nStep\t0.1\t0.1\nEnd\t\t\n"
    + "X\ttime\tforce\tComment\n"
    + rows("\t{}\t{}\n"),
    "settings over labelled rows": "Samples,5,5\nStep,1,1\nid,time,force\n" + rows("a,{},{}\n"),
    "a label on the first row only": "note,time,force\nstart" + rows(",{},{}\n"),
    "a column repeated": "time force time\n" + rows("{0} {1} {0}\n"),
    "a rare flag in aligned text": "time force flag\n"
    + rows("{} {}\n").replace("2.0\n", "2.0 hot\n"),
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


@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("named", ["utf-8", "utf-8-sig"])
def test_a_byte_order_mark_is_optional(saved, named, read):
    assert read(CLEAN.encode(saved), encoding=named).names == ["time", "force"]


@pytest.mark.parametrize(("name", "message"), [("ascii", "not text in ascii"), ("hex", "Unknown")])
def test_a_wrong_encoding_is_refused(name, message, read):
    with pytest.raises(ValueError, match=message):
        read("t,°C\n" + rows(), encoding=name)


def test_numbers_keep_every_digit(read):
    values = [1.6e-17, *np.random.default_rng(0).normal(size=200).tolist()]
    assert read("".join(f"{value:.40f}\n" for value in values))[1].tolist() == values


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


FORMS = ["{} {} {}", "{}   {}   {}", "{:>6}{:>9}{:>9}", "{:<6}{:<9}{:<9}", "{}\t{}\t{}", "{},{},{}"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("full", [range(4), range(3, 20), range(13, 20), range(0, 20, 2)])
@pytest.mark.parametrize("names", [[], ["a", "b", "c"]])
def test_an_optional_last_column_costs_no_rows(form, full, names, read):
    truth = [[n, n**3 / 8, -n / 4 if n in full else ""] for n in range(20)]
    lines = [form.format(*row).rstrip(" \t,") for row in [names] * bool(names) + truth]
    table = read("\n".join(lines))
    assert table.names == (names or ["column 1", "column 2", "column 3"])
    expected = [[np.nan if cell == "" else cell for cell in row] for row in truth]
    np.testing.assert_array_equal(np.transpose([table[n] for n in (1, 2, 3)]), expected)


@pytest.mark.parametrize("form", FORMS[:4])
def test_cells_missing_further_left_shift_nothing(form, read):
    truth = [[n, "" if n % 3 == 1 else n / 2, 100 + n] for n in range(20)]
    found = read("\n".join(form.format(*row) for row in truth))[2]
    np.testing.assert_array_equal(found, [np.nan if n % 3 == 1 else n / 2 for n in range(20)])


def test_split_thousands_are_no_optional_column(read):
    table = read("a,b\n" + "".join(f"{n},{n * 60:,}\n" for n in range(21)))
    np.testing.assert_array_equal(table["b"], [n * 60 if n < 17 else np.nan for n in range(21)])


@pytest.mark.parametrize("end", ["", "\n", "\r\n,,\r\n"])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_labelled_last_row_that_ends_in_a_gap_is_no_footer(separator, end, read):
    table = read(f"site,x,note\na,1,dry\nb,2,wet\nc,3,{end}".replace(",", separator))
    assert table["x"].tolist() == [1, 2, 3]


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
        ("id,n,v\n", '"' + "a long note\n" * 80 + '",5,5\n', ""),
        ("id,n,v\n", "a,5,5,5,5,5\n", ""),
        ("id,n,v\n0,2024-03-01,1,,9\n", "", ""),
        ("# 5% \u00b0C\nid,n,v\n0,2024-03-01\n", "", "\x1a"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*left out")
def test_a_large_file_reads_as_a_small_one_does(top, middle, end, read, monkeypatch):
    half = "".join(f"0{n % 3},2024-03-{1 + n % 28:02},{n / 8}\n" for n in range(100))
    data = (top + half + middle + half + end).replace("\n", "\r\n").encode("cp1252")
    small = read(data, missing=["2024-03-02"])
    monkeypatch.setattr("leanfit.io.readers.reader._LARGE", 700)
    large = read(data, missing=["2024-03-02"])
    assert (large.names, large.lines.tolist()) == (small.names, small.lines.tolist())
    assert large.labels("id").values.tolist() == small.labels("id").values.tolist()
    for key in "nv":
        np.testing.assert_array_equal(large[key], small[key])


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert read_table("-")["force"].tolist() == Y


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

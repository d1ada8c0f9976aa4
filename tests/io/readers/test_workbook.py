import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

pytestmark = pytest.mark.filterwarnings("ignore:.*read sheet")

Y = [-1.25, 2.0, 1234.5, 4.0, 0.125]
TABLE = [["x", "y"], *enumerate(Y)]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_log_behind_a_cover_sheet(read):
    day = datetime.date(2024, 3, 1)
    rows = [[day, datetime.time(hour), y] for hour, y in enumerate([*Y, "#DIV/0!"])]
    log = [["Run 7"], [], ["Date", "Time", "force"], *rows]
    data = saved(workbook(Cover=[["Exported by Logger", 2.1]], Log=log))
    for choice in (None, "log", 2):
        table = read(data, sheet=choice)
        np.testing.assert_array_equal(table["force"], [*Y, np.nan])
        assert (table["date"][2], table.lines[0]) == (np.datetime64("2024-03-01T02"), 4)
    with pytest.raises(ValueError, match="Its sheets are: Cover, Log"):
        read(data, sheet="other")


def test_a_hidden_sheet_is_read_only_when_asked_for(read):
    book = workbook(Old=[[1, 9], [2, 9], [3, 9]], New=TABLE)
    book["Old"].sheet_state, book.active = "hidden", 1
    assert [read(saved(book), sheet=choice)[2][0] for choice in (None, 1, "old")] == [Y[0], Y[0], 9]


def test_a_merged_label_belongs_to_each_of_its_rows(read):
    rows = [[label, n, y] for n, (label, y) in enumerate(zip("a  b ", Y, strict=True))]
    book = workbook(Log=[["Run 7"], ["id", "x", "y"], *rows])
    for cells in ("A1:C1", "A3:A5", "A6:A7"):
        book["Log"].merge_cells(cells)
    assert read(saved(book))["id"].tolist() == list("aaabb")


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
@pytest.mark.parametrize("form", ["h:mm", "[h]:mm"])
def test_times_go_on_past_24_hours(epoch, form, read):
    days = [0, 0.5, 1, 1.25, 61.5]
    book = workbook(Log=[["t", "y"], *zip(days, Y, strict=True)])
    book.epoch = epoch
    for cell in book["Log"]["A"]:
        cell.number_format = form
    assert (read(saved(book))["t"] / 86_400).tolist() == days


def test_a_date_can_mark_a_gap(read):
    days = [datetime.date(year, 1, 1) for year in (2021, 1970, 2023)]
    table = read(saved(workbook(Log=zip(days, Y, strict=False))), missing=["1970-01-01"])
    assert np.isnat(table[1]).tolist() == [False, True, False]


def test_columns_keep_the_sheets_numbers(read):
    table = read(saved(workbook(Log=[[], [None, "Run 7"], *([None, *row] for row in TABLE)])))
    assert (table.names, table[3].tolist()) == (["column 1", "x", "y"], Y)
    assert table.value_keys() == [2, 3]


def test_numbers_saved_as_text_stand_beside_true_ones(read):
    table = read(saved(workbook(Log=[["x", "y"], *enumerate(["1,5", "2,25", 1.125, "n/a", 7])])))
    np.testing.assert_array_equal(table["y"], [1.5, 2.25, 1.125, np.nan, 7])
    assert table.labels("x").values.tolist() == list("01234")


def test_comments_blank_rows_and_totals_are_left_out(read):
    rows = [*TABLE[:3], [], ["# paused"], *TABLE[3:], ["Total", sum(Y)]]
    with pytest.warns(UserWarning, match="the footer from line 9"):
        table = read(saved(workbook(Log=rows)))
    assert (table["y"].tolist(), table.lines.tolist()) == (Y, [2, 3, 6, 7, 8])


def test_a_chart_sheet_is_passed_over(read):
    book = workbook(Log=TABLE)
    book.create_chartsheet("Chart", 0).add_chart(openpyxl.chart.BarChart())
    assert read(saved(book))["y"].tolist() == Y


def test_an_ods_file(read):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    row = f"<table:table-row>{cell}{cell}</table:table-row>"
    rows = "".join(row.format(*pair) for pair in enumerate(Y))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as ods:
        ods.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        ods.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        ods.writestr("content.xml", f'<table:table table:name="Log">{rows}</table:table>')
    assert read(file.getvalue())[2].tolist() == Y


@pytest.mark.parametrize("rows", [[], [["x", "y"]]])
def test_a_sheet_without_numbers_is_named(rows, read):
    with pytest.raises(ValueError, match="no rows of numbers on sheet 'Log'"):
        read(saved(workbook(Log=rows)))

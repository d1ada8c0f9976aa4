"""The page in headless Chromium, opened from a file with no network."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from leanfit import SplineRegressor, export, load, report
from leanfit.io.reports.chart import Band, Chart, Curve, Panel, Points, Scale
from tests.samples import HOSTILE

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(BROWSER is None, reason="Chromium is not installed")

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
X = np.arange(101) / 10
Y = 101_325 + np.interp(X, [0, 3, 7, 10], [0, 6, 2, 5]).round(3)
# Each canvas keeps the text last written on it, as {text, left, right} in shares of its width.
WATCH = """
const { clearRect, fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.clearRect = function (...box) {
  this.canvas.texts = [];
  clearRect.apply(this, box);
};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
  const box = this.measureText(text), at = (offset) => (x + offset) / this.canvas.width;
  const [left, right] = [at(-box.actualBoundingBoxLeft), at(box.actualBoundingBoxRight)];
  this.canvas.texts.push({ text, left, right, up: this.textAlign === "right" });
  fillText.call(this, text, x, y);
};
"""


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        yield driver.chromium.launch(executable_path=BROWSER, args=flags)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a report. Afterwards, check that it raised nothing and asked for nothing."""
    faults, path = [], tmp_path / "fit.html"

    def visit(text, **device):
        path.write_text(text, encoding="utf-8")
        page = browser.new_page(offline=True, **device)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: faults.extend({request.url} - {path.as_uri()}))
        page.add_init_script(WATCH)
        page.goto(path.as_uri())
        page.wait_for_selector("main[aria-busy=false]")
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def fit():
    return SplineRegressor(degree=1).fit(X, Y)


def ticks(page, plot, up=False):
    texts = page.locator("canvas").nth(plot).evaluate("canvas => canvas.texts")
    return [each["text"] for each in texts if each["up"] == up]


def is_whole(canvas):
    return all(0 <= at["left"] < at["right"] <= 1 for at in canvas.evaluate("it => it.texts"))


def place(page, across, down, plot=0):
    """Return the point of the window at these shares of a plot's width and height."""
    page.locator(".u-over").nth(plot).scroll_into_view_if_needed()
    box = page.locator(".u-over").nth(plot).bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def test_a_reader_zooms_reads_compares_and_downloads(visit, fit):
    page = visit(report(fit, X, Y, title="run 7.csv"))
    page.mouse.move(*place(page, 0.26, 0.5))
    page.mouse.down()
    page.mouse.move(*place(page, 0.36, 0.5))
    page.mouse.up()
    page.mouse.move(*place(page, 0.48, 0))
    assert page.inner_text("output").startswith("x = 3, y = 101331, residual = ")
    zoomed = ticks(page, 1)
    assert "3" in zoomed
    assert 2.4 < min(map(float, zoomed)) < max(map(float, zoomed)) < 3.6

    page.click("#sizes [data-size='1']")
    page.select_option("#compared", "2")
    assert ticks(page, 1) == zoomed
    assert "model of size 2" in page.inner_text(".legend")
    assert "--size 1" in page.inner_text("#again")
    files = {}
    for label in ("Model (JSON)", "C"):
        with page.expect_download() as download:
            page.get_by_role("button", name=label, exact=True).click()
        files[download.value.suggested_filename] = Path(download.value.path())
    assert (load(files["run_7-1.json"])(X) == fit.front_[1](X)).all()
    assert files["run_7-1.c"].read_text() == export(fit.front_[1], "c")
    page.get_by_role("button", name="Reset the zoom").click()
    assert {"0", "10"} <= set(ticks(page, 1))


def test_the_keyboard_reaches_sizes_rows_and_the_zoom(visit, fit):
    page = visit(report(fit, X, Y))
    page.keyboard.press("ArrowLeft")
    assert page.input_value("#picked") == "1"
    page.focus("#sizes [tabindex='0']")
    page.keyboard.press("ArrowUp")
    assert page.evaluate("document.activeElement.dataset.size") == "0"
    page.focus("#panels .plot")
    for key in ("ArrowRight", "ArrowRight", "+", "+"):
        page.keyboard.press(key)
    assert page.inner_text("output").startswith("x = 0.1, y = 101325.2,")
    assert max(map(float, ticks(page, 1))) < 2.5
    assert page.input_value("#picked") == "0"


def test_a_dark_phone_shows_long_names_dates_and_a_wild_row(visit):
    dates = pd.Series(pd.date_range("2024-03-01", periods=len(X), freq="h"), name=HOSTILE)
    y = pd.Series(1e4 * Y, name="pressure_" * 12)
    fit = SplineRegressor(degree=1).fit(dates, y)
    y[50] = -999
    page = visit(
        report(fit, dates, y, HOSTILE, facts={HOSTILE: HOSTILE}), color_scheme="dark", **PHONE
    )
    assert page.evaluate("[document.documentElement.scrollWidth, document.images.length]") == [
        390,
        0,
    ]
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 25, 29)"
    assert page.text_content(".label.across") == f"{HOSTILE} (UTC)"
    assert all(map(is_whole, page.locator("canvas").all()))
    assert min(map(float, ticks(page, 0, up=True))) > 1e9
    page.touchscreen.tap(*place(page, 0.5, 0.99))
    assert f"= 2024-03-03 02:00:00, {y.name} = -999," in page.inner_text("output")
    page.get_by_role("button", name="Show every row").tap()
    assert min(map(float, ticks(page, 0, up=True))) == 0

    touch = page.context.new_cdp_session(page)
    for kind, shares in [("Start", [0.1]), ("Move", [0.2]), ("Move", [0.35]), ("End", [])]:
        points = [dict(zip("xy", place(page, share, 0.5), strict=True)) for share in shares]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    assert any(":" in tick for tick in ticks(page, 1))


def test_a_click_on_a_long_front_picks_its_own_dot(visit):
    y = np.random.default_rng(0).normal(size=len(X)).cumsum()
    fit = SplineRegressor(degree=0, max_size=66).fit(X, y)
    page, sizes, logs = visit(report(fit, X, y)), fit.front_.sizes, np.log(fit.front_.rmse)
    assert len(sizes) > 60
    assert np.ptp(logs) > np.log(10)  # so the axis is logarithmic
    for size, log in list(zip(sizes, logs, strict=True))[::13]:
        across, down = size / sizes[-1], (logs.max() - log) / np.ptp(logs)
        page.mouse.click(*place(page, (across + 0.04) / 1.08, (down + 0.06) / 1.12, plot=2))
        assert page.input_value("#picked") == str(size)


def test_log_axes_categories_and_tiny_ranges_get_their_ticks(visit, fit, monkeypatch):
    def panels(_model, rows):
        decades, names = np.geomspace(1e-3, 1e3, len(X)), ["north", HOSTILE, "south"]
        shown = {
            "log": (Scale("x", log=True), Scale("y", log=True), decades, decades - 0.002),
            "tiny": (Scale("x"), Scale("y"), 1e12 + X / 10, 1e-40 * X),
            "flat": (Scale("x"), Scale("y"), 0 * X, 0 * X + 7),
        }
        return [
            *(
                Panel(title=title, x=across, y=up, points=Points(x[rows], y[rows]))
                for title, (across, up, x, y) in shown.items()
            ),
            Panel(
                x=Scale("site", categories=names),
                y=Scale("effect"),
                curves=[Curve(np.arange(3), np.array([1, 2, 4]), joined=False)],
                band=Band(np.arange(3), np.array([0, 1, 2]), np.array([2, 3, 5])),
                levels={"tolerance": [3]},
            ),
        ]

    chart = Chart(panels=panels, listings=lambda _: [])
    monkeypatch.setattr("leanfit.kinds.spline.report.chart", lambda *_: chart)
    page = visit(report(fit, X, Y))
    assert {"0.01", "1", "100"} <= set(ticks(page, 0)) & set(ticks(page, 0, up=True))
    assert "1e-39" in ticks(page, 1, up=True)
    assert any(0 <= float(tick) - 1e12 <= 1 for tick in ticks(page, 1))
    assert is_whole(page.locator("canvas").nth(1))
    assert "7" in ticks(page, 2, up=True)
    page.mouse.move(*place(page, 0.85, 0.1, plot=3))
    assert page.locator("output").last.inner_text() == (
        "site = south, interval from = 2, interval to = 5, model = 4"
    )

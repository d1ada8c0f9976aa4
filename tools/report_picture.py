"""Write docs/pictures/report.png. This needs Chromium, and Playwright from the test extra."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from leanfit.cli import main

ROOT = Path(__file__).parents[1]

with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    report = Path(folder, "fit.html")
    main(["spline", str(ROOT / "examples/cooling.csv"), "--report", str(report)])
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1200, "height": 935}, offline=True)
    page.goto(report.as_uri())
    page.select_option("#compared", "2")
    page.locator(".u-over").first.hover()
    page.screenshot(path=ROOT / "docs/pictures/report.png")

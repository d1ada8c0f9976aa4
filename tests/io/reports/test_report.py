import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from leanfit import SplineRegressor, report
from leanfit.io.reports.chart import MAX_ROWS
from tests.samples import HOSTILE

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    *["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
    *["--disable-background-networking", "--disable-component-update"],
    "--host-resolver-rules=MAP * ~NOTFOUND",
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]
VISIT = """<script>
const text = (query) => [...document.querySelectorAll(query)].map((node) => node.textContent);
const state = () => ({
  heading: text("#heading")[0], cells: text("#model td"), labels: text("#fit text"),
  curve: document.querySelector("#fit .curve").getAttribute("d"),
  residuals: document.querySelector("#residuals .points").getAttribute("d"),
  images: document.images.length,
});
const states = [state()];
document.querySelector('#front [data-size="0"]').dispatchEvent(new Event("click", {bubbles: true}));
states.push(state());
document.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
states.push(state());
document.title = JSON.stringify(states);
</script>"""


@pytest.fixture(scope="module")
def fitted():
    x = pd.Series(np.linspace(0, 10, 101), name=HOSTILE)
    y = np.interp(x, [0, 3, 7, 10], [0, 6, 2, 5])
    return SplineRegressor(degree=1).fit(x, y), x, y


@pytest.mark.skipif(BROWSER is None, reason="Chromium is not installed")
def test_picking_a_size_redraws_everything(fitted, tmp_path):
    page = tmp_path / "fit.html"
    page.write_text(report(*fitted, title=HOSTILE).replace("</body>", VISIT), encoding="utf-8")
    command = [
        BROWSER,
        *OFFLINE,
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout.decode()
    states = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
    assert [state["heading"] for state in states] == ["Size 2 (chosen)", "Size 0", "Size 1"]
    corners = list(map(float, states[0]["cells"]))
    assert corners == pytest.approx([0, 0, 3, 6, 7, 2, 10, 5], abs=1e-6)
    for part in ("curve", "residuals", "cells"):
        assert len({str(state[part]) for state in states}) == 3
    assert HOSTILE in states[0]["labels"]
    assert (states[0]["images"], "NaN" in str(states)) == (0, False)


def test_a_million_rows_stay_light_and_keep_their_outlier(fitted):
    fit, x = fitted[0], np.linspace(0, 10, 1_000_000)
    y = fit.predict(x) + np.random.default_rng(0).normal(0, 0.1, len(x))
    y[123_456] = 50
    page = report(fit, x, y)
    data = json.loads(re.search('id="data">(.*?)</script>', page)[1])
    assert (data["rows"], data["y"][1]) == (1_000_000, 50)
    assert len(page) < 40 * MAX_ROWS
    assert "http" not in page.replace("http-equiv", "")


def test_a_notebook_shows_the_front_as_a_table(fitted):
    assert fitted[0].front_._repr_html_().count("<tr>") == 1 + len(fitted[0].front_)

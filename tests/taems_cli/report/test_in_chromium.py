"""The report as a browser builds and lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from simulator.generation import generate
from simulator.simulation import simulate
from taems.formats.loading import load_model
from taems_cli.learning import learn

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
    "--dump-dom",
] + (["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else [])

# The report allows no script, so a page around it does the measuring.
PROBE = """<!DOCTYPE html><pre></pre>
<iframe src="report.html" style="width: %dpx; height: 800px"></iframe>
<script>onload = () => {
  const view = frames[0], page = view.document, all = (s) => [...page.querySelectorAll(s)];
  const inView = (link) => {
    view.location.hash = link.hash;
    const box = page.querySelector(":target").getBoundingClientRect();
    const frame = page.querySelector(".picture").getBoundingClientRect();
    return box.top >= Math.max(0, frame.top) && box.bottom <= Math.min(800, frame.bottom);
  };
  const sizes = all(".picture text").map((text) => text.getBoundingClientRect().height);
  const links = all("#counts a");
  document.querySelector("pre").textContent = JSON.stringify({
    tags: [...new Set(all("*").map((element) => element.localName))],
    attributes: [...new Set(all("*").flatMap((element) => element.getAttributeNames()))],
    loaded: view.performance.getEntriesByType("resource").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    leastText: Math.min(...sizes),
    title: page.title,
    methods: links.map((link) => link.textContent),
    drawn: all(".picture text").map((text) => text.textContent),
    cells: all("td").map((cell) => cell.textContent),
    linksLeadIntoView: [links[0], links.at(-1)].every(inView),
  });
};</script>"""


@pytest.fixture
def browse(tmp_path):
    def measure(traces, width=1200, **settings):
        learn(traces, report=tmp_path / "report.html", **settings)
        probe = tmp_path / "probe.html"
        probe.write_text(PROBE % width)
        command = [CHROMIUM, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", probe.as_uri()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
        found = re.search("<pre>(.+?)</pre>", done.stdout, re.DOTALL)
        assert found, done.stderr
        seen = json.loads(html.unescape(found[1]))
        assert (seen["loaded"], seen["overflow"], seen["linksLeadIntoView"]) == (0, 0, True)
        assert seen["leastText"] >= 8
        return seen

    return measure


@pytest.mark.parametrize("width", [400, 1200])
def test_15_methods_are_readable(browse, width):
    seen = browse(simulate("p6", 2000).traces, width)
    assert set(seen["methods"]) == set(load_model("p6").methods) <= set(seen["drawn"])
    assert {"enables", "facilitates"} <= set(seen["drawn"])


def test_250_methods_are_navigable(browse):
    model = generate(250, seed=1)
    seen = browse(simulate(model, 1000, layout="table").traces, start=model)
    assert len(seen["methods"]) > 125
    assert set(seen["methods"]) <= set(seen["drawn"])


def test_names_stay_text(browse, table):
    names = ["<script>x()</script>", '"><img onerror=x()>', "</svg>{{7*7}}&lt;\x1b"]
    target, label = "</title><iframe>", "<object>"
    columns = table(names=names, target=target)
    columns[target][0] += 500
    columns |= {"episode": [f"{label}{row}" for row in range(300)], "<embed>": np.zeros(300)}
    seen = browse(columns, target=target)
    assert not {"script", "img", "iframe", "object", "embed"} & set(seen["tags"])
    assert not [name for name in seen["attributes"] if name.startswith("on")]
    spelt = {name.replace("\x1b", r"\x1b") for name in names}
    assert set(seen["methods"]) == spelt <= set(seen["drawn"])
    assert target in seen["title"]
    assert f"{label}0" in seen["cells"]

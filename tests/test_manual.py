"""Every `python` and `sh` block of the manual runs: a page's blocks in order, in one folder."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^( *)```(python|sh)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)

# One process for a page, so that its Python blocks share their names.
RUN_BLOCKS = """
import ast, subprocess, sys, textwrap
for place, language, code in ast.literal_eval(sys.stdin.read()):
    print("running", place, flush=True)
    if language == "sh":
        subprocess.run(["bash", "-euo", "pipefail", "-c", textwrap.dedent(code)], check=True)
    else:
        exec(compile(textwrap.dedent(code), place, "exec"))
"""


def blocks(text):
    lines_before = (text.count("\n", 0, found.start()) for found in BLOCK.finditer(text))
    return [
        (f"the block at line {before + 1}", language, code)
        for before, (_, language, code) in zip(lines_before, BLOCK.findall(text), strict=True)
    ]


def run_blocks(text, folder):
    return subprocess.run(
        [sys.executable, "-c", RUN_BLOCKS],
        input=ascii(blocks(text)),
        cwd=folder,
        env=os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=600,
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    done = run_blocks(page.read_text("utf-8"), tmp_path)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("broken", ["```sh\nfalse\ntrue\n```", "  ```python\n  1 / 0\n  ```"])
def test_a_broken_example_is_noticed(broken, tmp_path):
    done = run_blocks(f"```python\nx = 1\n```\n```python\nx + 1\n```\n{broken}\n", tmp_path)
    assert done.returncode == 1
    assert "the block at line 7" in done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)[#)]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []

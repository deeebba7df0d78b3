"""Turning a graph into SVG or PNG with the Graphviz that comes in pygraphviz's wheel."""

import html
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from taems.drawing.dot import POINTS_PER_INCH, Graph
from taems.errors import TaemsError, import_extra

SYSTEM_FONTS = Path("/usr/share/fonts")

_MAX_SIDE = 32_000  # pixels; Cairo draws nothing larger
_MAX_PIXELS = 100_000_000
_LEAST_DPI, _BEST_DPI = 60, 144

# Graphviz runs in a process of its own: it writes to standard error, takes its fonts from the
# environment, is not safe in threads and does not heed Ctrl-C.
_RENDERER = """
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog=sys.argv[2], args=sys.argv[3]))
"""


def render_svg(graph: Graph) -> bytes:
    """Return an SVG document, in which text stays text that can be searched."""
    return _render(graph, "svg")


def render_png(graph: Graph) -> bytes:
    """Return a PNG image, as sharp as its size allows."""
    width, height = (side / POINTS_PER_INCH + 1 for side in graph.extent)
    dpi = min(_BEST_DPI, _MAX_SIDE / max(width, height), math.sqrt(_MAX_PIXELS / width / height))
    if dpi < _LEAST_DPI:
        raise TaemsError("the picture is too large to be read as a PNG; write an .svg file")
    option = f"-Gdpi={int(dpi)}"
    if sys.platform != "linux" or any(SYSTEM_FONTS.glob("*/*")):
        return _render(graph, "png", option)
    # A bare container has no font at all, so borrow the one that matplotlib carries.
    fonts = Path(import_extra("matplotlib", "plot").get_data_path(), "fonts", "ttf")
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "fonts.conf")
        settings.write_text(
            f"<fontconfig><dir>{html.escape(str(fonts))}</dir><alias><family>Helvetica</family>"
            "<prefer><family>DejaVu Sans</family></prefer></alias></fontconfig>",
            "utf-8",
        )
        return _render(graph, "png", option, FONTCONFIG_FILE=str(settings))


def _render(graph: Graph, kind: str, option: str = "", **environment: str) -> bytes:
    done = subprocess.run(
        [sys.executable, "-P", "-c", _RENDERER, kind, graph.layout, option],
        input=graph.to_dot().encode(),
        capture_output=True,
        env=os.environ | environment,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise TaemsError(f"Graphviz could not draw the picture: {cause or done.returncode}")
    return done.stdout

"""Writing Graphviz's DOT language, in which users' names must stay text."""

import html
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from taems.text import printable

Point = tuple[float, float]  # in points, from the top left corner, with y growing downwards

FONT_SIZE = 12
SMALL_FONT_SIZE = 10
INK = "#222222"
GREY = "#666666"
MAX_LABEL = 48  # characters; a tooltip has the rest
MAX_TOOLTIP = 1000

POINTS_PER_INCH = 72
_ARROW_LENGTH = 7


class Markup(str):
    """A label in Graphviz's HTML-like markup, with its text already escaped."""


def shorten(text: str, most: int = MAX_LABEL) -> str:
    """Return one line of limited length; names often differ at their end, so that is kept."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """Return room enough for a line, whichever font shows it."""
    return size * sum(0.6 if c < "\u2e80" and not c.isupper() else 0.9 for c in text)


def captioned(title: str, captions: Sequence[str]) -> Markup:
    """Return a label with smaller lines below its first."""
    first, *rest = (html.escape(line.replace("\\", "\\\\")) for line in (title, *captions))
    small = (f'<font point-size="{SMALL_FONT_SIZE}" color="#444444">{line}</font>' for line in rest)
    return Markup("<br/>".join([first, *small]))


def _value(key: str, value: object) -> str:
    if isinstance(value, Markup):
        return f"<{value}>"
    text = str(value)
    if key == "tooltip":
        # Graphviz unescapes a tooltip's backslashes once more than a label's.
        text = shorten(text, MAX_TOOLTIP).replace("\\", "\\\\")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def _attributes(attributes: dict[str, object]) -> str:
    return ", ".join(f"{key}={_value(key, value)}" for key, value in attributes.items())


def position(point: Point) -> str:
    """Return a point as Graphviz writes it."""
    return f"{point[0]:.1f},{-point[1]:.1f}"


@dataclass
class Graph:
    """A picture under construction: laid out by Graphviz's `dot`, or with all positions given."""

    layout: Literal["dot", "nop2"]
    lines: list[str] = field(default_factory=list)
    extent: Point = (1, 1)

    def __post_init__(self) -> None:
        font = {"fontname": "Helvetica,Arial,sans-serif", "fontcolor": INK, "color": GREY}
        self.set("graph", layout=self.layout, pad=0.2, tooltip=" ", **font)
        self.set("node", fontsize=FONT_SIZE, **font)
        self.set("edge", fontsize=SMALL_FONT_SIZE, arrowsize=0.7, dir="none", tooltip=" ", **font)

    def set(self, kind: Literal["graph", "node", "edge"], **attributes: object) -> None:
        """Set the graph's attributes, or the defaults of what is added from now on."""
        self.lines.append(f"{kind} [{_attributes(attributes)}]")

    def node(self, **attributes: object) -> str:
        """Add a node, and return its identifier."""
        identifier = f"n{len(self.lines)}"
        self.lines.append(f"{identifier} [{_attributes(attributes)}]")
        return identifier

    def edge(self, tail: str, head: str, **attributes: object) -> None:
        """Join two nodes."""
        self.lines.append(f"{tail} -> {head} [{_attributes(attributes)}]")

    def box(self, left: Point, width: float, height: float, **attributes: object) -> str:
        """Add a node of this size, given the middle of its left side."""
        self._reach((left[0] + width, left[1] + height / 2))
        place = {
            "pos": position((left[0] + width / 2, left[1])),
            "width": f"{width / POINTS_PER_INCH:.3f}",
            "height": f"{height / POINTS_PER_INCH:.3f}",
            "fixedsize": "shape",
        }
        return self.node(**{"shape": "box", "label": "", "margin": 0} | place | attributes)

    def text(self, left: Point, text: str, *, size: float = FONT_SIZE, **style: object) -> None:
        """Add a line of text that starts at a point."""
        width = round(text_width(text, size)) + 2
        words = html.escape(text.replace("\\", "\\\\"))
        label = Markup(
            f'<table border="0" cellpadding="0" cellspacing="0" width="{width}">'
            f'<tr><td align="left">{words}</td></tr></table>'
        )
        style = {"shape": "none", "fontsize": size, "tooltip": text} | style
        self.box(left, width, size, label=label, **style)

    def path(
        self, tail: str, head: str, points: Sequence[Point], *, arrow: bool = False, **style: object
    ) -> None:
        """Join two nodes by straight lines through these points."""
        for point in points:
            self._reach(point)
        tip = ""
        if arrow:
            *_, (x0, y0), (x1, y1) = points
            back = _ARROW_LENGTH / max(math.hypot(x1 - x0, y1 - y0), _ARROW_LENGTH)
            points = [*points[:-1], (x1 - (x1 - x0) * back, y1 - (y1 - y0) * back)]
            tip, style = f"e,{position((x1, y1))} ", style | {"dir": "forward"}
        curve = [points[0], *(p for a, b in itertools.pairwise(points) for p in (a, b, b))]
        self.edge(tail, head, pos=tip + " ".join(map(position, curve)), **style)

    def _reach(self, point: Point) -> None:
        self.extent = max(self.extent[0], point[0]), max(self.extent[1], point[1])

    def to_dot(self) -> str:
        """Return the source text, which any Graphviz can render."""
        width, height = self.extent
        bounds = [f'bb="0,{-height:.0f},{width:.0f},0"'] if self.layout == "nop2" else []
        return "digraph taems {\n" + "".join(f"  {line}\n" for line in self.lines + bounds) + "}\n"

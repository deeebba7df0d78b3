"""The picture of a model: a tree from the top down, or an indented one if that is too wide."""

import heapq
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from taems.drawing.dot import GREY, SMALL_FONT_SIZE, Graph, captioned, shorten, text_width
from taems.drawing.looks import Look, node_looks, relation_style
from taems.drawing.rows import rows
from taems.model import Model
from taems.qafs import ORDERED_QAFS

# Past these, a top-down tree is too wide to read, and the cost of its layout grows steeply.
_TOP_DOWN_WIDTH = 2400
_TOP_DOWN_PARTS = 150
_RELATION_WIDTH = 100

_INDENT = 30
_ROW_HEIGHT = 22
_ROW_GAP = 5
_PORT_PITCH = 14
_LANE_PITCH = 8


def model_graph(model: Model, marks: Mapping[str, str]) -> Graph:
    """Draw tasks with their QAFs, methods as boxes coloured by agent, and relations as arcs."""
    looks = node_looks(model, marks)
    edges = len(model.relations) + sum(len(task.subtasks) for task in model.tasks.values())
    width = sum(text_width(looks[name].title) + 40 for name in model.methods)
    width = max(width, _RELATION_WIDTH * len(model.relations))
    small = width <= _TOP_DOWN_WIDTH and len(looks) + edges <= _TOP_DOWN_PARTS
    return (_top_down if small else _indented)(model, looks)


def _top_down(model: Model, looks: dict[str, Look]) -> Graph:
    graph = Graph("dot")
    graph.set("graph", nodesep=0.18, ranksep=0.45)
    # Graphviz avoids crossings within a group above all others, so arcs give way to the tree.
    graph.set("node", margin="0.08,0.04", width=0.45, height=0.35, group="tree")
    nodes = {}
    for name in [*(row.name for row in rows(model) if not row.elsewhere), *model.resources]:
        title, captions, style = looks[name]
        if task := model.tasks.get(name):
            style = style | {"margin": 0.02, "ordering": "out" if task.qaf in ORDERED_QAFS else ""}
        elif name in model.resources:
            style = style | {"margin": 0, "group": ""}
        nodes[name] = graph.node(label=captioned(title, captions), **style)
    for name, task in model.tasks.items():
        for child in task.subtasks:
            graph.edge(nodes[name], nodes[child])
    for relation in model.relations:
        # The label is a node below the tree's nodes and above the resources. With labels on arcs
        # across the tree, Graphviz lets them overlap, and at times loses an arc.
        style = relation_style(relation)
        words = {"shape": "plain", "fontsize": SMALL_FONT_SIZE, "group": ""}
        label = graph.node(label=relation.kind, **style | words)
        for end, arrowed in ((relation.source, False), (relation.target, True)):
            if end in model.resources:
                graph.edge(label, nodes[end], dir="forward" if arrowed else "none", **style)
            else:
                graph.edge(nodes[end], label, dir="back" if arrowed else "none", **style)
    return graph


class _Placed(NamedTuple):
    node: str
    left: float
    right: float
    middle: float
    height: float


def _indented(model: Model, looks: dict[str, Look]) -> Graph:
    """Give each node a row of its own, so that no line has to cross one."""
    graph = Graph("nop2")
    ports = Counter(end for each in model.relations for end in (each.source, each.target))
    placed: dict[str, _Placed] = {}
    ancestors: list[_Placed] = []
    resources = [(name, (), None) for name in model.resources]
    for name, is_last, elsewhere in [*rows(model), *resources]:
        look = looks[name]
        if elsewhere:
            faint = {"style": "dotted", "fontcolor": GREY, "id": ""}
            look = Look(look.title, [f"see {elsewhere}"], look.style | faint)
        here = _add_row(graph, look, len(is_last), 0 if elsewhere else ports[name])
        ancestors[len(is_last) :] = [here]
        if is_last:
            parent = ancestors[-2]
            x = parent.left + _INDENT / 2
            elbow = [(x, parent.middle + parent.height / 2), (x, here.middle)]
            graph.path(parent.node, here.node, [*elbow, (here.left, here.middle)])
        if not elsewhere:
            placed[name] = here
    _add_arcs(graph, model, placed, ports)
    return graph


def _add_row(graph: Graph, look: Look, depth: int, ports: int) -> _Placed:
    label = f"{look.title}  ({', '.join(look.captions)})" if look.captions else look.title
    left, width = depth * _INDENT, max(text_width(label) + 16, _INDENT)
    height = max(_ROW_HEIGHT, ports * _PORT_PITCH)
    middle = graph.extent[1] + _ROW_GAP + height / 2
    style = look.style
    if style["shape"] != "box":  # long, flat shapes with slanted sides would not hold their text
        style = style | {"shape": "box", "style": f"{style['style']},rounded"}
    node = graph.box((left, middle), width, height, label=label, **style)
    return _Placed(node, left, left + width, middle, height)


def _add_arcs(graph: Graph, model: Model, placed: dict[str, _Placed], ports: Counter[str]) -> None:
    """Lead each relation down the right margin, and name its far end at both of its ends."""
    used: Counter[str] = Counter()

    def port(name: str, words: str, colour: object) -> float:
        y = placed[name].middle + _PORT_PITCH * (used[name] - (ports[name] - 1) / 2) + 4
        used[name] += 1
        graph.text((placed[name].right + 12, y - 6), words, size=SMALL_FONT_SIZE, fontcolor=colour)
        return y

    styles = [relation_style(relation) for relation in model.relations]
    spans = [
        (
            port(each.source, f"{each.kind} {shorten(each.target)}", style["color"]),
            port(each.target, f"{shorten(each.source)} {each.kind} this", style["color"]),
        )
        for each, style in zip(model.relations, styles, strict=True)
    ]
    margin = graph.extent[0] + _LANE_PITCH
    for each, style, (y0, y1), lane in zip(
        model.relations, styles, spans, _lanes(spans), strict=True
    ):
        source, target, x = placed[each.source], placed[each.target], margin + lane * _LANE_PITCH
        points = [(source.right, y0), (x, y0), (x, y1), (target.right, y1)]
        graph.path(source.node, target.node, points, arrow=True, **style)


def _lanes(spans: list[tuple[float, float]]) -> list[int]:
    """Number the spans so that overlapping ones differ, with as few numbers as possible."""
    lanes = [0] * len(spans)
    busy_until: list[tuple[float, int]] = []
    for place in sorted(range(len(spans)), key=lambda place: min(spans[place])):
        top, bottom = sorted(spans[place])
        reusable = busy_until and busy_until[0][0] < top
        lanes[place] = heapq.heappop(busy_until)[1] if reusable else len(busy_until)
        heapq.heappush(busy_until, (bottom, lanes[place]))
    return lanes

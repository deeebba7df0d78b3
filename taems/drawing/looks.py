"""The shape, colour and words of each node and relation, whichever way a picture is laid out."""

import colorsys
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from taems.drawing import phrases
from taems.drawing.dot import GREY, shorten
from taems.model import Model
from taems.relations import Relation

ALERT = "#c2410c"
_RELATION_COLOURS = {
    "enables": "#1d4ed8",
    "disables": "#b91c1c",
    "facilitates": "#15803d",
    "hinders": "#b45309",
}
_HARD_RELATIONS = ("enables", "disables")


class Look(NamedTuple):
    """A node's first line, the smaller ones that follow, and its Graphviz attributes."""

    title: str
    captions: list[str]
    style: dict[str, object]


def agent_colours(agents: Iterable[str]) -> dict[str, str]:
    """Give each agent a pale colour; steps of the golden ratio keep the hues apart."""
    hues = {agent: (0.58 + 0.382 * place) % 1 for place, agent in enumerate(agents)}
    return {
        agent: "#" + bytes(round(255 * c) for c in colorsys.hls_to_rgb(hue, 0.86, 0.7)).hex()
        for agent, hue in hues.items()
    }


def node_looks(model: Model, marks: Mapping[str, str]) -> dict[str, Look]:
    """Return the look of every task, method and resource."""
    looks = {}

    def add(name: str, captions: list[str], details: list[str], **style: object) -> None:
        if name in marks:
            captions = [*captions, *filter(None, [marks[name]])]
            style |= {"color": ALERT, "penwidth": 2, "style": f"{style['style']},dashed"}
        if name in model.index:  # so that a page can link to it
            style["id"] = f"node-{model.index[name]}"
        style["tooltip"] = f"{name}: {', '.join(captions + details)}".removesuffix(": ")
        looks[name] = Look(shorten(name), [shorten(caption) for caption in captions], style)

    for name, task in model.tasks.items():
        captions = [f"q_{task.qaf}", *phrases.window(task)]
        add(name, captions, [], shape="ellipse", style="filled", fillcolor="white")
    colours = agent_colours(sorted(model.agents))
    for name, method in model.methods.items():
        captions = phrases.agents(method) + phrases.window(method)
        fill = ":".join(colours[agent] for agent in method.agents[:8])
        style = "striped" if len(method.agents) > 1 else "filled"
        add(name, captions, phrases.measures(method), shape="box", style=style, fillcolor=fill)
    for name, resource in model.resources.items():
        details = phrases.levels(resource)
        add(name, ["resource"], details, shape="invtrapezium", style="filled", fillcolor="#eeeeee")
    return looks


def relation_style(relation: Relation) -> dict[str, object]:
    """Return the attributes of a relation's arc: solid if it is hard, dashed if it is soft."""
    colour = _RELATION_COLOURS.get(relation.kind, GREY)
    return {
        "color": colour,
        "fontcolor": colour,
        "style": "solid" if relation.kind in _HARD_RELATIONS else "dashed",
        "penwidth": 1.3,
        "tooltip": ", ".join([str(relation), *phrases.strength(relation)]),
    }

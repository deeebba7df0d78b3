"""The picture of a plan: a Gantt chart with a band for each agent's steps and commitments."""

import math
from typing import NamedTuple

from taems.drawing import phrases
from taems.drawing.dot import GREY, SMALL_FONT_SIZE, Graph, shorten, text_width
from taems.drawing.looks import ALERT, agent_colours
from taems.plan import Commitment, Plan, Step

_WIDTH = 640
_ROW = 22
_BAR = 14
_TOP = 52
_PROMISE = "#6d28d9"


class _Bar(NamedTuple):
    node: str
    left: float
    right: float
    middle: float


def plan_graph(plan: Plan) -> Graph:
    """Draw steps as bars, what they wait for as arrows, and commitments as diamonds."""
    return _Chart(plan).graph


class _Chart:
    def __init__(self, plan: Plan) -> None:
        self.graph = Graph("nop2")
        self.graph.set("graph", outputorder="nodesfirst")
        self.bars: dict[str, _Bar] = {}
        steps = [step for steps in plan.agents.values() for step in steps]
        promises: dict[str, list[Commitment]] = {agent: [] for agent in plan.agents}
        for commitment in plan.commitments:
            promises.setdefault(commitment.source, []).append(commitment)
        names = [*promises, *(step.method for step in steps)]
        self.left = 30 + max((text_width(shorten(name)) for name in names), default=0)
        times = [plan.deadline, *(t for step in steps for t in (step.start, step.finish))]
        times += [t for each in plan.commitments for t in (each.by, each.not_before)]
        self.horizon = max(filter(None, times), default=1)
        self.bottom = _TOP + _ROW * (len(names) + len(plan.commitments))
        self.y = _TOP - _ROW / 2

        self.graph.text((0, 10), phrases.headline(plan))
        self._add_axis()
        finishes = {step.method: step.finish or step.start for step in steps}
        colours = agent_colours(sorted(promises))
        for agent, commitments in promises.items():
            self._add_agent(agent, colours[agent])
            free = 0.0
            for step in plan.agents.get(agent, ()):
                ready = max([step.start, free, *(finishes[name] for name in step.after)])
                free = finishes[step.method]
                self._add_step(step, min(ready, free), colours[agent])
            for commitment in commitments:
                self._add_commitment(commitment)
        for step in steps:
            self._add_waits(step)
        if plan.deadline is not None:
            self._add_rule(plan.deadline, "deadline", _TOP - 26, ALERT, ALERT)

    def _x(self, time: float) -> float:
        return self.left + _WIDTH * (time / self.horizon)

    def _next_row(self) -> float:
        self.y += _ROW
        return self.y

    def _add_axis(self) -> None:
        for tick in _ticks(self.horizon):
            self._add_rule(tick, phrases.number(tick), _TOP - 10, "#e2e2e2", GREY)

    def _add_rule(self, time: float, label: str, y: float, colour: str, ink: str) -> None:
        x, width = self._x(time), text_width(label)
        self.graph.box((x, (_TOP + self.bottom) / 2), 0, self.bottom - _TOP, color=colour)
        style = {"shape": "none", "fontsize": SMALL_FONT_SIZE, "fontcolor": ink}
        self.graph.box((x - width / 2, y), width, 12, label=label, **style)

    def _add_agent(self, agent: str, colour: str) -> None:
        y = self._next_row()
        band = {"style": "filled", "fillcolor": f"{colour}80", "penwidth": 0}
        self.graph.box((0, y), self.left + _WIDTH, _ROW - 4, tooltip=agent, **band)
        self.graph.text((4, y), shorten(agent))

    def _add_step(self, step: Step, begins: float, colour: str) -> None:
        y, timing = self._next_row(), phrases.timing(step)
        earliest, left = self._x(step.start), self._x(begins)
        if earliest < left:
            self.graph.box((earliest, y), left - earliest, 0, color=colour, penwidth=3)
        right = max(left + 3, self._x(step.finish or 0))
        tooltip = f"{step.method}: {timing}"
        self.graph.text((16, y), shorten(step.method), tooltip=tooltip)
        node = self.graph.box(
            (left, y), right - left, _BAR, style="filled", fillcolor=colour, tooltip=tooltip
        )
        self.graph.text((right + 14, y), timing, size=SMALL_FONT_SIZE, fontcolor=GREY)
        self.bars[step.method] = _Bar(node, left, right, y)

    def _add_commitment(self, commitment: Commitment) -> None:
        y, words = self._next_row(), phrases.promise(commitment)
        places = [self._x(t) for t in (commitment.not_before, commitment.by) if t is not None]
        diamond = {"shape": "diamond", "style": "filled", "color": _PROMISE, "tooltip": words}
        for x in places:
            self.graph.box((x - 5, y), 10, 12, **diamond)
        start = (max(places, default=self.left) + 10, y)
        self.graph.text(start, shorten(words, 120), size=SMALL_FONT_SIZE, fontcolor=_PROMISE)

    def _add_waits(self, step: Step) -> None:
        bar = self.bars[step.method]
        for name in step.after:
            earlier = self.bars[name]
            x = earlier.right + 4
            points = [(earlier.right, earlier.middle), (x, earlier.middle)]
            if bar.left - x > 8:
                points += [(x, bar.middle), (bar.left, bar.middle)]
            else:
                points += [(x, bar.middle - math.copysign(_BAR / 2, bar.middle - earlier.middle))]
            tooltip = f"{step.method} waits for {name}"
            self.graph.path(earlier.node, bar.node, points, arrow=True, tooltip=tooltip)


def _ticks(horizon: float) -> list[float]:
    """Return at most a dozen round times from 0 on."""
    unit = 10.0 ** math.floor(math.log10(max(horizon, 1e-300)) - 1)
    step = next(unit * factor for factor in (1, 2, 5, 10) if horizon / (unit * factor) <= 11)
    return [step * count for count in range(int(horizon / step + 1e-9) + 1)]

"""The nearest thing to a task, method or relation that TTAEMS can say."""

import math
from collections import defaultdict
from typing import TypeVar

from taems.distributions import Distribution, pairs
from taems.formats.ttaems import umass
from taems.formats.ttaems.carrying import Baggage
from taems.formats.ttaems.records import FRACTIONAL, WINDOW
from taems.model import MEASURES, Method, Task
from taems.quantiles import as_points
from taems.relations import POWERS, Relation, Resource

Part = TypeVar("Part", Task, Method, Resource, Relation)

_SLICES = 8
_NEAREST_QAF = {"sum_and": "sum_all", "sync_sum": "sum"}


class Approximator:
    """Makes parts sayable. `changes` lists, for each reason, the parts that it had to change."""

    def __init__(self) -> None:
        self.changes: dict[str, dict[str, None]] = defaultdict(dict)
        self._where = ""
        self._fractions_allowed = False

    def sayable(self, part: Part, where: str, baggage: Baggage) -> Part:
        """Return the part as it can be written. What came from a TTAEMS file goes back as it is."""
        self._where, self._fractions_allowed = where, baggage.take(FRACTIONAL) is not None
        changes: dict[str, object]
        if isinstance(part, Task):
            came_as = baggage.take("qaf")
            changes = {} if came_as and came_as.items == [f"q_{part.qaf}"] else self._qaf(part)
            changes |= self._window(part)
        elif isinstance(part, Method):
            changes = self._method(part) | self._window(part)
        else:
            changes = self._relation(part) if isinstance(part, Relation) else {}
        return part.model_copy(update=changes)

    def _note(self, reason: str) -> None:
        self.changes[reason][self._where] = None

    def _qaf(self, task: Task) -> dict[str, object]:
        if task.qaf in umass.KNOWN_QAFS:
            return {}
        self._note(f"the QAF {task.qaf}")
        return {"qaf": _NEAREST_QAF[task.qaf]}

    def _window(self, node: Task | Method) -> dict[str, object]:
        """Round inwards, so that what fits the written window fits the real one."""
        window: dict[str, object] = {}
        for key, inwards in zip(WINDOW, (math.ceil, math.floor), strict=True):
            if (time := getattr(node, key)) is not None:
                window[key] = min(inwards(time), umass.LATEST_TIME)
                if window[key] != time:
                    too_late = time > umass.LATEST_TIME
                    self._note("times beyond 32 bits" if too_late else "fractional times")
        return window

    def _method(self, method: Method) -> dict[str, object]:
        if len(method.agents) > 1:
            self._note("a choice of agents")
        outcomes = tuple(
            outcome.model_copy(
                update={
                    measure: self._discrete(given, is_time=measure == "duration")
                    for measure in MEASURES
                    if (given := getattr(outcome, measure)) is not None
                }
            )
            for outcome in method.all_outcomes
        )
        return {"agent": method.agent and method.agents[0], "outcomes": outcomes}

    def _relation(self, relation: Relation) -> dict[str, object]:
        if relation.proportional:
            self._note("proportional powers")
        keys = ("delay", *POWERS, "amount")
        return {key: self._discrete(getattr(relation, key), is_time=key == "delay") for key in keys}

    def _discrete(self, distribution: Distribution, *, is_time: bool) -> Distribution:
        points = as_points(distribution, _SLICES)
        if pairs(distribution) is None:
            self._note("continuous distributions")
            points = [(float(f"{value:.5g}"), probability) for value, probability in points]
        elif not is_time or self._fractions_allowed or all(v % 1 == 0 for v, _ in points):
            return distribution
        else:
            self._note("fractional times")
        merged: dict[float, float] = defaultdict(float)
        for value, probability in points:
            merged[_whole(value) if is_time else value] += probability
        return tuple((value, min(probability, 1.0)) for value, probability in merged.items())


def _whole(time: float) -> float:
    """Round to the nearest tick, but never make something that takes time take none."""
    return max(math.floor(time + 0.5), int(time > 0))

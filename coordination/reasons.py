"""Why a method is not in a plan, and why a plan earns nothing."""

from coordination.obstacles import Obstacles
from coordination.problem import HARMFUL, HELPFUL, NEEDS_ALL_TO_RUN, Problem
from coordination.timetable import Timing
from simulator.agenda import Agenda
from taems.errors import some_of
from taems.relations import Relation

_TAKES_ONE = {"max": "best", "exactly_one": "only", "last": "last"}


class Reasons:
    """Explains a plan. Each reason is a fact about the model and the plan, the plainest first."""

    def __init__(self, problem: Problem, agenda: Agenda, timing: Timing, cost: float) -> None:
        self._problem, self._model, self._cost = problem, problem.model, cost
        self._obstacles, model = Obstacles(problem), problem.model
        self._counted = set(model.below(*model.roots))
        self._begun = {problem.names[method] for method in agenda.order.tolist()}
        for name in model.task_order:
            if self._begun.intersection(model.tasks[name].subtasks):
                self._begun.add(name)
        self._busy = [0.0] * problem.world.agents
        for method in agenda.order.tolist():
            self._busy[agenda.agent[method]] += (
                timing.finish[method] - timing.start[method]
            ).mean()
        self._effects: dict[int, list[Relation]] = {}
        for relation in model.relations:
            for method in problem.below(relation.source) if relation.source in model.index else ():
                self._effects.setdefault(method, []).append(relation)
        self._above = self._reasons_from_above()

    def left_out(self) -> dict[str, str]:
        """Return a reason for each method that the plan does not run."""
        names = enumerate(self._problem.names)
        return {
            name: self._why_not(method, name) for method, name in names if name not in self._begun
        }

    def no_quality(self, *, proved: bool) -> str:
        """Say why the plan earns nothing."""
        if simple := self._obstacles.why_nothing():
            return f"No quality can be earned: {simple}."
        problem, model = self._problem, self._model
        limits = {
            "the deadlines": min(problem.closes) < float("inf"),
            "the budget": problem.budget is not None,
            "the resources": bool(model.resources),
            "the relations": bool(model.relations),
            "the QAFs": True,
        }
        *others, last = (name for name, present in limits.items() if present)
        within = f"{', '.join(others)} and {last} at once" if others else last
        if proved:
            return f"No quality can be earned: no choice and order of methods suits {within}."
        return f"No plan was found that earns quality and suits {within}."

    def _why_not(self, method: int, name: str) -> str:
        if self._obstacles.hopeless(name):
            return self._obstacles.why(name)
        if name not in self._counted:
            return self._outside(method)
        return (
            self._above.get(name)
            or self._held_back(method)
            or self._no_room(method)
            or self._harm(method)
            or self._with_others(name)
            or "no place was found where it adds quality"
        )

    def _outside(self, method: int) -> str:
        helped = [
            r.target for r in self._effects.get(method, ()) if r.kind in (*HELPFUL, "produces")
        ]
        if not helped:
            return "it is under no task that counts, and helps no method"
        room = self._no_room(method)
        return f"it only helps {_names(helped)}, " + (f"and {room}" if room else "for no gain here")

    def _reasons_from_above(self) -> dict[str, str]:
        """Find the nodes that are of no use, because of a task above them on every path."""
        model, reasons = self._model, dict[str, str]()
        for name in reversed(model.nodes):
            parents = [task for task in self._problem.parents[name] if task in self._counted]
            if name not in self._begun and parents and name not in model.roots:
                found = [reasons.get(task) or self._passed_over(task) for task in parents]
                if all(found):
                    reasons[name] = found[0]
        return reasons

    def _passed_over(self, name: str) -> str:
        task = self._model.tasks[name]
        if self._obstacles.hopeless(name):
            return f"{name!r} above it cannot earn quality: {self._obstacles.why(name)}"
        if name in self._begun and task.qaf in _TAKES_ONE:
            rivals = _names([child for child in task.subtasks if child in self._begun])
            return f"{name!r} counts its {_TAKES_ONE[task.qaf]} subtask, and the plan has {rivals}"
        return ""

    def _held_back(self, method: int) -> str | None:
        for relation in self._problem.effects[method]:
            if relation.kind == "enables" and relation.source not in self._begun:
                return f"it needs {relation.source!r}, which is not in the plan"
        return None

    def _no_room(self, method: int) -> str | None:
        problem = self._problem
        if self._cost + problem.cost[method] > problem.allowance:
            left = max(0.0, (problem.budget or 0.0) - self._cost)
            return f"it costs {problem.cost[method]:g}, and {left:.6g} of the budget is left"
        agent = min(problem.able[method], key=self._busy.__getitem__)
        duration, closes = problem.duration[method], problem.closes[method]
        if self._busy[agent] + duration > closes:
            return (
                f"it takes {duration:.6g}, its deadline is {closes:g}, "
                f"and {self._model.agents[agent]!r} has {self._busy[agent]:.6g} of other work"
            )
        return None

    def _harm(self, method: int) -> str | None:
        for relation in self._effects.get(method, ()):
            if relation.kind in HARMFUL and relation.target in self._begun:
                return f"{relation.source!r} {relation.kind} {relation.target!r}, which is planned"
        for relation in self._problem.effects[method]:
            if relation.kind in HARMFUL and relation.source in self._begun:
                return f"{relation.source!r} is planned, and {relation.kind} it"
        for relation in self._problem.effects[method]:
            if relation.kind == "limits":
                return f"it adds no quality within the limits of {relation.source!r}"
        return None

    def _with_others(self, name: str) -> str | None:
        while name not in self._begun and self._problem.parents[name]:
            parent = self._problem.parents[name][0]
            task = self._model.tasks[parent]
            missing = [c for c in task.subtasks if c != name and c not in self._begun]
            if task.qaf in NEEDS_ALL_TO_RUN and missing:
                return f"{parent!r} would also need {_names(missing)}"
            if task.qaf.endswith("min"):
                return f"{parent!r} counts its weakest subtask, and this would not raise it"
            name = parent
        return None


def _names(names: list[str]) -> str:
    return some_of([repr(name) for name in names], most=3)

"""What no plan can achieve, whatever its luck, and why."""

import math
from collections import deque

from coordination.problem import NEEDS_ALL_TO_EARN, Problem, range_of
from simulator.rounding import tidy_once
from taems.distributions import bounds
from taems.errors import some_of
from taems.relations import POWERS
from taems.rules import LIMITS, relation_factors


class Obstacles:
    """Lower bounds on when each node can first have quality above 0."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._model = problem, problem.model
        self._shortest = [self._least(method, "duration") for method in range(len(problem.names))]
        self._enablers = [
            [(r.source, bounds(r.delay)[0]) for r in effects if r.kind == "enables"]
            for effects in problem.effects
        ]
        self._supplied = {r.target for r in self._model.relations if r.kind == "produces"}
        self._starved = [self._shortage(method) for method in range(len(problem.names))]
        self._earliest = dict.fromkeys(self._model.nodes, math.inf)
        self._settle()

    def hopeless(self, node: str) -> bool:
        """Say whether a node can never have quality above 0."""
        return self._earliest[node] == math.inf

    def why(self, node: str) -> str:
        """Follow a hopeless node to the method that is at fault, and say what stops it."""
        path: dict[str, None] = {}
        while node not in path:
            path[node] = None
            needed = self._needs(node)
            if not (hopeless := [other for other in needed if self.hopeless(other)]):
                break
            node = hopeless[0]
        else:
            circle = [repr(name) for name in path][list(path).index(node) :]
            return f"it depends on a circle of enables, through {some_of(circle)}"
        fault = self._fault(self._model.index[node])
        return f"it {fault}" if len(path) == 1 else f"it depends on {node!r}, which {fault}"

    def why_nothing(self) -> str | None:
        """Say why no plan earns anything, if a simple argument shows it."""
        problem, roots = self._problem, self._model.roots
        if not (possible := [root for root in roots if not self.hopeless(root)]):
            return "; ".join(f"{root!r} cannot earn any: {self.why(root)}" for root in roots[:3])
        needed = self._indispensable(possible[0]) if len(possible) == 1 else []
        names = some_of([repr(problem.names[method]) for method in needed])
        costs = [self._least(method, "cost") for method in range(len(problem.names))]
        refunds = sum(min(0.0, cost) for cost in costs)
        cheapest = sum(max(0.0, costs[method]) for method in needed) + refunds
        if cheapest > problem.allowance:
            return (
                f"{possible[0]!r} needs {names}, at a cost of {cheapest:g} or more, "
                f"and the budget is {problem.budget:g}"
            )
        if min(costs) > problem.allowance:
            return f"the cheapest method costs {min(costs):g}, and the budget is {problem.budget:g}"
        return self._overwork(possible[0], needed)

    def _overwork(self, root: str, needed: list[int]) -> str | None:
        problem = self._problem
        sole = {m: problem.able[m][0] for m in needed if len(problem.able[m]) == 1}
        for agent in dict.fromkeys(sole.values()):
            own = [method for method in sole if sole[method] == agent]
            work = min(problem.opens[m] for m in own) + sum(self._shortest[m] for m in own)
            if tidy_once(work) > (latest := max(problem.closes[method] for method in own)):
                return (
                    f"{root!r} needs {some_of([repr(problem.names[m]) for m in own])} of "
                    f"{self._model.agents[agent]!r}, who cannot finish them before {work:g}, "
                    f"and the deadline is {latest:g}"
                )
        return None

    def _least(self, method: int, measure: str) -> float:
        """The shortest possible duration, or the lowest possible mean cost."""
        problem, name = self._problem, self._problem.names[method]
        value = problem.cost[method]
        if measure == "duration":
            value = range_of(self._model.methods[name], measure)[0]
        for relation in problem.effects[method]:
            power = max(0.0, bounds(getattr(relation, f"{measure}_power"))[1])
            if (relation.kind == "facilitates") == (value >= 0):
                value *= max(0.0, 1 - power) if value >= 0 else 1 + power
        return value

    def _shortage(self, method: int) -> str | None:
        """Name a resource that is too low for the method even at its best, and then ruins it."""
        problem, effects = self._problem, self._problem.effects[method]
        shortest = range_of(self._model.methods[problem.names[method]], "duration")[0]
        for limit in (relation for relation in effects if relation.kind == "limits"):
            name, resource = limit.source, self._model.resources[limit.source]
            timed = resource.kind == "consumable"
            need = sum(
                tidy_once(bounds(use.amount)[0] * (shortest if timed and use.per_time_unit else 1))
                for use in effects
                if use.kind == "consumes" and use.target == name
            )
            spare = resource.state - resource.depleted_at
            powers = (bounds(getattr(limit, power))[0] for power in POWERS)
            ruins = relation_factors(LIMITS, True, *map(float, powers))[0] == 0
            if ruins and name not in self._supplied and tidy_once(spare - need) < -1e-9:
                return f"needs {need:g} of {name!r}, and there is only {spare:g} to use"
        return None

    def _needs(self, node: str) -> list[str]:
        """The nodes of which all, or for most QAFs one, must earn if this one is to."""
        if task := self._model.tasks.get(node):
            return list(task.subtasks[-1:] if task.qaf == "seq_last" else task.subtasks)
        return [source for source, _ in self._enablers[self._model.index[node]]]

    def _needs_all(self, node: str) -> bool:
        return node in self._model.methods or self._model.tasks[node].qaf in NEEDS_ALL_TO_EARN

    def _settle(self) -> None:
        users: dict[str, list[str]] = {name: [] for name in self._model.nodes}
        for name in self._model.nodes:
            for other in self._needs(name):
                users[other].append(name)
        waiting, queued = deque(self._model.nodes), set(self._model.nodes)
        while waiting:
            queued.remove(name := waiting.popleft())
            if (time := self._estimate(name)) < self._earliest[name]:
                self._earliest[name] = time
                waiting += [user for user in dict.fromkeys(users[name]) if user not in queued]
                queued.update(users[name])

    def _estimate(self, node: str) -> float:
        if node in self._model.tasks:
            times = [self._earliest[child] for child in self._needs(node)]
            return max(times) if self._needs_all(node) else min(times)
        method = self._model.index[node]
        finish = self._finish(method)
        earns = range_of(self._model.methods[node], "quality")[1] > 0 and not self._starved[method]
        return finish if earns and finish <= self._problem.closes[method] else math.inf

    def _finish(self, method: int) -> float:
        enabled = [self._earliest[source] + delay for source, delay in self._enablers[method]]
        return tidy_once(max([self._problem.opens[method], *enabled]) + self._shortest[method])

    def _fault(self, method: int) -> str:
        finish, closes = self._finish(method), self._problem.closes[method]
        if finish <= closes:
            return self._starved[method] or "never has a quality above 0"
        enablers = some_of([repr(source) for source, _ in self._enablers[method]])
        after = f", after {enablers}," if enablers else ""
        return f"cannot finish{after} before {finish:g}, and its deadline is {closes:g}"

    def _indispensable(self, root: str) -> list[int]:
        found, waiting = {root}, [root]
        while waiting:
            node = waiting.pop()
            needed = [other for other in self._needs(node) if not self.hopeless(other)]
            if self._needs_all(node) or len(needed) == 1:
                waiting += [other for other in needed if other not in found]
                found.update(needed)
        return sorted(self._model.index[name] for name in found if name in self._model.methods)

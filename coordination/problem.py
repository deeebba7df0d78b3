"""What is to be scheduled, and how any plan for it is scored."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simulator.agenda import Agenda
from simulator.plans import score_plan
from simulator.world import World, compile_world
from taems.arrays import Floats
from taems.distributions import Distribution, bounds, mean
from taems.errors import TaemsError
from taems.model import Method, Model
from taems.relations import POWERS, RELATION_KINDS, Relation
from taems.rules import relation_factors

NEEDS_ALL_TO_EARN = frozenset({"min", "sum_and", "seq_min"})
NEEDS_ALL_TO_RUN = NEEDS_ALL_TO_EARN | {"sum_all", "seq_max", "seq_sum", "seq_last"}
HELPFUL, HARMFUL = ("enables", "facilitates"), ("disables", "hinders")

# Plans are compared on episodes from here on, so that those from 0 stay fresh for the report.
FIRST_TRIAL = 2**40
TOLERANCE = 1e-9
# Where relations make the cost a matter of chance, its sample mean must clear the budget by this
# many standard deviations: about 2.5 standard errors of a full sample.
COST_MARGIN = 0.04


class Score(NamedTuple):
    """A plan's means over a sample of episodes."""

    excess: float  # by how much the cost is over the budget
    quality: float
    finish: float
    cost: float

    def compare(self, other: "Score") -> int:
        """Return 1, 0 or -1 for better, tied or worse: by budget, quality, finish, then cost."""
        for sign, mine, theirs in zip((-1, 1, -1, -1), self, other, strict=True):
            if not math.isclose(mine, theirs, rel_tol=TOLERANCE):
                return sign if mine > theirs else -sign
        return 0


class Problem:
    """A model under a deadline and a budget. Methods are numbered as in `Model.index`."""

    def __init__(
        self,
        model: Model,
        deadline: float | None = None,
        budget: float | None = None,
        seed: int = 0,
    ) -> None:
        self.model, self.deadline, self.budget, self.seed = model, deadline, budget, seed
        self.world = compile_world(model, deadline)
        self.names, methods = tuple(model.methods), model.methods.values()
        self.opens: list[float] = self.world.methods["opens"].tolist()
        self.closes: list[float] = self.world.methods["closes"].tolist()
        self.quality, self.duration, self.cost = (
            [_mean_of(method, measure) for method in methods]
            for measure in ("quality", "duration", "cost")
        )
        if not sum(map(abs, self.quality + self.duration + self.cost)) < 1e300:
            raise TaemsError("its qualities, durations or costs are too large to add up")
        spans = self.world.methods[["first_effect", "end_effect"]].tolist()
        self.effects = [
            [model.relations[number] for number in self.world.effects[first:end]]
            for first, end in spans
        ]
        spans = self.world.methods[["first_agent", "end_agent"]].tolist()
        self.able: list[list[int]] = [self.world.able[first:end].tolist() for first, end in spans]
        self._below: dict[str, list[int]] = {}

    @cached_property
    def certain(self) -> bool:
        """Whether every episode of a plan is the same."""
        ranges = [
            range_of(method, measure)
            for method in self.model.methods.values()
            for measure in ("quality", "duration", "cost")
        ]
        fields = ("delay", "amount", *POWERS)
        ranges += [bounds(getattr(r, field)) for r in self.model.relations for field in fields]
        return all(low == high for low, high in ranges)

    @cached_property
    def trials(self) -> int:
        """On how many episodes plans are compared."""
        return 1 if self.certain else max(32, min(4096, 500_000 // len(self.names)))

    @cached_property
    def trial_world(self) -> World:
        """The world with each cost at its mean, which takes the noise out of the budget."""
        if self.budget is None or self.certain:
            return self.world
        methods = {
            name: method.replace(
                cost=cost, outcomes=[outcome.replace(cost=None) for outcome in method.outcomes]
            )
            for (name, method), cost in zip(self.model.methods.items(), self.cost, strict=True)
        }
        return compile_world(self.model.model_copy(update={"methods": methods}), self.deadline)

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        """The tasks directly above each node."""
        parents: dict[str, list[str]] = {name: [] for name in self.model.nodes}
        for name, task in self.model.tasks.items():
            for child in task.subtasks:
                parents[child].append(name)
        return parents

    @property
    def due(self) -> float | None:
        """The deadline that was asked for, or else that of the model's task groups."""
        own = max(self.model.windows[root][1] for root in self.model.roots)
        return own if self.deadline is None and own < math.inf else self.deadline

    @property
    def allowance(self) -> float:
        """The budget, with room for the rounding of a sum."""
        return math.inf if self.budget is None else self.budget * (1 + TOLERANCE)

    def below(self, node: str) -> list[int]:
        """Return the methods at or under a node."""
        if node not in self._below:
            self._below[node] = [self.model.index[name] for name in self.model.methods_below(node)]
        return self._below[node]

    def under(self, qafs: Iterable[str]) -> set[str]:
        """Return the nodes at or under any task with one of these QAFs."""
        wanted = set(qafs)
        tasks = self.model.tasks.items()
        return set(self.model.below(*(name for name, task in tasks if task.qaf in wanted)))

    def score(self, agenda: Agenda, episodes: int | None = None) -> Score:
        """Run a plan on the trial episodes, which are the same for every plan."""
        episodes = min(episodes or self.trials, self.trials)
        log = score_plan(self.trial_world, agenda, episodes, seed=self.seed, first=FIRST_TRIAL)
        cost = _average(log.cost)
        spread = float(log.cost.std()) if self.budget is not None else 0.0
        excess = max(0.0, cost + COST_MARGIN * spread - self.allowance)
        return Score(excess, _average(log.quality), _average(log.finish), cost)


def typical(distribution: Distribution) -> float:
    """Return the mean, free of rounding if there is just one value."""
    low, high = bounds(distribution)
    return low if low == high else mean(distribution)


def typical_factors(relation: Relation) -> tuple[float, float, float]:
    """Return what an active relation does to quality, duration and cost at its mean powers."""
    quality, duration, cost = (float(typical(getattr(relation, power))) for power in POWERS)
    return relation_factors(RELATION_KINDS.index(relation.kind), True, quality, duration, cost)


def range_of(method: Method, measure: str) -> tuple[float, float]:
    """Return the least and the greatest quality, duration or cost that a method can draw."""
    ends = [bounds(getattr(o, measure) or 0) for o in method.all_outcomes if o.probability > 0]
    return min(low for low, _ in ends), max(high for _, high in ends)


def _mean_of(method: Method, measure: str) -> float:
    low, high = range_of(method, measure)
    if low == high:
        return float(low)
    return math.fsum(o.probability * mean(getattr(o, measure) or 0) for o in method.all_outcomes)


def _average(values: Floats) -> float:
    return float(np.add.reduce(values)) / len(values)

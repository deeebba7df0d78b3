"""A plan: what each agent runs and when, and what agents have promised each other."""

import graphlib
from typing import Literal, Self

from pydantic import Field, model_validator

from taems.errors import count_of, did_you_mean, some_of
from taems.frozen import ByName, Document, Frozen, Many, Name, NonNegative, Number, invalid


class Step(Frozen):
    """A method to run, not before `start` and not before the methods in `after` have ended."""

    method: Name
    start: NonNegative = 0
    finish: NonNegative | None = None  # as expected; only pictures use it
    after: Many[Name] = ()

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if self.finish is not None and self.finish < self.start:
            raise invalid(f"{self.method!r} finishes before it starts", "finish")
        return self


class Commitment(Frozen):
    """One agent's promise to another: to do a task, to finish it by a time, or to hold it back."""

    kind: Literal["do", "deadline", "earliest_start"]
    source: Name = Field(alias="from")
    target: Name = Field(alias="to")
    task: Name
    by: NonNegative | None = None
    not_before: NonNegative | None = None
    quality: Number | None = None


class Plan(Document):
    """Each agent's steps, in the order in which it runs them."""

    taems_plan: Literal[1] = 1
    deadline: NonNegative | None = None
    expected_quality: Number | None = None
    agents: ByName[Many[Step]]
    commitments: Many[Commitment] = ()

    def __repr__(self) -> str:
        return f"<Plan: {self.size}>"

    @property
    def size(self) -> str:
        """Its counts in words: `2 agents, 9 steps`."""
        steps = sum(map(len, self.agents.values()))
        return f"{count_of(len(self.agents), 'agent')}, {count_of(steps, 'step')}"

    @model_validator(mode="after")
    def _check_every_step_can_start(self) -> Self:
        places: dict[str, tuple[str, str, int]] = {}
        waits: dict[str, list[str]] = {}
        for agent, steps in self.agents.items():
            for number, step in enumerate(steps):
                if step.method in places:
                    raise invalid(f"{step.method!r} is planned twice", "agents", agent, number)
                places[step.method] = "agents", agent, number
                waits[step.method] = [*step.after, *([steps[number - 1].method] if number else [])]
        for method, others in waits.items():
            if absent := next((other for other in others if other not in waits), None):
                cause = f"{absent!r} is not in the plan{did_you_mean(absent, waits)}"
                raise invalid(cause, *places[method], "after")
        try:
            graphlib.TopologicalSorter(waits).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1][1:]
            cause = f"these steps wait for each other for ever: {some_of(cycle)}"
            raise invalid(cause, *places[cycle[0]]) from None
        return self

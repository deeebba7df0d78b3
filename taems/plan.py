"""A plan: what each agent runs and when, and what agents have promised each other."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from taems.frozen import ByName, Frozen, Name, NonNegative, Number, invalid


class Step(Frozen):
    """A method to run, not before `start` and not before the methods in `after` have ended."""

    method: Name
    start: NonNegative = 0
    finish: NonNegative | None = None  # as expected; only pictures use it
    after: tuple[Name, ...] = ()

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


class Plan(Frozen):
    """Each agent's steps, in the order in which it runs them."""

    taems_plan: Annotated[Literal[1], BeforeValidator(lambda v: 1 if v == "1" else v)] = 1
    deadline: NonNegative | None = None
    expected_quality: Number | None = None
    agents: ByName[tuple[Step, ...]]
    commitments: tuple[Commitment, ...] = ()

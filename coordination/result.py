"""What scheduling reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from taems.errors import count_of, some_of
from taems.plan import Plan
from taems.text import printable
from taems.verdict import Stopped

_MOST_REASONS = 20
_ENDINGS = {
    "finished": "",
    "time_limit": "; the time limit cut the search short",
    "interrupted": "; the search was interrupted",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class ScheduleResult:
    """A plan, and how it did on episodes that played no part in choosing it.

    Attributes
    ----------
    status
        `optimal` if it is proved that no plan earns more, which needs certain outcomes.
    bound
        What no plan can exceed, where that is proved.
    quality_interval
        A 95% confidence interval for the expected quality.
    on_time_share, within_budget_share
        The chances that the last step ends by the deadline, and that the cost stays within the
        budget; None without one.
    left_out
        Why each method that is not in the plan is not.
    late
        Steps that end after their deadline in every trial. A `sum_all`, say, counts them.
    why_no_quality
        The cause, if the plan earns nothing.
    """

    plan: Plan
    status: Literal["optimal", "feasible"]
    stopped: Stopped
    expected_quality: float
    quality_interval: tuple[float, float]
    bound: float | None
    expected_finish: float
    expected_cost: float
    deadline: float | None
    on_time_share: float | None
    budget: float | None
    within_budget_share: float | None
    episodes: int
    left_out: Mapping[str, str]
    late: tuple[str, ...]
    why_no_quality: str | None
    seconds: float
    output: str | None

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data, with the plan as its file has it."""
        return vars(self) | {"plan": self.plan.model_dump(mode="json", exclude_none=True)}

    def __str__(self) -> str:
        steps = count_of(sum(map(len, self.plan.agents.values())), "step")
        kind = "an optimal" if self.status == "optimal" else "a"
        lines = [f"Found {kind} plan of {steps} in {self.seconds:.2f} s{_ENDINGS[self.stopped]}."]
        figures = self._figures()
        width = max(map(len, figures))
        lines += [f"{name:<{width}}  {text}" for name, text in figures.items()]
        lines += ["", self.why_no_quality] if self.why_no_quality else []
        lines += ["", *self._steps()] if any(self.plan.agents.values()) else []
        lines += ["", "Left out:", *self._reasons()] if self.left_out else []
        return "\n".join(map(printable, lines))

    __repr__ = __str__

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from taems.drawing.pictures import notebook_view

        return notebook_view(self.plan, caption=str(self))

    def _figures(self) -> dict[str, str]:
        quality, (low, high) = f"{self.expected_quality:.6g}", self.quality_interval
        if low < high:
            quality += (
                f" (95% interval {low:.6g} to {high:.6g}, on {self.episodes:,} fresh episodes)"
            )
        figures = {"Expected quality": quality}
        if self.bound is not None and self.status != "optimal":
            figures["Bound"] = f"no plan earns more than {self.bound:.6g}"
        figures["Expected finish"] = f"{self.expected_finish:.6g}"
        if self.on_time_share is not None:
            figures["On time"] = f"{self.on_time_share:.1%} of episodes end by {self.deadline:g}"
        if self.late:
            figures["Always late"] = f"{some_of(self.late)} (with no quality of their own)"
        if self.expected_cost or self.budget is not None:
            figures["Expected cost"] = f"{self.expected_cost:.6g}"
        if self.within_budget_share is not None:
            share = f"{self.within_budget_share:.1%}"
            figures["Within budget"] = f"{share} of episodes cost at most {self.budget:g}"
        if self.output:
            commitments = count_of(len(self.plan.commitments), "commitment")
            figures["Plan"] = f"{self.output}, with {commitments}"
        return figures

    def _steps(self) -> list[str]:
        return [
            f"{agent}: {', '.join(f'{step.method} at {step.start:g}' for step in steps) or 'idle'}"
            for agent, steps in self.plan.agents.items()
        ]

    def _reasons(self) -> list[str]:
        groups: dict[str, list[str]] = {}
        for method, reason in self.left_out.items():
            groups.setdefault(reason, []).append(method)
        lines = [f"  {', '.join(methods)}: {reason}" for reason, methods in groups.items()]
        if rest := sum(map(len, list(groups.values())[_MOST_REASONS:])):
            lines[_MOST_REASONS:] = [f"  and {rest:,} more; --json and .left_out have them all"]
        return lines

"""The words for the parts of a model or plan, shared by the text and the pictures."""

from taems.distributions import Distribution, bounds, mean
from taems.model import MEASURES, Method, Model, Task
from taems.plan import Commitment, Plan, Step
from taems.relations import POWERS, Relation, Resource


def number(value: float) -> str:
    """Return six significant digits, or more where a large number needs them."""
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:g}"


def _rounded(estimate: float) -> float:
    return round(estimate, 1) if abs(estimate) >= 10 else float(f"{estimate:.3g}")


def _amount(*weighted: tuple[Distribution, float]) -> str:
    """Return a certain value as it is, and an uncertain one as `~` and its mean."""
    ends = {end for distribution, _ in weighted for end in bounds(distribution)}
    if len(ends) == 1:
        return number(ends.pop())
    expected = sum(mean(distribution) * weight for distribution, weight in weighted)
    return "~" + number(_rounded(expected))


def _stated(**values: float | None) -> list[str]:
    return [f"{key.replace('_', ' ')} {number(v)}" for key, v in values.items() if v is not None]


def window(node: Task | Method) -> list[str]:
    """Return the node's own earliest start and deadline."""
    return _stated(earliest_start=node.earliest_start, deadline=node.deadline)


def agents(method: Method) -> list[str]:
    """Return who may run it, if the model says."""
    return [" or ".join(method.agents)] if method.agent else []


def measures(method: Method) -> list[str]:
    """Return its quality, duration and cost, as far as the model gives them."""
    phrases = []
    for measure in MEASURES:
        weighted = [(getattr(each, measure), each.probability) for each in method.all_outcomes]
        if all(distribution is not None for distribution, _ in weighted):
            phrases.append(f"{measure} {_amount(*weighted)}")
    return phrases


def strength(relation: Relation) -> list[str]:
    """Return a relation's delay, powers and amount."""
    amounts = [
        f"{field} {_amount((getattr(relation, field), 1))}"
        for field in ("delay", *POWERS, "amount")
        if getattr(relation, field)
    ]
    flags = [field for field in ("proportional", "per_time_unit") if getattr(relation, field)]
    return [phrase.replace("_", " ") for phrase in amounts + flags]


def levels(resource: Resource) -> list[str]:
    """Return a resource's kind, state and bounds."""
    stated = _stated(
        state=resource.state, depleted_at=resource.depleted_at, overloaded_at=resource.overloaded_at
    )
    return [resource.kind.replace("_", "-"), *stated]


def timing(step: Step) -> str:
    """Return when a step starts and, if the plan says, is expected to end."""
    if step.finish is None:
        return f"from {number(step.start)}"
    return f"{number(step.start)} to {number(max(step.start, _rounded(step.finish)))}"


def promise(commitment: Commitment) -> str:
    """Return what is promised, and to whom."""
    quality = commitment.quality and _rounded(commitment.quality)
    terms = _stated(not_before=commitment.not_before, by=commitment.by, with_quality=quality)
    return " ".join([f"promises {commitment.target} to do {commitment.task}", *terms])


def headline(subject: Model | Plan) -> str:
    """Return the size of a model, or the size and prospects of a plan."""
    if isinstance(subject, Model):
        return subject.size
    quality = subject.expected_quality and _rounded(subject.expected_quality)
    prospects = _stated(deadline=subject.deadline, expected_quality=quality)
    return ", ".join([subject.size, *prospects])

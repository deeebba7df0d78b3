"""Models and plans as text for a terminal."""

from collections.abc import Iterator

from taems.drawing import phrases
from taems.drawing.rows import Row, rows
from taems.model import Model
from taems.plan import Plan
from taems.text import printable


def outline(subject: Model | Plan) -> str:
    """Return a model as a tree with its relations, or a plan as each agent's timetable."""
    lines = _model_lines(subject) if isinstance(subject, Model) else _plan_lines(subject)
    return "\n".join(map(printable, [phrases.headline(subject), *lines]))


def _model_lines(model: Model) -> Iterator[str]:
    counted = set(model.below(*model.roots))
    previous_top = None
    for row in rows(model):
        if not row.is_last:
            if row.name in model.tasks or previous_top not in model.methods:
                yield ""
            previous_top = row.name
        line = _node_line(model, row)
        yield line if row.is_last or row.name in counted else f"{line}  (adds no quality)"
    if model.resources:
        yield ""
    for name, resource in model.resources.items():
        yield _with_details(f"resource {name}", phrases.levels(resource))
    if model.relations:
        yield ""
    for relation in model.relations:
        yield _with_details(str(relation), phrases.strength(relation))


def _node_line(model: Model, row: Row) -> str:
    guides = ["   " if last else "│  " for last in row.is_last[:-1]]
    guides += ["└─ " if last else "├─ " for last in row.is_last[-1:]]
    start = "".join(guides) + row.name
    if row.elsewhere:
        return f"{start}  (see {row.elsewhere})"
    if task := model.tasks.get(row.name):
        return _with_details(f"{start}: {task.qaf}", phrases.window(task))
    method = model.methods[row.name]
    who = [f"by {agents}" for agents in phrases.agents(method)]
    return _with_details(start, who + phrases.measures(method) + phrases.window(method))


def _plan_lines(plan: Plan) -> Iterator[str]:
    for agent, steps in plan.agents.items():
        yield from ("", agent)
        timings = [phrases.timing(step) for step in steps]
        width = max(map(len, timings), default=0)
        for timing, step in zip(timings, steps, strict=True):
            waits = [f"after {', '.join(step.after)}"] if step.after else []
            yield _with_details(f"  {timing:<{width}}  {step.method}", waits)
    if plan.commitments:
        yield ""
    for commitment in plan.commitments:
        yield f"{commitment.source} {phrases.promise(commitment)}"


def _with_details(text: str, details: list[str]) -> str:
    return f"{text}  ({', '.join(details)})" if details else text

"""The first exchange: agents ask each other what lies behind the names at the edge of a view."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from coordination.gpgp.mechanisms import (
    BY_REDUNDANCY,
    BY_RESULTS,
    BY_VIEWS,
    FOR_RELATION,
    SILENT,
)
from coordination.gpgp.scenarios import imagine
from coordination.views import View
from taems.arrays import Floats
from taems.model import Task

RIVALRIES = ("max", "exactly_one")


@dataclass
class Knowledge:
    """An agent's view, and what others have added to it.

    Attributes
    ----------
    luck
        The quality and duration of each of its own methods in each scenario.
    tasks
        Every task that it knows, less the subtasks about which no one will tell it.
    channels
        For each method of others that it knows, the mechanism that will tell it their intentions.
    ceded
        Methods that it could run, but that another agent has taken on to begin with.
    """

    view: View
    luck: dict[str, tuple[Floats, Floats]]
    tasks: dict[str, Task] = field(default_factory=dict)
    channels: dict[str, int] = field(default_factory=dict)
    ceded: set[str] = field(default_factory=set)


def exchange(
    views: Mapping[str, View], mechanisms: frozenset[int]
) -> tuple[list[Knowledge], Counter[int]]:
    """Return what each agent knows afterwards, and the number of messages by mechanism."""
    team = {
        agent: Knowledge(
            view, {name: imagine(name, view.model.methods[name]) for name in view.methods}
        )
        for agent, view in views.items()
    }
    letters: set[tuple[str, str, int]] = set()  # sender, receiver, mechanism
    for agent, knowledge in team.items():
        _prune_tasks(knowledge, mechanisms)
        for name, mechanism in _questions(knowledge.view):
            if mechanism in mechanisms:
                for other in _ask(views, knowledge, name, mechanism):
                    letters |= {(agent, other, mechanism), (other, agent, mechanism)}
    if BY_REDUNDANCY in mechanisms:
        letters.update(_share_out(team))
    return list(team.values()), Counter(mechanism for *_, mechanism in letters)


def _for_subtasks(task: Task) -> int:
    return BY_REDUNDANCY if task.qaf in RIVALRIES else BY_VIEWS


def _prune_tasks(knowledge: Knowledge, mechanisms: frozenset[int]) -> None:
    """An agent that hears nothing of a subtask plans as if its own part were the whole task."""
    non_local = set(knowledge.view.non_local)
    for name, task in knowledge.view.model.tasks.items():
        if _for_subtasks(task) not in mechanisms:
            own = tuple(child for child in task.subtasks if child not in non_local)
            task = task.model_copy(update={"subtasks": own})
        knowledge.tasks[name] = task


def _questions(view: View) -> Iterator[tuple[str, int]]:
    """Yield the non-local nodes that matter to the agent, and the mechanism for each."""
    model, non_local = view.model, set(view.non_local)
    incoming = [r for r in model.relations if r.kind in FOR_RELATION and r.target not in non_local]
    sources = [
        (name, FOR_RELATION[relation.kind])
        for relation in incoming
        for name in model.methods_below(relation.source)
        if name in non_local
    ]
    yield from sorted(sources, key=lambda question: question[1])
    for task in model.tasks.values():
        yield from ((child, _for_subtasks(task)) for child in task.subtasks if child in non_local)
    yield from ((root, BY_VIEWS) for root in model.roots if root in non_local)
    yield from ((name, BY_RESULTS) for name, _ in sources)


def _ask(views: Mapping[str, View], knowledge: Knowledge, name: str, mechanism: int) -> set[str]:
    """Learn the tasks and the names of the methods under a node; return who answered."""
    answered, waiting = set(), [(name, knowledge.view)]
    while waiting:
        name, referrer = waiting.pop()
        if name in knowledge.tasks or name in knowledge.channels:
            continue
        named = referrer.model.methods.get(name)
        speaker = referrer if named is None else views[named.agents[0]]
        answered.add(speaker.agent)
        if task := speaker.model.tasks.get(name):
            knowledge.tasks[name] = task
            waiting += [(child, speaker) for child in task.subtasks]
        else:
            knowledge.channels[name] = SILENT if mechanism == BY_RESULTS else mechanism
    return answered


def _share_out(team: dict[str, Knowledge]) -> Iterator[tuple[str, str, int]]:
    """Give each method that several can run to the one that reports the least work so far."""
    loads = dict.fromkeys(team, 0.0)
    shared: dict[str, tuple[str, ...]] = {}
    for agent, knowledge in team.items():
        for name, (_, duration) in knowledge.luck.items():
            if len(able := knowledge.view.model.methods[name].agents) > 1:
                shared[name] = able
            else:
                loads[agent] += duration.mean()
    for name, able in shared.items():
        taker = min(able, key=loads.__getitem__)
        loads[taker] += team[taker].luck[name][1].mean()
        for agent in able:
            team[agent].channels[name] = BY_REDUNDANCY
            if agent != taker:
                team[agent].ceded.add(name)
                yield from ((agent, taker, BY_REDUNDANCY), (taker, agent, BY_REDUNDANCY))

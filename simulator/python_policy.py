"""Policies written in plain Python: a function says what a free agent does next."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from simulator.execution import begin
from simulator.log import Log, new_log, record
from simulator.policies import BatchPolicy, Runner
from simulator.rounding import tidy_once
from simulator.state import State, new_state, reset
from simulator.world import World
from taems.errors import TaemsError, did_you_mean
from taems.model import Model

# A policy that is asked this often, with no method begun in between, will never end the episode.
MAX_IDLE_CHOICES = 100_000


class Run(NamedTuple):
    """A method that has ended."""

    start: float
    finish: float
    quality: float
    cost: float


class Message(NamedTuple):
    """Something that another agent sent."""

    sender: str
    time: float
    content: Any


@dataclass(frozen=True)
class Wait:
    """A choice: do nothing until this time, or until a message comes."""

    until: float


@dataclass(eq=False)
class Observation:
    """What one agent knows in one episode.

    Attributes
    ----------
    results
        The methods that this agent has ended, in order.
    inbox
        The messages sent to it, in order.
    memory
        For the policy's own notes; empty at the start of each episode.
    """

    model: Model = field(repr=False)
    agent: str
    _episode: "_Episode" = field(repr=False)
    results: dict[str, Run] = field(default_factory=dict)
    inbox: list[Message] = field(default_factory=list)
    memory: dict[Any, Any] = field(default_factory=dict)

    @property
    def time(self) -> float:
        """The time now."""
        return self._episode.time

    @property
    def deadline(self) -> dict[str, float]:
        """When each method must have ended, under the model's deadlines and the simulation's."""
        return self._episode.setting.closes

    @property
    def available(self) -> list[str]:
        """The agent's methods that no one has begun, and whose earliest start has come."""
        opens, time = self._episode.setting.opens, self.time
        return [name for name in self._episode.left[self.agent] if opens[name] <= time]

    @property
    def rng(self) -> np.random.Generator:
        """Random numbers that follow from the seed and the episode."""
        return self._episode.rng

    def send(self, agent: str, content: Any) -> None:
        """Put a message in another agent's inbox at once, and wake that agent if it is idle."""
        self._episode.deliver(agent, Message(self.agent, self.time, content))


Policy = Callable[[Observation], str | Wait | None]


class PythonPolicy(BatchPolicy):
    """Asks a function, whenever an agent is free, for a method, a `Wait`, or None.

    After None, the agent is asked again when a message comes or one of its methods opens.
    """

    counters = ("messages",)
    parallel = False
    batch_cells = 1 << 12

    def __init__(self, choose: Policy) -> None:
        self.choose = choose

    def prepare(self, model: Model, world: World) -> Runner:
        own: dict[str, dict[str, None]] = {agent: {} for agent in model.agents}
        for name, method in model.methods.items():
            for agent in method.agents:
                own[agent][name] = None
        opens, closes = (
            dict(zip(model.methods, world.methods[end].tolist(), strict=True))
            for end in ("opens", "closes")
        )
        numbers = {agent: number for number, agent in enumerate(model.agents)}
        return partial(_run, _Setting(model, self.choose, numbers, own, opens, closes))


class _Setting(NamedTuple):
    model: Model
    choose: Policy
    numbers: dict[str, int]
    own: dict[str, dict[str, None]]
    opens: dict[str, float]
    closes: dict[str, float]


def _run(setting: _Setting, world: World, seed: int, first: int, log: Log) -> None:
    state = new_state(world)
    if not len(log.quality):  # the call that is meant for compiling
        reset(world, state, seed, 0)
        begin(world, state, 0, 0, 0.0)
        record(world, state, new_log(world, 1), 0)
    for row in range(len(log.quality)):
        reset(world, state, seed, first + row)
        episode = _Episode(setting, world, state, (seed, first + row))
        episode.run()
        record(world, state, log, row)
        log.counters[row, 0] = episode.messages


class _Episode:
    def __init__(self, setting: _Setting, world: World, state: State, key: tuple[int, int]) -> None:
        self.setting, self.world, self.state, self.key = setting, world, state, key
        self.time, self.runs, self.messages, self.idle_choices = 0.0, 0, 0, 0
        self.left = {agent: dict(methods) for agent, methods in setting.own.items()}
        self.views = {agent: Observation(setting.model, agent, self) for agent in setting.own}
        self.running: dict[str, tuple[str, Run]] = {}
        self.due = dict.fromkeys(setting.own, 0.0)  # when each agent is asked next
        self.calls = [(0.0, number) for number in range(len(setting.own))]

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.key)

    def run(self) -> None:
        while self.calls:
            time, number = heapq.heappop(self.calls)
            agent = self.setting.model.agents[number]
            if self.due[agent] != time:  # a message has moved this call forward
                continue
            self.time, self.due[agent] = time, math.inf
            if agent in self.running:
                name, run = self.running.pop(agent)
                self.views[agent].results[name] = run
            self._act(agent, self.setting.choose(self.views[agent]))

    def deliver(self, agent: str, message: Message) -> None:
        if agent not in self.views:
            hint = did_you_mean(str(agent), self.views)
            raise TaemsError(f"the policy sent a message to {agent!r}, which is no agent{hint}")
        self.views[agent].inbox.append(message)
        self.messages += 1
        if agent not in self.running and agent != message.sender:
            self._call(agent, self.time)

    def _call(self, agent: str, time: float) -> None:
        if time < self.due[agent]:
            self.due[agent] = time
            heapq.heappush(self.calls, (time, self.setting.numbers[agent]))

    def _act(self, agent: str, choice: object) -> None:
        self.idle_choices += 1
        if self.idle_choices > MAX_IDLE_CHOICES:
            raise self._fault(agent, f"has made {MAX_IDLE_CHOICES:,} choices without a method")
        if isinstance(choice, str):
            self._begin(agent, choice)
        elif isinstance(choice, Wait):
            if not (until := tidy_once(choice.until)) > self.time:
                raise self._fault(agent, f"waits until {choice.until:g}, which is not later")
            self._call(agent, until)
        elif choice is None:
            openings = (self.setting.opens[name] for name in self.left[agent])
            self._call(agent, min((t for t in openings if t > self.time), default=math.inf))
        else:
            raise self._fault(agent, f"returned {choice!r}, not a method's name, a Wait or None")

    def _begin(self, agent: str, name: str) -> None:
        model = self.setting.model
        if name not in self.left[agent] or self.setting.opens[name] > self.time:
            raise self._fault(agent, f"chose {str(name)!r}, {self._why_not(agent, name)}")
        for able in model.methods[name].agents:
            del self.left[able][name]
        method = model.index[name]
        state = self.state
        finish = begin(self.world, state, method, self.setting.numbers[agent], self.time)
        cost = state.runs["cost"][self.runs]
        run = Run(self.time, float(finish), float(state.quality[method]), float(cost))
        self.runs += 1
        self.running[agent], self.idle_choices = (name, run), 0
        self._call(agent, run.finish)

    def _why_not(self, agent: str, name: str) -> str:
        if name not in self.setting.own[agent]:
            return f"which is not one of its methods{did_you_mean(name, self.setting.own[agent])}"
        if name not in self.left[agent]:
            return "which has already begun"
        return f"whose earliest start is {self.setting.opens[name]:g}"

    def _fault(self, agent: str, what: str) -> TaemsError:
        place = f"episode {self.key[1]}, time {self.time:g}"
        return TaemsError(f"{place}: the policy, for agent {agent!r}, {what}")

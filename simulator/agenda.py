"""Running an episode in which each agent works through a list of methods."""

from typing import NamedTuple

import numpy as np

from simulator.chance import Index, Records
from simulator.execution import begin_drawn, draw_luck
from simulator.state import State, scratch
from simulator.world import World
from taems.arrays import Floats, Ints
from taems.kernels import kernel, spliced
from taems.rules import NEVER

_NONE = -1
_IDLE = int(np.float64(NEVER).view(np.int64))
_QUEUE = np.dtype([("method", "i8"), ("free", "f8"), ("next_waiter", "i8")], align=True)
_LINK = np.dtype([("next", "i8"), ("waiter", "i8")], align=True)


class Agenda(NamedTuple):
    """A plan as arrays. All but `order` are indexed by method."""

    order: Ints  # the methods to run; only the order among those of one agent matters
    agent: Ints
    start: Floats  # not before this time, which must be `tidy`
    first_after: Ints  # not before after[first_after[m]:first_after[m + 1]] have ended
    after: Ints  # may be empty, and then `first_after` is not read


class Queues(NamedTuple):
    """Working memory of `follow`. Each thread needs its own."""

    agents: Records  # the method that each runs next, and when it is free
    methods: Records  # what its agent runs next, and the first of the agents that wait for it
    # A tournament over the agents: node i holds the earlier of nodes 2i and 2i + 1. Times are
    # kept as their bits, which sort alike and compare without a branch.
    times: Ints
    tickets: Ints  # the method's rank in the high half, the agent in the low half


def new_agenda(world: World) -> Agenda:
    """Allocate an agenda in which every method is run, in order, by its first agent."""
    count = len(world.methods)
    order, agent = scratch(count, np.int64), scratch(count, np.int64)
    order[:], agent[:] = np.arange(count), world.able[world.methods["first_agent"]]
    return Agenda(order, agent, scratch(count), scratch(count + 1, np.int64), scratch(0, np.int64))


def new_queues(world: World) -> Queues:
    """Allocate the working memory of `follow`."""
    nodes = 2 << (world.agents - 1).bit_length()
    times, tickets = scratch(nodes, np.int64), scratch(nodes, np.int64)
    times[:] = _IDLE
    return Queues(scratch(world.agents, _QUEUE), scratch(len(world.methods), _LINK), times, tickets)


@spliced
def follow(world: World, state: State, queues: Queues, agenda: Agenda, steps: Index) -> None:
    """Run the first `steps` methods of `agenda.order`. Any that are deadlocked do not run."""
    for agent in range(world.agents):
        queue = queues.agents[agent]
        queue["method"], queue["free"], queue["next_waiter"] = _NONE, 0.0, agent - 1
    for step in range(steps - 1, -1, -1):
        method = np.uint32(agenda.order[step])
        draw_luck(world, state, method)
        queue = queues.agents[np.uint32(agenda.agent[method])]
        queues.methods[method]["next"], queue["method"] = queue["method"], method
    if len(agenda.after):
        for other in range(len(queues.methods)):
            queues.methods[other]["waiter"] = _NONE

    woken = world.agents - 1  # the head of a list of agents whose next start must be worked out
    while True:
        while woken != _NONE:
            agent, woken = woken, queues.agents[np.uint32(woken)]["next_waiter"]
            _line_up(world, state, queues, agenda, np.uint32(agent))
        if queues.times[1] == _IDLE:
            return
        woken = queues.tickets[1] & 0xFFFFFFFF
        queue = queues.agents[woken]
        method, time = np.uint32(queue["method"]), np.int64(queues.times[1]).view(np.float64)
        queue["free"] = begin_drawn(world, state, method, woken, time)
        queue["method"] = queues.methods[method]["next"]
        queue["next_waiter"] = queues.methods[method]["waiter"] if len(agenda.after) else _NONE


@kernel(inline=True)
def _line_up(world: World, state: State, queues: Queues, agenda: Agenda, agent: Index) -> None:
    """Enter the agent's next start in the tournament, or let it wait for a method to begin."""
    queue, ready, rank = queues.agents[agent], NEVER, 0
    if queue["method"] != _NONE:
        method = np.uint32(queue["method"])
        facts = world.methods[method]
        ready = max(queue["free"], max(agenda.start[method], facts["opens"]))
        rank = facts["rank"]
        if len(agenda.after):
            for place in range(agenda.first_after[method], agenda.first_after[method + 1]):
                awaited = agenda.after[place]
                if state.start[awaited] == NEVER:
                    link = queues.methods[awaited]
                    queue["next_waiter"], link["waiter"], ready = link["waiter"], agent, NEVER
                    break
                ready = max(ready, state.finish[awaited])

    time, ticket = np.float64(ready).view(np.int64), (rank << 32) | agent
    node, one = np.uint64(len(queues.times) // 2 + agent), np.uint64(1)
    while node > one:
        queues.times[node], queues.tickets[node] = time, ticket
        rival_time, rival_ticket = queues.times[node ^ one], queues.tickets[node ^ one]
        lead = np.uint64(rival_time) - np.uint64(time) - np.uint64(rival_ticket < ticket)
        loses = np.int64(lead) >> 63  # all bits set, or none
        time ^= (time ^ rival_time) & loses
        ticket ^= (ticket ^ rival_ticket) & loses
        node >>= one
    queues.times[1], queues.tickets[1] = time, ticket

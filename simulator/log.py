"""Where kernels put the episodes that they have run."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.state import State
from simulator.world import World
from taems.arrays import Floats, Ints
from taems.kernels import spliced
from taems.rules import total_quality


class Events(NamedTuple):
    """One entry per executed method, episode after episode; empty if they are not wanted."""

    method: NDArray[np.int32]
    agent: NDArray[np.int32]
    start: Floats
    finish: Floats
    quality: Floats
    cost: Floats


class Log(NamedTuple):
    """A row for each of several episodes, to be filled in order."""

    quality: Floats
    finish: Floats  # when the last method ended
    cost: Floats
    first_event: Ints  # row i's events are first_event[i]:first_event[i + 1]
    counters: Floats  # a column for each thing that the policy counts, such as messages
    events: Events


def new_log(world: World, episodes: int, *, events: bool = False, counters: int = 0) -> Log:
    """Allocate a log for this many episodes."""
    room = episodes * len(world.methods) * events
    return Log(
        np.empty(episodes),
        np.empty(episodes),
        np.empty(episodes),
        np.zeros(episodes + 1, np.int64),
        np.zeros((episodes, counters)),
        Events(*np.empty((2, room), np.int32), *np.empty((4, room))),
    )


@spliced
def record(world: World, state: State, log: Log, row: int) -> None:
    """End an episode: accumulate its tasks, and fill a row of the log."""
    events, first, runs = log.events, log.first_event[row], state.tally[0]["runs"]
    finish = cost = 0.0
    for place in range(runs):
        run = state.runs[place]
        method, event = run["method"], np.uint64(first + place)
        finish, cost = max(finish, state.finish[method]), cost + run["cost"]
        if len(events.method):
            events.method[event], events.agent[event] = method, run["agent"]
            events.start[event], events.finish[event] = state.start[method], state.finish[method]
            events.quality[event], events.cost[event] = state.quality[method], run["cost"]
    log.quality[row] = total_quality(world.tree, state.quality, state.start, state.finish)
    log.finish[row], log.cost[row], log.first_event[row + 1] = finish, cost, first + runs

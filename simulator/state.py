"""What has happened so far in one episode."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from simulator.chance import Index, Records, episode_key
from simulator.world import World
from taems.arrays import Floats, Ints
from taems.kernels import kernel, spliced
from taems.rules import NEVER, accumulate

TALLY = np.dtype([("key", "u8"), ("runs", "i8"), ("changes", "i8")], align=True)
LUCK = np.dtype([("quality", "f8"), ("duration", "f8"), ("cost", "f8")], align=True)
RUN = np.dtype([("method", "u4"), ("agent", "u4"), ("cost", "f8")], align=True)
CHANGE = np.dtype([("time", "f8"), ("resource", "i8"), ("amount", "f8")], align=True)
_STALE = -NEVER
_CACHE_LINE = 128  # bytes; processors fetch lines in pairs


class State(NamedTuple):
    """One episode in progress; `reset` makes it ready for the next. Each thread needs its own.

    A method's `quality` and `finish` are set when it begins, so they look into the future until
    it ends. Those of tasks are set only when the episode is recorded: use `quality_at`.
    """

    tally: Records  # one record: the episode's random key, and how many runs and changes there are
    quality: Floats  # per node, as in `taems.rules`
    start: Floats
    finish: Floats
    luck: Records  # per method, what it drew before relations act
    runs: Records  # the methods that have begun, in order
    levels: Floats  # per resource
    changes: Records  # changes of level that wait for a method to end
    seen: Floats  # memory of `quality_at`: rows of quality, start, finish, and until when they hold
    stack: Ints


def scratch(size: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Return zeros that share no cache line with another array, and so with no other thread."""
    margin = -(-_CACHE_LINE // np.dtype(dtype).itemsize)
    return np.zeros(size + 2 * margin, dtype)[margin : margin + size]


def new_state(world: World) -> State:
    """Allocate the state of an episode."""
    nodes = len(world.tree.qaf)
    return State(
        scratch(1, TALLY),
        scratch(nodes),
        scratch(nodes),
        scratch(nodes),
        scratch(len(world.methods), LUCK),
        scratch(len(world.methods), RUN),
        scratch(len(world.resources)),
        scratch(len(world.effects) if len(world.resources) else 0, CHANGE),
        scratch(4 * nodes).reshape(4, nodes),
        scratch(len(world.watchers) + 1, np.int64),
    )


@spliced
def reset(world: World, state: State, seed: int, episode: int) -> None:
    """Start an episode in which nothing has run."""
    tally = state.tally[0]
    tally["key"], tally["runs"], tally["changes"] = episode_key(seed, episode), 0, 0
    for method in range(len(world.methods)):
        state.quality[method], state.start[method], state.finish[method] = 0.0, NEVER, -NEVER
    if len(world.watchers):
        for task in range(len(world.methods), len(state.quality)):
            state.seen[3, task] = _STALE
    for resource in range(len(world.resources)):
        state.levels[resource] = world.resources[resource]["state"]


@kernel(inline=True)
def quality_at(world: World, state: State, node: int, time: float) -> float:
    """Return a node's quality from the methods that had ended by `time`.

    A task must be at or below the source of a relation. Only the tasks under which something has
    changed are accumulated again, so that asking often about a large task stays cheap.
    """
    if node < len(world.methods):
        return float(state.quality[node] * (state.finish[node] <= time))
    tree, stack = world.tree, state.stack
    quality, start, finish, until = state.seen[0], state.seen[1], state.seen[2], state.seen[3]
    stack[0], top = node, int(not finish[node] <= time < until[node])
    while top:
        task, waiting, next_change = stack[top - 1], top, NEVER
        for place in range(tree.first_child[task], tree.first_child[task + 1]):
            child = tree.children[place]
            if child < len(world.methods):
                ended = state.finish[child] <= time
                quality[child] = state.quality[child] if ended else 0.0
                start[child] = state.start[child] if ended else NEVER
                finish[child] = state.finish[child] if ended else -NEVER
                until[child] = NEVER if ended else state.finish[child]
            elif not finish[child] <= time < until[child]:
                stack[top] = child
                top += 1
            next_change = min(next_change, until[child])
        if top == waiting:
            accumulate(tree, task, quality, start, finish)
            until[task] = next_change
            top -= 1
    return float(quality[node])


@kernel(inline=True)
def forget_above(world: World, state: State, method: Index) -> None:
    """Make `quality_at` look again at the tasks above a method that has begun."""
    node, top = np.int64(method), 0
    while True:
        for place in range(world.first_watcher[node], world.first_watcher[node + 1]):
            parent = world.watchers[place]
            if state.seen[3, parent] != _STALE:  # all above a stale task are stale already
                state.seen[3, parent] = _STALE
                state.stack[top] = parent
                top += 1
        if not top:
            return
        top -= 1
        node = state.stack[top]

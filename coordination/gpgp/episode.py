"""Running an episode: the one place where agents meet the world.

An agent is told the time, how its own method ended once it has ended, and whether a method that
it tries is already taken. All else reaches it as messages.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coordination.gpgp.messages import Post, close, learn_result, send_intentions, send_result
from coordination.gpgp.mind import NONE, Mind, mind_of
from coordination.gpgp.scheduler import choose
from simulator.execution import begin
from simulator.log import Log, record
from simulator.state import State, reset
from simulator.world import World
from taems.arrays import Floats, Ints
from taems.kernels import kernel, spliced
from taems.rules import NEVER

_TOLERANCE = 0.25  # by how much the expected quality of a method may drift before others are told
_MOST_WAKINGS = 100  # by mere intentions, between one result and the next


class Diary(NamedTuple):
    """What each agent is doing."""

    due: Floats  # when its method ends, or when it next chooses
    running: Ints


class Opening(NamedTuple):
    """The bytes of every array that an episode changes, and a copy from before the first."""

    live: tuple[NDArray[np.uint8], ...]
    saved: tuple[NDArray[np.uint8], ...]


@kernel()
def run_episodes(
    world: World,
    state: State,
    team: Mind,
    post: Post,
    diary: Diary,
    opening: Opening,
    seed: int,
    first: int,
    log: Log,
) -> None:
    """Fill every row of the log, each time with minds that are fresh from the negotiation."""
    for row in range(len(log.quality)):
        reset(world, state, seed, first + row)
        _rewind(opening)
        _run_episode(world, state, team, post, diary)
        record(world, state, log, row)
        for mechanism in range(len(post.sent)):
            log.counters[row, 0] += post.sent[mechanism]
            log.counters[row, 1 + mechanism] = post.sent[mechanism]


@kernel(inline=True)
def _rewind(opening: Opening) -> None:
    for number in range(len(opening.saved)):
        live, saved = opening.live[number], opening.saved[number]
        for place in range(len(saved)):
            live[place] = saved[place]


@spliced
def _run_episode(world: World, state: State, team: Mind, post: Post, diary: Diary) -> None:
    for agent in range(world.agents):
        diary.due[agent], diary.running[agent], post.unread[agent] = 0.0, NONE, False
    wakings, agent = 0, _next(diary)
    while agent != NONE:
        mind, now, method = mind_of(team, agent), diary.due[agent], diary.running[agent]
        if method != NONE:
            result = state.quality[method], state.start[method], now
            learn_result(mind, method, *result)
            if mind.me[0]["hears_results"]:
                send_result(team, post, agent, method, *result)
            diary.running[agent], wakings = NONE, 0
        else:
            method, diary.due[agent] = choose(mind, now)
            send_intentions(team, post, agent, _TOLERANCE)
            post.unread[agent] = False
            if diary.due[agent] == now:
                close(mind, method)
                mind.me[0]["waits"] = 0
                if state.start[method] == NEVER:
                    diary.due[agent] = begin(world, state, method, agent, now)
                    diary.running[agent] = method
        if wakings < _MOST_WAKINGS * world.agents:
            wakings += _wake(post, diary, now)
        agent = _next(diary)


@kernel(inline=True)
def _next(diary: Diary) -> int:
    """Return the agent that is due first. At one instant, methods end before anyone chooses."""
    first, earliest, ends = NONE, NEVER, True
    for agent in range(len(diary.due)):
        due, running = diary.due[agent], diary.running[agent] != NONE
        if due < earliest or (due == earliest and running and not ends):
            first, earliest, ends = agent, due, running
    return first


@kernel(inline=True)
def _wake(post: Post, diary: Diary, now: float) -> int:
    """Let the idle agents that have messages choose again, and return how many they are."""
    woken = 0
    for agent in range(len(diary.due)):
        if post.unread[agent] and diary.running[agent] == NONE and diary.due[agent] > now:
            diary.due[agent] = now
            woken += 1
    return woken

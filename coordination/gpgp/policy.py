"""GPGP as a policy of the simulator."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

import numpy as np

from coordination.gpgp.briefing import Directory, brief, gather
from coordination.gpgp.episode import Diary, Opening, run_episodes
from coordination.gpgp.knowledge import exchange
from coordination.gpgp.mechanisms import MECHANISMS, parse_mechanisms
from coordination.gpgp.messages import Post
from coordination.gpgp.mind import CHANGING, Mind
from coordination.gpgp.negotiation import negotiate
from coordination.views import all_views
from simulator.chance import Records
from simulator.log import Log
from simulator.policies import BatchPolicy, Runner
from simulator.state import new_state
from simulator.world import World
from taems.arrays import Floats
from taems.errors import TaemsError
from taems.model import Model

MAX_METHODS_PER_AGENT = 500
MAX_RELATIONS = 1_000
MAX_AGENTS_TIMES_NODES = 100_000  # a kilobyte each, in two copies per thread


class GpgpPolicy(BatchPolicy):
    """Agents with local schedulers, which coordinate by Decker and Lesser's mechanisms.

    Parameters
    ----------
    mechanisms
        Those to use, of `views`, `results`, `redundancy`, `enables` and `facilitates`.
    without
        Those to switch off.
    """

    counters = ("messages", *(f"messages_for_{name}" for name in MECHANISMS))

    batch_cells = 1 << 13

    def __init__(
        self, mechanisms: str | Iterable[str] = "all", *, without: str | Iterable[str] = ()
    ) -> None:
        self._on = parse_mechanisms(mechanisms) - parse_mechanisms(without)

    def __repr__(self) -> str:
        return f"GpgpPolicy({[MECHANISMS[number] for number in sorted(self._on)]})"

    def prepare(self, model: Model, world: World) -> Runner:
        """Negotiate once: nothing is left to chance before an episode's first method begins."""
        _check_size(model)
        knowledge, letters = exchange(all_views(model), self._on)
        directory = Directory(
            model.index,
            {agent: number for number, agent in enumerate(model.agents)},
            {relation: number for number, relation in enumerate(model.relations)},
            world.methods,
        )
        team = gather([brief(known, directory, self._on) for known in knowledge])
        post = _new_post(world)
        post.sent[list(letters)] = list(letters.values())
        negotiate(team, post)
        return partial(_run, team, post.sent)


def _check_size(model: Model) -> None:
    counts = Counter(agent for method in model.methods.values() for agent in method.agents)
    agent, most = counts.most_common(1)[0]
    if most > MAX_METHODS_PER_AGENT:
        raise TaemsError(
            f"gpgp takes at most {MAX_METHODS_PER_AGENT} methods per agent, "
            f"and {agent!r} has {most:,}"
        )
    if len(model.relations) > MAX_RELATIONS:
        raise TaemsError(
            f"gpgp takes at most {MAX_RELATIONS:,} relations, "
            f"and this model has {len(model.relations):,}"
        )
    if len(counts) * len(model.nodes) > MAX_AGENTS_TIMES_NODES:
        raise TaemsError(
            f"gpgp takes at most {MAX_AGENTS_TIMES_NODES:,} for agents times tasks and methods, "
            f"and this model has {len(counts):,} times {len(model.nodes):,}"
        )


def _new_post(world: World) -> Post:
    agents = world.agents
    return Post(np.zeros(len(MECHANISMS)), np.zeros(agents, np.int64), np.zeros(agents, np.bool_))


def _aligned_copy(array: Records) -> Records:
    """Return a copy that starts on a cache line, so that no vector load straddles two."""
    room = np.empty(array.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def _run(agreed: Mind, sent: Floats, world: World, seed: int, first: int, log: Log) -> None:
    team, post = Mind(*map(_aligned_copy, agreed)), _new_post(world)
    post.sent[:] = sent
    live = tuple(array.reshape(-1).view(np.uint8) for array in (*team[:CHANGING], post.sent))
    opening = Opening(live, tuple(map(np.copy, live)))
    diary = Diary(np.zeros(world.agents), np.zeros(world.agents, np.int64))
    run_episodes(world, new_state(world), team, post, diary, opening, seed, first, log)

"""The policy that explores: a random subset of the methods, in random order."""

import math
from functools import partial

import numpy as np

from simulator.agenda import Agenda, Queues, follow, new_agenda, new_queues
from simulator.chance import POLICY_SLOTS, Key, Records, fraction, random_bits
from simulator.log import Log, record
from simulator.policies import BatchPolicy, Runner
from simulator.state import State, new_state, reset
from simulator.world import World
from taems.arrays import Ints
from taems.distributions import mean
from taems.kernels import kernel
from taems.model import Model

SHARE_RUN = 0.8


class RandomPolicy(BatchPolicy):
    """Runs each method with probability `SHARE_RUN`, and at least one in every episode.

    The k-th method of the order does not start before k times a pace, drawn for each episode.
    Without that, an agent with little to do would always be done first, and a relation aimed at
    its methods would never show in the log.
    """

    def prepare(self, model: Model, world: World) -> Runner:
        return partial(_run, *_slowest_pace(model, world))


def _slowest_pace(model: Model, world: World) -> tuple[float, float]:
    """Return the pace in ticks, and the ticks in a unit of time: a power of ten."""
    durations = np.array(
        [
            math.fsum(o.probability * mean(o.duration or 0) for o in method.all_outcomes)
            for method in model.methods.values()
        ]
    )
    choices = (world.methods["end_agent"] - world.methods["first_agent"]).astype(np.int64)
    loads = np.bincount(world.able, np.repeat(durations / choices, choices))
    delay = max((mean(relation.delay) for relation in model.relations), default=0.0)
    horizon = max(loads.max(), min(3, len(durations)) * durations.mean()) + 2 * delay
    ticks = 10.0 ** -np.floor(np.log10(durations.mean() or delay or 1)).clip(-15, 0)
    return float(1.5 * horizon / len(durations) * ticks), float(ticks)


def _run(pace: float, ticks: float, world: World, seed: int, first: int, log: Log) -> None:
    scratch = new_state(world), new_queues(world), new_agenda(world)
    _run_randomly(world, *scratch, pace, ticks, seed, first, log)


@kernel()
def _run_randomly(
    world: World,
    state: State,
    queues: Queues,
    agenda: Agenda,
    slowest_pace: float,
    ticks: float,
    seed: int,
    first: int,
    log: Log,
) -> None:
    for row in range(len(log.quality)):
        reset(world, state, seed, first + row)
        key, steps = state.tally[0]["key"], np.int64(0)
        while not steps:
            key = random_bits(key, 0, POLICY_SLOTS)
            steps = _shuffle(world.methods, world.able, agenda.order, agenda.agent, key)
        pace = slowest_pace * fraction(key)
        for step in range(steps):
            agenda.start[np.uint32(agenda.order[step])] = np.floor(step * pace) / ticks
        follow(world, state, queues, agenda, steps)
        record(world, state, log, row)


@kernel(inline=True)
def _shuffle(methods: Records, able: Ints, order: Ints, agent: Ints, key: Key) -> np.int64:
    """Choose the methods, their order and their agents, and return how many were chosen."""
    steps = np.int64(0)
    for method in range(len(methods)):
        # One hash makes three choices: 16 bits for whether, 16 for who and 32 for when.
        bits, facts = np.int64(random_bits(key, method, 0)), methods[method]
        chosen = bits & 0xFFFF < int(SHARE_RUN * 0x10000)
        choices = np.int64(facts["end_agent"]) - facts["first_agent"]
        choice = (bits >> 16 & 0xFFFF) * choices >> 16
        agent[method] = able[np.uint32(facts["first_agent"] + choice)]
        # A shuffle from the inside out; a method that is left out lands past the end.
        anywhere = (bits >> 32 & 0xFFFFFFFF) * (steps + 1) >> 32
        place = np.uint32(steps + (anywhere - steps) * chosen)
        order[np.uint32(steps)] = order[place]
        order[place] = method
        steps += chosen
    return steps

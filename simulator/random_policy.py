"""The policy that explores: a random subset of the methods, in random order."""

import math
from functools import partial

import numpy as np

from simulator.agenda import Agenda, Queues, follow, new_agenda, new_queues
from simulator.chance import POLICY_SLOTS, random_bits
from simulator.log import Log, record
from simulator.policies import BatchPolicy, Runner
from simulator.state import State, new_state, reset
from simulator.world import World
from taems.arrays import Floats
from taems.distributions import mean
from taems.kernels import kernel
from taems.model import Model

SHARE_RUN = 0.8


class RandomPolicy(BatchPolicy):
    """Runs each method with probability `SHARE_RUN`, and at least one in every episode.

    Agents with little to do pause at random. Otherwise their methods would always come first, and
    a relation aimed at them would never show in the log.
    """

    def prepare(self, model: Model, world: World) -> Runner:
        return partial(_run, *_pauses(model, world))


def _pauses(model: Model, world: World) -> tuple[Floats, float]:
    """Return each agent's longest pause in grains, and the grain: a power of ten."""
    durations = np.array(
        [
            math.fsum(o.probability * mean(o.duration or 0) for o in method.all_outcomes)
            for method in model.methods.values()
        ]
    )
    choices = (world.methods["end_agent"] - world.methods["first_agent"]).astype(np.int64)
    shares = np.repeat(1 / choices, choices)
    counts = np.bincount(world.able, shares)
    loads = np.bincount(world.able, shares * np.repeat(durations, choices))
    delay = max((mean(relation.delay) for relation in model.relations), default=0.0)
    horizon = max(loads.max(), min(3, len(durations)) * durations.mean()) + 2 * delay
    grain = 10.0 ** min(0, math.floor(math.log10(durations.mean() or delay or 1)))
    return np.floor(2 * (horizon - loads).clip(0) / counts / grain), grain


def _run(longest: Floats, grain: float, world: World, seed: int, first: int, log: Log) -> None:
    scratch = new_state(world), new_queues(world), new_agenda(world)
    _run_randomly(world, *scratch, longest, grain, seed, first, log)


@kernel()
def _run_randomly(
    world: World,
    state: State,
    queues: Queues,
    agenda: Agenda,
    longest_pause: Floats,
    grain: float,
    seed: int,
    first: int,
    log: Log,
) -> None:
    order = agenda.order
    for row in range(len(log.quality)):
        reset(world, state, seed, first + row)
        steps = attempt = 0
        while not steps:
            key = random_bits(state.tally[0]["key"], attempt, POLICY_SLOTS)
            attempt += 1
            for method in range(len(world.methods)):
                # One hash makes four choices: 24 bits for the place, and 13 or 14 for each other.
                bits, facts = np.int64(random_bits(key, method, 0)), world.methods[method]
                able = np.int64(facts["end_agent"]) - facts["first_agent"]
                agent = world.able[np.uint32(facts["first_agent"] + ((bits & 0x1FFF) * able >> 13))]
                rest = max(0, (bits >> 13 & 0x1FFF) - 0xFFF) / 0x1000  # none, half of the time
                agenda.agent[method] = agent
                agenda.pause[method] = np.ceil(rest * longest_pause[np.uint32(agent)]) * grain
                # A shuffle from the inside out; a method that is left out lands past the end.
                chosen = (bits >> 26 & 0x3FFF) < int(SHARE_RUN * 0x4000)
                place = (bits >> 40 & 0xFFFFFF) * (steps + 1) >> 24
                place = np.uint32(steps + (place - steps) * chosen)
                order[np.uint32(steps)] = order[place]
                order[place] = method
                steps += chosen
        follow(world, state, queues, agenda, steps)
        record(world, state, log, row)

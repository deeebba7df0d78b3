"""Simulated annealing in which the compiled simulator scores every move.

A plan and its changed copy meet the same luck, episode by episode, so that few episodes tell them
apart. Most moves are given up after the first few.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from coordination.problem import COST_MARGIN, Problem
from coordination.search.genes import Genome, Guide, copy_of, express, new_room
from coordination.search.moves import Bench, mutate, new_bench, roll
from simulator.agenda import Agenda, Queues, new_queues
from simulator.chance import Records
from simulator.log import Log, new_log
from simulator.plans import run_plan
from simulator.state import State, new_state
from simulator.world import World
from taems.arrays import Floats
from taems.kernels import kernel

_SURE = 1.5  # standard errors by which a move must fall short to be given up early


class Climate(NamedTuple):
    """The terms of one stretch of moves."""

    moves: int
    episodes: int
    temperature: float
    price_of_work: float  # per unit of duration; it clears away steps that add next to nothing
    price_of_finish: float
    price_of_cost: float


class Chain:
    """One walk through plans, with all the memory that it needs."""

    def __init__(self, problem: Problem, guide: Guide, genome: Genome, key: int) -> None:
        world = problem.trial_world
        self.genome, self._seed = copy_of(genome), problem.seed
        simulator = world, new_state(world), new_queues(world), new_log(world, 1)
        room = guide, copy_of(genome), *new_room(problem, guide), new_bench(world, key)
        self._anneal = partial(_anneal, *(*simulator, *room))

    def advance(self, climate: Climate, first_episode: int) -> None:
        """Try some moves, judging them on episodes from `first_episode` on."""
        values = np.empty((2, climate.episodes))
        self._anneal(self.genome, values, climate, self._seed, first_episode)


@kernel()
def _anneal(
    world: World,
    state: State,
    queues: Queues,
    log: Log,
    guide: Guide,
    trial: Genome,
    agenda: Agenda,
    forecasts: Records,
    bench: Bench,
    current: Genome,
    values: Floats,
    climate: Climate,
    seed: int,
    first: int,
) -> None:
    kept, excess = 0, np.inf  # the row of `values` that is the current plan's, and its overspend
    for move in range(climate.moves + 1):  # the first only scores the current plan
        _copy(current, trial)
        dropped = mutate(world, state, guide, trial, bench) if move else -1
        steps = express(guide, trial, agenda, forecasts)
        work = 0.0
        for step in range(steps):
            work += guide.facts[agenda.order[step]]["duration"]
        needed = climate.temperature * math.log(1 - roll(bench.dice))
        gain = gain_squares = cost = cost_squares = 0.0
        done, look, given_up = 0, max(4, climate.episodes // 16), False
        while done < climate.episodes and not given_up:
            run_plan(world, state, queues, agenda, steps, seed, first + done, log)
            value = log.quality[0] - climate.price_of_work * work
            value -= climate.price_of_finish * log.finish[0] + climate.price_of_cost * log.cost[0]
            values[1 - kept, done], change = value, value - values[kept, done]
            gain, gain_squares = gain + change, gain_squares + change * change
            cost, cost_squares = cost + log.cost[0], cost_squares + log.cost[0] * log.cost[0]
            done += 1
            if done == look and excess == 0:
                look, doubt = look + look // 2, _SURE / math.sqrt(done)
                given_up = (
                    gain / done + doubt * _deviation(gain, gain_squares, done) < needed
                    or cost / done - doubt * _deviation(cost, cost_squares, done) > guide.budget
                    or (gain_squares == 0 and roll(bench.dice) < 0.5)
                )
        if dropped >= 0:
            bench.worth[dropped] = (bench.worth[dropped] + max(0.0, -gain / done)) / 2
        spent = cost / done + COST_MARGIN * _deviation(cost, cost_squares, done)
        over = max(0.0, spent - guide.budget)
        if not given_up and (over < excess or (over == excess and gain / done >= needed)):
            _copy(trial, current)
            kept, excess = 1 - kept, over


@kernel(inner=True)
def _deviation(total: float, squares: float, count: int) -> float:
    variance = squares / count - (total / count) ** 2
    return math.sqrt(variance) if variance > 1e-12 * squares / count else 0.0


@kernel(inner=True)
def _copy(source: Genome, target: Genome) -> None:
    for method in range(len(source.genes)):
        target.genes[method], target.order[method] = source.genes[method], source.order[method]
    for link in range(len(source.waits)):
        target.waits[link] = source.waits[link]

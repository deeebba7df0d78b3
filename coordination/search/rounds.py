"""Rounds of annealing, each twice as long as the last, until they stop paying or time is up."""

import itertools
import math
from collections.abc import Sequence
from functools import cmp_to_key
from typing import NamedTuple

from coordination.links import Link
from coordination.problem import FIRST_TRIAL, Problem, Score
from coordination.search.annealing import Chain, Climate
from coordination.search.genes import (
    Genome,
    agenda_from,
    blank_genome,
    compile_guide,
    copy_of,
    genome_of,
)
from coordination.timetable import time_steps
from coordination.watch import Watch
from simulator.agenda import Agenda
from taems.workers import Workers

_FIRST_CHAINS, _CHAINS = 8, 4  # fixed, so that the number of threads cannot change a result
_MOVES_PER_METHOD = 16
_PATIENCE = 3  # rounds without a gain
_GAIN = 1e-3
_HOT, _COLD = 0.2, 0.004  # in the quality that an average step earns
_FEWEST_EPISODES, _MOST_EPISODES = 12, 192
_STRETCH = 4_000_000  # simulated steps, at most, between two looks at the watch


class Candidate(NamedTuple):
    """A plan, in both of its forms."""

    score: Score
    agenda: Agenda
    genome: Genome


class Walk(NamedTuple):
    """The work of one chain. It ends after `moves`, or in time, whichever comes first."""

    start: Genome
    number: int
    moves: float
    seconds: float
    heat: float  # 1 to leave the start behind; 0 to break ties alone


class Search:
    """The plans found so far, best first."""

    def __init__(self, problem: Problem, links: Sequence[Link], watch: Watch) -> None:
        self._problem, self._watch, self._until = problem, watch, 0.0
        self._guide, self._numbers = compile_guide(problem, links), itertools.count(1)
        self._blank = blank_genome(problem, self._guide)
        everything = copy_of(self._blank)
        everything.genes["chosen"] = True
        self._starts = [everything]
        self._pool: list[Candidate] = []
        self._keep([self._judge(self._blank), self._judge(everything)])

    @property
    def best(self) -> Agenda:
        """The best plan on the trial episodes."""
        return self._pool[0].agenda

    def offer(self, agenda: Agenda) -> None:
        """Take in a plan from elsewhere, as a candidate and as a start."""
        problem = self._problem
        if problem.certain:
            agenda = agenda._replace(order=time_steps(problem, agenda).order)
        held, free = (genome_of(problem, self._guide, agenda, holds=h) for h in (True, False))
        self._keep([Candidate(problem.score(agenda), agenda, held), self._judge(free)])
        self._starts = [free, held, free, *self._starts]

    def improve(self, workers: Workers, until: float, *, rounds: float = math.inf) -> None:
        """Anneal, and be done when the watch shows `until`."""
        watch, self._until = self._watch, until
        moves = _MOVES_PER_METHOD * max(12, len(self._problem.names))
        starts = [*self._starts, *[self._blank] * _FIRST_CHAINS][:_FIRST_CHAINS]
        pace, idle = 0.0, 0
        while idle < _PATIENCE and rounds and not watch.past(until):
            began, before = watch.seconds, self._pool[0].score.quality
            left, turns = until - began, math.ceil(len(starts) / workers.count)
            if 2.5 * pace * moves * turns > left:  # all the rest goes to the best plans
                starts = [self._pool[0].genome] * workers.count
                self._run(workers, starts, math.inf, 0.95 * left, heat=0.5)
                break
            self._run(workers, starts, moves, 0.5 * left / turns, heat=1)
            pace = (watch.seconds - began) / (moves * turns)
            idle = 0 if self._pool[0].score.quality > before + _GAIN * abs(before) else idle + 1
            leaders = [candidate.genome for candidate in self._pool[: _CHAINS - 1]]
            starts, moves = [*leaders, self._blank], 2 * moves
            rounds -= 1
        self._run(workers, [self._pool[0].genome], moves // 2, until - watch.seconds, heat=0)

    def _run(
        self, workers: Workers, starts: list[Genome], moves: float, seconds: float, *, heat: float
    ) -> None:
        walks = [Walk(start, next(self._numbers), moves, seconds, heat) for start in starts]
        self._keep([found for found in workers.map(Search._walk, self, walks) if found])

    def _keep(self, found: list[Candidate]) -> None:
        distinct = {candidate.score: candidate for candidate in [*found, *self._pool]}
        order = cmp_to_key(Score.compare)
        self._pool = sorted(distinct.values(), key=lambda c: order(c.score), reverse=True)
        del self._pool[_FIRST_CHAINS:]

    def _judge(self, genome: Genome) -> Candidate:
        agenda = agenda_from(self._problem, self._guide, genome)
        return Candidate(self._problem.score(agenda), agenda, genome)

    def _walk(self, walk: Walk) -> Candidate | None:
        watch, began = self._watch, self._watch.seconds
        if watch.past(self._until):
            return None
        key = (self._problem.seed * 1_000_003 + walk.number) % 2**63
        chain, episode, moved = Chain(self._problem, self._guide, walk.start, key), 0, 0
        weather = self._weather(walk.heat)
        while moved < walk.moves and not watch.past(min(self._until, began + walk.seconds)):
            share, elapsed = moved / walk.moves, (watch.seconds - began) / walk.seconds
            if elapsed > share and (elapsed > 0.25 or walk.moves == math.inf):  # so as to end cold
                watch.cut_short, share = True, elapsed
            climate = weather.at(share, min(200, walk.moves / 16))
            chain.advance(climate, FIRST_TRIAL + (walk.number << 32) + episode)
            episode, moved = episode + climate.episodes, moved + climate.moves
        return self._judge(chain.genome)

    def _weather(self, heat: float) -> "Weather":
        problem, (score, agenda, _) = self._problem, self._pool[0]
        if score.quality > 0 and len(agenda.order):
            quality, steps = score.quality, agenda.order.tolist()
        else:
            quality, steps = sum(map(abs, problem.quality)) or 1.0, list(range(len(problem.names)))
        work, cost = (
            sum(abs(values[step]) for step in steps) or 1.0
            for values in (problem.duration, problem.cost)
        )
        return Weather(problem, heat, quality / len(steps), quality / work, quality / cost)


class Weather(NamedTuple):
    """How the terms change along a walk, in the units of the best plan so far."""

    problem: Problem
    heat: float
    per_step: float
    per_work: float
    per_cost: float

    def at(self, share: float, most_moves: float) -> Climate:
        """Return the terms once this share of the walk is done."""
        growth = (_MOST_EPISODES / _FEWEST_EPISODES) ** (share if self.heat else 1)
        episodes = min(self.problem.trials, round(_FEWEST_EPISODES * growth))
        moves = max(4, int(min(most_moves, _STRETCH / (episodes * len(self.problem.names)))))
        if not self.heat:  # so cold that quality is frozen, while the finish is annealed
            warmth = 1e-6 * 0.4 * max(0.0, 0.75 - share)
            prices = 1e-12 * self.per_work, 1e-6 * self.per_work, 1e-9 * self.per_cost
            return Climate(moves, episodes, warmth * self.per_step, *prices)
        warmth = _COLD * (self.heat * _HOT / _COLD) ** (1 - share)
        return Climate(
            moves, episodes, warmth * self.per_step, 0.3 * warmth * self.per_work, 0.0, 0.0
        )


def warm_up(problem: Problem, links: Sequence[Link]) -> None:
    """Call each kernel of the search once."""
    guide = compile_guide(problem, links)
    genome = blank_genome(problem, guide)
    problem.score(agenda_from(problem, guide, genome))
    Chain(problem, guide, genome, 0).advance(Climate(0, 1, 0.0, 0.0, 0.0, 0.0), 0)

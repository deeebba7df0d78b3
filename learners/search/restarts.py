"""Independent climbs from scratch: one after another here, or several at once on a cluster."""

import itertools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Thread
from typing import NamedTuple

import numpy as np

from learners.search.budget import Budget, OutOfTimeError
from learners.search.climb import Candidate, Climb
from learners.search.problem import Problem
from learners.search.tree import Outline
from taems.clock import Clock
from taems.workers import Workers

PATIENCE = 2  # rounds
_GRACE = 0.5  # seconds for a worker that ran out of time to hand in its tree


class Restart(NamedTuple):
    outline: Outline
    rounds: int


def restarts(
    problem: Problem, seed: int, clock: Clock, workers: Workers, watch: Callable[[Candidate], None]
) -> Iterator[Restart]:
    """Yield the same climbs in the same order, wherever they run."""
    if not workers.remote:
        budget = Budget(clock, workers)
        yield from (_climb(problem, seed, turn, budget, watch) for turn in itertools.count())
        return
    deadline = time.time() + clock.limit - clock.seconds
    results = workers.map(_climb_remotely, (problem, seed, deadline), itertools.count())
    while True:
        yield _await(results, clock)


def _climb(
    problem: Problem,
    seed: int,
    turn: int,
    budget: Budget,
    watch: Callable[[Candidate], None] | None = None,
) -> Restart:
    climb = Climb(problem, budget, np.random.default_rng([seed, turn]), watch)
    with suppress(OutOfTimeError):
        climb.start_afresh(turn)
        climb.run(PATIENCE)
        climb.simplify()
    return Restart(climb.best.outline, climb.rounds + 1)


def _climb_remotely(shared: tuple[Problem, int, float], turn: int) -> Restart:
    problem, seed, deadline = shared
    return _climb(problem, seed, turn, Budget(Clock(deadline - time.time())))


def _await(results: Iterator[Restart], clock: Clock) -> Restart:
    """Wait for the cluster's next climb, but not past the time limit or Ctrl-C."""
    answer: Future[Restart] = Future()

    def fetch() -> None:
        try:
            answer.set_result(next(results))
        except BaseException as error:
            answer.set_exception(error)

    Thread(target=fetch, daemon=True).start()
    while not wait([answer], timeout=0.05).done:
        if clock.interrupted or clock.seconds > clock.limit + _GRACE:
            raise OutOfTimeError
    return answer.result()

"""Simulated annealing over structures with any QAF, scored by the product's own rules."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learners.events.edits import BRACKETS
from learners.events.spelling import CLOSE, FIRST_OPENING
from learners.events.walk import TASK_PRICE, Board, Rows, walk
from taems.arrays import Flags, Floats, Ints
from taems.clock import Clock
from taems.qafs import PLAIN_QAFS, QAFS, TIMED_QAFS
from taems.rules import NEVER, SUM, Tree
from taems.traces.data import Traces

_DRAWS = {"min": 4, "max": 4, "sum": 4, "exactly_one": 3, "sum_and": 1, "sync_sum": 1}
_PRICES = {"sum_all": 4.0, "exactly_one": 4.0, "sum_and": 6.0, "sync_sum": 7.0}
_ORDERED_PRICE = 5.0
_ROWS_PER_METHOD = 10
_STAGES = 8
_THOROUGH = 16
_LARGEST = 36  # larger structures get no more steps
_TRIAL_SHARE = 0.3  # of the time left; without progress, the plain search needs the rest
_STEPS_BETWEEN_LOOKS = 4_000  # at the clock


class _Found(NamedTuple):
    cost: float
    tokens: Ints
    missed: Flags


class Annealer:
    """Searches for the structure that explains some traces most cheaply."""

    def __init__(self, traces: Traces, tolerance: Floats, clock: Clock) -> None:
        self._whole_time, self._clock = clock, clock.part(_TRIAL_SHARE)
        self._rng = np.random.default_rng(0)
        self._methods = len(traces.methods)
        self._edits = min(self._methods + 4, _LARGEST) ** 2  # about how many differ in effect
        self._board = _new_board(traces)
        self._rows = _new_rows(traces, tolerance, len(self._board.tree.qaf))
        self._earned = traces.total != 0
        self._scale = 1 / np.abs(traces.total[self._earned]).mean()

    def search(self, starts: Iterator[Ints]) -> Ints:
        """Return the best structure met, once it is exact or has long stopped improving."""
        first = self._judge(next(starts))
        best = latest = self._polish(first.tokens, _THOROUGH)
        idle = stuck = 0
        while best.missed.any() and idle < _patience(first, best):
            if _promising(first, best):
                self._clock = self._whole_time
            if self._clock.expired:
                break
            if stuck >= 4:
                latest, stuck = self._polish(self._anneal(self._restart(starts), None)), 0
            else:
                found = self._polish(self._anneal(latest.tokens, latest.missed))
                stuck = 0 if found.cost < 0.98 * latest.cost else stuck + 1
                latest = found if found.cost < 1.02 * latest.cost else latest
            idle = 0 if latest.missed.sum() < 0.95 * best.missed.sum() else idle + 1
            best = latest if latest.cost < best.cost else best
        return self._polish(best.tokens, _THOROUGH).tokens

    def _restart(self, starts: Iterator[Ints]) -> Ints:
        single = [FIRST_OPENING - SUM, self._rng.integers(self._methods), CLOSE]
        return next(starts, np.array(single))

    def _anneal(self, tokens: Ints, missed: Flags | None) -> Ints:
        """Cool down on a fresh sample that favours the rows with most to teach."""
        appeal = np.where(self._earned, 1 / self._earned.mean(), self._rng.choice([0.1, 1.0]))
        if missed is not None and missed.any():
            appeal *= 1 + missed * self._rng.choice([0.0, 0.5]) / missed.mean()
        order = np.argsort(self._rng.exponential(size=len(appeal)) / appeal)
        chosen = self._rng.permutation(order[: _ROWS_PER_METHOD * (self._methods + 4)])
        scale = self._scale * self._rng.choice([10.0, 100.0])
        steps = 2 * self._edits
        hottest = self._rng.choice([1.5, 3.0])
        for heat in np.geomspace(hottest, 0.7, _STAGES):
            found = self._walk(tokens, chosen, steps, heat, scale)
            tokens = self._board.tokens[0, : self._board.lengths[0]].copy()
            if not found.missed[chosen].any():
                break
        return found.tokens

    def _judge(self, tokens: Ints) -> _Found:
        return self._walk(tokens, self._rows.order, 0, 0.0, self._scale)

    def _polish(self, tokens: Ints, effort: int = 2) -> _Found:
        """Accept only improvements, on all rows. Misses come early, to stop idle edits soon."""
        missed = self._judge(tokens).missed
        keys = self._rng.random(len(missed)) * np.where(missed, min(1, 3 * missed.mean()), 1)
        return self._walk(tokens, keys.argsort(), effort * self._edits, 0.0, self._scale)

    def _walk(self, tokens: Ints, order: Ints, steps: int, heat: float, scale: float) -> _Found:
        board, rows = self._board, self._rows._replace(order=order)
        board.tokens[0, : len(tokens)], board.lengths[0] = tokens, len(tokens)
        while True:
            cost = walk(board, rows, min(steps, _STEPS_BETWEEN_LOOKS), heat, scale)
            steps -= _STEPS_BETWEEN_LOOKS
            if steps <= 0 or self._clock.expired:
                best = board.tokens[1, : board.lengths[1]].copy()
                return _Found(cost, best, board.loss > 0)


def _promising(first: _Found, best: _Found) -> bool:
    """Say whether many more totals are met exactly, which noise would not allow."""
    return bool(best.missed.sum() < 0.8 * first.missed.sum())


def _patience(first: _Found, best: _Found) -> int:
    if not _promising(first, best):
        return 20
    return 150 if best.missed.mean() > 0.005 else 50


def _new_board(traces: Traces) -> Board:
    methods = len(traces.methods)
    most_tokens = 3 * (methods + 4) + methods + BRACKETS
    nodes = methods + 2 * most_tokens // 3
    untimed = traces.start is None or traces.finish is None
    usable = [qaf for qaf in QAFS if not (untimed and qaf in TIMED_QAFS)]
    prices = [TASK_PRICE if q in PLAIN_QAFS else _PRICES.get(q, _ORDERED_PRICE) for q in QAFS]

    def zeros(*shape: int) -> Ints:
        return np.zeros(shape, np.int64)

    return Board(
        tree=Tree(zeros(nodes), zeros(nodes + 1), zeros(2 * most_tokens), zeros(1), methods),
        tokens=zeros(4, most_tokens),
        lengths=zeros(2),
        stack=zeros(most_tokens),
        uses=zeros(methods),
        loss=np.zeros(len(traces)),
        qafs=np.array([QAFS.index(qaf) for qaf in usable for _ in range(_DRAWS.get(qaf, 2))]),
        prices=np.array(prices),
        random=np.ones(1, np.int64),
    )


def _new_rows(traces: Traces, tolerance: Floats, nodes: int) -> Rows:
    start, finish = (0.0 if times is None else times for times in (traces.start, traces.finish))
    logged = (
        traces.quality,
        np.where(traces.ran, start, NEVER),
        np.where(traces.ran, finish, -NEVER),
    )
    state = np.zeros((3, len(traces), nodes))
    state[:, :, : len(traces.methods)] = np.transpose(logged, (0, 2, 1))
    return Rows(state[0], state[1], state[2], traces.total, tolerance, np.arange(len(traces)))

"""The time and the threads that a search may use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from taems.clock import Clock
from taems.workers import Workers

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class OutOfTimeError(Exception):
    """The clock expired. Whoever holds the best tree catches this."""


@dataclass(frozen=True)
class Budget:
    """Work is cut into the same pieces however many threads there are, so results never vary."""

    clock: Clock
    workers: Workers | None = None

    def check(self) -> None:
        if self.clock.expired:
            raise OutOfTimeError

    def alone(self) -> "Budget":
        """Return a budget for work that already runs on a worker."""
        return Budget(self.clock)

    def map(self, function: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
        """Return `function(item)` for each item, watching the clock between them."""

        def run(_: None, item: Item) -> Answer:
            self.check()
            with np.errstate(all="ignore"):  # each thread has its own
                return function(item)

        if self.workers is None or self.workers.count == 1 or len(items) == 1:
            return [run(None, item) for item in items]
        return list(self.workers.map(run, None, items))

    def add_up(self, function: Callable[[Item], Sequence[Any]], items: Sequence[Item]) -> list[Any]:
        """Return the sum over the items of each thing that `function` returns."""
        return [sum(parts[1:], parts[0]) for parts in zip(*self.map(function, items), strict=True)]

"""Running independent pieces of work on several cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from taems.errors import TaemsError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Workers:
    """Somewhere to run pieces of work, `count` at a time."""

    count: int
    submit: Callable[..., "Future[Any]"]

    def map(
        self, function: Callable[[Shared, Item], Answer], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Answer]:
        """Yield `function(shared, item)` for each item, in order, with few results held."""
        pending: deque[Future[Answer]] = deque()
        try:
            for item in items:
                pending.append(self.submit(function, shared, item))
                if len(pending) >= 2 * self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def job_count(jobs: int | None) -> int:
    """Return how many threads to use: all cores, unless the user says otherwise."""
    if jobs is not None and jobs < 1:
        raise TaemsError(f"jobs must be at least 1, not {jobs}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return jobs or cores or 1


@contextmanager
def open_workers(jobs: int | None = None) -> Iterator[Workers]:
    """Start threads; they run in parallel because kernels release the GIL."""
    count = job_count(jobs)
    with ThreadPoolExecutor(count) as pool:
        yield Workers(count, pool.submit)

"""Running independent pieces of work on several cores, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

from taems.errors import TaemsError

if TYPE_CHECKING:
    from distributed import Client

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Answer = TypeVar("Answer")
Cluster: TypeAlias = "str | Client"


class Pending(Protocol):
    """Work that has been handed out."""

    def result(self) -> Any: ...

    def cancel(self) -> object: ...


@dataclass(frozen=True)
class Workers:
    """Somewhere to run pieces of work, `count` at a time. `remote` ones get pickled copies."""

    count: int
    submit: Callable[..., Pending]
    remote: bool = False

    def map(
        self, function: Callable[[Shared, Item], Answer], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Answer]:
        """Yield `function(shared, item)` for each item, in order, with few results held.

        `shared` travels to each remote worker once, however many calls in a row pass the same
        object, so it must not change in between.
        """
        pending: deque[Pending] = deque()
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
def open_workers(jobs: int | None = None, cluster: "Cluster | None" = None) -> Iterator[Workers]:
    """Use a cluster's workers, or threads, which run in parallel as kernels release the GIL."""
    count = job_count(jobs)
    if cluster is not None:
        from taems.cluster import connect

        with connect(cluster) as connection:
            yield Workers(connection.threads, connection.submit, remote=True)
    else:
        with ThreadPoolExecutor(count) as pool:
            yield Workers(count, pool.submit)

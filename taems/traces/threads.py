"""Spreading the reader's array work over the cores, where there is enough of it."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_CELLS_WORTH_THREADS = 1 << 20


def in_threads(work: Callable[[Item], Answer], items: Iterable[Item], cells: int) -> list[Answer]:
    """Return `work` for each item, using as many threads as Polars does."""
    if cells < _CELLS_WORTH_THREADS:
        return list(map(work, items))
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, items))

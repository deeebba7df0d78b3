"""Writing and reading trace files, beside Polars alone on the same rows and the same file.

Run `python -m benchmarks.trace_files [--episodes N] [--formats csv,parquet] [--layouts table]`.
"""

import argparse
import dataclasses
import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from taems.traces.batches import Batch
from taems.traces.data import Layout
from taems.traces.reading import read_traces
from taems.traces.writing import Encoder, write_pieces
from taems.workers import open_workers

METHODS = [f"method_{number}" for number in range(15)]
AGENTS = ["driver", "scout", "porter"]
EPISODES_PER_BATCH = 20_000
DISTINCT_BATCHES = 10  # reused in turn, so that making them is no part of any time


def random_batch(seed: int) -> Batch:
    """Return episodes that each run a random number of the methods in random order."""
    random = np.random.default_rng(seed)
    counts = random.integers(0, len(METHODS) + 1, EPISODES_PER_BATCH)
    orders = random.random((EPISODES_PER_BATCH, len(METHODS))).argsort(axis=1)
    method = orders[np.arange(len(METHODS)) < counts[:, None]].astype(np.int32)
    start, duration, quality, cost = 30 * random.random((4, len(method)))
    return Batch(
        first=0,
        total=100 * random.random(EPISODES_PER_BATCH),
        counts=counts,
        method=method,
        agent=method % len(AGENTS),
        start=start,
        finish=start + duration,
        quality=quality,
        cost=cost,
    )


def batches(pool: list[Batch], episodes: int) -> Iterator[Batch]:
    """Yield whole batches that number at least so many episodes."""
    for number, first in enumerate(range(0, episodes, EPISODES_PER_BATCH)):
        yield dataclasses.replace(pool[number % len(pool)], first=first)


def timed(work: Callable[[], object]) -> tuple[float, float, float]:
    """Return seconds on the clock, seconds of CPU, and the process's peak memory in MB."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.perf_counter() - wall, time.process_time() - cpu, peak


def write(path: Path, layout: Layout, episodes: int, ours: bool) -> tuple[float, float, float]:
    """Time our writer on batches, or Polars on a frame that is ready in memory."""
    pool = [random_batch(seed) for seed in range(DISTINCT_BATCHES)]
    encoder = Encoder.for_output(path, methods=METHODS, agents=AGENTS, layout=layout)
    if ours:
        with open_workers() as workers:
            pieces = workers.map(Encoder.encode, encoder, batches(pool, episodes))
            return timed(lambda: write_pieces(path, encoder, pieces))
    frame = pl.concat(map(encoder.frame, batches(pool, episodes)))
    writers = {"csv": frame.write_csv, "jsonl": frame.write_ndjson, "parquet": frame.write_parquet}

    def write_and_sync() -> None:
        with path.open("wb") as file:
            writers[encoder.format](file)
            os.fsync(file.fileno())

    return timed(write_and_sync)


def read(path: Path, ours: bool) -> tuple[float, float, float]:
    """Time our reader up to the arrays that a learner takes, or Polars up to a frame."""
    readers = {".csv": pl.read_csv, ".jsonl": pl.read_ndjson, ".parquet": pl.read_parquet}
    return timed(lambda: read_traces(path) if ours else readers[path.suffix](path))


def apart(work: Callable[..., tuple[float, float, float]], *arguments: object) -> np.ndarray:
    """Measure in a new process, so that neither side inherits memory from the other."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return np.array(process.submit(work, *arguments).result())


def report(what: str, ours: np.ndarray, polars: np.ndarray) -> None:
    """Print one line of the table."""
    wall, cpu, _ = ours / polars
    print(
        f"{what:<24}{ours[0]:>8.2f}{polars[0]:>10.2f}{wall:>8.2f}{cpu:>11.2f}"
        f"{ours[2]:>9.0f}{polars[2]:>11.0f}",
        flush=True,
    )


def main() -> None:
    """Print the ratios; the goal for each is at most 2."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=1_000_000)
    parser.add_argument("--formats", default="csv,parquet", help="of csv, jsonl and parquet")
    parser.add_argument("--layouts", default="table,events")
    arguments = parser.parse_args()
    print(f"{arguments.episodes:,} episodes of {len(METHODS)} methods")
    print(f"{'':<24}  ours s  Polars s   ratio  CPU ratio  ours MB  Polars MB")
    for layout in arguments.layouts.split(","):
        for format_ in arguments.formats.split(","):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"traces.{format_}")
                polars = apart(write, path, layout, arguments.episodes, False)
                path.unlink()
                ours = apart(write, path, layout, arguments.episodes, True)
                report(f"write {layout} {format_}", ours, polars)
                report(
                    f"read {layout} {format_}", apart(read, path, True), apart(read, path, False)
                )


if __name__ == "__main__":
    main()

"""Cutting a simulation into batches that any worker can run."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from simulator.log import Events, Log, new_log
from simulator.policies import BatchPolicy, Runner
from simulator.result import Sums
from simulator.world import World
from taems.errors import TaemsError
from taems.files import FilePath
from taems.model import Model
from taems.traces.batches import Batch
from taems.traces.data import Layout
from taems.workers import Workers

if TYPE_CHECKING:
    from taems.traces.writing import Encoder

_BATCHES_PER_REMOTE_SHARD = 8


@dataclass(frozen=True, kw_only=True)
class Job:
    """All that a worker needs to run any of the episodes."""

    world: World
    run: Runner
    seed: int
    counters: int
    deadline: float | None
    batch_size: int
    columns: tuple[str, ...]  # of `Events`; none for a summary alone
    encoder: "Encoder | None"

    @classmethod
    def prepare(
        cls,
        model: Model,
        world: World,
        policy: BatchPolicy,
        seed: int,
        deadline: float | None,
        layout: Layout,
        output: FilePath | None,
        keep: bool,
    ) -> Self:
        """Return the job whose pieces are parts of `output`, batches to keep, or else None."""
        encoder = None
        if output is not None:
            from taems.traces.writing import Encoder

            methods = tuple(model.methods)
            encoder = Encoder.for_output(
                output, methods=methods, agents=model.agents, layout=layout
            )
        return cls(
            world=world,
            run=policy.prepare(model, world),
            seed=seed,
            counters=len(policy.counters),
            deadline=deadline,
            batch_size=max(1, policy.batch_cells // len(model.methods)),
            columns=_columns(model, layout) if keep or output is not None else (),
            encoder=encoder,
        )


def _columns(model: Model, layout: Layout) -> tuple[str, ...]:
    if layout == "table":
        return "method", "quality"
    has_cost = any(o.cost is not None for m in model.methods.values() for o in m.all_outcomes)
    return tuple(name for name in Events._fields if name != "cost" or has_cost)


def warm_up(job: Job, workers: Workers) -> None:
    """Compile or load the kernel, so that this is not timed."""
    if workers.remote:
        list(workers.map(_fill_log, job, [range(0)] * workers.count))
    else:  # in this thread, where Ctrl-C can end it
        _fill_log(job, range(0))


def run_job(
    job: Job,
    episodes: int,
    workers: Workers,
    sums: Sums,
    progress: Callable[[float, float], object] | None,
) -> Generator[Any, None, None]:
    """Yield each batch's piece, in order, and add the batch to `sums`."""
    size = job.batch_size * (_BATCHES_PER_REMOTE_SHARD if workers.remote else 1)
    shards = (range(first, min(first + size, episodes)) for first in range(0, episodes, size))
    for shard in workers.map(_run_shard, job, shards):
        for more, piece in shard:
            sums.add(more)
            yield piece
        if progress:
            progress(sums.episodes, episodes)


def _run_shard(job: Job, episodes: range) -> list[tuple[Sums, Any]]:
    cuts = range(0, len(episodes), job.batch_size)
    return [_run_batch(job, episodes[cut : cut + job.batch_size]) for cut in cuts]


def _run_batch(job: Job, episodes: range) -> tuple[Sums, Any]:
    log = _fill_log(job, episodes)
    sums = Sums.of(log, job.deadline)
    if not np.isfinite([sums.quality, sums.finish, sums.cost]).all():
        raise TaemsError("the model's qualities, durations or costs are too large to add up")
    if not job.columns:
        return sums, None
    columns = {name: getattr(log.events, name)[: log.first_event[-1]] for name in job.columns}
    if job.encoder is None:  # the batch is kept, and should not hold on to the whole log
        columns = {name: column.copy() for name, column in columns.items()}
    counts = np.diff(log.first_event)
    batch = Batch(first=episodes.start, total=log.quality, counts=counts, **columns)
    return sums, batch if job.encoder is None else job.encoder.encode(batch)


def _fill_log(job: Job, episodes: range) -> Log:
    log = new_log(job.world, len(episodes), events=bool(job.columns), counters=job.counters)
    with np.errstate(over="ignore"):  # hashes wrap around, which numpy reports if the JIT is off
        job.run(job.world, job.seed, episodes.start, log)
    return log

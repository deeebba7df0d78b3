"""Running a model for many episodes."""

import os
import time
from collections.abc import Callable
from contextlib import closing
from numbers import Integral
from typing import TYPE_CHECKING, get_args

from simulator.policies import BatchPolicy, named_policy
from simulator.result import SimulationResult, Sums
from simulator.shards import Job, run_job, warm_up
from simulator.world import World, compile_world
from taems.errors import TaemsError
from taems.files import FilePath, check_output
from taems.formats.loading import ModelSource, PlanSource, load_model, load_plan, source_name
from taems.model import Model
from taems.plan import Plan
from taems.traces.batches import gather
from taems.traces.data import Layout
from taems.workers import Cluster, job_count, open_workers

if TYPE_CHECKING:
    from simulator.python_policy import Policy

MAX_KEPT_CELLS = 200_000_000


def simulate(
    model: ModelSource,
    episodes: int = 1000,
    *,
    seed: int = 0,
    layout: Layout = "events",
    policy: "str | Policy | BatchPolicy | None" = None,
    plan: PlanSource | None = None,
    deadline: float | None = None,
    output: FilePath | None = None,
    keep_traces: bool = True,
    jobs: int | None = None,
    cluster: "Cluster | None" = None,
    progress: Callable[[float, float], object] | None = None,
) -> SimulationResult:
    """Run a model, and return a summary with the traces, or stream the traces to a file.

    Parameters
    ----------
    policy
        What decides which methods run: a name such as `random`, which is the default, a function
        from an `Observation` to a choice, or a `BatchPolicy`.
    plan
        A plan to execute in place of a policy.
    deadline
        Work that ends later earns nothing. It replaces the plan's deadline.
    output
        A trace file, or `-` for CSV on standard output.
    keep_traces
        Whether a run without `output` keeps its episodes in memory, as `traces` of the result.
    cluster
        The address of a Dask scheduler, or a Dask client.
    progress
        Called with the number of episodes done, and the number wanted.
    """
    _check_options(episodes, seed, layout, deadline)
    if plan is not None and policy is not None:
        raise TaemsError("give a plan or a policy, not both")
    if output is not None and os.fspath(output) != "-":
        check_output(output, model, plan)
    loaded, steps = load_model(model), None if plan is None else load_plan(plan)
    if deadline is None and steps is not None:
        deadline = steps.deadline
    world = _compile(loaded, deadline, source_name(model))
    driver = _policy(policy) if steps is None else _plan(steps, loaded, world, plan or steps)
    if cluster is not None and not driver.parallel:
        raise TaemsError("a Python policy runs in this process, and cannot use a cluster")
    keep = keep_traces and output is None
    if keep and episodes * len(loaded.methods) > MAX_KEPT_CELLS:
        raise TaemsError(
            f"{episodes:,} episodes of {len(loaded.methods):,} methods are too many to keep in "
            "memory: give an output file, or keep_traces=False for the summary alone"
        )

    job = Job.prepare(loaded, world, driver, int(seed), deadline, layout, output, keep)
    sums, traces = Sums(), None
    threads = min(job_count(jobs), -(-episodes // job.batch_size) if driver.parallel else 1)
    with open_workers(threads, cluster) as workers:
        warm_up(job, workers)
        started = time.perf_counter()
        with closing(run_job(job, int(episodes), workers, sums, progress)) as pieces:
            if output is not None and job.encoder is not None:
                from taems.traces.writing import write_pieces

                write_pieces(output, job.encoder, pieces)
            elif batches := [piece for piece in pieces if piece is not None]:
                methods = tuple(loaded.methods)
                traces = gather(batches, methods=methods, agents=loaded.agents, layout=layout)
        seconds = time.perf_counter() - started
    return sums.result(driver.counters, deadline, seconds, output, traces)


def check_seed(seed: int) -> None:
    """Refuse a seed that the kernels cannot take."""
    if not (isinstance(seed, Integral) and 0 <= seed < 2**63):
        raise TaemsError(f"the seed must be a whole number from 0 to 2**63 - 1, not {seed!r}")


def _check_options(episodes: int, seed: int, layout: str, deadline: float | None) -> None:
    if not (isinstance(episodes, Integral) and 1 <= episodes < 2**62):
        raise TaemsError(f"episodes must be a whole number, at least 1, not {episodes!r}")
    check_seed(seed)
    if layout not in get_args(Layout):
        raise TaemsError(f"the layout must be events or table, not {layout!r}")
    if deadline is not None and not deadline >= 0:
        raise TaemsError(f"the deadline must be 0 or more, not {deadline:g}")


def _compile(model: Model, deadline: float | None, name: str) -> World:
    try:
        return compile_world(model, deadline)
    except TaemsError as error:
        raise TaemsError(f"{name}: {error}") from None


def _plan(plan: Plan, model: Model, world: World, source: PlanSource) -> BatchPolicy:
    from simulator.plans import PlanPolicy, compile_plan

    try:
        return PlanPolicy(compile_plan(plan, model, world))
    except TaemsError as error:
        raise TaemsError(f"{source_name(source)}: {error}") from None


def _policy(policy: "str | Policy | BatchPolicy | None") -> BatchPolicy:
    if isinstance(policy, BatchPolicy):
        return policy
    if policy is None or isinstance(policy, str):
        return named_policy("random" if policy is None else policy)
    if not callable(policy):
        raise TaemsError(f"a policy is a name, a function or a BatchPolicy, not {policy!r}")
    from simulator.python_policy import PythonPolicy

    return PythonPolicy(policy)

"""The QAFs as their definitions read, for one episode at a time."""

from typing import NamedTuple


class Run(NamedTuple):
    start: float
    finish: float
    quality: float


def overall_quality(model, runs):
    """`runs` maps each method that ran to its `Run`."""
    return sum(run.quality for root in model.roots if (run := _run_of(model, root, runs)))


def _run_of(model, name, runs):
    if name in model.methods:
        return runs.get(name)
    children = [_run_of(model, child, runs) for child in model.tasks[name].subtasks]
    ran = [child for child in children if child]
    if not ran:
        return None
    quality = _accumulate(model.tasks[name].qaf, children, ran)
    return Run(min(run.start for run in ran), max(run.finish for run in ran), quality)


def _accumulate(qaf, children, ran):
    qualities = [child.quality if child else 0 for child in children]
    plain = {"min": min(qualities), "max": max(qualities), "sum": sum(qualities)}
    if qaf in plain:
        return plain[qaf]
    if qaf == "sum_all":
        return plain["sum"] if ran == children else 0
    if qaf == "sum_and":
        return plain["sum"] if plain["min"] > 0 else 0
    if qaf == "exactly_one":
        return plain["sum"] if len([quality for quality in qualities if quality]) == 1 else 0
    if qaf == "last":
        return max(ran, key=lambda run: run.finish).quality
    if qaf == "sync_sum":
        return sum(run.quality for run in ran if run.start == min(other.start for other in ran))
    if ran != children or any(ran[i].start < ran[i - 1].finish for i in range(1, len(ran))):
        return 0
    return qualities[-1] if qaf == "seq_last" else plain[qaf.removeprefix("seq_")]

"""Each QAF as constraints. `taems.rules` has the rules that these must agree with."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from coordination.solver.algebra import ZERO, Algebra, Amount, Truth, constant, negation
from coordination.solver.variables import Variables
from taems.qafs import TIMED_QAFS


class Progress(NamedTuple):
    """What a node has achieved. If nothing has run, it starts after all and ends before all."""

    quality: Amount
    ran: Truth
    start: Amount
    finish: Amount


Children = Sequence[Progress]
Rule = Callable[[Algebra, Children], Amount]


def _min(algebra: Algebra, children: Children) -> Amount:
    return algebra.least(child.quality for child in children)


def _max(algebra: Algebra, children: Children) -> Amount:
    result = algebra.greatest(child.quality for child in children)
    if all(child.quality.low >= 0 for child in children):  # implied; it tightens the relaxation
        algebra.require(result.value <= sum(child.quality.value for child in children))
    return result


def _sum(algebra: Algebra, children: Children) -> Amount:
    return algebra.total(child.quality for child in children)


def _sum_all(algebra: Algebra, children: Children) -> Amount:
    return algebra.either(algebra.all_of(child.ran for child in children), _sum(algebra, children))


def _sum_and(algebra: Algebra, children: Children) -> Amount:
    return algebra.either(algebra.positive(_min(algebra, children)), _sum(algebra, children))


def _exactly_one(algebra: Algebra, children: Children) -> Amount:
    def nonzero(quality: Amount) -> Truth:
        return algebra.any_of([algebra.positive(quality), algebra.positive(quality.times(-1))])

    count = algebra.total(algebra.either(nonzero(c.quality), constant(1)) for c in children)
    return algebra.either(algebra.at_most(count, constant(1)), _sum(algebra, children))


def _last(algebra: Algebra, children: Children) -> Amount:
    end, result = algebra.greatest(child.finish for child in children), children[-1].quality
    for child in reversed(children[:-1]):  # on a tie, the one listed first
        result = algebra.either(algebra.at_most(end, child.finish), child.quality, result)
    return result


def _sync_sum(algebra: Algebra, children: Children) -> Amount:
    first = algebra.least(child.start for child in children)
    return algebra.total(
        algebra.either(algebra.at_most(child.start, first), child.quality) for child in children
    )


def _in_sequence(rule: Rule) -> Rule:
    def sequenced(algebra: Algebra, children: Children) -> Amount:
        in_order = [algebra.at_most(a.finish, b.start) for a, b in pairwise(children)]
        whole = algebra.all_of([*in_order, *(child.ran for child in children)])
        return algebra.either(whole, rule(algebra, children))

    return sequenced


RULES: dict[str, Rule] = {
    "min": _min,
    "max": _max,
    "sum": _sum,
    "sum_all": _sum_all,
    "sum_and": _sum_and,
    "exactly_one": _exactly_one,
    "last": _last,
    "sync_sum": _sync_sum,
    "seq_min": _in_sequence(_min),
    "seq_max": _in_sequence(_max),
    "seq_sum": _in_sequence(_sum),
    "seq_last": _in_sequence(lambda _, children: children[-1].quality),
}


def accumulate(
    variables: Variables, tops: Sequence[str], counts: Callable[[int], Truth]
) -> list[Amount]:
    """Return the qualities of some nodes, from the methods for which `counts` holds."""
    model, algebra = variables.problem.model, variables.algebra
    nodes = model.below(*tops)
    qafs = {name: model.tasks[name].qaf for name in nodes if name in model.tasks}
    timed = set(model.below(*(name for name, qaf in qafs.items() if qaf in TIMED_QAFS)))
    counted = timed.union(model.below(*(name for name, qaf in qafs.items() if qaf == "sum_all")))
    done: dict[str, Progress] = {}
    for name in nodes:
        start = finish = ZERO
        if name in qafs:
            children = [done[child] for child in model.tasks[name].subtasks]
            quality = RULES[qafs[name]](algebra, children)
            ran = name in counted and algebra.any_of(child.ran for child in children)
            if name in timed:
                start = algebra.least(child.start for child in children)
                finish = algebra.greatest(child.finish for child in children)
        else:
            run, ran = variables.runs[model.index[name]], counts(model.index[name])
            quality = run.quality if ran is run.runs else algebra.either(ran, run.quality)
            if name in timed:
                start = algebra.either(ran, run.start, constant(variables.grids.horizon + 1))
                finish = algebra.either(negation(ran), constant(-1), run.finish)
        done[name] = Progress(quality, ran, start, finish)
    return [done[name].quality for name in tops]

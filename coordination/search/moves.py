"""Random changes to a plan. They follow the task structure, so that few are plainly useless."""

from typing import NamedTuple

import numpy as np

from coordination.search.genes import Genome, Guide
from simulator.chance import fraction, random_bits
from simulator.rounding import tidy
from simulator.state import State
from simulator.world import World
from taems.arrays import Flags, Floats, Ints
from taems.kernels import kernel
from taems.rules import NEVER, SUM, SYNC_SUM, Tree

_NOTHING = -1


class Bench(NamedTuple):
    """A thread's working memory."""

    dice: Ints  # a key and a counter
    served: Flags  # per node: the chosen methods are enough for it to earn
    seen: Flags
    stack: Ints
    loads: Floats  # per agent
    worth: Floats  # per method: what was lost when it was last dropped


def new_bench(world: World, key: int) -> Bench:
    """Allocate working memory, with a stream of random numbers of its own."""
    nodes = len(world.tree.qaf)
    return Bench(
        np.array([key, 0], np.int64),
        np.zeros(nodes, np.bool_),
        np.zeros(nodes, np.bool_),
        np.zeros(nodes, np.int64),
        np.zeros(world.agents),
        np.zeros(len(world.methods)),
    )


@kernel(inner=True)
def roll(dice: Ints) -> float:
    """Return the next random number in [0, 1)."""
    dice[1] += 1
    return fraction(random_bits(np.uint64(dice[0]), 0, dice[1]))


@kernel(inner=True)
def _pick(dice: Ints, first: int, end: int) -> int:
    return first + int(roll(dice) * (end - first))


@kernel(inner=True)
def _some_slack(dice: Ints) -> float:
    return 4 * roll(dice) - 1


@kernel(inner=True)
def mutate(world: World, state: State, guide: Guide, genome: Genome, bench: Bench) -> int:
    """Change the genome. Return the method that was dropped, if that was the whole change.

    `state` is any recent episode; it suggests times.
    """
    tree, dice, genes = world.tree, bench.dice, genome.genes
    kind, method = roll(dice), _some_step(genome, dice)
    if kind < 0.40 or method == _NOTHING:
        _add_work(tree, guide, genome, bench)
    elif kind < 0.55:
        _drop(tree, guide, genome, bench, method)
        return method
    elif kind < 0.75:
        _move(guide, genome, dice, method)
    elif kind < 0.80:
        facts = world.methods[method]
        if facts["end_agent"] - facts["first_agent"] > 1:
            genes[method]["agent"] = world.able[
                _pick(dice, facts["first_agent"], facts["end_agent"])
            ]
        else:
            _move(guide, genome, dice, method)
    elif kind < 0.94 and len(guide.links):
        _change_link(tree, guide, genome, bench)
    else:
        _change_hold(tree, state, guide, genome, dice, method)
    return _NOTHING


@kernel(inner=True)
def _some_step(genome: Genome, dice: Ints) -> int:
    for _ in range(4 * len(genome.genes)):
        method = _pick(dice, 0, len(genome.genes))
        if genome.genes[method]["chosen"]:
            return method
    return _NOTHING


@kernel(inner=True)
def _some_parent(guide: Guide, dice: Ints, node: int) -> int:
    first, end = guide.first_parent[node], guide.first_parent[node + 1]
    return guide.parents[_pick(dice, first, end)] if first < end else _NOTHING


@kernel(inner=True)
def _survey(tree: Tree, guide: Guide, genome: Genome, bench: Bench) -> None:
    for node in range(len(tree.qaf)):
        bench.seen[node] = False
        if node < tree.methods:
            bench.served[node] = genome.genes[node]["chosen"]
            continue
        served, first, end = 0, tree.first_child[node], tree.first_child[node + 1]
        for place in range(first, end):
            served += bench.served[tree.children[place]]
        bench.served[node] = served >= (end - first if guide.needs_all[node] else 1)


@kernel(inner=True)
def _push(bench: Bench, top: int, node: int) -> int:
    if bench.seen[node]:
        return top
    bench.seen[node], bench.stack[top] = True, node
    return top + 1


@kernel(inner=True)
def _add_work(tree: Tree, guide: Guide, genome: Genome, bench: Bench) -> None:
    """Take on a node, perhaps in place of a rival, and make room for it."""
    dice, node = bench.dice, 0
    _survey(tree, guide, genome, bench)
    for _ in range(16):  # prefer a node that is new, under a task that is not
        node = _pick(dice, 0, len(tree.qaf))
        parent = _some_parent(guide, dice, node)
        if not bench.served[node] and (parent == _NOTHING or bench.served[parent]):
            break
    parent = _some_parent(guide, dice, node)
    if parent != _NOTHING and roll(dice) < (0.15 if tree.qaf[parent] == SUM else 0.4):
        for _ in range(4):
            place = _pick(dice, tree.first_child[parent], tree.first_child[parent + 1])
            if bench.served[tree.children[place]]:
                _exclude(tree, genome, bench, tree.children[place])
                _survey(tree, guide, genome, bench)
                break
    _include(tree, guide, genome, bench, node)
    if roll(dice) < 0.8:
        _make_room(guide, genome, bench)


@kernel(inner=True)
def _include(tree: Tree, guide: Guide, genome: Genome, bench: Bench, node: int) -> None:
    """Choose enough for a node to earn and to count: children, enablers and needed siblings."""
    dice, top, above = bench.dice, _push(bench, 0, node), node
    eagerness = roll(dice) ** 2
    while True:
        above = _some_parent(guide, dice, above)
        if above == _NOTHING or bench.served[above]:
            break
        if guide.needs_all[above]:
            top = _push(bench, top, above)
        bench.served[above] = not guide.needs_all[above]
    while top:
        top -= 1
        node = bench.stack[top]
        if bench.served[node]:
            continue
        if node < tree.methods:
            genome.genes[node]["chosen"], genome.genes[node]["hold"] = True, 0.0
            if roll(dice) < 0.5:
                genome.genes[node]["place"] = roll(dice)
            if guide.delays and roll(dice) < 0.5:
                genome.genes[node]["slack"] = _some_slack(dice)
            _follow_helpers(guide, genome, dice, node)
            for place in range(guide.first_enabler[node], guide.first_enabler[node + 1]):
                top = _push(bench, top, guide.enablers[place])
            continue
        first, end = tree.first_child[node], tree.first_child[node + 1]
        lucky, adds = _pick(dice, first, end), tree.qaf[node] in (SUM, SYNC_SUM)
        for place in range(first, end):
            if guide.needs_all[node] or place == lucky or (adds and roll(dice) < eagerness):
                top = _push(bench, top, tree.children[place])


@kernel(inner=True)
def _exclude(tree: Tree, genome: Genome, bench: Bench, node: int) -> None:
    top = _push(bench, 0, node)
    while top:
        top -= 1
        node = bench.stack[top]
        if node < tree.methods:
            genome.genes[node]["chosen"] = False
        for place in range(tree.first_child[node], tree.first_child[node + 1]):
            top = _push(bench, top, tree.children[place])


@kernel(inner=True)
def _drop(tree: Tree, guide: Guide, genome: Genome, bench: Bench, method: int) -> None:
    """Give up a method, and mostly also the work that is of no use without it."""
    genome.genes[method]["chosen"] = False
    if roll(bench.dice) < 0.2:
        return
    _survey(tree, guide, genome, bench)
    node = method
    while True:
        parent = _some_parent(guide, bench.dice, node)
        if parent == _NOTHING or bench.served[parent]:
            break
        node = parent
    _exclude(tree, genome, bench, node)


@kernel(inner=True)
def _make_room(guide: Guide, genome: Genome, bench: Bench) -> None:
    """Drop old steps of little worth, while an agent with new work or the budget is overdrawn."""
    genes, loads, cost = genome.genes, bench.loads, 0.0
    for agent in range(len(loads)):
        loads[agent] = -NEVER
    for method in range(len(genes)):
        if genes[method]["chosen"] and not bench.served[method]:
            loads[genes[method]["agent"]] = 0.0
    for method in range(len(genes)):
        if genes[method]["chosen"]:
            loads[genes[method]["agent"]] += guide.facts[method]["duration"]
            cost += guide.facts[method]["cost"]
    span = guide.span * (0.85 + 0.25 * roll(bench.dice))
    while True:
        victim, least = _NOTHING, NEVER
        for method in range(len(genes)):
            gene, facts = genes[method], guide.facts[method]
            if gene["chosen"] and bench.served[method]:
                busy = loads[gene["agent"]] > span
                freed = facts["duration"] * busy + facts["cost"] * (cost > guide.budget)
                if freed > 0:
                    loss = (bench.worth[method] + 1e-300) * (0.1 + roll(bench.dice)) / freed
                    victim, least = (method, loss) if loss < least else (victim, least)
        if victim == _NOTHING:
            return
        genes[victim]["chosen"] = False
        loads[genes[victim]["agent"]] -= guide.facts[victim]["duration"]
        cost -= guide.facts[victim]["cost"]


@kernel(inner=True)
def _follow_helpers(guide: Guide, genome: Genome, dice: Ints, method: int) -> None:
    """Place a method after those that help it, by moving either."""
    gene = genome.genes[method]
    for number in range(guide.first_link[method], guide.first_link[method + 1]):
        link = guide.links[number]
        helper = genome.genes[link["first"]]
        if link["helps"] and helper["place"] >= gene["place"]:
            if helper["chosen"] and roll(dice) < 0.6:
                gene["place"] = helper["place"] + (1 - helper["place"]) * roll(dice)
            else:
                helper["place"] = gene["place"] * roll(dice)


@kernel(inner=True)
def _move(guide: Guide, genome: Genome, dice: Ints, method: int) -> None:
    gene, kind = genome.genes[method], roll(dice)
    if kind < 0.3:
        for _ in range(16):
            other = genome.genes[_some_step(genome, dice)]
            if other["agent"] == gene["agent"] and other["place"] != gene["place"]:
                gene["place"], other["place"] = other["place"], gene["place"]
                gene["hold"], other["hold"] = 0.0, 0.0
                return
    gene["place"], gene["hold"] = roll(dice), 0.0
    if kind < 0.7:
        _follow_helpers(guide, genome, dice, method)


@kernel(inner=True)
def _change_link(tree: Tree, guide: Guide, genome: Genome, bench: Bench) -> None:
    """Begin or cease to wait along a link, or change the slack that is allowed for its delay."""
    dice, genes, number = bench.dice, genome.genes, 0
    for _ in range(8):
        number = _pick(dice, 0, len(guide.links))
        link = guide.links[number]
        if genes[link["second"]]["chosen"] and (link["helps"] or genes[link["first"]]["chosen"]):
            break
    link = guide.links[number]
    first, second = genes[link["first"]], genes[link["second"]]
    if not first["chosen"]:
        _survey(tree, guide, genome, bench)
        _include(tree, guide, genome, bench, link["first"])
        _make_room(guide, genome, bench)
    elif genome.waits[number] and first["place"] < second["place"]:
        if link["delay"] > 0 and roll(dice) < 0.8:
            second["slack"], second["hold"] = _some_slack(dice), 0.0
        else:
            genome.waits[number] = False
        return
    genome.waits[number] = link["helps"] or roll(dice) < 0.6
    if first["place"] >= second["place"]:
        if roll(dice) < 0.5:
            first["place"], first["hold"] = second["place"] * roll(dice), 0.0
        else:
            second["place"] = first["place"] + (1 - first["place"]) * roll(dice)


@kernel(inner=True)
def _change_hold(
    tree: Tree, state: State, guide: Guide, genome: Genome, dice: Ints, method: int
) -> None:
    """Free a step from its start time, shift that time, or tie it to another step's."""
    gene, kind = genome.genes[method], roll(dice)
    other, parent = _some_step(genome, dice), _some_parent(guide, dice, method)
    if parent != _NOTHING and roll(dice) < 0.7:
        other = parent
        while other >= tree.methods:
            other = tree.children[_pick(dice, tree.first_child[other], tree.first_child[other + 1])]
    duration = guide.facts[method]["duration"]
    time = state.start[other]
    if kind < 0.5 and gene["hold"] > 0:
        time = 0.0 if kind < 0.25 else gene["hold"] + duration * (roll(dice) - 0.5)
    elif kind < 0.5:
        time = state.finish[other] - duration * roll(dice)
    elif kind < 0.7:
        time = state.finish[other]
    elif abs(time) < NEVER:  # both start together
        time = max(time, state.start[method] if state.start[method] < NEVER else 0.0)
        genome.genes[other]["hold"] = time
    gene["hold"] = tidy(time) if 0 < time < NEVER else 0.0

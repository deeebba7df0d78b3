"""A plan in the form that the search changes, and the agenda that it stands for.

Steps stand in one order for all agents, and wait only for earlier ones, so none can deadlock.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coordination.links import Link
from coordination.problem import NEEDS_ALL_TO_RUN, Problem, range_of
from coordination.timetable import waits_of
from simulator.agenda import Agenda, new_agenda
from simulator.chance import Records
from simulator.rounding import tidy
from simulator.world import flatten
from taems.arrays import Flags, Ints
from taems.distributions import Distribution, Gamma, Lognormal, mean
from taems.kernels import kernel
from taems.model import Method
from taems.quantiles import as_points

GENE = np.dtype(
    [
        ("place", "f8"),  # from 0 to 1; the order of all steps
        ("hold", "f8"),  # it starts no earlier
        ("slack", "f8"),  # standard deviations that it allows a delayed source to run late
        ("agent", "i4"),
        ("chosen", "?"),
    ],
    align=True,
)
_FACT = np.dtype(
    [(name, "f8") for name in ("duration", "variance", "cost", "opens", "closes", "shortest")],
    align=True,
)
_LINK = np.dtype(
    [
        *((name, "i8") for name in ("first", "second")),
        *((name, "f8") for name in ("delay", "longest_delay", "speedup")),
        ("helps", "?"),
    ],
    align=True,
)
_FORECAST = np.dtype([("time", "f8"), ("variance", "f8")], align=True)


class Genome(NamedTuple):
    """One plan."""

    genes: Records  # per method
    waits: Flags  # per link; it counts only if its first method is chosen and placed earlier
    order: Ints  # all methods, by place as of the last `express`


class Guide(NamedTuple):
    """What the search knows of the model beyond the simulator's `World`."""

    facts: Records  # per method
    links: Records  # sorted by their second method
    first_link: Ints
    first_enabler: Ints  # the nodes that must earn quality before each method can
    enablers: Ints
    first_parent: Ints
    parents: Ints
    needs_all: Flags  # per node
    span: float  # the latest deadline
    budget: float
    delays: bool


def compile_guide(problem: Problem, links: Sequence[Link]) -> Guide:
    """Return the guide as arrays."""
    model, links = problem.model, sorted(links, key=lambda link: link.second)
    variances = map(_duration_variance, model.methods.values(), problem.duration)
    shortest = (range_of(method, "duration")[0] for method in model.methods.values())
    windows = problem.opens, problem.closes
    facts = zip(problem.duration, variances, problem.cost, *windows, shortest, strict=True)
    records = [(k.first, k.second, k.delay, k.longest_delay, k.speedup, k.helps) for k in links]
    enablers = [
        [model.index[relation.source] for relation in effects if relation.kind == "enables"]
        for effects in problem.effects
    ]
    return Guide(
        np.array(list(facts), _FACT),
        np.array(records, _LINK),
        np.searchsorted([link.second for link in links], range(len(problem.names) + 1)),
        *flatten(enablers),
        *flatten([[model.index[task] for task in problem.parents[name]] for name in model.nodes]),
        np.array(
            [n in model.tasks and model.tasks[n].qaf in NEEDS_ALL_TO_RUN for n in model.nodes]
        ),
        max(problem.closes),
        problem.allowance,
        any(link.delay for link in links),
    )


def _duration_variance(method: Method, centre: float) -> float:
    def squared_distance(duration: Distribution) -> float:
        if isinstance(duration, Gamma):  # its slices would cost an import of scipy
            own = duration.gamma[0] * duration.gamma[1] ** 2
            return own + (mean(duration) - centre) ** 2
        points = as_points(duration, 16 if isinstance(duration, Lognormal) else 8)
        return math.fsum((value - centre) * (value - centre) * share for value, share in points)

    return sum(o.probability * squared_distance(o.duration or 0) for o in method.all_outcomes)


def blank_genome(problem: Problem, guide: Guide) -> Genome:
    """Return the plan with no steps, in which helpers are placed first, then quick earners."""
    count = len(problem.names)
    depth, helpful = np.zeros(count), guide.links[guide.links["helps"]]
    for _ in range(min(count, 64)):
        np.maximum.at(depth, helpful["second"], depth[helpful["first"]] + 1)
    slowness = -np.array(problem.quality) / np.maximum(problem.duration, 1e-9)
    order = np.lexsort(np.array([slowness, problem.closes, problem.opens, depth]))
    genes = np.zeros(count, GENE)
    genes["place"][order] = (np.arange(count) + 0.5) / count
    genes["agent"], genes["slack"] = new_agenda(problem.world).agent, 1.0
    return Genome(genes, guide.links["helps"].copy(), order)


def genome_of(problem: Problem, guide: Guide, agenda: Agenda, *, holds: bool) -> Genome:
    """Return a genome for an agenda whose steps are in the order in which they begin."""
    genome, steps = blank_genome(problem, guide), agenda.order
    genes, after = genome.genes, waits_of(agenda)
    genes["chosen"][steps], genes["agent"] = True, agenda.agent
    genes["place"][steps] = (np.arange(len(steps)) + 0.5) / max(1, len(steps))
    if holds:
        genes["hold"], genes["slack"] = agenda.start, 0.0
    for number, (first, second) in enumerate(guide.links[["first", "second"]].tolist()):
        if genes["chosen"][[first, second]].all() and agenda.agent[first] != agenda.agent[second]:
            genome.waits[number] = first in after[second]
    genome.order[:] = np.argsort(genes["place"], kind="stable")
    return genome


def copy_of(genome: Genome) -> Genome:
    """Return a genome that shares no memory with this one."""
    return Genome(genome.genes.copy(), genome.waits.copy(), genome.order.copy())


def new_room(problem: Problem, guide: Guide) -> tuple[Agenda, Records]:
    """Allocate what `express` writes to."""
    agenda = new_agenda(problem.world)._replace(after=np.zeros(len(guide.links), np.int64))
    return agenda, np.zeros(len(problem.names) + problem.world.agents, _FORECAST)


def agenda_from(problem: Problem, guide: Guide, genome: Genome) -> Agenda:
    """Return the agenda that a genome stands for."""
    agenda, forecasts = new_room(problem, guide)
    steps = express(guide, genome, agenda, forecasts)
    return agenda._replace(order=agenda.order[:steps], after=agenda.after[: agenda.first_after[-1]])


@kernel()
def express(guide: Guide, genome: Genome, agenda: Agenda, forecasts: Records) -> int:
    """Write a genome into an agenda, and return the number of steps."""
    genes, order = genome.genes, genome.order
    for sorted_up_to in range(1, len(order)):  # an insertion sort, as few places have changed
        method, spot = order[sorted_up_to], sorted_up_to
        while spot and genes[order[spot - 1]]["place"] > genes[method]["place"]:
            order[spot] = order[spot - 1]
            spot -= 1
        order[spot] = method
    steps = waits = 0
    for method in order:
        if genes[method]["chosen"]:
            agenda.order[steps] = method
            steps += 1
    for method in range(len(genes)):
        gene = genes[method]
        agenda.agent[method], agenda.start[method] = gene["agent"], gene["hold"]
        for number in range(guide.first_link[method], guide.first_link[method + 1]):
            first = guide.links[number]["first"]
            if _binds(genome, number, first, method) and genes[first]["agent"] != gene["agent"]:
                agenda.after[waits] = first
                waits += 1
        agenda.first_after[method + 1] = waits
    if guide.delays:
        _allow_for_delays(guide, genome, agenda, steps, forecasts)
    return steps


@kernel(inline=True)
def _binds(genome: Genome, link: int, first: int, second: int) -> bool:
    early, late = genome.genes[first], genome.genes[second]
    both = early["chosen"] & late["chosen"]
    return bool(genome.waits[link] & both & (early["place"] < late["place"]))


@kernel(inline=True)
def _allow_for_delays(
    guide: Guide, genome: Genome, agenda: Agenda, steps: int, forecasts: Records
) -> None:
    """A step can wait for another's end, but not for a delay after it: that takes a start time.

    So forecast each end roughly, as a mean and a variance. The simulator judges the result.
    """
    methods = len(genome.genes)
    for agent in range(methods, len(forecasts)):
        forecasts[agent]["time"], forecasts[agent]["variance"] = 0.0, 0.0
    for step in range(steps):
        method = agenda.order[step]
        gene, facts = genome.genes[method], guide.facts[method]
        free, start, speedup = forecasts[methods + gene["agent"]], gene["hold"], 1.0
        time, variance = free["time"], free["variance"]
        for number in range(guide.first_link[method], guide.first_link[method + 1]):
            link = guide.links[number]
            if _binds(genome, number, link["first"], method):
                end = forecasts[link["first"]]
                speedup = min(speedup, link["speedup"])
                if end["time"] > time:
                    time, variance = end["time"], end["variance"]
                if link["delay"] > 0:
                    spread = math.sqrt(end["variance"]) + link["longest_delay"] - link["delay"]
                    start = max(start, end["time"] + link["delay"] + gene["slack"] * spread)
        # Past the last start that can earn, it is better to count on an early source.
        start = max(gene["hold"], min(start, facts["closes"] - facts["shortest"] * speedup))
        agenda.start[method] = tidy(start)
        held = max(start, facts["opens"]) - time
        if held > 0:  # waiting absorbs some of the variance
            time, variance = time + held, variance * variance / (variance + 4 * held * held)
        time += facts["duration"] * speedup
        variance += facts["variance"] * speedup * speedup
        free["time"], free["variance"] = time, variance
        forecasts[method]["time"], forecasts[method]["variance"] = time, variance

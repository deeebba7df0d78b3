"""Pairs of methods for which it can pay that the second waits for the first."""

from collections.abc import Iterator
from itertools import islice, pairwise, permutations, product
from typing import NamedTuple

from coordination.problem import HARMFUL, HELPFUL, Problem, typical_factors
from taems.distributions import bounds, mean

_MOST_PER_CAUSE = 4096
_MOST_PER_METHOD = 64  # on average; the pairs are hints for the search, and no part of the rules


class Link(NamedTuple):
    """`cause` is the kind of a relation, or `sequence`, `last`, `supply` or `sharing`."""

    first: int
    second: int
    cause: str
    delay: float = 0.0
    longest_delay: float = 0.0
    speedup: float = 1.0  # what waiting multiplies the second's duration by

    @property
    def helps(self) -> bool:
        """Whether the second gains from the first, and not merely avoids it."""
        return self.cause in (*HELPFUL, "sequence", "supply")


def find_links(problem: Problem) -> list[Link]:
    """Return the links, those that matter most first."""
    links = (
        link
        for causes in (_of_relations, _of_tasks, _of_resources)
        for group in causes(problem)
        for link in islice(group, _MOST_PER_CAUSE)
        if link.first != link.second
    )
    return list(islice(links, _MOST_PER_METHOD * len(problem.names)))


def _between(firsts: list[int], seconds: list[int], cause: str, *more: float) -> Iterator[Link]:
    return (Link(first, second, cause, *more) for first, second in product(firsts, seconds))


def _of_relations(problem: Problem) -> Iterator[Iterator[Link]]:
    for relation in sorted(problem.model.relations, key=lambda r: r.kind != "enables"):
        if relation.kind not in (*HELPFUL, *HARMFUL):
            continue
        sources, targets = problem.below(relation.source), problem.below(relation.target)
        if relation.kind in HARMFUL:
            yield _between(targets, sources, relation.kind)
        else:
            delay, speedup = mean(relation.delay), typical_factors(relation)[1]
            longest = min(bounds(relation.delay)[1], 4 * delay)
            yield _between(sources, targets, relation.kind, delay, longest, speedup)


def _of_tasks(problem: Problem) -> Iterator[Iterator[Link]]:
    for task in problem.model.tasks.values():
        if task.qaf.startswith("seq_"):
            for early, late in pairwise(task.subtasks):
                yield _between(problem.below(early), problem.below(late), "sequence")
        elif task.qaf == "last":
            for early, late in permutations(task.subtasks, 2):
                yield _between(problem.below(early), problem.below(late), "last")


def _of_resources(problem: Problem) -> Iterator[Iterator[Link]]:
    model = problem.model
    ends: dict[tuple[str, str], set[int]] = {}
    for relation in model.relations:
        if relation.kind == "limits":
            ends.setdefault((relation.source, "limits"), set()).update(
                problem.below(relation.target)
            )
        elif relation.target in model.resources:
            users = ends.setdefault((relation.target, relation.kind), set())
            users.update(problem.below(relation.source))
    for name, resource in model.resources.items():
        limited, takers, givers = (
            sorted(ends.get((name, kind), ())) for kind in ("limits", "consumes", "produces")
        )
        if resource.kind == "consumable":
            yield _between(givers, limited, "supply")
        else:
            yield _between(takers + givers, limited, "sharing")
        yield _between(limited, takers + givers, "sharing")

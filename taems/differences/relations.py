"""Differences between two models' relations and resources."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from taems.differences.amounts import Amount, Tolerance, contrast
from taems.differences.methods import SIDES
from taems.differences.structure import Alignment
from taems.distributions import mean
from taems.errors import count_of, some_of
from taems.expression import quote
from taems.model import Model
from taems.relations import POWERS, Relation


def relation_differences(
    first: Model, second: Model, alignment: Alignment, tolerance: Tolerance
) -> Iterator[str]:
    """Match relations by kind and ends, and report those without a partner or of another strength.

    A relation to a task equals one to each of the task's methods.
    """
    models = first, second
    for side, model in enumerate(models):
        if len(model.relations) > 2 and not models[1 - side].relations:
            count = count_of(len(model.relations), "relation")
            listed = some_of([_name(relation) for relation in model.relations])
            yield f"the {SIDES[1 - side]} has none, and the {SIDES[side]} has {count}: {listed}"
            return

    def as_written(side: int, relation: Relation) -> list[Hashable]:
        return [alignment.key(side, relation.target)]

    def by_method(side: int, relation: Relation) -> Iterable[Hashable]:
        if relation.target in models[side].resources:
            return [relation.target]
        return models[side].methods_below(relation.target)

    left = [list(model.relations) for model in models]
    for targets in (as_written, by_method):
        for pair in _match(left, alignment, targets):
            yield from _strength_differences(*pair, tolerance)
    for side, relations in enumerate(left):
        yield from (f"only in the {SIDES[side]}: {_name(relation)}" for relation in relations)


def _match(
    left: list[list[Relation]],
    alignment: Alignment,
    targets: Callable[[int, Relation], Iterable[Hashable]],
) -> list[tuple[Relation, Relation]]:
    """Return the pairs that act on the same targets, and leave in `left` what lacks a partner."""
    if not all(left):
        return []
    places: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, relations in enumerate(left):
        relations.sort(key=_strength)  # so that twins with the same ends pair up in order
        for place, relation in enumerate(relations):
            for target in targets(side, relation):
                key = relation.kind, alignment.key(side, relation.source), target
                places[key][side].append(place)
    pairs = {pair for own, theirs in places.values() for pair in zip(own, theirs, strict=False)}
    matched = [(left[0][one], left[1][other]) for one, other in sorted(pairs)]
    for side in (0, 1):
        alone = {place for both in places.values() for place in both[side][len(both[1 - side]) :]}
        left[side] = [left[side][place] for place in sorted(alone)]
    return matched


def _strength(relation: Relation) -> list[float]:
    return [mean(getattr(relation, key)) for key in ("delay", *POWERS, "amount")]


def _strength_differences(first: Relation, second: Relation, tolerance: Tolerance) -> Iterator[str]:
    rooms = {"delay": tolerance.time, **dict.fromkeys(POWERS, tolerance.power), "amount": 0.0}
    for key, room in rooms.items():
        one, other = (Amount([(getattr(relation, key), 1.0)]) for relation in (first, second))
        if not tolerance.allows(one, other, room):
            yield f"{key} of {_name(first)}: {contrast(one, other)}"
    for key in ("proportional", "per_time_unit"):
        if getattr(first, key) != getattr(second, key):
            yield f"{_name(first)}: {key} only in the {SIDES[getattr(second, key)]}"


def resource_differences(first: Model, second: Model, tolerance: Tolerance) -> Iterator[str]:
    """Match resources by name."""
    for side, own, other in zip(SIDES, (first, second), (second, first), strict=True):
        if names := [quote(name) for name in own.resources if name not in other.resources]:
            yield f"only the {side} has {some_of(names)}"
    for name in filter(second.resources.__contains__, first.resources):
        for key in ("kind", "state", "depleted_at", "overloaded_at"):
            one, another = (getattr(model.resources[name], key) for model in (first, second))
            numbers = isinstance(one, int | float) and isinstance(another, int | float)
            if one != another and not (numbers and tolerance.allows_numbers(one, another)):
                yield (
                    f"{key} of {quote(name)}: "
                    f"{_spell(one)} in the first, {_spell(another)} in the second"
                )


def _spell(value: str | float | None) -> str:
    return f"{value:.7g}" if isinstance(value, int | float) else value or "none"


def _name(relation: Relation) -> str:
    return f"{quote(relation.source)} {relation.kind} {quote(relation.target)}"

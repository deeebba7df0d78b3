"""Where two structures differ, and which of their tasks correspond."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from taems.errors import some_of
from taems.expression import join, quote
from taems.model import Model
from taems.qafs import ORDERED_QAFS
from taems.relations import Relation
from taems.shapes import Shapes

MOST_PLACES = 100  # past this, two structures have little in common and the search stops
_WIDTH = 60  # of an abridged expression
_PARTS_SHOWN = 6
_REST = "..."


class Alignment:
    """Two structures laid side by side, from the top down.

    Attributes
    ----------
    same
        Whether they have one canonical form.
    differences
        A sentence for each place where they part.
    """

    def __init__(self, first: Model, second: Model) -> None:
        self._shapes = shapes = Shapes()
        self._numbers = [
            shapes.of_nodes(model, [*model.roots, *_ends(model.relations, model)])
            for model in (first, second)
        ]
        self._names = {number: name for name, number in self._numbers[0].items()}
        self._partners: dict[int, int] = {}
        tops = shapes.of_model(first), shapes.of_model(second)
        self.same = tops[0] == tops[1]
        self.differences: list[str] = []
        if not self.same:
            self._descend(*tops)

    def key(self, side: int, name: str) -> Hashable:
        """Return what stands for a relation's end in both models; `side` is 0 or 1."""
        if name not in self._numbers[side]:
            return name  # a resource
        number = self._numbers[side][name]
        return self._partners.get(number, number) if side else number

    def _descend(self, first_top: int, second_top: int) -> None:
        below = [set(self._shapes.below(top)) for top in (first_top, second_top)]
        for side, own, other in zip(("first", "second"), below, below[::-1], strict=True):
            if names := [quote(m) for n in sorted(own - other) if (m := self._shapes[n].method)]:
                self.differences.append(f"only the {side} takes quality from {some_of(names)}")
        common, waiting = below[0] & below[1], [(first_top, second_top)]
        for first, second in waiting:  # grows while it is read
            if len(self.differences) >= MOST_PLACES:
                self.differences.append("they differ in more places, which are not listed")
                return
            if second not in self._partners:
                if second not in common and not any(map(self._is_method, (first, second))):
                    self._partners[second] = first
                waiting += self._compare(first, second, common)

    def _compare(self, first: int, second: int, common: set[int]) -> list[tuple[int, int]]:
        """Note how two tasks differ themselves, and return the pairs of subtasks to look into."""
        one, other = self._shapes[first], self._shapes[second]
        if not (one.qaf and other.qaf) or {first, second} & common:
            self._note(first, self._abridge(first), self._abridge(second))
            return []
        counts = Counter(one.parts), Counter(other.parts)
        own, theirs = counts[0] - counts[1], counts[1] - counts[0]
        pairs = self._pair(*([n for n in left if n not in common] for left in (own, theirs)))
        own -= Counter(pairs.values())
        theirs -= Counter(pairs.keys())
        if own or theirs:
            self._note(first, self._excerpt(first, own), self._excerpt(second, theirs))
        elif one.qaf != other.qaf:
            self._note(first, self._abridge(first), self._abridge(second))
        elif one.qaf in ORDERED_QAFS and one.parts != tuple(pairs.get(n, n) for n in other.parts):
            self._note(first, self._abridge(first), f"another order, {self._abridge(second)},")
        return [(mine, partner) for partner, mine in pairs.items()]

    def _pair(self, own: list[int], theirs: list[int]) -> dict[int, int]:
        """Give each of their tasks the one of ours with which it shares most of its methods."""
        own, theirs = ([n for n in side if not self._is_method(n)] for side in (own, theirs))
        if len(own) == len(theirs) == 1:
            return {theirs[0]: own[0]}
        if not (own and theirs):
            return {}
        methods = {number: self._methods(number) for number in own}
        holder = {method: number for number in own for method in methods[number]}
        pairs: dict[int, int] = {}
        for number in theirs:
            mine = self._methods(number)
            for best, shared in Counter(holder[m] for m in mine if m in holder).most_common(1):
                if best in methods and 2 * shared > max(len(mine), len(methods[best])):
                    pairs[number] = best
                    del methods[best]
        return pairs

    def _methods(self, number: int) -> list[int]:
        return [part for part in self._shapes.below(number) if self._is_method(part)]

    def _note(self, number: int, first: str, second: str) -> None:
        named = number in self._names and self._shapes[number].qaf
        place = f"task {quote(self._names[number])}" if named else "the root"
        self.differences.append(f"{place}: {first} in the first, {second} in the second")

    def _excerpt(self, number: int, parts: Counter[int]) -> str:
        """Show these parts of a task; the others, which both sides have, become dots."""
        whole = self._abridge(number)
        if _REST not in whole:
            return whole
        return self._call(number, [self._abridge(n) for n in [*parts.elements()][:_PARTS_SHOWN]])

    def _abridge(self, number: int) -> str:
        texts = (self._spell(number, depth) for depth in (3, 2))
        return next((text for text in texts if len(text) <= _WIDTH), self._spell(number, 1))

    def _spell(self, number: int, depth: int) -> str:
        qaf, parts, method = self._shapes[number]
        if not qaf:
            return quote(method)
        if not depth:
            return self._call(number, [self._spell(n, 0) for n in parts[:1] if self._is_method(n)])
        return self._call(number, [self._spell(part, depth - 1) for part in parts[:_PARTS_SHOWN]])

    def _is_method(self, number: int) -> bool:
        return not self._shapes[number].qaf

    def _call(self, number: int, shown: list[str]) -> str:
        qaf, parts, _ = self._shapes[number]
        rest = [_REST] if len(shown) < len(parts) else []
        return join(qaf, [*(shown if qaf in ORDERED_QAFS else sorted(shown)), *rest])


def _ends(relations: Sequence[Relation], model: Model) -> Iterable[str]:
    ends = (end for relation in relations for end in (relation.source, relation.target))
    return (end for end in ends if end not in model.resources)

"""The nodes of the search: lists of disconnected expressions."""

import itertools
from typing import NamedTuple, Self

from learners.befit.interpretations import Join
from taems.expression import join, quote
from taems.qafs import QAFS
from taems.rules import MAX, MIN, SUM

_PRIMITIVES = (SUM, MAX, MIN)


class Expression(NamedTuple):
    """A tree in canonical form: flattened, with its parts sorted. A method has no parts."""

    text: str
    qaf: int | None = None
    parts: tuple[str, ...] = ()

    def _parts_under(self, qaf: int) -> tuple[str, ...]:
        return self.parts if self.qaf == qaf else (self.text,)

    def joined(self, qaf: int, other: "Expression") -> "Expression":
        """Return the expression that applies a primitive to this one and another."""
        parts = sorted(self._parts_under(qaf) + other._parts_under(qaf))
        return Expression(join(QAFS[qaf], parts), qaf, tuple(parts))


class Node(NamedTuple):
    """Expressions by slot, and the joins of them that no ancestor has refuted."""

    expressions: dict[int, Expression]
    candidates: list[Join]

    @classmethod
    def root(cls, methods: list[str]) -> Self:
        """Return the node in which every method stands alone."""
        pairs = itertools.combinations(range(len(methods)), 2)
        return cls(
            {slot: Expression(quote(name)) for slot, name in enumerate(methods)},
            [(qaf, *pair) for pair in pairs for qaf in _PRIMITIVES],
        )

    def child(self, made: Join, slot: int, unrefuted: list[Join]) -> "Node":
        """Return the node after one join, whose expression goes into `slot`."""
        qaf, *used = made
        expressions = dict(self.expressions)
        newest = expressions.pop(used[0]).joined(qaf, expressions.pop(used[1]))
        candidates = [j for j in unrefuted if j[1] not in used and j[2] not in used]
        candidates += [(qaf, other, slot) for other in expressions for qaf in _PRIMITIVES]
        return Node({**expressions, slot: newest}, candidates)

    def state(self, after: Join | None = None) -> str:
        """Return text that is equal for nodes with the same trees, however they were made."""
        texts = {slot: e.text for slot, e in self.expressions.items() if e.parts}
        if after:
            qaf, first, second = after
            texts.pop(second, None)
            texts[first] = self.expressions[first].joined(qaf, self.expressions[second]).text
        return "\n".join(sorted(texts.values()))

    def lines(self) -> list[str]:
        """Return the methods on one line and the other expressions on one each, as in the paper."""
        methods = " ".join(e.text for e in self.expressions.values() if not e.parts)
        trees = [e.text for e in reversed(self.expressions.values()) if e.parts]
        return [methods, *trees] if methods else trees

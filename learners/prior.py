"""What a user already knows: subtrees to keep whole, and a structure to start from."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from taems.errors import TaemsError
from taems.evaluation import evaluate
from taems.expression import from_expression, join, quote, to_expression
from taems.formats.loading import ModelSource, load_model
from taems.model import Model
from taems.qafs import PLAIN_QAFS
from taems.traces.data import Traces


def _read(source: ModelSource) -> Model:
    if isinstance(source, str) and "(" in source and not os.path.exists(source):
        return from_expression(source)
    return load_model(source)


@dataclass(frozen=True)
class Prior:
    """Pinned subtrees, by their canonical expression, and the structure to start from.

    A learner sees each pinned subtree as one column, so it cannot take it apart.
    """

    pins: dict[str, Model]
    start: Model | None = None

    @classmethod
    def read(cls, pins: Sequence[ModelSource], start: ModelSource | None) -> "Prior":
        """Take each as an expression, a model or a model file."""
        prior = cls(
            {to_expression(pin): pin for pin in map(_read, pins)},
            None if start is None else _read(start),
        )
        methods = prior.pinned_methods
        for name in (name for name in methods if methods.count(name) > 1):
            raise TaemsError(f"the method {name!r} is in two pinned subtrees")
        return prior

    @property
    def pinned_methods(self) -> list[str]:
        """The methods that are inside a pinned subtree."""
        return [name for pin in self.pins.values() for name in pin.methods_below(*pin.roots)]

    def merge(self, traces: Traces) -> Traces:
        """Return the traces with a column for each pin, in place of those of its methods."""
        if not self.pins:
            return traces
        pinned = {traces.methods[row] for row in traces.rows_of(self.pinned_methods)}
        free = traces.with_methods(name for name in traces.methods if name not in pinned)
        merged = np.array([evaluate(pin, traces) for pin in self.pins.values()])
        return dataclasses.replace(
            free,
            methods=(*free.methods, *self.pins),
            quality=np.vstack([free.quality, merged]),
            ran=np.vstack([free.ran, np.ones(merged.shape, np.bool_)]),
            start=None,
            finish=None,
            cost=None,
            agent=None,
        )

    def expand(self, model: Model) -> Model:
        """Return a tree over the merged columns with each pin spelt out."""
        if not self.pins:
            return model
        texts = {name: name if name in self.pins else quote(name) for name in model.methods}
        for name in model.task_order:
            task = model.tasks[name]
            texts[name] = join(task.qaf, (texts.pop(child) for child in task.subtasks))
        return from_expression(texts[model.roots[0]])

    def starting_tree(self, merged: Traces) -> Model | None:
        """Return the starting structure over the merged columns, as a tree of min, max and sum."""
        if self.start is None:
            return None
        start, free = self.start, set(merged.methods)
        column = {m: text for text, pin in self.pins.items() for m in pin.methods_below(*pin.roots)}
        texts: dict[str, str] = {}
        for name in start.below(*start.roots):
            if task := start.tasks.get(name):
                qaf = task.qaf.removeprefix("seq_")
                parts = [texts.pop(child) for child in task.subtasks if child in texts]
                if parts:
                    texts[name] = join(qaf if qaf in PLAIN_QAFS else "sum", parts)
            elif column.get(name, name) in free:
                free.remove(column.get(name, name))
                texts[name] = quote(column.get(name, name))
        if not (tops := [texts[root] for root in start.roots if root in texts]):
            raise TaemsError(
                f"{merged.source}: none of the starting model's methods is logged here"
            )
        return from_expression(join("sum", tops))

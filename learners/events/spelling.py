"""A structure as a row of tokens, in which every edit is a move of a slice.

A method is its row in the traces. A task is `opening(qaf)`, its subtasks, and `CLOSE`.
"""

from collections.abc import Sequence

import numpy as np

from taems.arrays import Ints
from taems.expression import from_expression, join, quote
from taems.model import Model
from taems.qafs import QAFS
from taems.rules import SUM

CLOSE = -1
FIRST_OPENING = -2  # a task opens with this, less the number of its QAF


class Spelling:
    """Turns models over some methods into tokens, and back."""

    def __init__(self, methods: Sequence[str]) -> None:
        self._methods = methods
        self._rows = {name: row for row, name in enumerate(methods)}

    def of_model(self, model: Model) -> Ints:
        """Return the tokens of a model, inside a sum of its task groups."""
        tokens = [FIRST_OPENING - SUM]
        waiting: list[str | None] = [None, *reversed(model.roots)]
        while waiting:
            name = waiting.pop()
            if name is None:
                tokens.append(CLOSE)
            elif task := model.tasks.get(name):
                tokens.append(FIRST_OPENING - QAFS.index(task.qaf))
                waiting += [None, *reversed(task.subtasks)]
            elif name in self._rows:
                tokens.append(self._rows[name])
        return np.array(tokens, np.int64)

    def to_model(self, tokens: Ints) -> Model:
        """Return the model of some tokens, of which at least one is a method."""
        open_tasks: list[tuple[str, list[str]]] = [("", [])]
        for token in tokens.tolist():
            if token >= 0:
                open_tasks[-1][1].append(quote(self._methods[token]))
            elif token != CLOSE:
                open_tasks.append((QAFS[FIRST_OPENING - token], []))
            else:
                qaf, parts = open_tasks.pop()
                open_tasks[-1][1].extend([join(qaf, parts)] if len(parts) > 1 else parts)
        return from_expression(open_tasks[0][1][0])

    @staticmethod
    def unusual_parts(tokens: Ints) -> int:
        """Count the tasks that are not plain, and the second uses of methods."""
        methods = tokens[tokens >= 0]
        return int((tokens < FIRST_OPENING - SUM).sum()) + len(methods) - len(np.unique(methods))

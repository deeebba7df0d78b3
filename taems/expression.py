"""Structures as text, such as `max(min(D,Q,Z),sum(W,F,L))`.

A name that is not a plain word is written as a JSON string: `sum("lift 1","c&j")`.
"""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable

from taems.errors import TaemsError
from taems.model import Method, Model, Task
from taems.qafs import ORDERED_QAFS, PLAIN_QAFS, QAFS, qaf_problem

MAX_EXPRESSION_LENGTH = 20_000_000  # shared subtasks can double the text at every level

_BARE = r"[\w.\-]+"
_TOKEN = re.compile(rf'\s*(?:({_BARE})\s*\(|({_BARE}|"(?:[^"\\]|\\.)+")|(\S))')


def quote(name: str) -> str:
    """Return a name as it stands in an expression."""
    if re.fullmatch(_BARE, name) and name not in QAFS:
        return name
    return json.dumps(name, ensure_ascii=not name.isprintable())


def join(qaf: str, parts: Iterable[str]) -> str:
    """Return the expression of a task over these expressions."""
    return f"{qaf}({','.join(parts)})"


def to_expression(model: Model, node: str | None = None) -> str:
    """Return the canonical expression of a model, or of one of its nodes.

    Two structures are the same exactly when this text is: task names are left out, a min, max or
    sum directly under its own kind is merged into it, a task with one subtask gives way to that
    subtask, and subtasks are sorted wherever their order does not matter.
    """
    roots = model.roots if node is None else (node,)
    nodes = model.below(*roots)
    uses = Counter(roots)
    uses.update(
        child for name in nodes if name in model.tasks for child in model.tasks[name].subtasks
    )
    forms: dict[str, tuple[str, list[str]]] = {}  # a QAF and its parts; no QAF for a method

    def text(qaf: str, parts: list[str]) -> str:
        if sum(map(len, parts)) > MAX_EXPRESSION_LENGTH:
            raise TaemsError(
                "the structure shares so many subtasks that it has no short expression"
            )
        return join(qaf, parts if qaf in ORDERED_QAFS else sorted(parts)) if qaf else parts[0]

    def form(qaf: str, children: tuple[str, ...]) -> tuple[str, list[str]]:
        below = [forms[child] for child in children]
        uses.subtract(children)
        for child in children:
            if not uses[child]:
                del forms[child]
        if len(below) == 1 and qaf != "sum_and":
            return below[0]
        merged = (p if q == qaf and q in PLAIN_QAFS else [text(q, p)] for q, p in below)
        return qaf, list(itertools.chain.from_iterable(merged))

    for name in nodes:
        task = model.tasks.get(name)
        forms[name] = form(task.qaf, task.subtasks) if task else ("", [quote(name)])
    return text(*form("sum", roots))


def from_expression(expression: str) -> Model:
    """Return the model of an expression, flattened and in canonical order.

    Tasks are named after their QAF and numbered from the top: `max_1`, `min_2`, `sum_3`.
    """
    return _parse(to_expression(_parse(expression)))


def _parse(expression: str) -> Model:
    calls: list[tuple[str, list[str | int]]] = [("", [])]  # a subtask is a name or a call's number
    open_calls, wants_value = [0], True

    def problem(cause: str, place: int) -> TaemsError:
        return TaemsError(f"expression, character {place + 1}: {cause}")

    for token in _TOKEN.finditer(expression):
        qaf, name, mark = token.groups()
        place, arguments = token.start(token.lastindex or 0), calls[open_calls[-1]][1]
        if wants_value and qaf:
            if cause := qaf_problem(qaf):
                raise problem(cause, place)
            arguments.append(len(calls))
            open_calls.append(len(calls))
            calls.append((qaf, []))
        elif wants_value and name:
            try:
                arguments.append(json.loads(name) if name[0] == '"' else name)
                str(arguments[-1]).encode()
            except ValueError:
                raise problem(f"{name!r} is not a valid quoted name", place) from None
            wants_value = False
        elif not wants_value and len(open_calls) > 1 and mark == ",":
            wants_value = True
        elif not wants_value and len(open_calls) > 1 and mark == ")":
            if len(set(arguments)) < len(arguments):
                raise problem("a task lists the same method twice", place)
            open_calls.pop()
        else:
            wanted = (
                "a name or a QAF" if wants_value else "',' or ')'" if open_calls[-1] else "the end"
            )
            raise problem(f"expected {wanted}, found {token.group().strip()!r}", place)
    if wants_value or len(open_calls) > 1:
        raise problem("it ends too early", len(expression))
    return _name_tasks(calls)


def _name_tasks(calls: list[tuple[str, list[str | int]]]) -> Model:
    methods = {a: Method() for _, arguments in calls for a in arguments if isinstance(a, str)}
    names = [f"{qaf}_{number}" for number, (qaf, _) in enumerate(calls)]
    for number in range(len(names)):
        while names[number] in methods:
            names[number] += "_"
    subtasks = [
        [a if isinstance(a, str) else names[a] for a in arguments] for _, arguments in calls
    ]
    tasks = {
        names[number]: Task.model_validate({"qaf": calls[number][0], "subtasks": subtasks[number]})
        for number in range(1, len(calls))
    }
    return Model(root=subtasks[0][0], tasks=tasks, methods=methods)

"""Structures as text, such as `max(min(D,Q,Z),sum(W,F,L))`.

A name that is not a plain word is written as a JSON string: `sum("lift 1","c&j")`.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable

from taems.errors import TaemsError
from taems.model import Method, Model, Task
from taems.qafs import ORDERED_QAFS, QAFS, qaf_problem
from taems.shapes import Shapes

MAX_EXPRESSION_LENGTH = 20_000_000  # shared subtasks can double the text at every level

_Call = tuple[str, list[str | int]]  # a QAF and its subtasks, each a name or another call's number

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
    shapes = Shapes()
    top = shapes.of_model(model) if node is None else shapes.of_nodes(model, [node])[node]
    needed = shapes.below(top)
    uses = Counter(part for number in needed for part in shapes[number].parts)
    texts: dict[int, str] = {}
    for number in needed:
        qaf, parts, method = shapes[number]
        below = [texts[part] for part in parts]
        if sum(map(len, below)) > MAX_EXPRESSION_LENGTH:
            raise TaemsError(
                "the structure shares so many subtasks that it has no short expression"
            )
        ordered = below if qaf in ORDERED_QAFS else sorted(below)
        texts[number] = join(qaf, ordered) if qaf else quote(method)
        for part in parts:  # a deep model would otherwise hold its text once for every level
            uses[part] -= 1
            if not uses[part]:
                del texts[part]
    return texts[top]


def from_expression(expression: str) -> Model:
    """Return the model of an expression, flattened and in canonical order.

    Tasks are named after their QAF and numbered from the top: `max_1`, `min_2`, `sum_3`.
    """
    return _parse(to_expression(_parse(expression)))


def _parse(expression: str) -> Model:
    calls: list[_Call] = [("", [])]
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
            _wrap_repeats(arguments, calls)
            open_calls.pop()
        else:
            wanted = (
                "a name or a QAF" if wants_value else "',' or ')'" if open_calls[-1] else "the end"
            )
            raise problem(f"expected {wanted}, found {token.group().strip()!r}", place)
    if wants_value or len(open_calls) > 1:
        raise problem("it ends too early", len(expression))
    return _name_tasks(calls)


def _wrap_repeats(arguments: list[str | int], calls: list[_Call]) -> None:
    """A task lists a method once, so `sum(a,a)` reaches the second through a task of its own."""
    seen = set()
    for place, argument in enumerate(arguments):
        if argument in seen:
            arguments[place] = len(calls)
            calls.append(("sum", [argument]))
        seen.add(argument)


def _name_tasks(calls: list[_Call]) -> Model:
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

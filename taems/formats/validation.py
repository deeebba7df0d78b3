"""From the plain data of a file to a model or plan, or to one message that says what is wrong."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from taems.errors import TaemsError, count_of
from taems.expression import quote
from taems.formats.limits import MAX_NODES
from taems.frozen import Frozen, Place

Record = TypeVar("Record", bound=Frozen)

_NOUNS = {"tasks": "task", "methods": "method", "resources": "resource", "agents": "agent"}
_NUMBERED = {"relations": "relation", "outcomes": "outcome", "commitments": "commitment"}
_EXPECTED = {
    **dict.fromkeys(("float_parsing", "float_type"), "a number"),
    **dict.fromkeys(("int_parsing", "int_type"), "a whole number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "true or false"),
    **dict.fromkeys(("string_type", "string_too_short"), "a name"),
    **dict.fromkeys(("dict_type", "model_type", "mapping_type"), "entries of the form key: value"),
    "finite_number": "a finite number",
    "tuple_type": "a list",
    "literal_error": "{expected}",
    "greater_than": "more than {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than_equal": "at most {le:g}",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length}",
}


def validate(
    kind: type[Record], data: dict[str, Any], source: str, line_of: Callable[[Place], int]
) -> Record:
    """Return `data` as a `kind`, or raise the first fault with its file, line and node."""
    parts = [data.get(key) for key in ("tasks", "methods", "resources")]
    if sum(len(part) for part in parts if isinstance(part, dict)) > MAX_NODES:
        raise TaemsError(f"{source}: over the limit of {MAX_NODES:,} nodes")
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
    place = _place_in(data, (*fault["loc"], *fault.get("ctx", {}).get("place", ())))
    where = ", ".join([source, f"line {line_of(place)}", *_describe(place)])
    raise TaemsError(f"{where}: {_cause(fault)}")


def _place_in(data: Any, steps: Place) -> Place:
    """Keep the steps that lead through the data; the others name branches of our types."""
    place = []
    for step in steps:
        in_list = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if in_list or (isinstance(data, dict) and step in data):
            place.append(step)
            data = data[step]
    return tuple(place)


def _describe(place: Place) -> list[str]:
    words: list[str] = []
    for depth, step in enumerate(place):
        if depth == 1 and place[0] in _NOUNS:
            words[-1] = f"{_NOUNS[words[-1]]} {step!r}"
        elif isinstance(step, str):
            words.append(quote(step))
        elif words[-1] in _NUMBERED:
            words[-1] = f"{_NUMBERED[words[-1]]} {step + 1}"
        else:
            words.append(f"item {step + 1}")
    return words


def _cause(fault: ErrorDetails) -> str:
    if fault["type"] == "missing":
        key = fault["loc"][-1]
        return f"the key {key!r} is missing" if isinstance(key, str) else "expected two numbers"
    if fault["type"] not in _EXPECTED:
        return fault["msg"]
    expected = _EXPECTED[fault["type"]].format(**fault.get("ctx", {}))
    return f"expected {expected}, found {_found(fault['input'])}"


def _found(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"a list of {count_of(len(value), 'item')}"
    if isinstance(value, dict):
        return "entries of the form key: value"
    return "nothing" if value is None else repr(str(value)[:60])

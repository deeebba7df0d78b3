"""Models and plans as YAML."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from taems.errors import TaemsError
from taems.formats.validation import validate
from taems.formats.yaml_reader import YamlDocument
from taems.model import Model
from taems.plan import Plan

_LINE_WIDTH = 100
_PLAIN = re.compile(r"(?!(y|n|yes|no|on|off|true|false|null)\Z)[^\W\d][\w .\-/]*(?<! )", re.I)


def from_yaml(text: str, source: str = "the YAML text") -> Model | Plan:
    """Read a model or a plan; `source` is what messages call the text."""
    document = YamlDocument(text, source)
    data = document.data
    if data is None:
        raise TaemsError(f"{source}: it is empty")
    if not isinstance(data, dict):
        raise TaemsError(
            f"{source}, line {document.line_of(())}: this is not a model or a plan; "
            "expected YAML with keys such as root, tasks and methods, or TTAEMS forms"
        )
    is_plan = "taems_plan" in data or ("agents" in data and not data.keys() & {"taems", "methods"})
    key = _version_key(is_plan)
    if data.get(key, "1") not in ("1", "1.0"):
        raise TaemsError(
            f"{source}, line {document.line_of((key,))}: "
            f"unknown format version {str(data[key])[:20]!r}; this program reads `{key}: 1`"
        )
    data[key] = 1
    if is_plan:
        return validate(Plan, data, source, document.line_of)
    return validate(Model, data, source, document.line_of)


def to_yaml(content: Model | Plan) -> str:
    """Return the text of a model or plan file. What has its default value is left out."""
    data = content.model_dump(exclude_defaults=True)
    if isinstance(content, Plan):  # every step shows its start, also the default of 0
        for agent, steps in data["agents"].items():
            data["agents"][agent] = [{"method": None, "start": 0} | step for step in steps]
    data = {_version_key(isinstance(content, Plan)): 1} | data
    events = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
    events += [*_events(data, 0), yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    text: str = yaml.emit(
        events, Dumper=yaml.CSafeDumper, width=2 * _LINE_WIDTH, allow_unicode=True
    )
    return text


def _version_key(is_plan: bool) -> str:
    return "taems_plan" if is_plan else "taems"


def _events(value: Any, depth: int) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        one_line = depth > 1 and "outcomes" not in value and _fits(value)
        yield yaml.MappingStartEvent(None, None, True, flow_style=one_line)
        for key, item in value.items():
            yield _scalar(key)
            yield from _events(item, depth + 1)
        yield yaml.MappingEndEvent()
    elif isinstance(value, tuple | list):
        long_items = any(isinstance(item, dict) or not _fits(item, 40) for item in value)
        yield yaml.SequenceStartEvent(None, None, True, flow_style=not long_items)
        for item in value:
            yield from _events(item, depth + 1)
        yield yaml.SequenceEndEvent()
    else:
        yield _scalar(value)


def _fits(value: object, width: int = _LINE_WIDTH) -> bool:
    return len(str(value).replace("'", "")) <= width


def _scalar(value: str | float | bool) -> yaml.ScalarEvent:
    """Spell a value so that YAML 1.1 and 1.2 both read it as the type that it has."""
    if isinstance(value, str):
        return yaml.ScalarEvent(None, None, (True, True), value, style=_quotes(value))
    text = str(value).lower()
    if isinstance(value, float) and "." not in text:
        text = text.replace("e", ".0e")
    return yaml.ScalarEvent(None, None, (True, True), text)


def _quotes(text: str) -> str | None:
    return None if _PLAIN.fullmatch(text) else '"'

"""YAML as dicts, lists and text, with the line of every value.

No scalar is interpreted, so `no`, `1.10` and `null` stay names; validation converts the numbers.
"""

from dataclasses import dataclass, field
from typing import Any

import yaml

from taems.errors import TaemsError
from taems.formats.limits import MAX_NESTING, MAX_NODES, MAX_VALUES
from taems.frozen import Place

_MERGE = object()  # the key `<<`
_NO_KEY = object()
_TOO_MANY = f"over the limit of {MAX_VALUES:,} values, with every alias counted in full"


@dataclass(slots=True)
class _Open:
    """A list or mapping whose end has not been read yet."""

    content: Any
    anchor: str | None = None
    values_before: int = 0
    line: int = 1
    key: Any = _NO_KEY
    lines: dict[Any, int] = field(default_factory=dict)


class YamlDocument:
    """The one document in a YAML text; `data` is None if there is none."""

    def __init__(self, text: str, source: str) -> None:
        self._source = source
        # Only for what spans lines, by id; holding the value keeps another from getting its id.
        self._lines: dict[int, tuple[Any, dict[Any, int]]] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self._open = [_Open([])]
        if text.count(",") > MAX_VALUES or text.count("\n") > MAX_VALUES:  # spares the wait
            raise self._error(1, _TOO_MANY)
        try:
            for event in yaml.parse(text, yaml.CBaseLoader):
                self._read(event)
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, text) from None
        except yaml.reader.ReaderError as error:
            line = text.encode()[: error.position].count(b"\n") + 1
            raise self._error(line, f"not valid YAML: {error.reason}") from None
        self.data: Any = next(iter(self._open[0].content), None)

    def line_of(self, place: Place) -> int:
        """Return the line of the value at `place`, or of the nearest one above it."""
        value, line = self.data, self._open[0].lines.get(0, 1)
        for step in place:
            lines = self._lines[id(value)][1] if id(value) in self._lines else {}
            if step not in lines:
                break
            value, line = value[step], lines[step]
        return line

    def _error(self, line: int, cause: str) -> TaemsError:
        return TaemsError(f"{self._source}, line {line}: {cause}")

    def _syntax_error(self, error: yaml.MarkedYAMLError, text: str) -> TaemsError:
        mark, cause = error.problem_mark, f"not valid YAML: {error.problem}"
        line = mark.line + 1 if mark else 1
        index = mark.index if mark else 0
        if text[index : index + 1] == "\t":
            cause = "not valid YAML: a tab; indent with spaces"
        elif (space := text.find("\xa0", max(0, index - 100), index + 1)) >= 0:
            cause += f"; line {text.count(chr(10), 0, space) + 1} has a no-break space"
        elif error.context == "while scanning for the next token":
            cause = f"not valid YAML: nothing can start with {text[index : index + 1]!r}; quote it"
        elif error.context_mark and error.context_mark.line + 1 != line:
            cause += f", {error.context} that starts on line {error.context_mark.line + 1}"
        return self._error(line, cause)

    def _read(self, event: Any) -> None:
        kind, line = type(event), event.start_mark.line + 1
        if kind is yaml.ScalarEvent:
            value = event.value if event.value or event.style else None
            if event.anchor:
                self._anchors[event.anchor] = value, 1
            self._values += 1
            self._add(value, line, merge=value == "<<" and not event.style)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(self._open) > MAX_NESTING:
                raise self._error(line, f"nested deeper than the limit of {MAX_NESTING} levels")
            content: Any = {} if kind is yaml.MappingStartEvent else []
            self._open.append(_Open(content, event.anchor, self._values, line))
            self._values += 1
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            self._close(self._open.pop())
        elif kind is yaml.AliasEvent:
            if event.anchor not in self._anchors:
                raise self._error(line, f"the alias *{event.anchor} has no finished anchor above")
            value, size = self._anchors[event.anchor]
            self._values += size
            self._add(value, line)

    def _close(self, done: _Open) -> None:
        if _MERGE in done.lines:
            merged = done.content.pop(_MERGE)
            for other in merged if isinstance(merged, list) else [merged]:
                if not isinstance(other, dict):
                    raise self._error(done.lines[_MERGE], "<< merges mappings only")
                for key, value in other.items():
                    done.content.setdefault(key, value)
                    done.lines.setdefault(key, done.lines[_MERGE])
        parent = self._open[-1]
        if max(done.lines.values(), default=0) > parent.lines.get(parent.key, done.line):
            self._lines[id(done.content)] = done.content, done.lines
        if done.anchor:
            self._anchors[done.anchor] = done.content, self._values - done.values_before
        self._add(done.content, done.line)

    def _add(self, value: Any, line: int, *, merge: bool = False) -> None:
        parent = self._open[-1]
        if self._values > MAX_VALUES:
            raise self._error(line, _TOO_MANY)
        if type(parent.content) is list:
            if len(self._open) == 1 and value is None:
                return
            if len(self._open) == 1 and parent.content:
                raise self._error(line, "a second YAML document; a file holds one model or plan")
            parent.lines[len(parent.content)] = line
            parent.content.append(value)
        elif parent.key is not _NO_KEY:
            parent.content[parent.key], parent.key = value, _NO_KEY
        elif not isinstance(value, str):
            raise self._error(line, "a key must be a name")
        else:
            parent.key = _MERGE if merge else value
            if parent.key in parent.lines:
                first = parent.lines[parent.key]
                raise self._error(line, f"the key {value!r} is repeated; it is on line {first} too")
            if len(parent.lines) >= MAX_NODES:
                raise self._error(line, f"over the limit of {MAX_NODES:,} nodes")
            parent.lines[parent.key] = line

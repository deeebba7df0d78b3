"""What crosses between the formats without being acted on.

TTAEMS that a model has no use for is carried as text in its `ttaems` fields. What TTAEMS cannot
say travels the other way in attributes of ours, as JSON that is escaped into one word.
"""

import json
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import quote, unquote

from taems.formats.ttaems import umass
from taems.formats.ttaems.syntax import Form, FormError, parse

NAME = "taems_name"  # the name that a label stands for
ORIGINAL = "taems_original"  # fields as they were, with a fingerprint of what was written for them
WRAPPER = "taems_roots"  # marks a task group that exists only to hold the roots
_HIDDEN = "taems_hidden"  # carried text that the UMass parser would refuse
_OURS = (NAME, ORIGINAL, WRAPPER, _HIDDEN)

Record = dict[str, Any]


@dataclass
class Baggage:
    """The carried fields and attributes of one form, or the carried forms of a file."""

    fields: list[Form] = field(default_factory=list)
    attributes: list[Form] = field(default_factory=list)
    ours: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of_text(cls, text: str) -> Self:
        """Read the text of a `ttaems` field."""
        baggage = cls()
        for form in parse(text) if text else ():
            baggage.add(form)
        return baggage

    def add(self, form: Form) -> None:
        """Take a field, or the entries of a `spec_attributes`."""
        self._sort(form)
        if hidden := self.ours.pop(_HIDDEN, None):
            for inner in parse(hidden):
                self._sort(inner)

    def _sort(self, form: Form) -> None:
        if form.key != "spec_attributes":
            self.fields.append(form)
            return
        for entry in form.forms:
            if entry.head in _OURS:
                self.ours[entry.head] = _decode(entry, list if entry.head == ORIGINAL else str)
            else:
                self.attributes.append(entry)

    def take(self, key: str) -> Form | None:
        """Remove a carried field, and return it."""
        found = next((form for form in self.fields if form.key == key), None)
        self.fields = [form for form in self.fields if form.key != key]
        return found

    def texts(self) -> list[str]:
        """Return what is carried, in an order that does not depend on where it stood."""
        entries: list[str | Form] = [*sorted(self.attributes, key=lambda entry: entry.head)]
        attributes = [Form("spec_attributes", entries)] if entries else []
        return [*map(str, sorted(self.fields, key=lambda form: form.key) + attributes)]

    def for_export(self, accepts: Callable[[Form], bool]) -> list[Form]:
        """Return forms that the UMass parser accepts; the others are hidden in an attribute."""
        fields, refused_fields = _split(self.fields, accepts)
        entries, refused_entries = _split(self.attributes, umass.accepts_attribute)
        hidden = " ".join(Baggage(refused_fields, refused_entries).texts())
        ours = self.ours | ({_HIDDEN: hidden} if hidden else {})
        entries += [Form(key, ["String", _encode(value)]) for key, value in ours.items()]
        return [*fields, Form("spec_attributes", [*entries])] if entries else fields

    def keep_originals(self, originals: Iterable[Record], written: Record) -> None:
        """Remember groups of fields that would come back as `written` has them."""
        if groups := [[group, _fingerprint(written, group)] for group in originals]:
            self.ours[ORIGINAL] = groups

    def with_originals(self, record: Record) -> Record:
        """Put the original fields back, but for those that have since been edited in the file."""
        restored = dict(record)
        for group in self.ours.get(ORIGINAL, ()):
            match group:
                case [dict(fields), mark] if mark == _fingerprint(record, fields):
                    restored |= fields
        return restored


def _split(forms: list[Form], accepts: Callable[[Form], bool]) -> tuple[list[Form], list[Form]]:
    return [f for f in forms if accepts(f)], [f for f in forms if not accepts(f)]


def _fingerprint(record: Record, keys: Iterable[str]) -> int:
    """Five digits of each number count, so that a program in single precision changes nothing."""
    text = json.dumps([record.get(key) for key in keys])
    rounded = json.loads(text, parse_float=lambda number: f"{float(number):.5g}")
    return zlib.crc32(json.dumps(rounded).encode())


def _encode(value: object) -> str:
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return "*" + quote(text, safe="").replace("~", "%7E").replace("%", "#")


def _decode(entry: Form, kind: type) -> Any:
    try:
        value = json.loads(unquote(entry.words[-1][1:].replace("#", "%"), errors="strict"))
        _encode(value)  # refuses text that no file can hold
    except (ValueError, IndexError, RecursionError):
        value = None
    if not isinstance(value, kind):
        raise FormError(entry.line, f"the attribute {entry.head} is damaged; mend or delete it")
    return value

"""A whole file of TTAEMS, C_TAEMS or the LARICS dialect, as a model."""

from collections.abc import Iterator

from taems.errors import TaemsError, did_you_mean, some_of
from taems.formats.ttaems import umass
from taems.formats.ttaems.carrying import WRAPPER, Baggage, Record
from taems.formats.ttaems.records import LAYOUTS, WINDOW, Spec, relation_label
from taems.formats.ttaems.syntax import Form, FormError, parse
from taems.formats.validation import validate
from taems.frozen import Place
from taems.model import Model

_CARRIED = umass.STORED_FORMS | {"spec_attributes", "spec_version"}
_REFUSED = {
    "spec_newtaems": "it changes the structure while the episode runs",
    "spec_excludes": "no relation of ours forbids running both tasks",
    "spec_taems_tree_file": "it includes another file",
}
_NAMED_PARTS = ("tasks", "methods", "resources")


def from_ttaems(text: str, source: str = "the TTAEMS text") -> Model:
    """Read any of the three dialects; `source` is what messages call the text."""
    try:
        file = _File(parse(text))
        data = file.data()
    except FormError as error:
        raise TaemsError(f"{source}, {error}") from None
    return validate(Model, data, source, file.line_of)


class _File:
    def __init__(self, forms: list[Form]) -> None:
        self._baggage = Baggage()
        self._labelled: dict[str, Spec] = {}
        self._relations: list[Spec] = []
        self._agents: list[Spec] = []
        for form in forms:
            self._add(form)
        self._by_name = {spec.name: spec for spec in self._labelled.values()}
        self._check_complete(forms)

    def data(self) -> Record:
        """Return the fields of the model."""
        nodes = {label: spec.name for label, spec in self._labelled.items()}
        agents = {spec.label: spec.name for spec in self._agents}
        data: Record = {"root": self._roots(nodes), "relations": []}
        data |= {part: {} for part in _NAMED_PARTS}
        for spec in self._labelled.values():
            if self._by_name[spec.name] is not spec:
                raise FormError(spec.form.line, f"two labels stand for the name {spec.name!r}")
            if WRAPPER not in spec.baggage.ours:
                data[spec.layout.part][spec.name] = _finish(spec, spec.record(nodes, agents))
        for place, spec in enumerate(self._relations):
            self._carry_relation_fields(spec, place)
            data["relations"].append(_finish(spec, spec.record(nodes, agents)))
        self._carry_agents()
        return self._baggage.with_originals(data) | {"ttaems": self._baggage.texts()}

    def line_of(self, place: Place) -> int:
        """Return the line of the form, or of its field, that a place in the data came from."""
        match place:
            case ("relations", int(number), *rest) if number < len(self._relations):
                spec = self._relations[number]
            case (_, str(name), *rest) if name in self._by_name:
                spec = self._by_name[name]
            case _:
                return 1
        key = str(rest[0]) if rest else ""
        return spec.fields.get(WINDOW.get(key, key), spec.form).line

    def _add(self, form: Form) -> None:
        if form.key in LAYOUTS:
            spec = Spec(form)
            if spec.layout.part not in _NAMED_PARTS:
                (self._agents if spec.layout.part == "agents" else self._relations).append(spec)
            elif (first := self._labelled.setdefault(spec.label, spec)) is not spec:
                cause = f"the label {spec.label!r} is repeated; it is on line {first.form.line} too"
                raise FormError(form.line, cause)
        elif form.key in _CARRIED:
            self._baggage.add(form)
        elif form.key in _REFUSED:
            raise FormError(form.line, f"{form.key} is not supported: {_REFUSED[form.key]}")
        else:
            hint = did_you_mean(form.key, [*LAYOUTS, *_CARRIED])
            raise FormError(form.line, f"unknown form {form.head[:60]!r}{hint}")

    def _of_part(self, part: str) -> list[Spec]:
        return [spec for spec in self._labelled.values() if spec.layout.part == part]

    def _check_complete(self, forms: list[Form]) -> None:
        if not self._of_part("tasks"):
            held = some_of(list(dict.fromkeys(form.key for form in forms))) or "comments"
            raise FormError(1, f"it holds no task structure, only {held}")
        gaps: dict[str, dict[str, int]] = {}
        for gap, label, line in self._gaps():
            gaps.setdefault(gap, {}).setdefault(repr(label), line)
        if gaps:
            line = min(min(lines.values()) for lines in gaps.values())
            listed = "; ".join(f"{gap} {some_of(list(labels), 4)}" for gap, labels in gaps.items())
            raise FormError(line, f"the structure is incomplete: {listed}")

    def _gaps(self) -> Iterator[tuple[str, str, int]]:
        tasks = self._of_part("tasks")
        for spec in tasks:
            subtasks = spec.labels("subtasks")
            if not subtasks:
                yield "no subtasks for", spec.label, spec.form.line
            elif len(subtasks) > 1 and not spec.labels("qaf"):
                yield "no QAF for", spec.label, spec.form.line
        for spec in tasks + self._relations:
            for key in ("subtasks", "from", "to"):
                for label in spec.labels(key):
                    if label not in self._labelled:
                        yield "no definition of", label, spec.fields[key].line

    def _roots(self, nodes: dict[str, str]) -> str | list[str]:
        """Every task at the top is a root, as in the UMass library, unless we listed them."""
        tasks = self._of_part("tasks")
        below = {label for spec in tasks for label in spec.labels("subtasks")}
        listed = [
            x for spec in tasks if WRAPPER in spec.baggage.ours for x in spec.labels("subtasks")
        ]
        tops = listed or [spec.label for spec in tasks if spec.label not in below]
        roots = [nodes[label] for label in tops] or [tasks[0].name]  # validation names the cycle
        return roots if len(roots) > 1 else roots[0]

    def _carry_relation_fields(self, spec: Spec, place: int) -> None:
        if spec.labels("label") not in ([], [relation_label(place)]):
            spec.baggage.add(Form("label", spec.fields["label"].items))
        if spec.labels("from_outcome"):
            field, sources = spec.fields["from_outcome"], spec.labels("from")
            outcomes = self._labelled[sources[0]].fields.get("outcomes") if sources else None
            if not outcomes or [outcome.head for outcome in outcomes.forms] != field.words:
                cause = "from_outcome is not supported: a relation acts whatever the outcome"
                raise FormError(field.line, cause)
            spec.baggage.add(Form("from_outcome", field.items))

    def _carry_agents(self) -> None:
        """A model knows an agent only as the name on a method, so anything more is carried."""
        busy = {label for spec in self._of_part("methods") for label in spec.labels("agent")}
        for spec in self._agents:
            if spec.label not in busy or spec.baggage.texts():
                self._baggage.add(spec.form)


def _finish(spec: Spec, record: Record) -> Record:
    record = spec.baggage.with_originals(record)
    if record.get("outcomes"):  # they hold their own names
        spec.baggage.take("outcomes")
    return record | {"ttaems": " ".join(spec.baggage.texts())}

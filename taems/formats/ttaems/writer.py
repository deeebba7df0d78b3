"""A model as TTAEMS that the UMass parser accepts, and that reads back as the same model."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from taems.errors import TaemsError, some_of
from taems.expression import quote
from taems.formats.ttaems import umass
from taems.formats.ttaems.approximation import Approximator, Part
from taems.formats.ttaems.carrying import NAME, WRAPPER, Baggage, Record
from taems.formats.ttaems.records import LAYOUTS, WINDOW, Spec, outcome_label, relation_label
from taems.formats.ttaems.syntax import Form, FormError
from taems.model import MEASURES, Method, Model, Task
from taems.relations import POWERS, Relation, Resource

_OUTCOME_KEYS = (*MEASURES, "outcomes")


class Export(NamedTuple):
    """The text, and a phrase for each kind of thing in it that is only approximate."""

    text: str
    approximations: tuple[str, ...]


def to_ttaems(model: Model, *, approximate: bool = False, source: str = "the model") -> Export:
    """Write a model. What TTAEMS cannot say is an error, unless `approximate` is set."""
    writer = _Writer(model)
    try:
        text = "\n".join(form.lines() for form in writer.forms())
    except FormError as error:
        raise TaemsError(f"{source}: in a `ttaems` field, {error}") from None
    changes = writer.approximator.changes.items()
    approximations = tuple(f"{reason} ({some_of(list(parts), 3)})" for reason, parts in changes)
    if approximations and not approximate:
        raise TaemsError(
            f"{source}: TTAEMS cannot say {'; '.join(approximations)}. "
            "`taems convert --approximate` writes the nearest thing, and keeps the originals"
        )
    return Export(text, approximations)


class _Writer:
    def __init__(self, model: Model) -> None:
        self.approximator = Approximator()
        self._model = model
        self._labels = umass.labels_for([*model.tasks, *model.methods, *model.resources])
        self._agents = umass.labels_for(m.agents[0] for m in model.methods.values() if m.agent)
        self._names = [{b: a for a, b in labels.items()} for labels in (self._labels, self._agents)]
        self._parents = defaultdict(list)
        for name, task in model.tasks.items():
            for child in task.subtasks:
                self._parents[child].append(self._labels[name])

    def forms(self) -> Iterator[Form]:
        model = self._model
        carried = Baggage.of_text(" ".join(model.ttaems))
        if model.learned:
            carried.keep_originals([{"learned": model.learned.model_dump(exclude_none=True)}], {})
        stored = carried.for_export(
            lambda f: f.key in umass.STORED_FORMS and umass.accepts_words(f)
        )
        yield from self._agent_forms(stored)
        roots = set(model.roots)
        if tuple(name for name in model.tasks if name not in self._parents) != model.roots:
            yield self._wrapper()
            roots = set()
        for name, task in model.tasks.items():
            yield self._form("spec_task_group" if name in roots else "spec_task", name, task)
        for name, method in model.methods.items():
            yield self._form("spec_method", name, method)
        for name, resource in model.resources.items():
            yield self._form(f"spec_{resource.kind}_resource", name, resource)
        for place, relation in enumerate(model.relations):
            yield self._form(f"spec_{relation.kind}", relation_label(place), relation)
        yield from (form for form in stored if form.key != "spec_agent")

    def _agent_forms(self, stored: list[Form]) -> Iterator[Form]:
        carried = [form for form in stored if form.key == "spec_agent"]
        declared = {Spec(form).label for form in carried}
        yield from carried
        for name, label in self._agents.items():
            if label not in declared:
                baggage = Baggage(ours={} if label == name else {NAME: name})
                yield Form("spec_agent", [Form("label", [label]), *baggage.for_export(bool)])

    def _wrapper(self) -> Form:
        """In TTAEMS the roots are just the tasks at the top; any others need a group above them."""
        label = "roots"
        while label in self._names[0]:
            label += "_"
        subtasks = Form("subtasks", [self._labels[root] for root in self._model.roots])
        fields = [Form("label", [label]), subtasks, Form("qaf", ["q_sum"])]
        return Form("spec_task_group", [*fields, *Baggage(ours={WRAPPER: ""}).for_export(bool)])

    def _form(self, head: str, name: str, part: Part) -> Form:
        """Write a part, read it back, and keep in an attribute whatever did not survive."""
        baggage: Baggage = Baggage.of_text(part.ttaems)
        if isinstance(part, Relation):
            where, label = str(part), _carried_label(baggage) or name
        else:
            where, label = quote(name), self._labels[name]
            if label != name:
                baggage.ours[NAME] = name
        sayable: Part = self.approximator.sayable(part, where, baggage)
        form = Form(head, [Form("label", [label]), *self._fields(name, sayable, baggage)])
        written = Spec(form).record(*self._names)
        baggage.keep_originals(_lost_fields(part, written), written)
        form.items += baggage.for_export(lambda field: _may_add(form, field))
        return form

    def _fields(self, name: str, part: Part, baggage: Baggage) -> Iterator[Form]:
        if isinstance(part, Relation):
            yield from self._relation_fields(part)
        elif isinstance(part, Resource):
            top = umass.NO_BOUND if part.overloaded_at is None else part.overloaded_at
            levels = {"state": part.state, "depleted_at": part.depleted_at, "overloaded_at": top}
            yield from (Form(key, [_number(level)]) for key, level in levels.items())
        else:
            yield from self._node_fields(name, part, baggage)

    def _node_fields(self, name: str, node: Task | Method, baggage: Baggage) -> Iterator[Form]:
        if isinstance(node, Method) and node.agent:
            yield Form("agent", [self._agents[node.agents[0]]])
        if name in self._parents:
            yield Form("supertasks", [*self._parents[name]])
        if isinstance(node, Task):
            yield Form("subtasks", [self._labels[child] for child in node.subtasks])
            yield Form("qaf", [f"q_{node.qaf}"])
        else:
            yield from _outcomes(node, baggage)
        for key, spelling in WINDOW.items():
            if (time := getattr(node, key)) is not None:
                yield Form(spelling, [_number(time)])

    def _relation_fields(self, relation: Relation) -> Iterator[Form]:
        yield Form("from", [self._labels[relation.source]])
        yield Form("to", [self._labels[relation.target]])
        for key in LAYOUTS[f"spec_{relation.kind}"].used:
            if key in ("delay", *POWERS, relation.kind):
                yield _distribution(
                    key, getattr(relation, "amount" if key == relation.kind else key)
                )
            elif key == "model":
                per = relation.per_time_unit
                yield Form(key, ["per_time_unit" if per else "duration_independent"])


def _may_add(form: Form, field: Form) -> bool:
    """Say whether the UMass parser takes this carried field here, and it overrides none of ours."""
    layout = LAYOUTS[form.key]
    said_none = field.key in WINDOW.values() and "".join(field.words).startswith("-")
    harmless = field.key in layout.used and (said_none or field.key == "from_outcome")
    is_new = field.key not in (other.key for other in form.forms)
    return (harmless or field.key in layout.carried) and is_new and umass.accepts_words(field)


def _carried_label(baggage: Baggage) -> str | None:
    for form in baggage.fields:
        if form.key == "label" and umass.is_label(label := " ".join(form.words)):
            baggage.take("label")
            return label
    return None


def _outcomes(method: Method, baggage: Baggage) -> Iterator[Form]:
    forms: list[str | Form] = []
    names = [outcome.name or "" for outcome in method.outcomes]
    for form in baggage.fields:
        if form.key == "outcomes" and names == [""] and form.forms:
            names = [form.forms[0].head]
    if umass.is_label(names[0]):
        baggage.take("outcomes")
    for place, (name, outcome) in enumerate(zip(names, method.outcomes, strict=True)):
        given = {m: d for m in MEASURES if (d := getattr(outcome, m)) is not None}
        fields = [_distribution(f"{measure}_distribution", d) for measure, d in given.items()]
        label = name if umass.is_label(name) else outcome_label(place)
        forms.append(Form(label, [Form("density", [_number(outcome.probability)]), *fields]))
    if len(forms) > 1 or fields or names[0]:
        yield Form("outcomes", forms)


def _lost_fields(part: Part, written: Record) -> list[Record]:
    """Return the fields that reading would not bring back, in groups that belong together."""
    back = type(part).model_validate(written)
    keys = [key for key in type(part).model_fields if key != "ttaems"]
    lost: list[str] = [key for key in keys if getattr(part, key) != getattr(back, key)]
    if not lost:
        return []
    original, groups = part.model_dump(exclude_defaults=True), [[key] for key in lost]
    if "outcomes" in lost:
        groups = [[*_OUTCOME_KEYS], *([key] for key in lost if key not in _OUTCOME_KEYS)]
    return [{key: original.get(key) for key in group} for group in groups]


def _distribution(key: str, distribution: float | tuple[tuple[float, float], ...]) -> Form:
    points = distribution if isinstance(distribution, tuple) else ((distribution, 1),)
    return Form(key, [_number(number) for point in points for number in point])


def _number(number: float) -> str:
    return repr(float(number)).removesuffix(".0").replace("e+", "e")

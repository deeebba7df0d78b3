"""One form of any dialect, as the plain fields of a task, method, resource or relation."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from taems.distributions import PROBABILITY_SLACK
from taems.errors import did_you_mean
from taems.formats.ttaems import umass
from taems.formats.ttaems.carrying import NAME, Baggage, Record
from taems.formats.ttaems.syntax import Form, FormError
from taems.model import MEASURES
from taems.qafs import qaf_problem
from taems.relations import POWERS

FRACTIONAL = "fractional_times"  # a carried mark: such times came from a file, and may go back
WINDOW = {"earliest_start": "earliest_start_time", "deadline": "deadline"}

_TASK_FIELDS = ("label", "supertasks", "subtasks", "qaf", *WINDOW.values())
_RESOURCE_FIELDS = ("label", "state", "depleted_at", "overloaded_at")
_ENDS = ("label", "from", "to")
_NODE_ENDS = (*_ENDS, "from_outcome", "delay")
_PROGRESS = ("start_time", "finish_time", "accrued_time", "percentage_of_cpu_used")
_OF_OTHER_DIALECTS = ("type", "qaf_local", "reward")
_QAF_SPELLINGS = {"and": "min", "or": "max", "all": "sum_all", "seq_sum_all": "seq_sum"}
_ROUNDED_TOTAL = 0.011  # people type thirds as .33


class Layout(NamedTuple):
    """Where a form goes in a model, the fields that we act on, and the other UMass fields."""

    part: str
    used: tuple[str, ...]
    carried: tuple[str, ...] = ("agent",)


LAYOUTS = {
    "spec_task_group": Layout("tasks", _TASK_FIELDS, ("agent", "arrival_time")),
    "spec_task": Layout("tasks", _TASK_FIELDS, ("agent", "arrival_time", "nonlocal")),
    "spec_method": Layout(
        "methods",
        ("label", "supertasks", "agent", "outcomes", "outcome", *WINDOW.values()),
        ("arrival_time", "nonlocal", *_PROGRESS),
    ),
    "spec_consumable_resource": Layout("resources", _RESOURCE_FIELDS),
    "spec_non_consumable_resource": Layout("resources", _RESOURCE_FIELDS),
    "spec_enables": Layout("relations", _NODE_ENDS),
    "spec_disables": Layout("relations", _NODE_ENDS),
    "spec_facilitates": Layout("relations", (*_NODE_ENDS, *POWERS)),
    "spec_hinders": Layout("relations", (*_NODE_ENDS, *POWERS)),
    "spec_consumes": Layout("relations", (*_ENDS, "consumes", "model")),
    "spec_produces": Layout("relations", (*_ENDS, "produces", "model")),
    "spec_limits": Layout("relations", (*_ENDS, *POWERS), ("agent", "model")),
    "spec_agent": Layout("agents", ("label",), ()),
}


class Spec:
    """A top-level form, with the fields that we act on set apart from those that are carried."""

    def __init__(self, form: Form) -> None:
        self.form, self.layout, self.baggage = form, LAYOUTS[form.key], Baggage()
        carried = ("spec_attributes", "nonlocal", *self.layout.carried, *_OF_OTHER_DIALECTS)
        self.fields = _by_key(form, self.layout.used, carried, self.baggage.add)
        for entry in self.baggage.attributes:
            if entry.head == "weighting_factor" and _last_number(entry) != 1:
                raise FormError(
                    entry.line, "weighting_factor is not supported: QAFs take no weights"
                )

    @property
    def label(self) -> str:
        """What the file calls it."""
        if "label" not in self.fields:
            raise FormError(self.form.line, f"this {self.form.head} has no label")
        return self.fields["label"].word.strip('"')

    @property
    def name(self) -> str:
        """What the model calls it."""
        return str(self.baggage.ours.get(NAME, self.label))

    def labels(self, key: str) -> list[str]:
        """Return a field's labels, which blanks or commas separate."""
        words = self.fields[key].words if key in self.fields else ()
        return [label.strip('"') for word in words for label in word.split(",") if label]

    def record(self, nodes: Mapping[str, str], agents: Mapping[str, str]) -> Record:
        """Return its fields as written, given the names of the labels. Call this once."""
        match self.layout.part:
            case "tasks":
                subtasks = [nodes.get(label, label) for label in self.labels("subtasks")]
                return {"qaf": self._qaf(), "subtasks": subtasks} | self._window()
            case "methods":
                names = [agents.get(label, label) for label in self.labels("agent")]
                agent = names if len(names) > 1 else next(iter(names), None)
                return {"agent": agent} | self._outcomes() | self._window()
            case "resources":
                return self._resource()
        return self._relation(nodes)

    def _qaf(self) -> str | None:
        if not self.labels("qaf"):
            return "sum" if len(self.labels("subtasks")) == 1 else None
        form = self.fields["qaf"]
        qaf = form.word.lower().removeprefix("q_")
        qaf = _QAF_SPELLINGS.get(qaf, qaf)
        if problem := qaf_problem(qaf):
            raise FormError(form.line, f"task {self.label!r}: {problem}")
        if qaf not in umass.KNOWN_QAFS:
            self.baggage.add(Form("qaf", [f"q_{qaf}"]))
        return qaf

    def _window(self) -> Record:
        window = {}
        for key, spelling in WINDOW.items():
            if (form := self.fields.get(spelling)) and form.items:
                if (time := _number(form, form.word)) < 0:  # how files say that there is none
                    self.baggage.add(Form(spelling, form.items))
                else:
                    window[key] = time
        return window

    def _outcomes(self) -> Record:
        if "outcome" in self.fields and "outcomes" in self.fields:
            raise FormError(self.form.line, f"method {self.label!r} has both outcome and outcomes")
        if "outcome" in self.fields:
            forms = [
                Form(outcome_label(0), self.fields["outcome"].items, self.fields["outcome"].line)
            ]
        else:
            forms = self.fields["outcomes"].forms if "outcomes" in self.fields else []
        outcomes = [_outcome(form, place) for place, form in enumerate(forms)]
        densities = _add_up_to_one([outcome["probability"] for outcome in outcomes])
        self._mark_fractions(*(outcome.get("duration") for outcome in outcomes))
        if densities != [1]:
            return {
                "outcomes": [
                    o | {"probability": p} for o, p in zip(outcomes, densities, strict=True)
                ]
            }
        if name := outcomes[0]["name"]:
            self.baggage.add(Form("outcomes", [Form(name, [])]))
        return {measure: outcomes[0].get(measure) for measure in MEASURES}

    def _resource(self) -> Record:
        levels = {k: _number(f, f.word) for k, f in self.fields.items() if k != "label"}
        older = (_last_number(a) for a in self.baggage.attributes if a.head == "overloaded_at")
        if "overloaded_at" not in levels:
            levels["overloaded_at"] = next(older, umass.DEFAULT_OVERLOADED_AT)
        if levels["overloaded_at"] >= umass.NO_BOUND:
            del levels["overloaded_at"]
        return {"kind": self.form.key.removeprefix("spec_").removesuffix("_resource")} | levels

    def _relation(self, nodes: Mapping[str, str]) -> Record:
        kind = self.form.key.removeprefix("spec_")
        record: Record = {"kind": kind}
        for end in ("from", "to"):
            if len(labels := self.labels(end)) != 1:
                raise FormError(self.form.line, f"this {self.form.head} needs one ({end} ...)")
            record[end] = nodes.get(labels[0], labels[0])
        for key in ("delay", *POWERS, kind):
            if key in self.fields:
                record["amount" if key == kind else key] = _distribution(self.fields[key])
        if kind in ("consumes", "produces"):
            record["per_time_unit"] = self._per_time_unit()
        self._mark_fractions(record.get("delay"))
        return record

    def _per_time_unit(self) -> bool:
        model = self.fields["model"].word.lower() if "model" in self.fields else "per_time_unit"
        if model not in ("per_time_unit", "duration_independent", "time_independent"):
            cause = f"unknown model {model!r}; it is per_time_unit or duration_independent"
            raise FormError(self.fields["model"].line, cause)
        return model == "per_time_unit"

    def _mark_fractions(self, *times: Any) -> None:
        values = (v for t in times if t for v, _ in (t if isinstance(t, list) else [(t, 1)]))
        if not all(value.is_integer() for value in values):
            self.baggage.add(Form(FRACTIONAL, []))


def outcome_label(place: int) -> str:
    """Return the label of an outcome that has no name."""
    return f"outcome-{place + 1}"


def relation_label(place: int) -> str:
    """Return the label of a relation that came with none."""
    return f"relation-{place + 1}"


def _by_key(
    form: Form,
    used: tuple[str, ...],
    carried: tuple[str, ...] = (),
    carry: Callable[[Form], None] = lambda _: None,
) -> dict[str, Form]:
    fields: dict[str, Form] = {}
    for field in form.forms:
        key = field.key
        if key in fields:
            raise FormError(field.line, f"({field.head} ...) is repeated in this {form.head}")
        if key in used:
            fields[key] = field
        elif key in carried:
            carry(field)
        elif key in ("prefix", "filename"):
            raise FormError(field.line, f"{key} is not supported: it includes another file")
        else:
            hint = did_you_mean(key, [*used, *carried])
            hint = "; is a ) missing above?" if key in LAYOUTS else hint
            raise FormError(field.line, f"unknown field {field.head[:60]!r} in {form.head}{hint}")
    return fields


def _outcome(form: Form, place: int) -> Record:
    fields = _by_key(form, ("density", *(f"{measure}_distribution" for measure in MEASURES)))
    density = fields.pop("density", None)
    return {
        "name": None if form.head == outcome_label(place) else form.head,
        "probability": _number(density, density.word) if density else 1.0,
    } | {key.removesuffix("_distribution"): _distribution(f) for key, f in sorted(fields.items())}


def _distribution(form: Form) -> float | list[list[float]] | None:
    numbers = [_number(form, word) for word in form.words]
    if len(numbers) < 2:
        return next(iter(numbers), None)
    if len(numbers) % 2:
        raise FormError(form.line, f"({form.head} ...) takes pairs of a value and its probability")
    probabilities = _add_up_to_one(numbers[1::2])
    if probabilities == [1]:
        return numbers[0]
    return [[value, p] for value, p in zip(numbers[::2], probabilities, strict=True)]


def _add_up_to_one(probabilities: list[float]) -> list[float]:
    """Undo rounding. A total that is further from 1 is left for validation to refuse."""
    total = sum(probabilities)
    if PROBABILITY_SLACK < abs(total - 1) <= _ROUNDED_TOTAL:
        return [probability / total for probability in probabilities]
    return probabilities


def _number(form: Form, word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise FormError(form.line, f"in ({form.head} ...), expected a number, found {word[:40]!r}")
    return number


def _last_number(entry: Form) -> float:
    return _number(entry, "".join(entry.words[-1:]))

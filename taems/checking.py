"""Whether a model or plan is valid, and which logged episodes a model does not explain."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from taems.errors import TaemsError, count_of, some_of
from taems.expression import quote
from taems.formats.loading import ModelSource, load, load_model, source_name
from taems.model import Model
from taems.plan import Plan

if TYPE_CHECKING:
    from taems.drift import Breach
    from taems.fit import Fit
    from taems.traces.data import Traces
    from taems.traces.options import ReadOptions
    from taems.traces.reading import TraceSource

_FALSE_ALARM = 0.001  # the chance that normal noise alone leaves any episode of a log unexplained
_SHOWN = 10


class Misfit(NamedTuple):
    """An episode whose logged quality is not the one that the model gives."""

    episode: str | int
    logged: float
    predicted: float


@dataclass(frozen=True, kw_only=True, repr=False)
class CheckResult:
    """What `check` found. Without traces, `rows` is None.

    Attributes
    ----------
    rows
        How many episodes could be judged.
    misfits, set_aside
        Those that the model does not explain, and the labels of those that could not be judged.
    reasons
        Why the first few were set aside.
    breaches
        The runs that earned quality against an enables, a disables or a deadline.
    drift
        The distributions from which the logged runs differ beyond sampling error.
    tolerance
        How far a total may be from the model's, if the model was learned as approximate.
    """

    content: Model | Plan
    source: str
    rows: int | None = None
    misfits: tuple[Misfit, ...] = ()
    set_aside: tuple[str | int, ...] = ()
    reasons: tuple[str, ...] = ()
    breaches: tuple[Breach, ...] = ()
    drift: tuple[str, ...] = ()
    tolerance: float | None = None
    label_kind: str = "episode"
    notes: tuple[str, ...] = ()

    @property
    def valid(self) -> bool:
        """Always true: an invalid file raises `TaemsError`."""
        return True

    @property
    def ok(self) -> bool:
        """Whether every total is explained, and no run breaks a rule that was learned."""
        learned = isinstance(self.content, Model) and self.content.learned
        return not (self.misfits or (learned and self.breaches))

    @property
    def fit_share(self) -> float | None:
        """The share of the judged episodes that the model explains."""
        return (self.rows - len(self.misfits)) / self.rows if self.rows else None

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        found: dict[str, Any] = {"valid": self.valid, **_counts(self.content)}
        if self.rows is not None:
            found |= {
                "rows": self.rows,
                "fit_share": self.fit_share,
                "tolerance": self.tolerance,
                "misfits": [misfit._asdict() for misfit in self.misfits],
                "breaches": [breach._asdict() for breach in self.breaches],
                "drift": list(self.drift),
                "rows_set_aside": len(self.set_aside),
                "set_aside": list(self.set_aside),
            }
        return found | {"notes": list(self.notes)}

    def __repr__(self) -> str:
        kind = type(self.content).__name__.lower()
        lines = [f"{self.source}: a valid {kind} with {self.content.size}."]
        if self.rows is not None:
            lines += self._fit_lines(self.rows)
        return "\n".join([*lines, *self.notes])

    def _fit_lines(self, rows: int) -> list[str]:
        explained = rows - len(self.misfits)
        within = f", within its noise (±{self.tolerance:.3g})" if self.tolerance else ""
        totals = "the totals of " if self.breaches or self.drift else ""
        percent = 1000 * explained // rows / 10  # rounded down: 100% means every one
        counted = f"{explained:,} of {count_of(rows, 'episode')}"
        lines = [f"It explains {totals}{counted} ({percent:g}%){within}."]
        kind = self.label_kind
        misfits = [
            f"{kind} {episode}: logged {logged:.12g}, the model gives {predicted:.12g}"
            for episode, logged, predicted in self.misfits[:_SHOWN]
        ]
        breaches = [
            f"{kind} {episode}: {quote(method)} earned quality {reason}"
            for episode, method, reason in self.breaches[:_SHOWN]
        ]
        set_aside = [
            f"{kind} {e}: {why}" for e, why in zip(self.set_aside, self.reasons, strict=False)
        ]
        return [
            *lines,
            *self._listing("Not explained", misfits, len(self.misfits)),
            *self._listing("Against a relation or deadline", breaches, len(self.breaches)),
            *self._listing("Other distributions", list(self.drift[:_SHOWN]), len(self.drift)),
            *self._listing("Set aside", set_aside, len(self.set_aside)),
        ]

    @staticmethod
    def _listing(heading: str, shown: list[str], count: int) -> list[str]:
        lines = [f"{heading} ({count:,}):"] if count else []
        lines += [f"  {text}" for text in shown]
        if count > len(shown):
            lines.append(f"  and {count - len(shown):,} more; --json lists them all")
        return lines


def check(
    model: ModelSource | Plan,
    traces: TraceSource | None = None,
    *,
    target: str | None = None,
    **options: Unpack[ReadOptions],
) -> CheckResult:
    """Validate a model or plan, and list the episodes in `traces` that a model does not explain.

    Parameters
    ----------
    target
        The column of totals. For a table, the default is the one that the model was learned from.
    options
        As for `read_traces`.
    """
    source = source_name(model)
    if traces is None:
        if target is not None or any(value is not None for value in options.values()):
            raise TaemsError("options for reading traces were given, but no traces")
        content = model if isinstance(model, Model | Plan) else load(model)
        return CheckResult(content=content, source=source)

    from taems.traces.reading import read_traces

    content = load_model(model)
    if content.learned:
        options.setdefault("table_target", content.learned.target)
    return _check_episodes(content, source, read_traces(traces, target=target, **options))


def _check_episodes(model: Model, source: str, traces: Traces) -> CheckResult:
    from taems.drift import Drift
    from taems.fit import measure_fit

    fit = measure_fit(model, traces)
    if not fit.rows:
        raise TaemsError(
            f"{traces.source}: no episode can be checked: "
            "each lacks its total, or a usable value that the model needs"
        )
    fit, tolerance = _allow_for_noise(model, traces, fit)
    columns = (traces.labels, traces.total, fit.predicted)
    needed = set(model.methods_below(*model.roots))
    used = [name for name in traces.methods if name in needed]
    reasons = (traces.why_set_aside(episode, used) for episode in fit.set_aside[:_SHOWN].tolist())
    drift = Drift(model, traces) if traces.layout == "events" else None
    return CheckResult(
        content=model,
        source=source,
        rows=fit.rows,
        misfits=tuple(map(Misfit, *(column[fit.misfits].tolist() for column in columns))),
        set_aside=tuple(traces.labels[fit.set_aside].tolist()),
        reasons=tuple(reason or "a start or finish is missing" for reason in reasons),
        breaches=tuple(drift.breaches()) if drift else (),
        drift=tuple(drift.changes()) if drift else (),
        tolerance=tolerance,
        label_kind=traces.label_kind,
        notes=(*traces.notes, *_unmatched_methods(model, traces)),
    )


def _allow_for_noise(model: Model, traces: Traces, fit: Fit) -> tuple[Fit, float | None]:
    if not (model.learned and model.learned.status == "approximate" and model.learned.noise):
        return fit, None
    from statistics import NormalDist

    tolerance = -NormalDist(sigma=model.learned.noise).inv_cdf(_FALSE_ALARM / (2 * fit.rows))
    matches = fit.matches.copy()
    matches[fit.usable] |= abs(traces.total[fit.usable] - fit.predicted[fit.usable]) <= tolerance
    return dataclasses.replace(fit, matches=matches), tolerance


def _unmatched_methods(model: Model, traces: Traces) -> list[str]:
    """Name the methods that only one side has: a renamed or new one is a likely cause of misfit."""
    if traces.layout != "events":
        return []
    logged = set(traces.methods)
    sides = {
        "In the log but not in the model": [m for m in traces.methods if m not in model.methods],
        "In the model but never in the log": [m for m in model.methods if m not in logged],
    }
    return [f"{side}: {some_of([*map(quote, names)])}" for side, names in sides.items() if names]


def _counts(content: Model | Plan) -> dict[str, int]:
    if isinstance(content, Plan):
        steps = sum(map(len, content.agents.values()))
        commitments = len(content.commitments)
        return {"agents": len(content.agents), "steps": steps, "commitments": commitments}
    parts = ("tasks", "methods", "relations", "resources", "agents")
    return {part: len(getattr(content, part)) for part in parts}

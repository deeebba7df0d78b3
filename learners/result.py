"""What `learn` found, and how to say it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from learners.judging import FAR_OFF, Judgement
from taems.errors import TaemsError, count_of, some_of
from taems.expression import quote
from taems.fit import Fit
from taems.model import Model
from taems.traces.data import Traces
from taems.verdict import Status, Stopped

_SHOWN = 5
_CUT_SHORT = {"time_limit": "The time limit ended the search", "interrupted": "It was interrupted"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LearnResult:
    """A learned model with the verdict on it. With `no_fit`, it is only the best candidate.

    Attributes
    ----------
    model
        None only if BEFIT showed that no tree exists.
    fit
        The model's quality for each of the `traces`, and whether it matches.
    alternatives
        What the traces leave open about the structure.
    undetermined
        The tasks and methods that each of those sentences is about, where it is about some.
    open_questions
        What an event log leaves open about the relations.
    decides
        How many rows each method decides.
    seconds
        The search alone, without start-up, compiling or reading.
    interrupted
        Whether Ctrl-C was pressed. `stopped` is still `finished` if that was after the search.
    written, report
        The files that the model and the HTML report went to, if any.
    """

    model: Model | None
    expression: str | None
    judgement: Judgement
    stopped: Stopped
    algorithm: str
    traces: Traces
    fit: Fit
    seconds: float
    determined: bool = False
    alternatives: tuple[str, ...] = ()
    undetermined: dict[str, tuple[str, ...]] = field(default_factory=dict)
    open_questions: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()
    decides: dict[str, int] = field(default_factory=dict)
    steps: int | None = None
    notes: tuple[str, ...] = ()
    interrupted: bool = False
    written: str | None = None
    report: str | None = None

    @property
    def status(self) -> Status:
        """`exact`, `exact_with_outliers`, `approximate` or `no_fit`."""
        return self.judgement.status

    @property
    def rows(self) -> int:
        """How many rows could be used."""
        return self.fit.rows

    @property
    def rows_set_aside(self) -> int:
        """How many rows lack a total, or a number in a column that the model uses."""
        return len(self.traces) - self.rows

    @property
    def fit_share(self) -> float:
        """The share of the usable rows that the model reproduces."""
        return self.fit.share

    @property
    def outliers(self) -> list[Any]:
        """The labels of the rows that a fitting model does not reproduce, even up to its noise."""
        rows = self.fit.misfits[: 0 if self.status == "no_fit" else None]
        if noise := self.judgement.noise:
            rows = rows[
                np.abs(self.traces.total[rows] - self.fit.predicted[rows]) > FAR_OFF * noise
            ]
        return list(self.traces.labels[rows].tolist())

    @property
    def verdict(self) -> str:
        """The verdict in a sentence or two."""
        rows, missed = count_of(self.rows, "row"), len(self.fit.misfits)
        share = f"{self.rows - missed:,} of {rows} ({int(1000 * self.fit_share) / 10:g}%)"
        pattern = self.judgement.pattern
        if self.model is None:
            return f"No tree exists: {pattern}."
        incomplete = f" The structure may be incomplete: {pattern}." if pattern else ""
        if self.status == "exact":
            rounded = f", {self.fit.rounded:,} of them up to rounding" if self.fit.rounded else ""
            return f"The structure reproduces all {rows}{rounded}."
        if self.status == "approximate":
            explained = f"{self.rows - far:,} of {rows}" if (far := len(self.outliers)) else rows
            return (
                f"The structure explains {explained} up to noise of about "
                f"{self.judgement.noise:.3g}, which is unrelated to the methods.{incomplete}"
            )
        if self.status == "no_fit":
            yet = "" if self.stopped == "finished" else " before the search was cut short"
            return (
                f"No structure that explains the totals was found{yet}; "
                f"the best candidate reproduces {share}.{incomplete}"
            )
        return f"The structure reproduces {share}." + (
            incomplete or f" No pattern shows in the other {missed:,}."
        )

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        names = (
            *("expression", "status", "stopped", "verdict", "algorithm", "rows", "rows_set_aside"),
            *("fit_share", "unused", "determined", "alternatives", "open_questions", "decides"),
            *("outliers", "seconds", "notes", "interrupted", "written", "report"),
        )
        found = {name: getattr(self, name) for name in names}
        found = {name: list(v) if isinstance(v, tuple) else v for name, v in found.items()}
        relations = self.model.relations if self.model else ()
        return found | {
            "noise": self.judgement.noise,
            "pattern": self.judgement.pattern or None,
            "set_aside": self.traces.labels[self.fit.set_aside].tolist(),
            "relations": [r.model_dump(mode="json", exclude_defaults=True) for r in relations],
            **({} if self.steps is None else {"steps": self.steps}),
        }

    def __repr__(self) -> str:
        lines = [f"{self.status}: {self.verdict}"]
        if self.expression:
            best = "Best candidate: " if self.status == "no_fit" else ""
            lines.append(f"{best}{quote(self.traces.target)} = {self.expression}")
        lines += self._row_lines() + self._model_lines() + list(self.notes)
        steps = "" if self.steps is None else f" in {count_of(self.steps, 'step')}"
        lines.append(f"Searched for {self.seconds:.3g} s{steps}.")
        if self.stopped != "finished":
            resumable = self.written and self.algorithm != "befit"
            resume = f"; resume with --start {self.written}" if resumable else ""
            lines.append(f"{_CUT_SHORT[self.stopped]}, so a better structure may exist{resume}.")
        elif self.interrupted:
            lines.append("Ctrl-C came after the search, so the model is complete.")
        files = " and ".join(filter(None, (self.written, self.report)))
        return "\n".join([*lines, f"Wrote {files}."] if files else lines)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from taems.drawing.pictures import notebook_view

        return notebook_view(self.model, caption=str(self))

    def _row_lines(self) -> list[str]:
        traces, kind, lines = self.traces, self.traces.label_kind, []
        if outliers := self.outliers:
            lines.append(f"Not reproduced: {kind} {some_of(outliers)}")
        if self.rows_set_aside:
            used = [name for name in traces.methods if name not in set(self.unused)]
            reasons = [
                f"{kind} {traces.labels[row]}: {traces.why_set_aside(row, used) or 'no time'}"
                for row in self.fit.set_aside[:3].tolist()
            ]
            more = "; --json lists them all" if self.rows_set_aside > len(reasons) else ""
            count = count_of(self.rows_set_aside, "row")
            lines.append(f"Set aside: {count} ({'; '.join(reasons)}{more})")
        return lines

    def _model_lines(self) -> list[str]:
        if self.model is None or self.status == "no_fit":
            return []
        sources = {relation.source for relation in self.model.relations}
        groups = {
            "Unused": [name for name in self.unused if name not in sources],
            "Acts only through relations": [name for name in self.unused if name in sources],
        }
        lines = [
            f"{kind}: {some_of([*map(quote, names)])}" for kind, names in groups.items() if names
        ]
        rarest = sorted(self.decides.items(), key=lambda item: item[1])
        counts = some_of([f"{quote(name)} {count:,}" for name, count in rarest], 15)
        lines.append(f"Rows decided: {counts}")
        if self.determined:
            lines.append("Determined: the search leaves no other tree standing.")
        lines += _listing("Not determined:", self.alternatives)
        lines += _listing("Relations:", tuple(map(str, self.model.relations)), 50)
        return lines + _listing("The log cannot tell:", self.open_questions)


class NotWrittenError(TaemsError):
    """The search ended, but a file could not be written. `result` is what it found."""

    result: LearnResult


@contextmanager
def keeping(result: LearnResult) -> Iterator[None]:
    """Write a file without losing a long search to a full disk."""
    try:
        yield
    except TaemsError as cause:
        error = NotWrittenError(str(cause))
        error.result = result
        raise error from cause


def _listing(heading: str, entries: tuple[str, ...], most: int = _SHOWN) -> list[str]:
    more = [f"and {len(entries) - most:,} more; --json lists them"] if len(entries) > most else []
    return [heading, *(f"  {entry}" for entry in [*entries[:most], *more])] if entries else []

"""What `suggest` returns."""

import textwrap
from dataclasses import dataclass
from typing import Any

from taems.errors import count_of
from taems.plan import Plan
from taems.text import printable

_SHOWN = 3


@dataclass(frozen=True, kw_only=True)
class Episode:
    """An episode worth running `repeats` times, with the open points that it bears on."""

    methods: tuple[str, ...]
    repeats: int
    settles: tuple[str, ...]
    plan: Plan
    file: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return its part of what `--json` prints."""
        return {
            "methods": list(self.methods),
            "repeats": self.repeats,
            "settles": list(self.settles),
            "plan": {"taems_plan": 1, **self.plan.model_dump(mode="json", exclude_defaults=True)},
            "file": self.file,
        }


@dataclass(frozen=True, kw_only=True, repr=False)
class Suggestion:
    """The episodes to run next, and the questions that they are meant to answer."""

    episodes: tuple[Episode, ...]
    alternatives: tuple[str, ...]
    open_questions: tuple[str, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "episodes": [episode.to_dict() for episode in self.episodes],
            "alternatives": list(self.alternatives),
            "open_questions": list(self.open_questions),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        lines = list(self.open_questions)
        if self.alternatives:
            points = count_of(len(self.alternatives), "point")
            lines.insert(0, f"The log leaves the structure open on {points}.")
        if self.episodes:
            lines += ["", "Run next:"]
        elif not (lines or self.notes):
            lines.append("The log leaves nothing open: no further episode is needed.")
        for number, episode in enumerate(self.episodes, 1):
            times = "Once" if episode.repeats == 1 else f"{episode.repeats} times"
            text = f"{number}. {times}, in this order: {', '.join(map(printable, episode.methods))}"
            lines += textwrap.wrap(text, 100, subsequent_indent="   ", break_on_hyphens=False)
            lines += [f"   Tests: {printable(point)}" for point in episode.settles[:_SHOWN]]
            if rest := episode.settles[_SHOWN:]:
                lines.append(f"   and {count_of(len(rest), 'more point')}")
            if episode.file:
                lines.append(f"   Plan: {printable(episode.file)}")
        return "\n".join([*lines, *self.notes]).lstrip()

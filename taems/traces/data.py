"""Episodes as arrays, whichever layout or file they came from."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from taems.arrays import Flags, Floats, Ints
from taems.errors import TaemsError, did_you_mean

if TYPE_CHECKING:
    import polars as pl

Layout = Literal["events", "table"]

# What each array holds where a method did not run.
ABSENT: dict[str, Any] = {
    "quality": 0.0,
    "start": np.nan,
    "finish": np.nan,
    "cost": np.nan,
    "agent": np.int32(-1),
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Traces:
    """Logged episodes. Two-dimensional arrays have a row per method and a column per episode.

    Attributes
    ----------
    quality
        0 where the method did not run; NaN where the log holds text or an infinity.
    total
        Each episode's overall quality; NaN where the log has no usable one.
    ran
        Whether the method ran: it has an event, or its cell is not blank.
    start, finish, cost
        NaN where the method did not run or the log does not say; None if it never does.
    agent
        An index into `agents`, or -1; None if the log has no agents.
    labels
        What to call each episode in a message: its id, or its line in the file.
    label_kind
        The word that goes before a label, such as `episode` or `line`.
    source
        What to call the traces in a message.
    notes
        What the reader skipped or assumed, in sentences for the user.
    bad_cells
        What stood in the first cells that hold no finite number, by method (None for the total)
        and label.
    text_columns
        The columns of a table that are no methods because they hold text, each with an example.
    """

    methods: tuple[str, ...]
    quality: Floats
    total: Floats
    ran: Flags
    labels: NDArray[Any]
    layout: Layout = "table"
    target: str = "quality"
    start: Floats | None = None
    finish: Floats | None = None
    cost: Floats | None = None
    agent: NDArray[np.int32] | None = None
    agents: tuple[str, ...] = ()
    label_kind: str = "episode"
    source: str = "the traces"
    notes: tuple[str, ...] = field(default=())
    bad_cells: Mapping[tuple[str | None, Any], str] = field(default_factory=dict)
    text_columns: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.total)

    def __repr__(self) -> str:
        return f"<Traces: {len(self):,} episodes of {len(self.methods):,} methods, {self.layout}>"

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.methods)}

    def rows_of(self, methods: Iterable[str]) -> Ints:
        """Return where these methods stand in the arrays; an unknown one is an error."""
        try:
            return np.array([self._places[name] for name in methods], np.int64)
        except KeyError as error:
            name, kind = error.args[0], "column of numbers" if self.layout == "table" else "method"
            hint = did_you_mean(name, self.methods)
            if name in self.text_columns:
                hint = f": that column holds text such as {self.text_columns[name]!r}"
            raise TaemsError(f"{self.source}: there is no {kind} named {name!r}{hint}") from None

    def with_methods(self, methods: Iterable[str]) -> Self:
        """Return the traces of these methods alone, in this order."""
        names = tuple(methods)
        if names == self.methods:
            return self
        return dataclasses.replace(self, methods=names, **self._cut(self.rows_of(names)))

    def take(self, episodes: Ints | Flags | slice) -> Self:
        """Return some of the episodes."""
        arrays = self._cut((slice(None), episodes))
        return dataclasses.replace(
            self, total=self.total[episodes], labels=self.labels[episodes], **arrays
        )

    def why_set_aside(self, episode: int, methods: Iterable[str] | None = None) -> str | None:
        """Say what makes the episode at this position unusable for these methods, if anything."""
        label = self.labels[episode : episode + 1].tolist()[0]
        names = self.methods if methods is None else tuple(methods)
        if np.isnan(self.total[episode]):
            column, text = self.target, self.bad_cells.get((None, label))
        elif (unknown := np.isnan(self.quality[self.rows_of(names), episode])).any():
            column = names[unknown.argmax()]
            text = self.bad_cells.get((column, label))
        else:
            return None
        return f"{column!r} is {text!r}" if text else f"{column!r} has no number"

    def to_frame(self, layout: Layout | None = None) -> "pl.DataFrame":
        """Return a Polars frame, by default in the layout that the traces came in."""
        from taems.traces.frames import traces_frame

        return traces_frame(self, layout or self.layout)

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """The two-dimensional arrays that these traces have, by attribute name."""
        return {name: a for name in ("ran", *ABSENT) if (a := getattr(self, name)) is not None}

    def _cut(self, index: Any) -> dict[str, Any]:
        return {name: np.ascontiguousarray(a[index]) for name, a in self.arrays.items()}

"""Several logs as one. Episode ids belong to their file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from taems.errors import TaemsError, some_of
from taems.traces.data import ABSENT, Traces
from taems.traces.limits import check_cells


def combine(parts: Sequence[Traces]) -> Traces:
    """Return the episodes of all parts in order, with the methods and agents of any."""
    first = parts[0]
    if len(parts) == 1:
        return first
    for part in parts:
        if part.layout != first.layout:
            raise TaemsError(
                f"{first.source} has the {first.layout} layout, but {part.source} has the "
                f"{part.layout} layout; read them apart"
            )
    methods = tuple(dict.fromkeys(name for part in parts for name in part.methods))
    agents = tuple(dict.fromkeys(name for part in parts for name in part.agents))
    source = some_of([part.source for part in parts], 3)
    check_cells(source, sum(map(len, parts)), len(methods), entries=sum(p.ran.size for p in parts))
    same_kind = len({part.label_kind for part in parts}) == 1
    same_source = len({part.source for part in parts}) < len(parts)
    labels = []
    bad_cells: dict[tuple[str | None, Any], str] = {}
    for number, part in enumerate(parts, 1):
        before = "" if same_kind or part.label_kind == "episode" else f"on {part.label_kind} "
        after = f" of input {number}" if same_source else f" of {part.source}"
        labels.append(before + part.labels.astype(np.dtypes.StringDType()) + after)
        bad_cells |= {(m, f"{before}{at}{after}"): t for (m, at), t in part.bad_cells.items()}
    return Traces(
        methods=methods,
        agents=agents,
        total=np.concatenate([part.total for part in parts]),
        labels=np.concatenate(labels),
        label_kind=first.label_kind if same_kind else "episode",
        layout=first.layout,
        target=first.target,
        source=source,
        notes=tuple(note for part in parts for note in (*part.notes, *_lacks(part, methods))),
        bad_cells=bad_cells,
        text_columns={n: t for p in parts for n, t in p.text_columns.items() if n not in methods},
        **_arrays(parts, methods, agents),
    )


def _arrays(
    parts: Sequence[Traces], methods: Sequence[str], agents: Sequence[str]
) -> dict[str, Any]:
    shape = len(methods), sum(map(len, parts))
    names = {name for part in parts for name in part.arrays}
    arrays = {name: np.full(shape, ABSENT.get(name, False)) for name in names}
    rows = {name: row for row, name in enumerate(methods)}
    numbers = {name: number for number, name in enumerate(agents)}
    offset = 0
    for part in parts:
        episodes = slice(offset, offset + len(part))
        renumbered = np.array([*(numbers[agent] for agent in part.agents), -1])
        for name, array in part.arrays.items():
            values = renumbered[array] if name == "agent" else array
            arrays[name][[rows[method] for method in part.methods], episodes] = values
        for name in (part.text_columns.keys() & rows.keys()) - set(part.methods):
            arrays["quality"][rows[name], episodes] = np.nan
            arrays["ran"][rows[name], episodes] = True
        offset += len(part)
    return arrays


def _lacks(part: Traces, methods: Sequence[str]) -> list[str]:
    present = {*part.methods, *part.text_columns}
    lacking = [repr(name) for name in methods if name not in present]
    if part.layout == "events" or not lacking:
        return []
    return [f"{part.source}: there is no column for {some_of(lacking)}, so they did not run there"]

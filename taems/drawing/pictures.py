"""Showing a model or plan: as text, in a picture file, in a web page or in a notebook."""

import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from taems.drawing import phrases
from taems.drawing.dot import Graph
from taems.drawing.gantt import plan_graph
from taems.drawing.outline import outline
from taems.drawing.rendering import render_png, render_svg
from taems.drawing.structure import model_graph
from taems.errors import TaemsError, did_you_mean
from taems.files import FilePath, atomic_writer, check_output
from taems.formats.loading import load
from taems.model import Model
from taems.plan import Plan

Marks = Mapping[str, str]

_FORMATS: dict[str, Callable[[Graph], bytes]] = {
    ".svg": render_svg,
    ".png": render_png,
    ".dot": lambda graph: graph.to_dot().encode(),
}
_NOTEBOOK_PARTS = 2000  # a larger picture would slow the notebook down


@dataclass(frozen=True, repr=False)
class Shown:
    """A model or plan, and the picture file that was written of it, if any."""

    subject: Model | Plan
    output: Path | None = None
    marks: Marks | None = None

    def __repr__(self) -> str:
        if self.output:
            return f"Drew {phrases.headline(self.subject)} in {self.output}"
        return outline(self.subject)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return notebook_view(self.subject, marks=self.marks)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "kind": "model" if isinstance(self.subject, Model) else "plan",
            "output": self.output and str(self.output),
            "text": outline(self.subject),
        }


def show(
    source: Model | Plan | FilePath, output: FilePath | None = None, *, marks: Marks | None = None
) -> Shown:
    """Show a model as a tree, or a plan as a timetable and Gantt chart.

    Parameters
    ----------
    output
        A picture to write: `.svg`, `.png` or `.dot`.
    marks
        Nodes of a model to highlight in the picture, each with a short note, which may be empty.
    """
    subject = source if isinstance(source, Model | Plan) else load(source)
    if output is None:
        return Shown(subject, marks=marks)
    extension = Path(output).suffix.lower()
    if extension not in _FORMATS:
        raise TaemsError(f"{output}: a picture's name must end in one of {', '.join(_FORMATS)}")
    check_output(output, source)
    content = _FORMATS[extension](_graph(subject, marks))
    with atomic_writer(output) as file:
        file.write(content)
    return Shown(subject, Path(output), marks)


def to_svg(subject: Model | Plan, *, marks: Marks | None = None) -> str:
    """Return the picture as an `<svg>` element, ready to stand in an HTML page."""
    document = render_svg(_graph(subject, marks)).decode()
    return document[document.index("<svg") :]


def notebook_view(
    subject: Model | Plan | None, *, caption: str | None = None, marks: Marks | None = None
) -> dict[str, str]:
    """Return what Jupyter displays, by MIME type: the picture, below the caption if given."""
    if subject is None or _parts(subject) > _NOTEBOOK_PARTS:
        return {"text/plain": caption or repr(subject)}
    picture = to_svg(subject, marks=marks)
    if caption is None:
        return {"text/plain": outline(subject), "image/svg+xml": picture}
    return {"text/plain": caption, "text/html": f"<pre>{html.escape(caption)}</pre>{picture}"}


def _parts(subject: Model | Plan) -> int:
    if isinstance(subject, Model):
        return len(subject.nodes) + len(subject.relations)
    return sum(map(len, subject.agents.values())) + len(subject.commitments)


def _graph(subject: Model | Plan, marks: Marks | None) -> Graph:
    if isinstance(subject, Plan):
        if marks:
            raise TaemsError("only the nodes of a model can be marked")
        return plan_graph(subject)
    for name in marks or ():
        if name not in subject.index:
            raise TaemsError(
                f"there is no node {name!r} to mark{did_you_mean(name, subject.nodes)}"
            )
    return model_graph(subject, marks or {})

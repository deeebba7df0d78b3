"""Filling the report's template, and writing the page."""

import os
import shlex
from pathlib import Path

import jinja2
from markupsafe import Markup

from learners.result import LearnResult
from learners.suggestion.result import Suggestion
from learners.suggestion.suggesting import suggest
from taems.drawing import phrases
from taems.drawing.looks import agent_colours
from taems.drawing.pictures import to_svg
from taems.errors import TaemsError, count_of, some_of
from taems.expression import quote
from taems.files import FilePath, check_output, write_text
from taems.text import printable
from taems_cli.report.charts import fit_charts
from taems_cli.report.listings import set_aside_rows, worst_rows


def write_report(result: LearnResult, output: FilePath) -> None:
    """Write one self-contained HTML page on what was learned."""
    write_text(output, _render(result))


def check_report_path(path: FilePath, *inputs: object, model: FilePath | None) -> None:
    """Refuse a path that cannot be written, or that names another file of the same run."""
    listed = (source if isinstance(source, list | tuple) else [source] for source in inputs)
    check_output(path, *(source for sources in listed for source in sources))
    if model is not None and os.path.realpath(path) == os.path.realpath(model):
        raise TaemsError(f"{path}: the model goes to this file; choose another for the report")
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise TaemsError(f"{path}: a report's name must end in .html")


def _render(result: LearnResult) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("taems_cli.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_harmless,
    )
    pages.filters |= {
        "count_of": count_of,
        "some_of": some_of,
        "breakable": _breakable,
        "quote": quote,
        "shell": shlex.quote,
        "strength": phrases.strength,
        "thousands": "{:,}".format,
    }
    model, marks = result.model, _marks(result)
    named = model and any(method.agent for method in model.methods.values())
    return pages.get_template("page.html").render(
        result=result,
        model=model,
        traces=result.traces,
        picture=model and Markup(to_svg(model, marks=marks)),
        marks=marks,
        agents=agent_colours(sorted(model.agents)) if model and named else {},
        charts=fit_charts(result),
        worst=worst_rows(result),
        set_aside=set_aside_rows(result),
        suggestion=_suggestion(result),
    )


def _harmless(value: object) -> object:
    plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value)) if plain_text else value


def _breakable(expression: str) -> Markup:
    """Let a line end after a comma, sooner than inside a name."""
    return Markup(",<wbr>").join(printable(expression).split(","))


def _marks(result: LearnResult) -> dict[str, str]:
    """Give each undetermined node the numbers of the open points that concern it."""
    points: dict[str, list[int]] = {}
    for number, text in enumerate(result.alternatives, 1):
        for node in result.undetermined.get(text, ()):
            points.setdefault(node, []).append(number)
    drawn = result.model.index if result.model else {}
    return {node: f"point {some_of(found, 3)}" for node, found in points.items() if node in drawn}


def _suggestion(result: LearnResult) -> Suggestion | None:
    """Look for episodes to run, unless nothing is open or the model is not worth testing."""
    trusted = result.status != "no_fit" and result.stopped == "finished"
    if result.model and trusted and (result.undetermined or result.open_questions):
        return suggest(result.model, result.traces)
    return None

"""Filling the report's template, and writing the page."""

import os
from pathlib import Path

import jinja2
from markupsafe import Markup

from learners.result import LearnResult
from learners.suggestion.result import Suggestion
from learners.suggestion.suggesting import suggest
from taems.drawing import phrases
from taems.drawing.looks import agent_colours
from taems.drawing.outline import outline
from taems.drawing.pictures import to_svg
from taems.errors import TaemsError, count_of, some_of
from taems.expression import quote
from taems.files import FilePath, check_output, write_text
from taems.model import Model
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
        "quote": quote,
        "strength": phrases.strength,
        "thousands": "{:,}".format,
    }
    model = result.model
    return pages.get_template("page.html").render(
        result=result,
        model=model,
        traces=result.traces,
        picture=model and _picture(model, result),
        agents=agent_colours(sorted(model.agents)) if model and result.traces.agents else {},
        charts=fit_charts(result),
        worst=worst_rows(result),
        set_aside=set_aside_rows(result),
        suggestion=_suggestion(result),
    )


def _harmless(value: object) -> object:
    plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value)) if plain_text else value


def _picture(model: Model, result: LearnResult) -> Markup:
    """Draw the model; each mark gives the numbers of the open points that concern the node."""
    points: dict[str, list[int]] = {}
    for number, text in enumerate(result.alternatives, 1):
        for node in result.undetermined.get(text, ()):
            points.setdefault(node, []).append(number)
    marks = {n: f"open: {some_of(found, 3)}" for n, found in points.items() if n in model.index}
    try:
        return Markup(to_svg(model, marks=marks))
    except TaemsError as error:
        return Markup("<p>{}</p><pre>{}</pre>").format(error, outline(model))


def _suggestion(result: LearnResult) -> Suggestion | None:
    """Look for episodes to run, unless nothing is open or the model is not worth testing."""
    trusted = result.status != "no_fit" and result.stopped == "finished"
    if result.model and trusted and (result.undetermined or result.open_questions):
        return suggest(result.model, result.traces)
    return None

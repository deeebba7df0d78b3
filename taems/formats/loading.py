"""Models and plans in files: the format is told by content on reading, by extension on writing."""

import json
import os
import re
from importlib import resources
from pathlib import Path

from taems.collector import collection_paused
from taems.errors import TaemsError, did_you_mean
from taems.files import FilePath, file_errors, write_text
from taems.formats.limits import MAX_FILE_BYTES
from taems.formats.yaml_files import from_yaml, to_yaml
from taems.model import Model
from taems.plan import Plan

ModelSource = Model | FilePath
PlanSource = Plan | FilePath

_STARTS_LIKE_TTAEMS = re.compile(r"(?:\s+|[%#][^\r\n]*)*+[(;]")


@collection_paused()
def load(path: FilePath) -> Model | Plan:
    """Read a model or a plan from a file, or an example model by its name, such as `p5`."""
    if not isinstance(path, str | os.PathLike):
        raise TaemsError(f"expected a model, a plan or a file's path, not {type(path).__name__}")
    text = _read_text(path)
    if not _STARTS_LIKE_TTAEMS.match(text):
        return from_yaml(text, os.fspath(path))
    from taems.formats.ttaems.reader import from_ttaems

    return from_ttaems(text, os.fspath(path))


def load_model(source: ModelSource | Plan) -> Model:
    """Return the model in a file, the example of that name, or the model itself."""
    content = source if isinstance(source, Model | Plan) else load(source)
    if not isinstance(content, Model):
        raise TaemsError(f"{source_name(source)}: this is a plan, but a model is needed")
    return content


def load_plan(source: PlanSource | Model) -> Plan:
    """Return the plan in a file, or the plan itself."""
    content = source if isinstance(source, Model | Plan) else load(source)
    if not isinstance(content, Plan):
        raise TaemsError(f"{source_name(source)}: this is a model, but a plan is needed")
    return content


@collection_paused()
def save(
    content: Model | Plan, path: FilePath, *, approximate: bool = False, source: str | None = None
) -> tuple[str, ...]:
    """Write a model or a plan atomically, and return what had to be approximated.

    Parameters
    ----------
    approximate
        Write the nearest thing to what TTAEMS cannot say, instead of refusing it.
    source
        What a refusal calls the content.
    """
    if format_of(path) == "yaml":
        write_text(path, to_yaml(content))
        return ()
    if isinstance(content, Plan):
        raise TaemsError(f"{path}: a plan can be written only as YAML")
    from taems.formats.ttaems.writer import to_ttaems

    export = to_ttaems(content, approximate=approximate, source=source or os.fspath(path))
    write_text(path, export.text)
    return export.approximations


def format_of(path: FilePath) -> str:
    """Return `ttaems` or `yaml`, or refuse an extension that promises something else."""
    extension = Path(path).suffix.lower()
    if extension in (".ctaems", ".ptaems", ".json", ".xml", ".csv") or os.fspath(path) == "-":
        raise TaemsError(f"{path}: cannot write this format; name a .yaml or .ttaems file")
    return "ttaems" if extension in (".ttaems", ".taems") else "yaml"


def source_name(source: ModelSource | PlanSource) -> str:
    """Return what a message calls a model or plan: its file, if it came from one."""
    if isinstance(source, Model | Plan):
        return f"the {type(source).__name__.lower()}"
    return os.fspath(source)


def example_names() -> list[str]:
    """Return the names of the models that come with the package."""
    files = (file.name for file in resources.files("configs").iterdir())
    return sorted(name.removesuffix(".yaml") for name in files if name.endswith(".yaml"))


def _read_text(path: FilePath) -> str:
    name = os.fspath(path)
    if not os.path.isfile(name) and name in example_names():
        return resources.files("configs").joinpath(f"{name}.yaml").read_text("utf-8")
    if not os.path.exists(name):
        raise TaemsError(f"{name}: there is no such file{_hint(name)}")
    with file_errors(path, "read"), open(path, "rb") as file:
        data = b""
        while len(data) <= MAX_FILE_BYTES and (more := file.read(len(data) + 2**16)):
            data += more
    if len(data) > MAX_FILE_BYTES:
        raise TaemsError(f"{name}: over the limit of {MAX_FILE_BYTES >> 20} MB for a model or plan")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TaemsError(
            f"{name}, line {line}: this is not Unicode text; save it as UTF-8"
        ) from None


def _hint(name: str) -> str:
    examples = example_names()
    if Path(name).name != name:
        return ""
    listed = "" if "." in name else f"; the examples are {', '.join(examples)}"
    return did_you_mean(Path(name).stem, examples) or listed

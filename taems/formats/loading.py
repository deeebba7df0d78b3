"""Models and plans in files: the format is told by content on reading, by extension on writing."""

import json
import os
from importlib import resources
from pathlib import Path

from taems.errors import TaemsError, did_you_mean
from taems.files import FilePath, file_errors, write_text
from taems.formats.limits import MAX_FILE_BYTES
from taems.formats.yaml_files import from_yaml, to_yaml
from taems.model import Model
from taems.plan import Plan

ModelSource = Model | FilePath
PlanSource = Plan | FilePath


def load(path: FilePath) -> Model | Plan:
    """Read a model or a plan from a file, or an example model by its name, such as `p5`."""
    return from_yaml(_read_text(path), os.fspath(path))


def load_model(source: ModelSource) -> Model:
    """Return the model in a file, the example of that name, or the model itself."""
    content = source if isinstance(source, Model | Plan) else load(source)
    if not isinstance(content, Model):
        raise TaemsError(f"{source_name(source)}: this is a plan, but a model is needed")
    return content


def load_plan(source: PlanSource) -> Plan:
    """Return the plan in a file, or the plan itself."""
    content = source if isinstance(source, Model | Plan) else load(source)
    if not isinstance(content, Plan):
        raise TaemsError(f"{source_name(source)}: this is a model, but a plan is needed")
    return content


def save(content: Model | Plan, path: FilePath) -> None:
    """Write a model or a plan, atomically."""
    write_text(path, to_yaml(content))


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
        data = file.read(MAX_FILE_BYTES + 1)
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

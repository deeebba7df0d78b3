import json
from importlib import resources

import jsonschema
import pytest
import yaml

from taems.formats.loading import example_names, load
from taems.formats.schemas import schema
from taems.formats.yaml_files import from_yaml, to_yaml
from tests.support.any_model import any_model

HAND_TYPED = """
root: [1, no]
tasks:
  no: {qaf: sum, subtasks: [2, 2.5, null], deadline: ~}
methods:
  1: {agent: [7, on], quality: [[1, .5], [2, .5]], duration: {gamma: [2, 1]}}
  2:
  2.5: {agent: 3, outcomes: [{probability: 1, name: off}]}
  null: {}
relations:
"""
PLAN = "agents: {1: [{method: no}, {method: 2, start: 1.5, after: [no]}]}\ncommitments:"


def accepts(kind, text):
    return jsonschema.Draft202012Validator(schema(kind)).is_valid(yaml.load(text, yaml.CSafeLoader))


@pytest.mark.parametrize("kind", ["model", "plan"])
def test_the_shipped_schema_is_current(kind, cli):
    shipped = resources.files("taems.formats").joinpath(f"{kind}.schema.json").read_text()
    advice = f"run: taems schema {kind} -o taems/formats/{kind}.schema.json"
    assert cli("schema", kind).json == json.loads(shipped), advice
    jsonschema.Draft202012Validator.check_schema(json.loads(shipped))


@pytest.mark.parametrize(("kind", "text"), [("model", HAND_TYPED), ("plan", PLAN)])
def test_it_accepts_what_the_reader_accepts(kind, text):
    assert type(from_yaml(text)).__name__.lower() == kind
    assert accepts(kind, text)


def test_it_accepts_what_we_write():
    models = [*map(load, example_names()), *map(any_model, range(10))]
    assert all(accepts("model", to_yaml(model)) for model in models)


@pytest.mark.parametrize(
    ("old", "new"), [("sum", "summ"), ("deadline", "dedline"), ("~", "-1"), ("[2, .5]", "[2, 5]")]
)
def test_it_refuses_typing_errors(old, new):
    assert not accepts("model", HAND_TYPED.replace(old, new))


def test_the_command_writes_a_file_or_refuses_another_kind(cli, tmp_path):
    assert cli("schema", "-o", "s.json").status == 0
    assert json.loads((tmp_path / "s.json").read_text()) == schema()
    refused = cli("schema", "traces")
    assert (refused.status, "choose model or plan" in refused.err) == (2, True)

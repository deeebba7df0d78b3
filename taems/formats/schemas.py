"""The JSON Schemas of the model and plan files, for editors that complete and check YAML."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from taems.errors import TaemsError
from taems.files import FilePath, write_text
from taems.frozen import FrozenDict
from taems.model import Model
from taems.plan import Plan

_DOCUMENTS: dict[str, type[Model | Plan]] = {"model": Model, "plan": Plan}


class Schema(FrozenDict[Any]):
    """A JSON Schema: a dict that prints as JSON."""

    def __str__(self) -> str:
        return json.dumps(self, indent=2)

    def to_dict(self) -> dict[str, Any]:
        """Return it as a plain dict."""
        return dict(self)


class _AsTyped(GenerateJsonSchema):
    """Describes files as people type them, where whatever is optional may be left blank."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return {"anyOf": [self.generate_inner(schema["schema"]), {"type": "null"}]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        return described if "required" in described else described | {"type": ["object", "null"]}


def schema(kind: str = "model", *, output: FilePath | None = None) -> Schema:
    """Return the JSON Schema of a `model` or a `plan` file, and write it to `output` if given."""
    if kind not in _DOCUMENTS:
        raise TaemsError(f"there is no schema of {kind!r}; choose model or plan")
    described = _DOCUMENTS[kind].model_json_schema(schema_generator=_AsTyped)
    result = Schema({"$schema": _AsTyped.schema_dialect} | described)
    if output is not None:
        write_text(output, f"{result}\n")
    return result

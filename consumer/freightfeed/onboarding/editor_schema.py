"""The JSON Schema of a mapping file, for editors.

The Pydantic models describe a mapping after inheritance, with every scalar as text. An editor sees
a single file, and reads some scalars as numbers, booleans or nulls. So the schema is widened here.
"""

from typing import Any

from freightfeed.mapping.inheritance import INHERITED
from freightfeed.mapping.model import Definition
from freightfeed.record.invoice import INVOICE

Schema = dict[str, Any]

_SOURCE = {"$ref": "#/$defs/Source"}
_SOURCE_FORM = {"$ref": "#/$defs/SourceForm"}
_TEXT = ["string", "number", "boolean", "null"]
_SPELLINGS = {
    "boolean": "^([01YyNnTtFf]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|[Tt]rue|[Ff]alse)$",
    "integer": r"^[+-]?[0-9]+$",
    "number": r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$",
}


def mapping_schema() -> Schema:
    schema = _as_written(Definition.model_json_schema())
    definitions = schema["$defs"]
    definitions["SourceForm"] = {
        "anyOf": [{"type": _TEXT}, {"type": "array", "items": _SOURCE_FORM, "minItems": 1}, _SOURCE]
    }
    for name in INVOICE.groups:
        for choice in schema["properties"][name]["anyOf"]:
            if "items" in choice:
                choice["items"] = {"anyOf": [choice["items"], {"const": INHERITED}]}
    # A file that extends another may leave out required keys, even within `line_items`.
    whole_lines = {"required": definitions["LineItems"].pop("required")}
    schema["properties"]["line_items"]["items"] = whole_lines
    alone = {"required": schema.pop("required"), "properties": {"line_items": whole_lines}}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **schema,
        "title": "freightfeed mapping",
        "if": {"not": {"anyOf": [{"required": ["extends"]}, {"required": ["formats"]}]}},
        "then": alone,
    }


def _as_written(schema: Schema) -> Schema:
    """Widen a model's schema, so that it accepts the types that an editor gives to scalars."""
    schema = {key: value for key, value in schema.items() if key != "title"}
    if _SOURCE in schema.get("anyOf", ()):
        # Pydantic's schema does not say that each fallback in a list is itself a source.
        return {"allOf": [_SOURCE_FORM]} | {k: v for k, v in schema.items() if k != "anyOf"}
    if names := schema.pop("propertyNames", {}).get("enum"):
        # Editors complete the keys under `properties` only.
        schema["properties"] = dict.fromkeys(names, schema["additionalProperties"])
        schema["additionalProperties"] = False
    if "$defs" in schema:
        schema["$defs"] = {name: _as_written(inner) for name, inner in schema["$defs"].items()}
    if "properties" in schema:
        schema["properties"] = {k: _removable(v) for k, v in schema["properties"].items()}
    if isinstance(schema.get("additionalProperties"), dict):
        schema["additionalProperties"] = _removable(schema["additionalProperties"])
    if "items" in schema:
        schema["items"] = _as_written(schema["items"])
    if "anyOf" in schema:
        schema["anyOf"] = [_as_written(choice) for choice in schema["anyOf"]]
    kind = schema.get("type")
    if kind in _SPELLINGS:
        schema |= {"type": [kind, "string"], "pattern": _SPELLINGS[kind]}
    elif kind == "string" and "enum" not in schema:
        schema["type"] = _TEXT
    return schema


def _removable(schema: Schema) -> Schema:
    """The schema with null allowed too, since a mapping uses null to remove an inherited value."""
    schema = _as_written(schema)
    if "allOf" in schema or schema.get("type") == _TEXT:
        return schema
    notes = {key: schema.pop(key) for key in ("description", "default") if key in schema}
    choices = [choice for choice in schema.get("anyOf", [schema]) if choice != {"type": "null"}]
    return notes | {"anyOf": [*choices, {"type": "null"}]}

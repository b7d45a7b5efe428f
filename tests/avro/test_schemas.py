import copy

import pytest

from freightfeed.avro.schemas import SCHEMA_OF_TOPIC, load_schema, released_schemas
from tests.harness.schema_registry import misreadings

CURRENT = {schema["name"]: schema for schema in map(load_schema, SCHEMA_OF_TOPIC.values())}


def both_ways(one, other):
    return misreadings(one, other) + misreadings(other, one)


def field(schema, name):
    return next(field for field in schema["fields"] if field["name"] == name)


def undocumented(node):
    if isinstance(node, list):
        return [name for item in node for name in undocumented(item)]
    if not isinstance(node, dict):
        return []
    own = [node["name"]] if "name" in node and not node.get("doc", "").strip() else []
    return own + undocumented(list(node.values()))


@pytest.mark.parametrize("released", released_schemas(), ids=lambda schema: schema["name"])
def test_each_schema_is_compatible_both_ways_with_each_released_one(released):
    assert both_ways(CURRENT[released["name"]], released) == []


def test_each_schema_has_a_released_copy():
    assert {schema["name"] for schema in released_schemas()} == CURRENT.keys()


BREAKING = {
    "scale": lambda s: field(s, "total_amount")["type"][1].update(scale=2),
    "precision": lambda s: field(s, "total_amount")["type"][1].update(precision=20),
    "nested scale": lambda s: field(field(s, "line_items")["type"]["items"], "amount")["type"][
        1
    ].update(scale=4),
    "time unit": lambda s: field(s, "ingested_at")["type"].update(logicalType="timestamp-millis"),
    "logical type dropped": lambda s: field(s, "bill_date").update(type=["null", "int"]),
    "type": lambda s: field(s, "weight_lbs").update(type=["null", "string"]),
    "made optional": lambda s: field(s, "carrier").update(type=["null", "string"]),
    "added without default": lambda s: s["fields"].append({"name": "x", "type": "string"}),
    "removed without default": lambda s: s["fields"].remove(field(s, "record_id")),
    "record renamed": lambda s: s.update(name="Bill"),
}


@pytest.mark.parametrize("change", BREAKING)
def test_the_check_fails_on_an_incompatible_change(change):
    changed = copy.deepcopy(CURRENT["Invoice"])
    BREAKING[change](changed)
    assert both_ways(changed, CURRENT["Invoice"])


def test_the_check_allows_a_new_field_with_a_default():
    changed = copy.deepcopy(CURRENT["Invoice"])
    changed["fields"].append({"name": "x", "type": ["null", "string"], "default": None})
    assert both_ways(changed, CURRENT["Invoice"]) == []


@pytest.mark.parametrize("name", CURRENT)
def test_every_record_and_field_has_a_doc(name):
    assert undocumented(CURRENT[name]) == []

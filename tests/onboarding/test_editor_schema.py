import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from freightfeed.errors import ConfigError
from freightfeed.mapping.registry import load_mapping
from freightfeed.onboarding.editor_schema import mapping_schema

ROOT = Path(__file__).parents[2]
VALIDATOR = Draft7Validator(mapping_schema())
BASE = "record: I\nfields: {invoice_id: A, bill_date: B, total_amount: C}\n"


def test_the_published_schema_is_the_models():
    Draft7Validator.check_schema(mapping_schema())
    published = json.loads((ROOT / "schemas" / "mapping.schema.json").read_text())
    assert published == mapping_schema(), "python -m tests.references"


@pytest.mark.parametrize("file", sorted(ROOT.glob("registry/*/*.yaml")), ids=lambda file: file.name)
def test_every_mapping_in_the_registry_is_valid(file):
    VALIDATOR.validate(yaml.safe_load(file.read_bytes()))


def verdicts(tmp_path, text):
    """The loader's, and the schema's."""
    (tmp_path / "base.yaml").write_text(BASE + "line_items: {each: L, amount: A}")
    (tmp_path / "A.yaml").write_text(text)
    try:
        loads = bool(load_mapping(tmp_path / "A.yaml"))
    except ConfigError:
        loads = False
    return loads, VALIDATOR.is_valid(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    [
        "scac: ABCD",
        "record: [A, B]",
        "fields: {pro_number: [A, {path: [B, {value: 12}]}]}",
        "fields: {tax_amount: {add: [A, {path: B, optional: true}], default: 0, min: -1.5}}",
        "fields: {tax_amount: {path: A, implied_decimals: '2', optional: 'yes'}}",
        "fields: {origin_country: {value: NO}, currency: null}",
        "fields: {weight_lbs: {path: W, unit: {value: kg}}}",
        "negate_when: {path: T, is: 381, otherwise: [380, '', null]}",
        "lookups: {t: {1: 2, a: true, b: null, c: [3, d]}}\nskip_when: lookup('t', A)",
        "null_values: 0",
        "line_items: {code: C}",
        "line_items: null",
        "line_items: [{each: L, amount: A}]",
        "shipments: {each: S, pro_number: P}",
        "shape: {changes: {added: {action: hold, threshold: 0.5}}, ignore: null}",
    ],
)
def test_what_loads_is_valid(tmp_path, text):
    assert verdicts(tmp_path, f"extends: base\n{text}") == (True, True)


@pytest.mark.parametrize(
    "text",
    [
        "scac: ABCD",
        BASE + "colour: red",
        BASE + "line_items: {each: L}",
        BASE + "decimal_separator: ';'",
        "extends: base\nfields: {totl: A}",
        "extends: base\nfields: {pro_number: [A, {path: B, optinal: true}]}",
        "extends: base\nfields: {pro_number: {path: B, optional: perhaps}}",
        "extends: base\nline_items: [{each: L}]",
        "extends: base\nshape: {changes: {added: {acton: hold}}}",
    ],
)
def test_what_the_loader_refuses_is_invalid(tmp_path, text):
    assert verdicts(tmp_path, text) == (False, False)

from io import BytesIO

from fastavro import parse_schema, schemaless_writer
from hypothesis import given, settings
from hypothesis import strategies as st

from freightfeed.avro.columns import record_column
from freightfeed.avro.schemas import load_schema

FIELDS = [
    field
    for field in load_schema("invoice")["fields"]
    if field["name"] not in ("source", "ingested_at")
] + [{"name": "record_index", "type": "long"}]
VALUES = {
    "null": st.none(),
    "string": st.text(max_size=5)
    | st.integers(0, 9000).map("é".__mul__)
    | st.integers(60, 130).map("x".__mul__),
    "int": st.integers(-(2**31), 2**31 - 1),
    "long": st.integers(0, 2**62),
    "double": st.floats(allow_nan=False).filter(bool),
    "bytes": st.integers(-(10**18) + 1, 10**18 - 1),
}


def values_of(schema):
    if isinstance(schema, list):
        return st.one_of(*map(values_of, schema))
    if isinstance(schema, str):
        return VALUES[schema]
    if schema["type"] == "array":
        return st.lists(values_of(schema["items"]), max_size=2)
    if schema["type"] == "record":
        return st.fixed_dictionaries({f["name"]: values_of(f["type"]) for f in schema["fields"]})
    return values_of(schema["type"])


def with_decimal_bytes(record):
    def stored(name, value):
        if isinstance(value, list):
            return list(map(with_decimal_bytes, value))
        return value.to_bytes(8, signed=True) if "amount" in name and value is not None else value

    return {name: stored(name, value) for name, value in record.items()}


SCHEMA = {"type": "record", "name": "Invoice", "fields": FIELDS}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(values_of(SCHEMA), min_size=1, max_size=3))
def test_columns_give_the_bytes_that_fastavro_gives_record_by_record(records):
    records *= 2  # So that a lone record gives constant columns.
    for record, encoded in zip(records, record_column(FIELDS)(records), strict=True):
        whole = BytesIO()
        schemaless_writer(whole, parse_schema(SCHEMA), with_decimal_bytes(record))
        assert encoded == whole.getvalue()

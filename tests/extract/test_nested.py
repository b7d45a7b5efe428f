"""Elements that have the record's name and stand inside a record."""

import pytest

from tests.harness.extraction import flags, read

MAPPING = """
record: I
required: []
fields: {invoice_id: [N, "@n", ../N], total_amount: {path: [T, "@t"], default: "0"}}
references: {each: Replaces/I, type: {value: original_invoice}, number: N}"""


def batch(inside):
    return f"<B><I><N>1</N><T>5</T>{inside}</I><I><N>3</N><T>7</T></I></B>"


@pytest.mark.parametrize(
    "inside",
    [
        "<I><N>2</N><T>9</T></I>",
        "<More><x:I xmlns:x='urn:x' n='2' t='9'/></More>",
        "<I><N>2</N><T>unreadable</T></I>",
        "<I>0</I><I><I><N>2</N><T>9</T></I></I>",
    ],
)
def test_an_invoice_inside_a_record_is_flagged_on_that_record_alone(inside):
    outer, following = read(batch(inside), MAPPING).records
    assert (outer["invoice_id"], outer["total_amount"]) == ("1", 5)
    assert (flags(outer), outer["flags"][0]["raw"]) == (["record:ambiguous"], "2")
    assert flags(following) == []


@pytest.mark.parametrize(
    "inside",
    [
        "<I>2</I>",
        "<I><N>2</N></I>",
        "<I><T>9</T></I>",
        "<Replaces><I><N>2</N><T>9</T></I></Replaces>",
    ],
)
def test_a_mention_of_another_invoice_is_not_flagged(inside):
    assert read(batch(inside), MAPPING).column("flags") == [[], []]


def test_a_row_inside_a_row_is_flagged_but_the_rows_of_a_group_are_not():
    mapping = "record: I\ngroup_by: N\nrequired: []\nfields: {invoice_id: I/N, total_amount: I/T}"
    outer, following = read(batch("<I><N>2</N><T>9</T></I>"), mapping).records
    assert (flags(outer), flags(following)) == (["record:ambiguous"], [])

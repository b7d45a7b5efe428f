"""A mapping's open questions, and the values that wait for their answers."""

import pytest

from freightfeed.errors import ConfigError
from freightfeed.mapping.registry import load_mapping
from tests.harness.extraction import charges, flags, mapping_of, read

START = """record: I
required: []
fields: {invoice_id: N, total_amount: T}
line_items: {each: L, amount: .}
"""
XML = "<B><H>h</H><I><N>1</N><T>5</T><L>5</L></I><I><N>2</N><S/><T>6</T><L>6</L></I></B>"


def asking(keys):
    return f"{START}questions:\n  mine: {{ask: 'Is it so?', {keys}}}\n"


def test_every_amount_waits_and_has_the_question_as_its_hint():
    for record in read(XML, asking("affects: amounts")).records:
        assert (record["total_amount"], charges(record, "amount")) == (None, [(None,)])
        assert flags(record) == ["total_amount:ambiguous", "line_items[0].amount:ambiguous"]
        assert {flag["hint"] for flag in record["flags"]} == {"Is it so?"}


@pytest.mark.parametrize("field", ["purpose", "document_type", "document_key", "total_amount"])
def test_only_the_records_and_fields_concerned_wait_and_no_default_fills_them(field):
    first, second = read(XML, asking(f"affects: [{field}], when: S and ../H")).records
    assert (first[field] is None, flags(first)) == (False, [])
    assert (second[field], flags(second)) == (None, [f"{field}:ambiguous"])
    assert charges(second, "amount") == [(6,)]


def test_a_field_with_a_flag_of_its_own_keeps_its_code_and_text():
    record = read("<I><N>1</N><T>x</T><L>5</L></I>", asking("affects: total_amount")).only
    assert record["flags"] == [
        {"field": "total_amount", "code": "bad_number", "raw": "x", "hint": "Is it so?"}
    ]


def test_a_withheld_total_still_decides_the_sign_of_the_charges():
    mapping = asking("affects: total_amount") + "negate_when: T\nkeep_negative_credits: true"
    assert charges(read("<I><T>-5</T><L>-5</L></I>", mapping).only, "amount") == [(-5,)]


def test_deleting_the_last_question_may_leave_the_bare_key():
    assert read(XML, START + "questions:\n").column("total_amount") == [5, 6]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ("affects: totl", "questions.mine.affects"),
        ("affects: []", "questions.mine.affects"),
        ("affects: purpose, when: 'A['", "questions.mine.when: bad XPath"),
    ],
)
def test_a_wrong_question_is_an_error_at_its_line(keys, problem):
    with pytest.raises(ConfigError, match=f":6: {problem}"):
        mapping_of(asking(keys))


def test_questions_are_inherited_and_taken_away_one_by_one(tmp_path):
    (tmp_path / "BASE.yaml").write_text(asking("affects: purpose") + "  b: {ask: B, affects: scac}")
    (tmp_path / "OWN.yaml").write_text("extends: BASE\nquestions: {b: null}")
    [question] = load_mapping(tmp_path / "OWN.yaml").questions
    assert (question.file.endswith("BASE.yaml"), question.line, question.name) == (True, 6, "mine")

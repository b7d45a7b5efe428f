"""Comparing what `parse` prints with a case, which lists only the fields that matter to it."""

from decimal import Decimal

import pytest

_DECIMALS = ("amount", "amount_due", "quantity", "rate")


def assert_matches(actual, expected, ignored_flags=()):
    """`flags` is the whole set, and `flagged` a part. So are `references` and `parties`."""
    raised = [f"{flag['field']}:{flag['code']}" for flag in actual.get("flags", ())]
    for field, value in expected.items():
        if field == "flags":
            assert sorted(flag for flag in raised if flag not in ignored_flags) == sorted(value)
        elif field == "flagged":
            assert set(value) <= set(raised)
        elif field == "first_line":
            assert_matches(actual["line_items"][0], value)
        elif field == "source":
            assert_matches(actual[field], value)
        elif field in ("references", "parties"):
            for wanted in value:
                assert wanted in [{key: member[key] for key in wanted} for member in actual[field]]
        elif isinstance(value, list):
            for member, wanted in zip(actual[field], value, strict=True):
                assert_matches(member, wanted)
        elif field.endswith(_DECIMALS) and None not in (value, actual[field]):
            assert Decimal(actual[field]) == Decimal(value), field
        elif isinstance(value, float):
            assert actual[field] == pytest.approx(value), field
        else:
            assert actual[field] == value, field

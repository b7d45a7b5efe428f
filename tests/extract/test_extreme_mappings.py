"""Long and deeply nested mappings are read, or refused at load. None ends as an internal error."""

import json
from functools import reduce

import pytest

from freightfeed.errors import ConfigError
from tests.harness.extraction import read

XML = f"<I><N>1</N>{'<B>' * 30}{'</B>' * 30}</I>"


def invoice_id(source, **keys):
    mapping = {"record": "I", "required": [], "fields": {"invoice_id": source}} | keys
    return read(XML, json.dumps(mapping)).only["invoice_id"]


def absent(count):
    return [f"X{number}" for number in range(count)]


def nested(wrap, inner, levels):
    return reduce(lambda inner, _: wrap(inner), range(levels), inner)


def when(condition):
    return {"path": "N", "when": condition}


def union(count):
    return f"({' | '.join([*absent(count), 'N'])})"


@pytest.mark.parametrize(
    "source",
    [
        pytest.param([*absent(300), "N"], id="fallbacks"),
        pytest.param(union(300), id="union"),
        pytest.param(when(nested("B[{}]".format, "B", 29)), id="nested predicates"),
        pytest.param(nested(lambda s: {"when": "N", "path": ["X", s]}, "N", 18), id="nested when"),
        pytest.param(when(" or ".join([*absent(205), "N"])), id="or"),
        pytest.param(when(" and ".join(["N"] * 205)), id="and"),
        pytest.param(when(f"{union(250)} = '1'"), id="compared union"),
        pytest.param(when(f"{union(14)} = {union(14)}"), id="two unions"),
        pytest.param("N" + "[. = 1]" * 350, id="predicates"),
        pytest.param(when(f"not({'/'.join('B' * 350)})"), id="steps"),
        pytest.param("N/../" * 210 + "N", id="steps down and up"),
        pytest.param(f"N[{' + '.join('1' * 210)} > 0]", id="sum"),
        pytest.param(f"N[{' = '.join(['true()'] * 210)}]", id="equals"),
    ],
)
def test_a_long_or_deep_source_is_read(source):
    assert invoice_id(source) == "1"


def read_or_refused(source, **keys):
    try:
        return invoice_id(source, **keys) == "1"
    except ConfigError as error:
        return "nested" in str(error)


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(when(" or ".join(["N"] * 2000)), id="or"),
        pytest.param(when("-" * 400 + "N"), id="signs"),
        pytest.param(when(nested("not({})".format, "N", 200)), id="calls"),
        pytest.param(nested(lambda inner: [inner], "N", 50), id="lists"),
        pytest.param(when(f"{union(40)} = {union(40)}"), id="two unions"),
    ],
)
def test_a_still_longer_one_is_read_or_refused_at_load(source):
    assert read_or_refused(source)


def test_a_long_chain_of_defined_names_is_read_or_refused_at_load():
    define = {"d0": "N"} | {f"d{number + 1}": ["X", f"$d{number}"] for number in range(350)}
    assert read_or_refused("$d350", define=define)

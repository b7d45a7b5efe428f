"""A mapping's files share their nodes, yet no file may change what another gives."""

import gc
import pickle
from io import BytesIO
from itertools import permutations

import pytest
from lxml import etree

from freightfeed.errors import Refusal
from freightfeed.extract.profile import trie
from freightfeed.extract.reader import read_file
from freightfeed.extract.records import Records
from freightfeed.limits import Limits
from freightfeed.xpath.nodes import Node
from tests.harness.extraction import mapping_of, read
from tests.harness.programs import CHECKOUT

MAPPING = """
    record: I
    required: [invoice_id]
    namespaces: {a: "urn:a"}
    fields:
      invoice_id: N
      total_amount: T
      purpose: {path: P, optional: true}
    shape:
      record_type: "@type"
      qualifiers: {Ref: "@kind"}
      watch: [Code]
"""


def invoice(inside="", attributes=""):
    return f"<I {attributes}><N>1</N><T>5</T>{inside}</I>"


def elements(letter, count):
    return "".join(f"<{letter}{number}/>" for number in range(count))


CONTENTS = {
    "plain": "<Code>H</Code>" + invoice("<Code>X</Code><Ref kind='po'/>"),
    "other order": invoice("<Ref kind=' PO'/><Code>Y</Code>") * 2 + "<Z/>",
    "namespace": invoice("<Code xmlns='urn:b'>X</Code>", "xmlns='urn:a'"),
    "prefix of the mapping": invoice("<a:Code/>"),
    "unknown prefix": invoice("<b:Code/>"),
    "cancellation": invoice("<P>cancellation</P>", "type='x'") + invoice(),
    "many paths": invoice(elements("E", 15)),
    "too many paths": invoice(elements("E", 15) + elements("F", 15)),
    "far too many paths": invoice(elements("G", 60)),
    "too deep": invoice("<D>" * 5 + "</D>" * 5),
}
FILES = {name: f"<B>{content}</B>" for name, content in CONTENTS.items()}
LIMITS = {"max_paths": 25, "max_depth": 6}


def result(content, mapping=MAPPING, **limits):
    try:
        found = read(content, mapping, **limits)
    except Refusal as refusal:
        return str(refusal)
    return found.records, repr(found.profile.types), found.profile


def test_a_file_gives_the_same_whichever_file_was_read_before_it():
    def after(*names):
        trie.KEPT.grow(trie.KEPT.most_bytes + 1)
        return [result(FILES[name], **LIMITS) for name in names][-1]

    alone = {name: after(name) for name in FILES}
    refused = [name for name, own in alone.items() if isinstance(own, str)]
    assert refused == ["unknown prefix", "too many paths", "far too many paths", "too deep"]
    for earlier, name in [*permutations(FILES, 2), *zip(FILES, FILES, strict=True)]:
        assert after(earlier, name) == alone[name], (earlier, name)


@pytest.mark.parametrize("name", ["too many paths", "too deep"])
def test_a_limit_holds_for_paths_that_were_met_under_a_wider_one(name):
    assert result(FILES[name])[0]
    assert "limit_exceeded" in result(FILES[name], **LIMITS)


def test_mappings_that_differ_only_in_their_shape_rules_share_no_nodes():
    mappings = MAPPING, MAPPING.replace("watch: [Code]", "watch: [N]")
    watched = [list(read(FILES["plain"], each).profile.envelope_codes) for each in mappings]
    assert watched == [["/B/Code"], []]


def test_nodes_are_forgotten_when_they_take_too_much_memory(monkeypatch):
    expected = result(FILES["plain"])
    monkeypatch.setattr(trie.KEPT, "most_bytes", 10_000)
    for letter in "JKLMOQRS":
        read(f"<B>{invoice(elements(letter, 30))}</B>", MAPPING)
    gc.collect()
    names = {each.name for each in gc.get_objects() if type(each) is trie.PathNode}
    assert "J0" not in names
    assert result(FILES["plain"]) == expected


@pytest.mark.parametrize("name", ["ubl", "cte", "x12"])
def test_a_small_file_is_freed_without_a_collection_and_its_profile_can_be_pickled(name):
    content = (CHECKOUT / "tests" / "formats" / "samples" / f"{name}.xml").read_bytes()
    arguments = mapping_of(name), Limits(), lambda invoices: None
    profiles = read_file(BytesIO(content), *arguments)
    assert pickle.loads(pickle.dumps(profiles)).by_format == profiles.by_format
    gc.collect()
    before = of_a_file()
    read_file(BytesIO(content), *arguments)
    assert of_a_file() == before


def of_a_file():
    """How many objects there are of the kinds that hold on to a file's elements and counts."""
    kinds = Records, trie.Trie, Node, etree.XMLPullParser
    return sum(type(each) in kinds for each in gc.get_objects())

import pytest

from freightfeed.limits import MIB
from tests.formats.sample import sample
from tests.harness.containers import pdf, zipped
from tests.harness.extraction import read, refusal

MAPPING = "record: I\nrequired: []\nfields: {invoice_id: N}"
SIGNATURE = "<ram:ID>C-2002</ram:ID>"
DOCUMENTS = {
    "plain": ("cii", sample("cii")),
    "with an attachment": ("cii", sample("cii", SIGNATURE, f"{SIGNATURE}<A>{'Q' * 3 * MIB}</A>")),
    "with a DOCTYPE": ("finvoice", sample("finvoice")),
    "after a frame": ("finvoice", "<Envelope/>\n" + sample("finvoice")),
}


def twice(first, second):
    return zipped({"a.xml": first, "a.pdf": pdf({"a.xml": second})})


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_a_document_that_comes_as_xml_and_inside_its_pdf_is_read_once(kind):
    name, xml = DOCUMENTS[kind]
    saved_again = xml.replace("\n", "\r\n").replace("  ", "\t").encode("utf-8-sig")
    found = read(twice(saved_again, xml), name)
    assert (len(found.records), found.profiles.skipped_members.count) == (1, 1)


def test_encoding_prefixes_and_the_order_of_attributes_make_no_difference():
    first = '\n<?xml version="1.0"?><I xmlns="urn:i" a="1" b="2"><N>ä</N></I>'
    second = """<p:I xmlns:p="urn:i" b="2" a="1" xmlns:x="http://www.w3.org/2001/XMLSchema-instance"
      x:schemaLocation="urn:i i.xsd"><!-- Copy --><p:N>ä</p:N></p:I>"""
    assert len(read(twice(first, second.encode("utf-16")), MAPPING).records) == 1


@pytest.mark.parametrize(
    "other",
    [
        '<I a="1"><N>2</N><M/></I>',
        '<I a="2"><N>1</N><M/></I>',
        '<I b="1"><N>1</N><M/></I>',
        '<I a="1"><N>1</N><O/></I>',
        '<I a="1"><N>1<M/></N></I>',
    ],
)
def test_documents_that_differ_in_one_name_value_or_place_are_both_read(other):
    assert len(read(twice('<I a="1"><N>1</N><M/></I>', other), MAPPING).records) == 2


def large(first="1", last="2"):
    return f"<B>\n<I><N>{first}</N></I>{'<Note/>' * 50_000}<I><N>{last}</N></I></B>"


def test_a_large_batch_is_read_once_and_one_that_repeats_only_its_start_is_refused():
    saved_again = '<?xml version="1.0"?>' + large().replace("\n", "\r\n")
    assert read(twice(large(), saved_again), MAPPING).column("invoice_id") == ["1", "2"]
    assert len(read(twice(large(), large("3", "4")), MAPPING).records) == 4
    for other in (large(last="3"), large().encode("utf-16")):
        assert "repeat an earlier member's" in refusal(twice(large(), other), MAPPING).detail


@pytest.mark.parametrize(
    "damaged",
    ["<I><N>1</N></I><", "<I><N>1</N>", '<!DOCTYPE I SYSTEM "i.dtd"><I><N>1&lost;</N></I>'],
)
def test_a_damaged_document_is_not_taken_for_a_copy_of_a_sound_one(damaged):
    refused = refusal(twice("<I><N>1</N></I>", damaged), MAPPING)
    assert refused.detail.startswith("member 'a.pdf/a.xml'")


def test_entities_that_expand_without_end_are_refused():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    bomb = f'<!DOCTYPE I [<!ENTITY e0 "text">{levels}]><I><N>&e12;</N></I>'
    assert refusal(zipped({"a.xml": bomb}), MAPPING).reason in ("malformed_xml", "limit_exceeded")

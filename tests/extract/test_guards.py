"""The fixed limits and refusals of the containers and of the pass, which no setting moves."""

import gc
import threading
import zipfile
from io import BytesIO
from types import SimpleNamespace

import pytest

from freightfeed.errors import Refusal
from freightfeed.extract.profile import statistics
from freightfeed.extract.profile.counts import MAX_CODE_LENGTH, MAX_CODE_VALUES
from freightfeed.extract.reader import read_file
from freightfeed.extract.streaming import xml_errors
from freightfeed.extract.streaming.document import XmlDocument
from freightfeed.extract.streaming.format_choice import choose_format
from freightfeed.extract.streaming.stream import XmlStream
from freightfeed.inputs import unpacked
from freightfeed.inputs.containers import XmlFiles
from freightfeed.limits import MIB, Limits
from freightfeed.mapping.registry import load_mapping
from freightfeed.record.flags import RAW_LENGTH
from tests.harness.containers import freight_bill, raw_x12, zipped
from tests.harness.extraction import flags, mapping_of, read, refusal

START = "record: I\nrequired: []\n"
_PARTS = "line_items: {each: S, amount: ., parts: {each: ../R, amount: .}}"
PLAIN = START + "fields: {invoice_id: N}\n"
NINES = "9" * 18


def batch(form, count):
    return f"<B>{''.join(map(form.format, range(count)))}</B>"


@pytest.mark.parametrize(
    ("field", "source", "texts", "code"),
    [
        ("pieces", "V", [2**31], "excess_precision"),
        ("pieces", "{path: V, pick: sum}", [2**30, 2**30], "excess_precision"),
        ("total_amount", "V", ["0.00000000001"], "excess_precision"),
        ("total_amount", "V", ["9" * 5000], "bad_number"),
        ("weight_lbs", "V", ["9" * 400], "bad_number"),
        ("bill_date", "V", ["2026-03-04T10:00:00." + "0" * 100], "bad_date"),
        ("bill_date", "V", ["0001-01-01"], "bad_date"),
        ("bill_date", "{path: V, date_formats: ['%d.%m.%Y']}", ["31.12.9999"], "bad_date"),
    ],
)
def test_a_value_beyond_its_field_is_null_and_flagged(field, source, texts, code):
    xml = f"<I>{''.join(map('<V>{}</V>'.format, texts))}</I>"
    record = read(xml, START + f"fields: {{{field}: {source}}}").only
    assert (record[field], flags(record)) == (None, [f"{field}:{code}"])
    assert len(record["flags"][0]["raw"] or "") <= RAW_LENGTH


@pytest.mark.parametrize("quantities", [f"<Q>{NINES}9</Q>", f"<Q>{NINES}</Q>" * 2])
def test_a_quantity_with_too_many_digits_is_flagged(quantities):
    mapping = PLAIN + "line_items: {amount: N, quantity: {path: Q, pick: sum}}"
    record = read(f"<I><N>1</N>{quantities}</I>", mapping).only
    assert flags(record) == ["line_items[0].quantity:excess_precision"]


def test_an_unreadable_general_unit_flags_only_a_measure_that_needs_it():
    mapping = START + "fields: {weight_lbs: {path: P/W, unit: [P/W/@u, U], pick: sum}}"
    invoice = "<I><U>kg</U><U>lb</U><P><W u='lb'>1</W><W {}>2</W></P></I>"
    own, general = (read(invoice.format(unit), mapping).only for unit in ("u='lb'", ""))
    assert (own["weight_lbs"], flags(own)) == (3, [])
    assert (general["weight_lbs"], flags(general)) == (None, ["weight_lbs:ambiguous"])


@pytest.mark.parametrize("xml", [f"<I><{'n' * 9000}/></I>", f"<I><n xmlns='{'u' * 9000}'/></I>"])
def test_a_very_long_name_is_refused(xml):
    assert "a path exceeds 8192 characters" in refusal(xml, PLAIN).detail


def test_too_many_attributes_are_refused_before_they_are_listed():
    attributes = "".join(f" a{number}=''" for number in range(20_000))
    assert "one element's attributes" in refusal(f"<I{attributes}/>", PLAIN).detail


def test_an_unknown_entity_is_not_lost_behind_many_undeclared_prefixes():
    xml = f"<!DOCTYPE I SYSTEM 'absent.dtd'><I>{'<p:X/>' * 200}<N>1&unknown;2</N></I>"
    assert refusal(xml, PLAIN + "namespaces: {p: 'urn:p'}").reason == "malformed_xml"


def test_a_parser_out_of_memory_is_not_taken_for_a_malformed_file():
    with pytest.raises(MemoryError):
        xml_errors.refusal_for([SimpleNamespace(type_name="ERR_NO_MEMORY")], 0, None)


def test_a_lack_of_memory_refuses_the_file():
    def sink(invoices):
        raise MemoryError

    with pytest.raises(Refusal, match="limit_exceeded: the file needs more memory"):
        read_file(BytesIO(b"<I/>"), mapping_of(PLAIN), Limits(), sink)


def test_a_file_is_read_outside_the_main_thread_where_no_signal_can_time_it():
    found = []
    thread = threading.Thread(target=lambda: found.extend(read("<I/>", PLAIN).records))
    thread.start()
    thread.join()
    assert len(found) == 1


@pytest.mark.parametrize(
    ("xml", "keys"),
    [
        (f"<I><T>{'x' * 10_000}</T>{'<C/>' * 200}</I>", "parties: {each: C, name: ../T}"),
        (f"<I>{'<S/>' * 200}{'<R/>' * 400}</I>", _PARTS),
    ],
    ids=["a long text", "members"],
)
def test_a_record_that_multiplies_is_refused_while_it_is_built(xml, keys):
    mapping, limits = mapping_of(PLAIN + keys), Limits(max_message_bytes=10_000)
    with pytest.raises(Refusal, match="MAX_MESSAGE_BYTES"):
        read_file(BytesIO(xml.encode()), mapping, limits, lambda invoices: None)


@pytest.mark.parametrize(
    ("xml", "most"),
    [
        (batch("<I/>", 1000), 256),
        (batch(f"<I><X>{'x' * 20_000}</X></I>", 50), 20),
        (f"<B><H>{'x' * (MIB // 2)}</H>{'<I/>' * 50}</B>", 5),
    ],
    ids=["records", "their XML", "their values"],
)
def test_a_batch_is_bounded_by(xml, most):
    sizes, mapping = [], mapping_of(START + "fields: {invoice_id: ../H}")
    read_file(
        BytesIO(xml.encode()), mapping, Limits(), lambda invoices: sizes.append(len(invoices))
    )
    assert max(sizes) <= most < sum(sizes)


def test_a_profile_keeps_a_bounded_number_of_short_codes():
    mapping = PLAIN + "line_items: {amount: N, code: C}\nshape: {watch: [C]}"
    xml = batch(f"<I><N>1</N><C>{{}}{'x' * 100}</C></I>", MAX_CODE_VALUES + 50)
    codes = read(xml, mapping).profile.types["I"].codes
    for values in (codes["line_items.code"], codes["/B/I/C"]):
        assert (len(values), max(map(len, values))) == (MAX_CODE_VALUES, MAX_CODE_LENGTH)


def test_a_profile_keeps_only_the_start_of_a_record_type_and_of_a_qualifier():
    mapping = PLAIN + "shape: {record_type: N, qualifiers: {N: '@q'}}"
    types = read(f"<I><N q='{'Q' * 100}'>{'T' * 100}</N></I>", mapping).profile.types
    assert f"/I/N[@q={'Q' * MAX_CODE_LENGTH}]" in types["T" * MAX_CODE_LENGTH].paths


def test_a_profile_stops_collecting_spellings(monkeypatch):
    monkeypatch.setattr(statistics, "_MAX_SPELLINGS", 1)
    profile = read(batch("<I>1{}</I>", 600), START + "fields: {total_amount: .}").profile
    assert 0 < profile.types["I"].spellings["total_amount"].total() < 600


def test_a_comment_after_the_root_is_searched_only_so_far():
    assert read(f"<I></I><!--{'x' * 100_000}-->", PLAIN).records
    assert "document 2" in refusal(f"<I></I><!--{'x' * 20 * MIB}-->", PLAIN).detail


def test_an_x12_segment_without_end_is_refused():
    start = raw_x12(freight_bill("I1")).partition("B3")[0]
    assert "has no terminator" in refusal(start + "B3*" + "x" * 2 * MIB, "x12").detail


def test_an_x12_group_that_has_lost_all_its_sets_is_refused():
    lines = raw_x12(freight_bill("I1")).splitlines()
    refused = refusal("\n".join(lines[:2] + lines[-2:]), "x12")
    assert (refused.reason, "GE counts what is missing" in refused.detail) == ("truncated", True)


def test_only_so_many_skipped_members_are_named_and_only_by_the_end_of_their_names():
    notes = {f"{'n' * 400}{number}.txt": "Hello" for number in range(1100)}
    skipped = read(zipped(notes | {"a.xml": "<I/>"}), PLAIN).profiles.skipped_members
    assert (skipped.count, len(skipped.names), len(skipped.names[0])) == (1100, 1000, 300)


def test_a_refusal_names_a_member_only_by_the_end_of_a_long_name():
    assert len(refusal(zipped({"n" * 5000: "<I>"}), PLAIN).detail) < 500


def test_a_skipped_member_is_read_to_its_checksum():
    file = zipped({"a.xml": "<I/>", "b": "Hello " * 100_000 + "END"}, zipfile.ZIP_STORED)
    assert "corrupt" in refusal(file.replace(b"END", b"end"), PLAIN).detail


def test_unpacked_content_is_not_all_kept_in_memory():
    starts = []
    content = unpacked.unpacked(lambda: starts.append(1) or iter([bytes(MIB)] * 8))
    assert sum(map(len, unpacked.blocks_of(content))) == 8 * MIB
    content.seek(0)
    assert len(starts) == 2


def test_x12_that_is_translated_again_earns_no_more_cpu_time():
    sizes, file = [], raw_x12(*[freight_bill("I1")] * 4000).encode()
    for member in XmlFiles(BytesIO(file), Limits(), sizes.append):
        length = sum(map(len, unpacked.blocks_of(member.content)))
        assert sum(map(len, unpacked.blocks_of(member.content))) == length > 2 * MIB
    assert length <= max(sizes) <= length + len(file)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("GS*IM", "TA1*IM", "the header before this ST"),
        ("*P*>~", "*P*~~", "its own two delimiters"),
    ],
)
def test_a_broken_x12_envelope_is_refused(old, new, problem):
    assert problem in refusal(raw_x12(freight_bill("I1")).replace(old, new), "x12").detail


def test_an_x12_count_of_endless_digits_is_a_miscount():
    file = raw_x12(freight_bill("I1")).replace("GE*1", "GE*" + "1" * 5000)
    assert "record:miscounted" in flags(read(file, "x12").only)


def test_the_root_is_looked_for_only_as_far_as_a_record_may_be_long():
    content = BytesIO(f"<!--{'x' * MIB}--><I/>".encode())
    with pytest.raises(Refusal, match="one record or value"):
        XmlStream(XmlDocument(content), None, Limits(max_record_bytes=1000)).run(None, lambda _: 0)
    assert content.tell() < MIB


def test_a_better_format_is_looked_for_only_near_the_first_record(tmp_path):
    (tmp_path / "A.yaml").write_text(PLAIN.replace("record: I", "record: Other"))
    (tmp_path / "B.yaml").write_text(PLAIN)
    (tmp_path / "BOTH.yaml").write_text("formats: [A, B]")
    formats = load_mapping(tmp_path / "BOTH.yaml").formats
    for gap, chosen in ((10, "A"), (2 * MIB, "B")):
        document = XmlDocument(BytesIO(f"<B><I/><X>{'x' * gap}</X><Other/></B>".encode()))
        assert choose_format(document, formats, Limits()).format == chosen


def test_finished_parsers_are_collected_as_documents_go_by(monkeypatch):
    collections = []
    monkeypatch.setattr(gc, "collect", lambda: collections.append(1))
    read("".join(f"<I><N>{number}</N><X>{'x' * MIB}</X></I>" for number in range(6)), PLAIN)
    assert collections


def test_a_record_that_is_too_large_is_named_although_the_parser_has_gone_on():
    xml = f"<B><I><N>{'x' * 5000}</N></I>{'<I/>' * 1000}</B>"
    assert refusal(xml, PLAIN, max_message_bytes=3000).detail.startswith("record 1: the encoded")

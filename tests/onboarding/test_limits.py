"""However large or odd the samples are, the work and the draft stay small."""

from collections import Counter

from benchmarks.workloads import ubl_batch
from freightfeed.limits import Limits
from freightfeed.onboarding.drafting.columns import qualifiers_of
from freightfeed.onboarding.drafting.excerpt import SampleNode, take_excerpt
from freightfeed.onboarding.drafting.record_element import find_record_elements
from freightfeed.onboarding.drafting.vocabulary import normalise
from freightfeed.onboarding.format_detection import detect_formats


def test_an_excerpt_keeps_only_the_first_siblings_and_the_start_of_a_text(tmp_path):
    sample = tmp_path / "a.xml"
    sample.write_text(f"<Invoice><Note>{'x' * 1000}</Note>{'<Line/>' * 1000}</Invoice>")
    [record] = take_excerpt([sample], ["Invoice"], Limits()).records
    assert Counter(node.step for node in record.children)["Line"] == 500
    assert record.text_at("Note") == "x" * 80


def test_a_draft_lists_few_candidates_few_other_paths_and_short_examples(onboard):
    amounts = "".join(f"<F{number}>1.{number:02}</F{number}>" for number in range(100))
    text = onboard(f"<Invoice><Note>{'x' * 80}</Note>{amounts}</Invoice>").text
    assert text.count("# total_amount: F") == 8
    assert text.count("#   F") == 59
    assert "and more, which `freightfeed shape show` lists" in text
    assert f"Note  '{'x' * 40}'" in text


def test_a_child_with_very_many_codes_is_data_and_no_qualifier():
    def qualifiers(codes):
        refs = [SampleNode("Ref", "1", [SampleNode("@type", f"C{n}")]) for n in range(codes)]
        return qualifiers_of([SampleNode("Invoice", children=refs)])

    assert (qualifiers(60), qualifiers(61)) == ({"Ref": "@type"}, {})


def test_the_record_element_is_sought_only_in_the_upper_levels():
    def is_found(wrappers):
        steps = ["", *(f"W{level}" for level in range(wrappers)), "Invoice", "InvoiceNo"]
        paths = Counter("/".join(steps[:end]) for end in range(2, len(steps) + 1))
        element = find_record_elements(paths)[0]
        return element.sure and element.names == ["Invoice"]

    assert (is_found(5), is_found(6)) == (True, False)


def test_a_very_long_name_is_not_searched_for_known_words():
    assert normalise("rechnungsnummer") == "invoice id"
    assert normalise("rechnung" * 5) == "rechnung" * 5


def test_a_format_is_detected_from_the_first_records_alone(tmp_path):
    sample = tmp_path / "a.xml"
    sample.write_bytes(ubl_batch(400).files[0] + b"<never read")
    assert detect_formats({sample: {"/Invoices/Invoice": 400}}, Limits()) == {sample: "ubl"}

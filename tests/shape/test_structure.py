import pytest

from tests.shape.carrier import HEADER, INVOICE, TERMS, batch, invoice, listed

WITHOUT_TERMS = invoice(TERMS, "")
CREDIT = invoice("Invoice>", "CreditNote>")


def test_a_removed_subtree_is_one_change(carrier):
    (change,) = carrier.send(WITHOUT_TERMS * 500).changes
    assert (change.action, change.kind, change.path) == ("hold", "removed", "/Batch/Invoice/Terms")
    assert (change.before, change.after, change.record_type) == (1, 0, "Invoice")
    assert "2 paths below it" in change.detail


@pytest.mark.parametrize("size", [1, 4])
def test_a_run_of_small_files_without_an_unmapped_path_only_warns(carrier, size):
    actions = [carrier.send(WITHOUT_TERMS * size).action for _ in range(40)]
    assert (actions.count("warn"), actions.count("hold")) == (1, 0)


def test_an_added_subtree_is_one_change_and_its_later_growth_another(carrier):
    first = carrier.send(invoice("<ID>", "<A><B/><C/></A><ID>"))
    second = carrier.send(invoice("<ID>", "<A><B/><D/></A><ID>"))
    assert listed(first) == [("warn", "added", "/Batch/Invoice/A")]
    assert listed(second) == [("warn", "added", "/Batch/Invoice/A/D")]


def test_a_removed_path_names_only_its_own_field_and_mapping_line(carrier):
    change = carrier.send(invoice("<Zip>07960</Zip>", "") * 100).changes[0]
    assert (change.path, change.fields) == ("/Batch/Invoice/Shipment/Origin/Zip", ("origin_zip",))
    assert [line.split("/")[-1] for line in change.mapping_lines] == [
        "TEST.yaml:8: fields.origin_zip"
    ]


def test_an_ignored_path_and_all_below_it_are_never_reported(carrier):
    carrier.remap(more="shape: {ignore: [Te*s, /Batch/Invoice/Tracking]}")
    assert carrier.send(invoice("<Days>30</Days>", "<New/>") * 100).action == "unchanged"
    assert carrier.send(invoice(TERMS, "<Tracking><Scan/></Tracking>") * 100).action == "unchanged"


def test_a_rare_path_takes_several_deliveries_however_large(newcomer):
    carrier = newcomer.learn(INVOICE * 3 + WITHOUT_TERMS * 97)
    actions = [carrier.send(WITHOUT_TERMS * 1000).action for _ in range(4)]
    assert actions == ["unchanged"] * 3 + ["hold"]


def test_a_one_off_path_is_never_missed(newcomer):
    newcomer.send(INVOICE + WITHOUT_TERMS * 99)
    carrier = newcomer.learn(WITHOUT_TERMS * 100)
    assert carrier.send(WITHOUT_TERMS * 1000).action == "unchanged"
    assert not carrier.baseline.evidence.runs


def test_a_path_that_comes_by_whole_file_is_learned_as_such(newcomer):
    actions = [newcomer.send(xml * 100).action for xml in [INVOICE, WITHOUT_TERMS] * 5]
    assert actions == ["unchanged", "warn"] + ["unchanged"] * 8
    assert {newcomer.send(WITHOUT_TERMS * 200).action for _ in range(10)} == {"unchanged"}


def test_a_path_that_only_small_files_lacked_may_still_come_by_file(newcomer):
    for xml in [(INVOICE + WITHOUT_TERMS) * 100, WITHOUT_TERMS * 2] * 5:
        newcomer.send(xml)
    assert not newcomer.baseline.learning
    assert [newcomer.send(WITHOUT_TERMS * 500).action for _ in range(2)] == ["warn", "unchanged"]


def test_a_rate_that_moves_by_over_twenty_points_warns(carrier):
    assert carrier.send(WITHOUT_TERMS * 75 + INVOICE * 425).action == "unchanged"
    (change,) = carrier.send(WITHOUT_TERMS * 200 + INVOICE * 300).changes
    assert (change.action, change.kind, change.before) == ("warn", "path_rate", 1)
    assert 0.6 <= change.after < 0.65


def test_a_change_in_the_mix_of_types_moves_no_rate_within_them(newcomer):
    credit = CREDIT.replace(TERMS, "")
    carrier = newcomer.learn(INVOICE * 90 + credit * 10)
    changes = carrier.send(INVOICE * 20 + credit * 80).changes
    assert {(change.kind, change.record_type) for change in changes} == {("path_rate", None)}


def test_a_record_element_that_the_mapping_no_longer_finds_is_held(newcomer):
    carrier = newcomer.learn(INVOICE * 80 + CREDIT * 20)
    verdict = carrier.send(INVOICE * 400 + CREDIT.replace("CreditNote", "Credit") * 100)
    assert listed(verdict)[0] == ("hold", "removed", "/Batch/CreditNote")


def test_types_named_by_an_xpath_have_a_profile_each(newcomer):
    newcomer.remap(more="shape: {record_type: Status}")
    final = WITHOUT_TERMS.replace("open", "final")
    carrier = newcomer.learn(INVOICE * 50 + final * 50)
    assert carrier.send(final * 500).action == "unchanged"
    (change,) = carrier.send(WITHOUT_TERMS * 500).changes
    assert (change.kind, change.record_type) == ("removed", "OPEN")


def test_a_header_path_warns_at_once_and_holds_when_it_stays_away(carrier):
    xml = batch(INVOICE * 20, HEADER.replace("<Sent>today</Sent>", ""))
    assert listed(carrier.send(xml)) == [("warn", "removed", "/Batch/Header/Sent")]
    assert listed(carrier.send_until_held(xml)) == [("hold", "removed", "/Batch/Header/Sent")]


def test_a_qualified_element_is_told_from_its_namesakes(newcomer):
    newcomer.remap(
        text="""
record: transaction
fields:
  invoice_id: segment[@Id='B3']/element[@Id='B302']
  bill_date: segment[@Id='B3']/element[@Id='B306']
  total_amount: segment[@Id='B3']/element[@Id='B307']
  pro_number: segment[@Id='n9']/element[@Id='n902']
shape: {qualifiers: {"*": "@Id"}}
"""
    )
    pro = '<element Id="n902">7</element>'
    record = (
        '<transaction><segment Id="B3"><element Id="B302">1</element>'
        '<element Id="B306">2026-03-04</element><element Id="B307">5</element></segment>'
        f'<segment Id="n9"><element Id="n901">CN</element>{pro}</segment></transaction>'
    )
    carrier = newcomer.learn(record * 100)
    change = carrier.send_until_held(record.replace(pro, "") * 100, most=1).changes[0]
    assert change.path == "/Batch/transaction/segment[@Id=N9]/element[@Id=N902]"
    assert (change.kind, change.fields) == ("removed", ("pro_number",))


def test_a_file_of_credit_notes_alone_draws_one_warning(newcomer):
    carrier = newcomer.learn(INVOICE * 95 + CREDIT * 5)
    actions = [carrier.send(xml).action for xml in [CREDIT * 30, INVOICE * 95 + CREDIT * 5] * 5]
    assert actions == ["warn"] + ["unchanged"] * 9


def test_invoices_that_go_unread_beside_credit_notes_are_held(newcomer):
    carrier = newcomer.learn(INVOICE * 95 + CREDIT * 5)
    verdict = carrier.send("<Bill><Sum>1</Sum></Bill>" * 500 + CREDIT * 30)
    assert listed(verdict)[0] == ("hold", "removed", "/Batch/Invoice")


def test_one_modest_file_may_lack_a_path_that_only_some_records_have(newcomer):
    carrier = newcomer.learn(INVOICE * 70 + WITHOUT_TERMS * 30)
    assert [carrier.send(WITHOUT_TERMS * 15).action for _ in range(2)] == ["unchanged", "hold"]

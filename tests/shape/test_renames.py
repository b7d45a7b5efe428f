import pytest

from tests.shape.carrier import HEADER, INVOICE, SHIPPED, TERMS, batch, invoice, listed

ROOT = "/Batch/Invoice/"
RENAMES = [
    ("Total", "Cost", "Total", "Cost", "total_amount"),
    ("Pro>", "Waybill>", "Pro", "Waybill", "pro_number"),
    ("Shipped", "PickupDay", "Shipped", "PickupDay", "ship_date"),
    ("Shipment", "Load", "Shipment", "Load", "weight_lbs"),
    ("currency", "ccy", "Total/@currency", "Total/@ccy", "currency"),
    ("Amount", "Price", "Charges/Line/Amount", "Charges/Line/Price", "line_items.amount"),
    ("Line>", "Item>", "Charges/Line", "Charges/Item", "line_items"),
    (SHIPPED, f"<Dates>{SHIPPED}</Dates>", "Shipped", "Dates", "ship_date"),
    ("<Invoice><ID>1</ID>", '<Invoice id="1">', "ID", "@id", "invoice_id"),
]


@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize("history", ["one file", "learned"])
@pytest.mark.parametrize(("old", "new", "before", "after", "field"), RENAMES)
def test_a_renamed_mapped_path_is_held_on_its_first_file(
    newcomer, history, size, old, new, before, after, field
):
    newcomer.learn() if history == "learned" else newcomer.send(INVOICE * size)
    verdict = newcomer.send(invoice(old, new) * size)
    assert listed(verdict)[0] == ("hold", "removed", ROOT + before)
    (rename,) = (change for change in verdict.changes if change.kind == "renamed")
    assert (rename.action, rename.before, rename.after) == ("hold", ROOT + before, ROOT + after)
    assert field in rename.fields
    assert "TEST.yaml:" in rename.mapping_lines[0]


def test_a_renamed_header_field_is_held(newcomer):
    newcomer.send(INVOICE)
    verdict = newcomer.send(batch(INVOICE, HEADER.replace("Account", "Customer")))
    assert ("hold", "renamed", "/Batch/Header/Account") in listed(verdict)


def test_a_field_that_only_some_records_have_is_held_when_renamed_on_the_second_file(newcomer):
    xml = (INVOICE + invoice(SHIPPED, "")) * 100
    newcomer.send(xml)
    assert ("hold", "renamed", ROOT + "Shipped") in listed(
        newcomer.send(xml.replace("Shipped", "PickupDay"))
    )


def test_two_renames_at_once_are_each_paired_by_their_place(carrier):
    verdict = carrier.send(invoice("ID>", "Ref>", "Pro>", "Key>"))
    assert {(c.before, c.after) for c in verdict.changes if c.kind == "renamed"} == {
        (ROOT + "ID", ROOT + "Ref"),
        (ROOT + "Pro", ROOT + "Key"),
    }


def test_a_second_invoice_that_merely_differs_is_published(newcomer):
    newcomer.send(INVOICE)
    other = invoice(
        SHIPPED, "", TERMS, "", "</Invoice>", "<Note/><Contact><Name/></Contact></Invoice>"
    )
    assert newcomer.send(other).action == "warn"


def test_a_gap_beside_a_path_that_earlier_files_had_is_no_rename(carrier):
    assert carrier.send(invoice("<Pro>", "<Memo/><Pro>")).action == "warn"
    assert carrier.send(invoice("<Pro>7</Pro>", "<Memo/>")).action == "unchanged"


def test_an_unmapped_rename_is_suggested_beside_the_removal(carrier):
    assert listed(carrier.send(invoice("Terms", "Payment") * 100)) == [
        ("hold", "removed", ROOT + "Terms"),
        ("warn", "renamed", ROOT + "Terms"),
        ("warn", "added", ROOT + "Payment"),
    ]


def test_a_rare_record_element_under_a_new_name_is_held_at_any_size(newcomer):
    carrier = newcomer.learn(INVOICE * 97 + invoice("Invoice>", "CreditNote>") * 3)
    xml = INVOICE + invoice("Invoice>", "Credit>")
    held = carrier.send(xml)
    assert listed(held)[0] == ("hold", "unread", "/Batch/Credit")
    assert carrier.send(xml, seen_before=True).action == "hold"
    carrier.remap("CreditNote", "Credit").accept(xml, held)
    assert carrier.send(xml, seen_before=True).action != "hold"


def test_a_new_trailer_is_no_renamed_record(newcomer):
    carrier = newcomer.learn(INVOICE * 97 + invoice("Invoice>", "CreditNote>") * 3)
    assert carrier.send(INVOICE + "<End><ID/><Date/><Total/></End>").action == "warn"


def test_a_field_is_optional_if_one_kind_of_line_need_not_have_it(newcomer):
    lines = """\
  - {each: Charges/Line, amount: Amount, code: {path: Code, optional: true}}
  - {each: Fee, optional: true, amount: Amount, code: Code}
"""
    newcomer.remap("  each: Charges/Line\n  code: Code\n  amount: Amount\n", lines).send(INVOICE)
    other = invoice("<Code>LHL</Code>", "<Period><From/><To/></Period>")
    assert newcomer.send(other).action == "warn"

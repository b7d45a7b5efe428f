"""Identifiers, postal codes, dates and zeros, on invoices, shipments and charges."""

from itertools import count

import pytest

from freightfeed.extract.profile import traits as counted
from freightfeed.shape.accept import NotAcceptable
from freightfeed.shape.changes import Kind
from freightfeed.shape.detectors import values
from freightfeed.shape.traits import RULES, Rule
from tests.shape.carrier import YAML, invoice, listed

_SERIAL = count(1000)
CONSOLIDATED = """\
record: Invoice
fields: {invoice_id: ID, bill_date: Date, total_amount: Total}
shipments: {each: S, pro_number: Pro, dest_zip: Zip, weight_lbs: Weight}
"""


def bills(size, *swaps, zips=("07960", "10001", "60632"), number=None):
    """Different invoices, a third of which go to a postal code with a leading zero."""
    made = []
    for index in range(size):
        serial = next(_SERIAL)
        own = "<ID>1<", f"<ID>{number or f'84{serial:08}'}<", "<Pro>7<", f"<Pro>7{serial:08}<"
        usual = "10001", zips[index % len(zips)], "120.00", "90.00", *own
        made.append(invoice(*usual, *swaps))
    return "".join(made)


def consolidated(shipments, pro="7{:08}", zips=("07960", "10001"), weight=5):
    inner = "".join(
        f"<S><Pro>{pro.format(next(_SERIAL))}</Pro><Zip>{zips[n % len(zips)]}</Zip>"
        f"<Weight>{weight}</Weight></S>"
        for n in range(shipments)
    )
    head = f"<ID>{next(_SERIAL)}</ID><Date>2026-03-04</Date><Total>9.99</Total>"
    return f"<Invoice>{head}{inner}</Invoice>"


@pytest.fixture
def carrier(newcomer):
    return newcomer.learn(bills(100))


LOSSES = {
    "one number": (lambda: bills(100, number="8400000000"), "invoice_id", "three or more bills"),
    "zeros": (lambda: bills(99, zips=("7960", "10001", "60632")), "dest_zip", "leading zeros"),
    "no weight": (lambda: bills(100, ">500<", ">0<"), "weight_lbs", "are zero"),
    "city": (lambda: bills(100, zips=("Boston",)), "dest_zip", "cannot be right"),
    "filler": (lambda: bills(100, zips=("99999",)), "dest_zip", "placeholders"),
    "word": (lambda: bills(100, zips=("N/A", "07960")), "dest_zip", "placeholders"),
    "year": (lambda: bills(100, "2026-03-01", "2006-03-01"), "ship_date", "years from"),
    "code": (lambda: bills(100, "LHL", "N/A"), "line_items.code", "placeholders"),
}
each_loss = pytest.mark.parametrize(("xml", "field", "words"), LOSSES.values(), ids=LOSSES)


def held(verdict):
    return [change for change in verdict.changes if change.action == "hold"]


@each_loss
def test_a_loss_holds_the_file_and_says_what_was_lost(carrier, xml, field, words):
    [change] = held(carrier.send(xml()))
    assert (change.kind, change.path, change.fields) == ("lost_values", field, (field,))
    assert words in change.detail
    assert field in change.mapping_lines[0]
    assert carrier.send(bills(100)).action == "unchanged"


@each_loss
def test_a_loss_is_accepted_only_for_a_field_that_is_named(carrier, xml, field, words):
    first = xml()
    verdict = carrier.send(first)
    with pytest.raises(NotAcceptable, match=f"--field {field}"):
        carrier.accept(first, verdict)
    carrier.accept(first, verdict, field)
    assert carrier.send(first, seen_before=True).action != "hold"
    assert "hold" not in {carrier.send(xml()).action for _ in range(12)}


@each_loss
def test_a_mapping_can_turn_a_loss_into_a_warning(carrier, xml, field, words):
    carrier.remap(more="shape: {changes: {lost_values: {action: warn}}}")
    assert ("warn", "lost_values", field) in listed(verdict := carrier.send(xml()))
    assert verdict.action == "warn"


def test_a_report_says_what_the_values_looked_like_and_look_like_now(carrier):
    [change] = held(carrier.send(bills(100, zips=("10001", "7960", "60632"))))
    assert change.detail.startswith("dest_zip was always 5 digits, and 33% now have 4 digits.")


def test_a_new_form_warns_once(carrier):
    verdicts = [carrier.send(bills(100, "<ID>", "<ID>CHI-")) for _ in range(3)]
    assert [listed(each) for each in verdicts] == [[("warn", "new_form", "invoice_id")], [], []]
    expected = "invoice_id was always 10 digits, and 100% now have 14 letters and digits."
    assert verdicts[0].changes[0].detail == expected


@pytest.mark.parametrize(
    "zips", [("60632",), ("07960", "10001", "60632", "1010"), ("1010",)], ids=str
)
def test_zeros_that_vanish_alone_or_shorter_codes_alone_hold_nothing(carrier, zips):
    assert carrier.send(bills(400, zips=zips)).action != "hold"


def test_an_invoice_that_is_only_repeated_does_not_overuse_its_number(carrier):
    one = bills(1)
    assert carrier.send(one * 50 + bills(50)).action == "unchanged"
    assert "hold" not in {carrier.send(one).action for _ in range(20)}


def test_supplements_may_all_have_their_bills_number(newcomer):
    with_purpose = YAML.replace("fields:\n", "fields:\n  purpose: Status\n")
    carrier = newcomer.remap(text=with_purpose).learn(bills(100, "open", "original"))
    assert carrier.send(bills(100, "open", "supplement", number="8400000000")).action != "hold"


def test_one_spreadsheet_number_is_only_flagged_and_a_second_holds_the_file(carrier):
    assert carrier.send(bills(99) + bills(1, number="8.4E+11")).action == "unchanged"
    assert carrier.send(bills(98) + bills(2, number="8.4E+11")).action == "hold"


@pytest.mark.parametrize(("rule", "action"), [("", "hold"), ("out_of_range: {}", "warn")])
def test_many_values_out_of_range_hold_unless_the_mapping_has_its_own_rule(newcomer, rule, action):
    carrier = newcomer.remap("max: 50000", "max: 550", more=f"shape: {{changes: {{{rule}}}}}")
    assert carrier.learn(bills(100)).send(bills(100, ">500<", ">560<")).action == action


@pytest.mark.parametrize(
    ("fault", "field"),
    [
        ({"pro": "700000000"}, "pro_number"),
        ({"pro": "N/A"}, "pro_number"),
        ({"zips": ("7960", "10001")}, "dest_zip"),
        ({"zips": ("07960", "", "")}, "dest_zip"),
        ({"weight": 0}, "weight_lbs"),
    ],
    ids=str,
)
def test_one_consolidated_invoice_shows_a_loss_in_its_shipments(newcomer, fault, field):
    carrier = newcomer.remap(text=CONSOLIDATED)
    assert "hold" not in {carrier.send(consolidated(100)).action for _ in range(10)}
    assert {change.path for change in held(carrier.send(consolidated(100, **fault)))} == {field}


def test_zeros_are_no_placeholder_in_a_country_without_postal_codes(newcomer):
    mapping = YAML.replace("fields:\n", "fields:\n  dest_country: Status\n")
    carrier = newcomer.remap(text=mapping).learn(bills(100, "open", "US"))
    abroad = bills(40, "open", "AE", zips=("00000",))
    assert carrier.send(abroad + bills(60, "open", "US")).action != "hold"


def test_a_new_currency_in_cents_is_held_and_one_without_a_minor_unit_is_not(newcomer):
    carrier = newcomer.learn(bills(100, "90.00", "123.45"))
    whole = "90.00", "12345"
    assert carrier.send(bills(1, *whole, "USD", "JPY")).action == "warn"
    assert listed(carrier.send(bills(1, *whole, "USD", "EUR")))[0][:2] == ("hold", "notation")


def test_large_round_amounts_that_a_carrier_always_had_hold_nothing(newcomer):
    def file():
        usual = bills(95, "90.00", "123.45")
        return usual + bills(5, "90.00", "25500.00")

    assert "hold" not in {newcomer.send(file()).action for _ in range(15)}


def test_a_sound_file_of_a_carrier_that_miscounts_passes_while_a_hold_is_open(newcomer):
    def file(size, wrong):
        return bills(size - wrong) + bills(wrong, "<Amount>90", "<Amount>75")

    carrier = newcomer.learn(file(100, 3))
    assert carrier.send(file(100, 100)).action == "hold"
    assert carrier.send(file(100, 6)).action == "unchanged"
    carrier.send_until_held(file(1, 1))
    assert [carrier.send(file(1, wrong)).action for wrong in (0, 1)] == ["unchanged"] * 2


def test_a_baseline_holds_no_identifier_or_postal_code(carrier):
    carrier.send(bills(1, number="INV-77", zips=("M5V 2T6",)))
    stored = carrier.baseline.model_dump_json() + carrier.baseline.evidence.model_dump_json()
    assert not [text for text in ("INV-77", "M5V", "07960", "60632", "8400") if text in stored]


def test_a_trait_takes_one_function_and_one_row(newcomer, monkeypatch):
    monkeypatch.setattr(values, "_traits", values._traits.__wrapped__)  # Without its cache.
    monkeypatch.setitem(counted.TRAITS_OF, "dest_zip", dict(counted.TRAITS_OF["dest_zip"]))

    @counted.trait(lambda field: field.name == "dest_zip")
    def in_alaska(column):
        return sum(code.startswith("99") for code in column.values)

    monkeypatch.setitem(RULES, "in_alaska", Rule(Kind.LOST_VALUES, 0.2, 0.01, "codes are far"))
    carrier = newcomer.learn(bills(101))
    [change] = carrier.send(bills(101, zips=("99501", "07960", "60632"))).changes
    assert (change.action, change.detail) == ("hold", "34% of codes are far, up from 0%.")


def test_every_counted_trait_has_its_row():
    assert {name for traits in counted.TRAITS_OF.values() for name in traits} <= RULES.keys()


@pytest.mark.parametrize(
    "odd",
    [("2026-03-01", "2006-03-01"), ("<Pro>7", "<Pro>X7")],
    ids=["a date from long ago", "a number in another form"],
)
def test_usual_files_clear_the_suspicion_that_a_rare_value_raised(carrier, odd):
    for _ in range(12):
        files = [bills(1, *odd), *(bills(1) for _ in range(30))]
        assert {carrier.send(each).action for each in files} == {"unchanged"}

"""The total and the charges are found by arithmetic, in formats whose names say nothing."""

import re

import pytest
import yaml

from tests.harness.extraction import read


def nota(charges=("60.25", "40.50"), extra="", **amounts):
    """Each charge has its number in N, a text in T and its amount in V."""
    rows = (f"<R><N>{n}</N><T>Haul {n}</T><V>{v}</V></R>" for n, v in enumerate(charges, 1))
    own = (f"<{name}>{value}</{name}>" for name, value in amounts.items())
    return f"<Invoice><Id>N1</Id><Date>2026-03-04</Date>{''.join([*rows, *own])}{extra}</Invoice>"


def offers(draft):
    """Each amount that is offered as the total, with what the draft says of its sum."""
    return re.findall(r"# total_amount: (\S+)  # [^;\n]*;? ?(.*)", draft.text)


def charges(draft):
    lines = yaml.safe_load(draft.text)["line_items"]
    return [(e["each"], e["amount"]) for e in (lines if isinstance(lines, list) else [lines])]


def test_the_gross_amount_is_offered_before_the_net_one_and_neither_is_taken(onboard):
    draft = onboard(nota(A="100.75", B="19.14", C="119.89"))
    assert offers(draft) == [
        ("C", "equals the charges + B in 1 of 1 invoice(s)"),
        ("A", "equals the charges in 1 of 1 invoice(s); it may be a subtotal"),
    ]
    assert (charges(draft), draft.records[0]["total_amount"]) == ([("R", "V")], None)


def test_taking_the_first_offers_gives_an_invoice_that_balances(onboard):
    sample = nota(A="100.75", B="19.14", C="119.89")
    text = re.sub(r"  \w+_amount: TODO\n", "", onboard(sample).text)
    for field in ("total_amount", "tax_amount"):
        text = text.replace(f"# {field}:", f"{field}:", 1)
    record = read(sample, text).only
    assert (str(record["total_amount"].normalize()), record["flags"]) == ("119.89", [])


def test_the_only_amount_that_adds_up_is_still_left_to_a_person(onboard):
    draft = onboard(nota(A="100.75"))
    assert ([path for path, _ in offers(draft)], "total_amount" in draft.asked) == (["A"], True)


@pytest.mark.parametrize(
    "amounts",
    [
        {"B": "19.14", "C": "119.89"},
        {"C": "119.89"},  # The tax is not stated.
        {"C": "120"},
        {"B": "19.25", "C": "120"},
    ],
)
def test_a_subtotal_that_is_called_total_is_not_taken_beside_a_larger_amount(onboard, amounts):
    draft = onboard(nota(Total="100.75", **amounts))
    assert ({path for path, _ in offers(draft)}, "total_amount" in draft.asked) == (
        *({"Total", "C"}, True),
    )


@pytest.mark.parametrize(
    ("total", "order"), [("80.10", ["A", "Total"]), ("150.10", ["Total", "A"])]
)
def test_an_amount_that_is_called_total_is_not_taken_if_only_another_adds_up(onboard, total, order):
    draft = onboard(nota(Total=total, A="100.75"))
    assert [path for path, _ in offers(draft)] == order


@pytest.mark.parametrize(
    ("sample", "formula"),
    [
        (nota(D="10.00", B="17.24", C="107.99"), "+ B - D"),
        (nota(D="10.00", F="3.30", B="17.87", C="111.92"), "+ B + F - D"),
        (nota(B="9.07", E="9.07", C="118.89"), "+ B + E"),
        (nota(extra="<X><B>11.45</B></X><X><B>2.84</B></X>", C="115.04"), "+ X/B"),
        (nota(["-60.25", "-40.50"], B="-19.14", C="-119.89"), "+ B"),
        (nota(["1.060,25", "40,50"], B="209,14", C="1.309,89"), "+ B"),
        (nota(["2000", "300"], B="460", C="2760"), "+ B"),
        (nota(["60.2541", "40.5032"], B="19.14", C="119.89"), "+ B"),
    ],
)
def test_other_amounts_of_the_invoice_may_be_added_or_subtracted(onboard, sample, formula):
    assert offers(onboard(sample))[0] == (
        *("C", f"equals the charges {formula} in 1 of 1 invoice(s)"),
    )


def test_one_invoice_that_does_not_add_up_does_not_hide_the_total(onboard):
    draft = onboard(nota(A="100.75"), nota(["5.10", "7.20"], A="12.30"), nota(A="93.17"))
    assert offers(draft) == [("A", "equals the charges in 2 of 3 invoice(s)")]


def test_an_amount_that_adds_up_in_few_of_the_invoices_proves_nothing(onboard):
    draft = onboard(nota(A="100.75"), nota(A="93.17"), nota(A="81.40"))
    assert (charges(draft), "equals" in draft.text) == ([("TODO", "TODO")], False)


@pytest.mark.parametrize(
    "extra",
    [
        "<Count>3</Count><K>3</K>",  # The charges' numbers are 1 and 2.
        "<P><Weight>410.5</Weight></P><P><Weight>90.5</Weight></P><K>501.0</K>",
        "<X><B>5.10</B></X><X><B>6.04</B></X><X><B>8.00</B></X><K>19.14</K>",
    ],
    ids=["line numbers", "weights", "taxes"],
)
def test_other_numbers_that_add_up_are_not_taken_for_the_charges(onboard, extra):
    assert charges(onboard(nota(extra=extra, A="100.75"))) == [("R", "V")]


def test_fees_beside_the_freight_are_charges_although_the_freight_has_a_subtotal(onboard):
    items = "<Item><Amount>60.25</Amount></Item><Item><Amount>40.50</Amount></Item>"
    draft = onboard(
        nota([], f"{items}<Fee><Amount>4.00</Amount></Fee>", A="100.75", Total="104.75")
    )
    assert charges(draft) == [("Item", "Amount"), ("Fee", "Amount")]
    assert draft.added.balances == {"balanced": 1}


def test_a_unit_price_that_adds_up_like_the_amount_is_a_question(onboard):
    draft = onboard(re.sub("<V>(.*?)</V>", r"<U>\1</U>\g<0>", nota(A="100.75")))
    assert re.findall(r"# amount: (\w+)", draft.text) == ["V", "U"]


def test_charges_that_add_up_in_two_currencies_are_a_question(onboard):
    rows = "<R><V>60.25</V><W>602.50</W></R><R><V>40.50</V><W>405.00</W></R>"
    draft = onboard(nota([], rows, A="100.75", B="1007.50"))
    assert re.findall(r"# amount: (\w+)", draft.text) == ["W", "V"]


def test_charges_in_several_lists_are_not_taken_for_the_lists(onboard):
    lists = "<L><R><V>60.25</V></R></L><L><R><V>30.50</V></R><R><V>10.00</V></R></L>"
    assert charges(onboard(nota([], lists, A="100.75", B="90.75"))) == [("L/R", "V")]


def test_charges_may_be_called_amounts(onboard):
    draft = onboard(nota([], "<Amount>60.25</Amount><Amount>40.50</Amount>", Total="100.75"))
    assert (charges(draft), draft.added.balances) == ([("Amount", ".")], {"balanced": 1})


def test_a_lone_amount_that_adds_up_does_not_displace_a_list_of_charges(onboard):
    items = "<Item><Amount>60.25</Amount></Item><Item><Amount>40.50</Amount></Item>"
    draft = onboard(nota([], f"{items}<L><R><V>7.10</V></R></L>", A="7.10", B="133.33"))
    assert charges(draft) == [("Item", "Amount")]


def test_a_charge_that_no_invoice_has_twice_is_a_question(onboard):
    draft = onboard(nota([], "<L><R><V>60.25</V></R></L>", A="60.25"))
    assert (charges(draft), "line_items" in draft.asked) == ([("L/R", "V")], True)


def test_a_header_that_looks_like_an_invoice_gives_way_to_the_element_with_the_charges(onboard):
    header = "<InvoiceHeader><No>N1</No><Date>2026-03-04</Date><A>100.75</A></InvoiceHeader>"
    draft = onboard(f"<Doc>{header}<R><V>60.25</V></R><R><V>40.50</V></R></Doc>")
    assert (yaml.safe_load(draft.text)["record"], offers(draft)[0][0]) == ("Doc", "InvoiceHeader/A")

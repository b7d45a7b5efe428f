"""A charge's category, from its code or its words."""

import pytest

from tests.formats.sample import sample
from tests.harness.extraction import charges, read


@pytest.mark.parametrize(
    ("words", "category", "accessorial"),
    [
        ("Line-haul", "freight", None),
        ("SEEFRACHT Hamburg", "freight", None),
        ("Freight incl. fuel surcharge", "freight", None),
        ("Trasporto con sponda idraulica", "freight", None),
        ("Less than truckload", "freight", None),
        ("Fuel surcharge on freight", "fuel", None),
        ("Dieselzuschlag", "fuel", None),
        ("Polttoainelisä", "fuel", None),
        ("Surcharge gazole", "fuel", None),
        ("Freight discount", "discount", None),
        ("LKW-Maut", "accessorial", "toll"),
        ("Péage", "accessorial", "toll"),
        ("Transportversicherung", "accessorial", "insurance"),
        ("Tail-lift delivery", "accessorial", "liftgate"),
        ("After hours pickup", "accessorial", None),
        ("VAT 20%", "tax", None),
        ("Food (VAT 12%)", None, None),
        ("Tollgate Road office chair", None, None),
        ("Diesel 12,5 %", "fuel", None),
        ("Recargo por combustible marzo", "fuel", None),
        ("Freight - fuel surcharge", "fuel", None),
        ("Supplemento carburante", "fuel", None),
        ("Rabat 5%", "discount", None),
        ("Mautgebühren", "accessorial", "toll"),
        ("Zollabfertigung", "accessorial", "customs"),
        ("ADR-Zuschlag", "accessorial", "hazmat"),
        ("Surcharge for liftgate", "accessorial", "liftgate"),
        ("Seguro de transporte", "accessorial", "insurance"),
        # Goods and places.
        ("Flete de diesel en autotanque", "freight", None),
        ("Trasporto gasolio", "freight", None),
        ("Diesel transport", "freight", None),
        ("Fret Rabat - Marseille", "freight", None),
        ("Fracht Zollikofen - Mautern", "freight", None),
        ("Frete Porto Seguro", "freight", None),
        ("Flete de material peligroso", "freight", None),
        ("Dieseltransport", None, None),
        ("Rabat - Casablanca", None, None),
        ("Fuel pumps, 3 pallets", None, None),
        ("Transport of storage tanks", None, None),
        ("Transport Lyon - Le Péage", None, None),
    ],
)
def test_the_words_that_carriers_use_give_a_category(words, category, accessorial):
    record = read(sample("ubl", "Frakt Malmö", words), "ubl").only
    assert charges(record, "category", "accessorial")[0] == (category, accessorial)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("ubl", "frt"),
        ("cii", "stg"),
        ("fatturapa", "tra"),
        ("finvoice", "rah"),
        ("cfdi", "78101802"),
    ],
)
def test_a_carriers_own_codes_apply_to_lines_and_come_before_their_words(name, code):
    tables = f"{{category: {{{code}: accessorial}}, accessorial: {{{code}: Crane}}}}"
    record = read(sample(name), f"extends: {name}\nlookups: {tables}").only
    assert charges(record, "category", "accessorial")[0] == ("accessorial", "crane")


def test_a_carriers_own_words_come_before_the_usual_ones():
    mapping = "extends: ubl\nlookups: {charge_words: {other: [malmo]}}"
    assert charges(read(sample("ubl"), mapping).only, "category")[0] == ("other",)


def test_an_article_number_is_not_taken_for_a_reason_code():
    record = read(sample("ubl", "Frakt Malmö", "Desktop", ">FRT<", ">PC<"), "ubl").only
    assert charges(record, "category")[0] == (None,)

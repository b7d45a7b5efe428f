"""Invoices that an earlier release published are recognised after the upgrade."""

import re

import pytest

from tests.formats.sample import sample
from tests.harness.batches import invoices, with_debits
from tests.harness.containers import freight_bill, raw_x12
from tests.upgrade.releases import COMMITS, Upgraded, check_out


@pytest.fixture
def site(request, cluster, tmp_path):
    release = check_out(request.param, tmp_path / "release")
    with Upgraded(cluster, tmp_path, release) as made:
        yield made


def repeats_in(site, name, content, carrier="DEMO"):
    delivery = site.deliver(name, content, carrier)
    assert delivery["outcome"] == "published"
    return delivery["flags"].get("repeat", 0), delivery["records"]


@pytest.mark.parametrize("site", COMMITS, indirect=True)
def test_they_have_receipts_even_if_the_old_release_comes_back_for_a_while(site):
    site.add_carrier("UBL", "extends: ubl\n")
    ubl = sample("ubl").encode()
    old = site.start_old()
    site.deliver("1", invoices(*"ab"))
    site.deliver("ubl", ubl, "UBL")
    old.stop()

    new = site.start()
    assert repeats_in(site, "2", invoices(*"abc")) == (2, 3)
    repeats, records = repeats_in(site, "ubl-again", ubl + b"\n", "UBL")
    assert repeats == records > 0
    new.stop()

    old = site.start_old()
    site.deliver("3", invoices("d"))
    old.stop()
    new = site.start()
    assert repeats_in(site, "4", invoices(*"acde")) == (3, 4)
    new.stop()
    assert not site.start().ready().logs("rebuilding_receipts")
    firsts = {r["record_id"]: r["invoice_id"] for r in site.read("invoices") if not r["repeat_of"]}
    assert len(set(firsts.values())) == len(firsts)
    for record in site.read("invoices"):
        assert firsts[record["repeat_of"] or record["record_id"]] == record["invoice_id"]


@pytest.mark.parametrize("site", ["0.2.0"], indirect=True)
def test_keys_are_worked_out_anew_and_ids_stay_with_their_invoices(site):
    site.add_carrier("X12", "extends: x12\n")
    site.add_carrier("CFDI", "extends: cfdi\n")
    cfdi = re.sub(r'(?<= UUID=")[^"]*', "6D7434A6-0000-47AD-9E4C-08849946AFA0", sample("cfdi"))
    bill = freight_bill("I1")
    bill.insert(1, "N1*CA*ACME*FI*12-3456789")
    old = site.start_old()
    site.deliver("x12", raw_x12(bill).encode(), "X12")
    site.deliver("cfdi", cfdi.encode(), "CFDI")
    held = site.deliver("debits", with_debits(invoices(*"xab"), "x"))
    assert site.old_cli("release", held["delivery_id"]).status == 0
    cut = site.deliver("cut", invoices(*"cde")[:-100])
    assert "12-3456789:I1" in {record["document_key"] for record in site.read("invoices")}

    site.add_carrier(
        "DEMO",
        (site.carriers / "DEMO.yaml")
        .read_text()
        .replace("record: Invoice", "record: [Invoice, Debit]"),
    )
    diff = site.cli("replay", "--delivery", held["delivery_id"], "--dry-run", "--diff")
    assert "1 added, 0 withdrawn" in diff.out
    old.stop()

    site.start()
    assert repeats_in(site, "x12-again", raw_x12(bill, end="~").encode(), "X12") == (1, 1)
    assert repeats_in(site, "cfdi-again", cfdi.encode() + b"\n", "CFDI") == (1, 1)
    assert site.deliver("cut", invoices(*"cde"))["closes"] == [cut["delivery_id"]]
    assert site.cli("replay", "--delivery", held["delivery_id"], "--republish").status == 0
    own = (r for r in site.read("invoices") if r["record_id"].startswith(held["delivery_id"]))
    assert {(r["record_id"][-1], r["invoice_id"]) for r in own} == {
        ("0", "a"),
        ("1", "b"),
        ("3", "x"),
    }

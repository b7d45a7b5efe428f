"""`freightfeed.Operator` against one service. Each test has a carrier of its own."""

import doctest
import os
import shutil
import uuid
from datetime import date
from decimal import Decimal
from unittest import mock

import pytest

import freightfeed
from freightfeed.avro.decoder import TopicDecoder
from freightfeed.subscriber import Payables
from tests.harness.batches import batch
from tests.harness.console import Console
from tests.harness.deployment import Deployment, wait_for
from tests.harness.programs import CHECKOUT

BILLS = """\
record: Bill
seller_in_key: true
fields:
  invoice_id: {path: "@number", optional: true}
  document_key: {path: "@key", optional: true}
  bill_date: {value: "2026-03-04"}
  document_type: {value: invoice}
  purpose: "@purpose"
  total_amount: "@total"
  currency: {value: EUR}
parties: {each: Seller, role: {value: seller}, tax_id: .}
references: {each: For, type: {value: original_invoice}, number: .}
"""
UUID = "0a1b2c3d-0000-4000-8000-00000000abcd"


@pytest.fixture(scope="module")
def service(cluster, tmp_path_factory):
    with Deployment(cluster, tmp_path_factory.mktemp("api")) as deployment:
        deployment.start()
        yield deployment


@pytest.fixture
def operator(service):
    with mock.patch.dict(os.environ, service.env):
        return freightfeed.Operator(by="ann")


def new_carrier(service, mapping="extends: DEMO\n"):
    carrier = f"C{uuid.uuid4().hex[:8]}"
    service.add_carrier(carrier, mapping)
    # The service looks at its registry before any command, so this one makes it see the mapping.
    first = service.deliver(f"{carrier}.first", b"<", carrier)["delivery_id"]
    wait_for(lambda: service.cli("discard", first).status == 0)
    return carrier


def deliver(service, carrier, content, name=None):
    found = service.deliver(name or uuid.uuid4().hex, content, carrier)
    wait_for(lambda: service.cli("status", found["delivery_id"]).status == 0)
    return found["delivery_id"]


def renamed(name):
    return batch(name, 20).replace(b"Total", b"Cost")


def send_bill(service, operator, carrier, number, total, purpose="original", to=None, **more):
    key = f' key="{more["key"]}"' if "key" in more else ""
    inside = f"<Seller>{more.get('seller', 'DE1')}</Seller>" + f"<For>{to}</For>" * bool(to)
    bill = f'<Bill number="{number}" total="{total}" purpose="{purpose}"{key}>{inside}</Bill>'
    identity = deliver(service, carrier, bill.encode())
    assert operator.release(identity).succeeded
    return identity


def payments(found):
    return [(each.payment, each.payable_amount) for each in found.records]


def test_find_follows_a_chain_of_replacements_and_spares_another_sellers_bill(service, operator):
    carrier = new_carrier(service, BILLS)
    send_bill(service, operator, carrier, "E1", 100)
    send_bill(service, operator, carrier, "E1R", 110, "replacement", "E1")
    send_bill(service, operator, carrier, "E1RR", 120, "replacement", "E1R")
    branch = send_bill(service, operator, carrier, "E1", 700, seller="DE2")

    found = operator.find("E1")
    assert payments(found) == [("replaced", None), ("payable", Decimal(700))]
    assert [(each.invoice_id, each.payable_amount) for each in found.related] == [("E1RR", 120)]
    assert payments(operator.find("E1R")) == [("replaced", None)]
    assert payments(operator.find("E1RR")) == [("payable", Decimal(120))]
    text = service.cli("find", "E1").out
    assert f"{branch}-0 of {carrier} is payable: 700.00 EUR." in text
    assert f"The related document E1RR of {carrier} is payable: 120.00 EUR." in text
    assert "No record of this invoice is payable." in service.cli("find", "E1R").out
    rows = service.cli("find", "E1", "--json").records
    assert [(row["payment"], row["payable_amount"]) for row in rows][1] == ("payable", "700.00")


def test_find_sees_a_cancellation_that_has_no_number_and_names_a_key(service, operator):
    carrier = new_carrier(service, BILLS)
    send_bill(service, operator, carrier, "K1", 100, key=UUID)
    assert payments(operator.find("K1")) == [("payable", Decimal(100))]
    send_bill(service, operator, carrier, "", 100, "cancellation", UUID.upper())
    assert payments(operator.find("K1")) == [("cancelled", None)]


def test_find_sees_that_a_replay_gave_a_cancellation_another_bill(service, operator):
    carrier = new_carrier(service, BILLS)
    send_bill(service, operator, carrier, "W1", 100)
    cancellation = send_bill(service, operator, carrier, "X1", 100, "cancellation", "W1")
    assert payments(operator.find("W1")) == [("cancelled", None)]
    other = BILLS.replace('"@number"', "\"concat(@number, 'b')\"")
    service.add_carrier(carrier, other.replace("number: .}", "number: \"concat(., 'b')\"}"))
    assert operator.replay(cancellation, republish=True).succeeded
    assert payments(operator.find("W1")) == [("payable", Decimal(100))]
    [_, latest] = operator.find("X1").records
    assert (latest.payment, latest.needs_review) == ("needs_review", "its bill has not been seen")


def test_find_keeps_carriers_apart_and_decodes_no_other_invoice(service, operator, monkeypatch):
    one, other = new_carrier(service, BILLS), new_carrier(service, BILLS)
    for carrier in (one, other):
        send_bill(service, operator, carrier, "S1", 100)
    send_bill(service, operator, other, "S2", 100, "cancellation", "S1")
    assert payments(operator.find("S1")) == [("payable", Decimal(100)), ("cancelled", None)]
    assert payments(operator.find("S1", carrier=one)) == [("payable", Decimal(100))]

    send_bill(service, operator, one, "ALONE", 5)
    decoded, decode = [], TopicDecoder.decode
    monkeypatch.setattr(TopicDecoder, "decode", lambda *given: decoded.append(1) or decode(*given))
    assert (len(operator.find("ALONE").payable), len(decoded)) == (1, 1)
    assert operator.find("LONE").records == []
    assert service.cli("find", "LONE").status == 1


def test_find_agrees_with_a_subscriber_who_has_read_the_whole_month(deployment):
    month = CHECKOUT / "tests/cases/month"
    shutil.copytree(month / "registry/carriers", deployment.carriers, dirs_exist_ok=True)
    deployment.start()
    with mock.patch.dict(os.environ, deployment.env):
        operator = freightfeed.Operator()
    for file in sorted(month.glob("inbox/*/*")):
        outcome = deployment.deliver(file.name, file.read_bytes(), file.parent.name)
        if outcome["outcome"] == "held":
            wait_for(lambda: operator.status().held)
            assert operator.release(outcome["delivery_id"]).succeeded
    records = deployment.read("invoices")
    with Payables() as payables:
        payables.add_all(records)
        expected = {r["record_id"]: payables.status_of(r["record_id"]) for r in records}
    found = (each for n in {r["invoice_id"] for r in records} for each in operator.find(n).records)
    assert {e.record["record_id"]: (e.payment, e.needs_review) for e in found} == expected
    assert operator.find("E1").records[0].payment == "replaced"


def test_decisions_return_values_and_print_nothing(service, operator, capfd):
    carrier = new_carrier(service)
    deliver(service, carrier, batch("good", 40))
    held, cut = deliver(service, carrier, renamed("b")), deliver(service, carrier, b"<Batch>")
    capfd.readouterr()

    overview = operator.status(carrier=carrier)
    assert (overview.replicas, overview.warnings) == (1, [])
    assert [e.delivery.delivery_id for e in overview.held + overview.quarantined] == [held, cut]
    assert operator.status(carrier="nobody").warnings[0].startswith("No delivery from")
    refused = operator.accept(held)
    assert (refused.succeeded, refused.results[0].status) == (False, "refused")
    report = operator.discard(carrier=carrier)
    assert [(result.delivery_id, result.outcome) for result in report.results] == [
        (cut, "discarded")
    ]
    assert report.skipped == {"held; give their ids, or add --outcome held": 1}
    assert operator.release(held[:8]).results[0].outcome == "published"
    assert capfd.readouterr() == ("", "")


def test_an_empty_list_chooses_nothing(service, operator):
    carrier = new_carrier(service)
    cut = deliver(service, carrier, b"<Batch>")
    assert not operator.discard([], carrier=carrier).deliveries
    assert not operator.discard(carrier=[], reason="truncated").deliveries
    assert not operator.replay([], since=date(2020, 1, 1)).deliveries
    assert not operator.discard(carrier=carrier + "X").deliveries
    [chosen] = operator.discard(carrier=[carrier], dry_run=True).deliveries
    assert (chosen.delivery_id, operator.status(cut).is_open) == (cut, True)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({}, "choose files by"),
        ({"outcome": "publshed"}, "is not one of"),
        ({"delivery": ""}, "too short|matches no"),
        ({"carrier": "DEMO", "note": "x" * 1001}, "at most 1,000"),
    ],
)
def test_a_wrong_argument_is_a_config_error(operator, options, says):
    with pytest.raises(freightfeed.ConfigError, match=says):
        operator.replay(**options)


def test_a_note_is_shown_as_text(service):
    carrier, note = new_carrier(service), "<b>Ticket</b> 7\x1b[2J\nnext"
    cut, shown = deliver(service, carrier, b"<Batch>"), "<b>Ticket</b> 7\\x1b[2J\\nnext"
    assert service.cli("discard", cut, "--note", note).status == 0
    assert f"with the note: {shown}" in service.cli("status", cut).out
    assert service.cli("replay", "--delivery", cut, "--outcome", "discarded", "--note", "Oops").err
    assert "with the note: Oops" in service.cli("status", cut).out
    with Console(service.env) as console:
        page = console.once(f"/deliveries/{cut}", shown)
        assert not page.find("//b")


def test_a_decision_that_gets_no_answer_still_runs(deployment):
    replica = deployment.start()
    cut = deliver(deployment, "DEMO", b"<Batch>")
    replica.stop()
    with mock.patch.dict(os.environ, deployment.env):
        operator = freightfeed.Operator(timeout=0)
    with pytest.raises(freightfeed.NoAnswer):
        operator.discard(cut)
    deployment.start()
    assert wait_for(lambda: operator.status(cut).delivery.outcome == "discarded")


def test_the_examples_in_the_guide_run(deployment, monkeypatch):
    deployment.start()
    deliver(deployment, "DEMO", batch("a", 40), "a.xml")
    deliver(deployment, "DEMO", renamed("b"), "b.xml")
    deliver(deployment, "DEMO", batch("c")[:500], "c.xml")
    shutil.copytree(CHECKOUT / "registry/fixtures", deployment.folder / "registry/fixtures")
    monkeypatch.chdir(deployment.folder)
    with mock.patch.dict(os.environ, deployment.env):
        # A fence that follows an example's output at once would be taken for part of it.
        text = (CHECKOUT / "docs/python-api.md").read_text().replace("\n```\n", "\n\n")
        guide = doctest.DocTestParser().get_doctest(text, {}, "python-api.md", None, 0)
        failed, tried = doctest.DocTestRunner().run(guide)
    assert (failed, tried > 15) == (0, True)

"""The resends that carriers really make. Each leaves exactly one payable record of each invoice."""

import gzip
from collections import Counter
from itertools import count

import pytest

from tests.formats.sample import sample
from tests.harness.batches import batch, invoices, with_debits
from tests.harness.commands import freightfeed
from tests.harness.containers import freight_bill, pdf, raw_x12, signed, zipped
from tests.harness.deployment import Deployment, wait_for
from tests.harness.watching import messages

A, B, C = ({f"{number}.xml": invoices(number)} for number in "abc")
X12 = raw_x12(freight_bill("I1"), freight_bill("I2"))
CII, FATTURA = sample("cii").encode(), sample("fatturapa").encode()
# The mapping, the files in their order, and how many different invoices they hold.
SERIES = {
    "month to date": ("DEMO", [invoices(*"ab"), invoices(*"abc")], 3),
    "new header time": ("DEMO", [invoices(*"ab"), invoices(*"ab").replace(b"0042", b"0043")], 2),
    "CRLF": ("DEMO", [invoices(*"ab"), invoices(*"ab").replace(b"\n", b"\r\n")], 2),
    "new control numbers": (
        "x12",
        [X12.encode(), X12.replace("000000001", "000000002").encode()],
        2,
    ),
    "overlapping zips": ("DEMO", [zipped(A | B), zipped(B | C)], 3),
    "packed again": ("DEMO", [A["a.xml"], zipped(A), gzip.compress(zipped(A))], 1),
    "XML and its PDF": ("cii", [CII, pdf({"factur-x.xml": CII})], 1),
    "XML and its p7m": (
        "fatturapa",
        [FATTURA, signed(FATTURA)],
        FATTURA.count(b"<FatturaElettronicaBody>"),
    ),
}
each_series = pytest.mark.parametrize("series", SERIES)
_serials = count()


@pytest.fixture(scope="module")
def service(cluster, tmp_path_factory):
    with Deployment(cluster, tmp_path_factory.mktemp("repeats")) as deployment:
        deployment.start().ready()
        yield deployment


def new_carrier(service, text):
    """A command waits for a new mapping, but an arrival does not."""
    carrier = f"C{next(_serials)}"
    service.add_carrier(carrier, text)
    replica = service.replicas[-1]
    wait_for(lambda: f'carrier="{carrier}"' in replica.get("/metrics")[1])
    return carrier


def records_of(service, carrier):
    """The latest under each id."""
    own = (record for record in service.read("invoices") if record["carrier"] == carrier)
    return list({r["record_id"]: r for r in sorted(own, key=lambda r: r["ingested_at"])}.values())


def assert_each_is_paid_once(records, expected):
    payable = {r["record_id"]: r["invoice_id"] for r in records if r["purpose"] == "original"}
    assert sorted(payable.values()) == sorted({record["invoice_id"] for record in records})
    assert len(payable) == expected < len(records)
    for repeat in (record for record in records if record["record_id"] not in payable):
        assert (repeat["purpose"], payable[repeat["repeat_of"]]) == ("copy", repeat["invoice_id"])


@each_series
@pytest.mark.parametrize("way", ["event", "submit"])
def test_through_the_service(service, series, way):
    mapping, files, expected = SERIES[series]
    carrier = new_carrier(service, f"extends: {mapping}\n")
    names = [f"{carrier}-{number}" for number in range(len(files))]
    for name, content in zip(names, files, strict=True):
        if way == "event":  # Without waiting, so that the files may share a transaction.
            service.announce(name, content, carrier)
        else:
            (service.inbox / name).write_bytes(content)
            options = ("--carrier", carrier, "--trace-id", name)
            assert service.cli("submit", service.inbox / name, *options).status == 0
    assert {service.outcome(name)["outcome"] for name in names} == {"published"}
    records = records_of(service, carrier)
    assert_each_is_paid_once(records, expected)
    service.replicas[-1].assert_metric(
        "flags_total", len(records) - expected, carrier=carrier, code="repeat"
    )


@each_series
@pytest.mark.parametrize("jobs", [1, 2])
def test_in_one_run_of_parse(service, tmp_path, series, jobs):
    mapping, files, expected = SERIES[series]
    for number, content in enumerate(files):
        (tmp_path / str(number)).write_bytes(content)
    result = freightfeed("parse", tmp_path, "--mapping", mapping, "--jobs", jobs, env=service.env)
    assert_each_is_paid_once(result.records, expected)
    assert f"{len(result.records) - expected} record(s) repeat an earlier invoice" in result.err


def test_a_held_file_that_is_accepted_after_its_invoices_came_again_publishes_repeats(service):
    carrier = new_carrier(service, "extends: DEMO\n")
    service.deliver("usual", batch("usual", 100), carrier)
    held = service.deliver("held", batch("a", 100).replace(b"Class>", b"Other>"), carrier)
    assert held["outcome"] == "held"
    assert service.deliver("again", batch("a", 100), carrier)["outcome"] == "published"
    service.add_carrier(carrier, "extends: DEMO\nfields: {freight_class: Shipment/(Class | Other)}")
    accepted = service.cli("accept", held["delivery_id"])
    assert "100 repeats" in accepted.out
    assert_each_is_paid_once(records_of(service, carrier), 200)
    found = service.cli("find", "a-7", "--carrier", carrier).out
    assert "One record stands.\n1 more record(s) only repeat" in found


def test_the_next_days_file_of_the_same_size_leaves_a_mismatch_in_status(service):
    carrier, tuesday = new_carrier(service, "extends: DEMO\n"), batch("tuesday")
    lost = service.deliver("daily.xml", tuesday, carrier, sha256="0" * 64, size=len(tuesday))
    assert service.deliver("daily.xml", None, carrier, size=len(tuesday))["closes"] == []
    assert lost["delivery_id"] in service.cli("status", "--files", "--carrier", carrier).out


def test_a_republish_keeps_each_id_with_its_invoice_and_withdraws_all_only_if_told(service):
    def republish(mapping, *more):
        service.add_carrier(carrier, f"extends: DEMO\n{mapping}\n")
        result = service.cli("replay", "--carrier", carrier, "--republish", *more)
        standing = (r for r in records_of(service, carrier) if r["purpose"])
        return result, {record["invoice_id"]: record["record_id"] for record in standing}

    carrier = new_carrier(service, "extends: DEMO\n")
    delivery = service.deliver("debits", with_debits(invoices(*"axb"), "x"), carrier)
    service.cli("release", delivery["delivery_id"])
    before = {record["invoice_id"]: record["record_id"] for record in records_of(service, carrier)}
    service.add_carrier(carrier, "extends: DEMO\nrecord: [Invoice, Debit]\n")
    diff = service.cli("replay", "--carrier", carrier, "--dry-run", "--diff")
    assert "1 added, 0 withdrawn" in diff.out
    _, after = republish("record: [Invoice, Debit]")
    assert after == before | {"x": f"{delivery['delivery_id']}-3"}

    refused, standing = republish("skip_when: InvoiceID")
    assert (refused.status, standing) == (1, after)
    assert "--withdraw-all" in refused.out + refused.err
    done, standing = republish("skip_when: InvoiceID", "--withdraw-all")
    assert (done.status, standing) == (0, {})
    assert {r["invoice_id"]: r["record_id"] for r in records_of(service, carrier)} == after


def test_receipts_outlive_a_crash_and_the_delivery_and_move_with_the_state(deployment, tmp_path):
    replica = deployment.start(remember_days=1e-9)
    first = deployment.deliver("a", invoices(*"ab"))["delivery_id"]
    deployment.deliver("forgets-a", invoices("c"))
    replica.kill()
    replica = deployment.start()
    assert deployment.deliver("b", invoices(*"ab"))["flags"] == {"repeat": 2}
    replica.stop()
    assert deployment.cli("state", "export", "--output", tmp_path / "export").status == 0
    with Deployment(deployment.cluster, tmp_path / "new", partitions=3) as new:
        assert new.cli("state", "import", tmp_path / "export").status == 0
        new.start()
        new.deliver("c", invoices(*"bd"))
        repeats = {record["invoice_id"]: record["repeat_of"] for record in new.read("invoices")}
        assert repeats == {"b": f"{first}-1", "d": None}


def test_receipts_expire_after_their_setting(deployment):
    deployment.start(remember_days=1e-9, receipt_days=1e-9)
    deployment.deliver("a", invoices("a"))
    deployment.deliver("forgets-a", invoices("b"))
    assert deployment.deliver("again", invoices("a") + b"\n")["flags"] == {}
    pages = (m for m in messages(deployment, "state") if m.key().startswith(b"receipts/"))
    assert Counter(message.value() is None for message in pages)[True]

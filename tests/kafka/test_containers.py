"""Containers and several formats, on real Kafka."""

import json

from tests.formats.sample import raw_sample, sample
from tests.harness.batches import batch
from tests.harness.containers import freight_bill, pdf, raw_x12, signed, zipped


def test_a_zip_of_5000_files_is_published_once_and_with_one_cut_short_not_at_all(deployment):
    replica = deployment.start()
    members = {f"march/{n}.xml": batch(f"m{n}") for n in range(5000)} | {"readme.txt": "Hello"}
    cut = members | {"march/4998.xml": members["march/4998.xml"][:-40]}
    refused = deployment.deliver("cut.zip", zipped(cut))
    assert refused["reason"] == "truncated"
    assert refused["detail"].startswith("member 'march/4998.xml', record 1")

    delivery = deployment.deliver("march.zip", zipped(members))
    assert (delivery["records"], delivery["skipped_members"]) == (5000, ["readme.txt"])
    assert deployment.deliver("march.zip", audit_trace_id="again")["outcome"] == "duplicate"
    sources = sorted(
        (r["source"]["record_index"], r["source"]["member"], r["invoice_id"])
        for r in deployment.read("invoices")
    )
    assert sources == [(n, f"march/{n}.xml", f"m{n}-0") for n in range(5000)]
    replica.assert_metric("skipped_members_total", 1, carrier="DEMO")
    assert "readme.txt" in deployment.cli("status", delivery["delivery_id"]).out


def test_a_carrier_that_adds_formats_keeps_its_baseline_and_gets_one_for_each(deployment):
    deployment.add_carrier("ACME", "extends: DEMO\n")
    replica = deployment.start()
    assert deployment.deliver("a.xml", batch("a", 50), "ACME")["outcome"] == "published"
    replica.stop()
    deployment.add_carrier("ACME", "formats: [cii, fatturapa, x12, DEMO]\n")
    deployment.start()
    members = {
        "a.pdf": pdf({"factur-x.xml": sample("cii")}),
        "b.p7m": signed(sample("fatturapa")),
        "c.edi": raw_x12(freight_bill("I1")),
        "d.xml": batch("d", 50),
    }
    assert deployment.deliver("all.zip", zipped(members), "ACME")["records"] == 53
    held = deployment.deliver("e.xml", batch("e", 50).replace(b"Total", b"Cost"), "ACME")
    assert held["outcome"] == "held"
    fields = "--field", "total_amount", "--field", "currency"
    assert deployment.cli("accept", held["delivery_id"], *fields).status == 0

    [carrier] = json.loads(deployment.cli("status", "--json").out)["carriers"]
    versions = {each["format"]: each["version"] for each in carrier["baselines"]}
    assert versions == {None: 2, "cii": 1, "fatturapa": 1, "x12": 1}


def test_ksef_and_facturae_are_published_with_their_corrections(deployment):
    deployment.add_carrier("ACME", "formats: [ubl, ksef, facturae]\n")
    deployment.start()
    members = {
        "a.xml": sample("ksef"),
        "b.xml": sample("corrections/ksef"),
        "c.xsig": sample("facturae"),
        "d.xsig": sample("corrections/facturae"),
    }
    assert deployment.deliver("all.zip", zipped(members), "ACME")["outcome"] == "published"
    due = {r["invoice_id"]: (r["purpose"], r["amount_due"]) for r in deployment.read("invoices")}
    assert due == {
        "FV/8/008": ("original", 1000),
        "FK/8/001": ("supplement", -123),
        "T-9009": ("original", 1000),
        "R-1": ("supplement", -121),
    }


def test_edifact_and_the_810_are_published_and_a_cut_file_is_not(deployment):
    deployment.add_carrier("ACME", "formats: [x12, edifact]\n")
    deployment.start()
    cut = deployment.deliver("cut.edi", raw_sample("iftfcc")[:-30].encode(), "ACME")
    assert (cut["outcome"], cut["reason"]) == ("quarantined", "truncated")
    names = "invoic", "credit_note", "iftfcc", "810", "810_credit"
    members = {f"{name}.edi": raw_sample(name) for name in names}
    assert deployment.deliver("all.zip", zipped(members), "ACME")["outcome"] == "published"
    assert {r["invoice_id"]: float(r["amount_due"]) for r in deployment.read("invoices")} == {
        "F-1001": 1011.5,
        "G-12": -107.1,
        "OC-2002": 3390,
        "W-3003": 306.75,
        "W-3010": -23,
    }


def test_a_zip_with_a_table_is_held_until_its_header_row_is_accepted(deployment):
    def deliver(name, table):
        members = {"a.xml": batch(name), f"{name}.csv": table}
        return deployment.deliver(f"{name}.zip", zipped(members))

    replica = deployment.start()
    held = deliver("monday", "file,size\na.xml,900\n")
    assert (held["outcome"], deployment.read("invoices")) == ("held", [])
    [report] = deployment.read("shape-changes")
    assert [(change["kind"], change["action"]) for change in report["changes"]] == [
        ("unread", "hold")
    ]
    assert "member 'monday.csv'" in deployment.cli("status", held["delivery_id"]).out
    assert deployment.cli("accept", held["delivery_id"]).status == 0

    replica.stop()
    deployment.start()
    usual = deliver("tuesday", "file,size\na.xml,950\n")
    assert (usual["outcome"], usual["skipped_members"]) == ("published", ["tuesday.csv"])
    assert deliver("wednesday", "invoice,total\nW7,120.00\n")["outcome"] == "held"
    assert [r["invoice_id"] for r in deployment.read("invoices")] == ["monday-0", "tuesday-0"]

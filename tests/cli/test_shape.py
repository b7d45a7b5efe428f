import json

import pytest

from tests.harness.commands import freightfeed
from tests.harness.containers import zipped
from tests.harness.programs import CHECKOUT
from tests.shape.carrier import INVOICE, TERMS, YAML, batch, invoice


@pytest.fixture
def shape(tmp_path):
    """Runs `shape COMMAND` on files with these invoices."""
    (tmp_path / "TEST.yaml").write_text(YAML)

    def run(command, *invoices, mapped=False, options=()):
        files = [tmp_path / f"{n}.xml" for n in range(len(invoices))]
        for file, text in zip(files, invoices, strict=True):
            file.write_text(batch(text))
        mapping = ["--mapping", tmp_path / "TEST.yaml"] * mapped
        return freightfeed("shape", command, *files, *mapping, *options)

    return run


def diff(shape, old, new, mapped=False):
    result = shape("diff", old, new, mapped=mapped, options=["--json"])
    report = json.loads(result.out)
    return result.status, report["verdict"], [(c["kind"], c["path"]) for c in report["changes"]]


@pytest.mark.parametrize("mapped", [False, True])
def test_a_file_does_not_differ_from_itself(shape, mapped):
    assert diff(shape, INVOICE, INVOICE, mapped) == (0, "unchanged", [])


def test_without_a_mapping_every_difference_is_listed_removals_first(shape):
    assert diff(shape, INVOICE, invoice("Total", "Cost")) == (
        1,
        "hold",
        [
            ("removed", "/Batch/Invoice/Total"),
            ("removed", "/Batch/Invoice/Total/@currency"),
            ("renamed", "/Batch/Invoice/Total"),
            ("added", "/Batch/Invoice/Cost"),
            ("added", "/Batch/Invoice/Cost/@currency"),
        ],
    )


def test_without_a_mapping_additions_and_namespaces_only_warn(shape):
    new = invoice("<ID>", '<Extra xmlns="urn:x"/><ID>')
    changes = [("added", "/Batch/Invoice/Extra"), ("namespace", "/")]
    assert diff(shape, INVOICE, new) == (0, "warn", changes)


def test_with_a_mapping_a_rename_between_single_invoices_is_held_and_named(shape):
    result = shape("diff", INVOICE, invoice("Total", "Cost"), mapped=True)
    assert result.status == 1
    assert result.out.startswith("Verdict: hold")
    assert "Probably renamed to /Batch/Invoice/Cost. Affects total_amount" in result.out
    assert "TEST.yaml:11: fields.total_amount" in result.out


def test_with_a_mapping_a_removal_is_held_only_when_chance_cannot_explain_it(shape):
    without = invoice(TERMS, "")
    assert diff(shape, INVOICE, without, mapped=True) == (0, "unchanged", [])
    removal = [("removed", "/Batch/Invoice/Terms")]
    assert diff(shape, INVOICE * 500, without * 500, mapped=True) == (1, "hold", removal)


def test_a_refused_file_is_named_with_its_reason(shape):
    result = shape("diff", INVOICE, "<Invoice>")
    assert (result.status, result.out) == (1, "")
    assert "malformed_xml" in result.err and "1.xml" in result.err


def test_a_missing_file_is_a_usage_error(tmp_path):
    result = freightfeed("shape", "show", tmp_path / "none.xml")
    assert (result.status, result.out) == (2, "")
    assert "none.xml" in result.err


def test_show_counts_paths_without_a_mapping(shape):
    rows = [line.split() for line in shape("show", INVOICE * 3).out.splitlines()]
    assert ["/Batch/Invoice/Total/@currency", "3"] in rows


def test_show_gives_rates_fills_sizes_and_codes_with_a_mapping(shape):
    xml = INVOICE * 3 + invoice("<Pro>7</Pro>", "")
    summary = json.loads(shape("show", xml, mapped=True, options=["--json"]).out)
    invoices = summary["types"]["Invoice"]
    fields = {row["field"]: row for row in invoices["fields"]}
    assert {"path": "/Batch/Invoice/Pro", "count": 3, "records": 3, "rate": 0.75} in invoices[
        "paths"
    ]
    assert (fields["pro_number"]["rate"], fields["total_amount"]["typical"]) == (0.75, {"USD": 110})
    assert invoices["codes"]["currency"] == {"USD": 4}
    rows = [line.split() for line in shape("show", xml, mapped=True).out.splitlines()]
    assert ["pro_number", "3", "of", "4", "75%"] in rows


def test_a_files_text_cannot_drive_the_terminal_and_only_codes_are_shown(shape):
    xml = invoice("LHL", "[red]\u009b2J", "net", "secret")
    for result in shape("show", xml, mapped=True), shape("diff", INVOICE, xml, mapped=True):
        assert "[red]\\x9b2J" in result.out
        assert "\u009b" not in result.out and "secret" not in result.out


def test_files_in_different_formats_are_not_compared(tmp_path):
    samples = [CHECKOUT / f"tests/formats/samples/{name}.xml" for name in ("ubl", "cii")]
    mapping, both = tmp_path / "ACME.yaml", tmp_path / "both.zip"
    mapping.write_text("formats: [ubl, cii]")
    both.write_bytes(zipped({sample.name: sample.read_bytes() for sample in samples}))
    assert "different formats" in freightfeed("shape", "diff", *samples, "-m", mapping).err
    assert "several formats" in freightfeed("shape", "show", both, "-m", mapping).err


def test_without_a_mapping_an_x12_element_is_known_by_its_id(shape):
    def bill(*ids):
        elements = "".join(f'<element Id="{name}">1</element>' for name in ids)
        return f'<transaction><segment Id="B3">{elements}</segment></transaction>'

    status, _, changes = diff(shape, bill("B302", "B307"), bill("B302"))
    gone = ("removed", "/Batch/transaction/segment[@Id=B3]/element[@Id=B307]")
    assert (status, gone in changes) == (1, True)

import gzip
from pathlib import Path

import pytest

from freightfeed.errors import ConfigError, Refusal
from freightfeed.mapping.registry import built_in_formats
from freightfeed.onboarding.fixtures import files_in
from tests.harness.containers import freight_bill, raw_x12, zipped

ROOT = Path(__file__).parents[2]
CORPUS = ROOT.parent / "shared" / "corpus"
OASIS = "urn:oasis:names:specification:ubl:schema:xsd"
UBL = f"""<Invoice xmlns="{OASIS}:Invoice-2" xmlns:cbc="{OASIS}:CommonBasicComponents-2"
  xmlns:cac="{OASIS}:CommonAggregateComponents-2">
  <cbc:ID>U1</cbc:ID><cbc:IssueDate>2026-03-04</cbc:IssueDate>
  <cbc:InvoiceTypeCode>380</cbc:InvoiceTypeCode>
  <cac:LegalMonetaryTotal>
    <cbc:TaxInclusiveAmount currencyID="EUR">12.00</cbc:TaxInclusiveAmount>
  </cac:LegalMonetaryTotal>
</Invoice>"""
OWN = "<Invoice><ID>H1</ID><IssueDate>2026-03-04</IssueDate><Total>5.00</Total></Invoice>"


def test_a_built_in_format_gives_a_two_line_carrier(onboard):
    carrier = onboard(UBL)
    assert carrier.text == "scac: ACME\nextends: ubl\n"
    assert carrier.records[0]["total_amount"] == "12.00"


def test_an_id_that_is_no_scac_is_not_given_as_one(onboard):
    assert onboard(UBL, carrier="acme-eu").text == "extends: ubl\n"


@pytest.mark.parametrize("name", built_in_formats())
def test_a_public_file_of_each_format_is_recognised(onboard, name):
    if not CORPUS.is_dir():
        pytest.skip("the corpus is absent")
    rows = (row.split("\t") for row in (CORPUS / "expected.tsv").read_text("utf-8").splitlines())
    files = [CORPUS / row[0] for row in rows if row[0].startswith(name) and row[1] == "record"]
    assert onboard(min(files, key=lambda file: file.stat().st_size)).added.built_in_formats == [
        name
    ]


@pytest.mark.parametrize(
    "sample", [OWN, OWN.replace("<Invoice>", "<Invoice xmlns='urn:own'>"), "<transaction a='1'/>"]
)
def test_an_element_with_a_formats_name_does_not_make_the_format(onboard, sample):
    assert onboard(sample).added.built_in_formats == []


def test_samples_in_several_built_in_formats_list_them(onboard, tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"a.edi": raw_x12(freight_bill("I1"))}))
    done = onboard(UBL, tmp_path / "a.zip")
    assert (done.text, len(done.records)) == ("scac: ACME\nformats: [ubl, x12]\n", 2)


def test_samples_that_are_only_partly_in_a_built_in_format_are_refused(onboard, tmp_path):
    with pytest.raises(ConfigError, match=r"0\.xml is ubl, and 1\.xml is no built-in format"):
        onboard(UBL, OWN)
    assert not (tmp_path / "registry").exists()


def test_a_record_element_that_no_mapping_can_name_is_said_to_be_one(onboard):
    with pytest.raises(ConfigError, match="cannot spell the element"):
        onboard("<e\u203f><x>1</x></e\u203f>")


def test_samples_that_their_format_skips_are_not_drafted_as_home_grown(onboard):
    payment = '<Comprobante xmlns="http://www.sat.gob.mx/cfd/4" TipoDeComprobante="P"/>'
    with pytest.raises(ConfigError, match="hold no invoice"):
        onboard(payment)


def test_a_broken_sample_is_named_and_nothing_is_written(onboard, tmp_path):
    with pytest.raises(Refusal, match=r"truncated: 1\.xml"):
        onboard(OWN, OWN[:-5])
    assert not (tmp_path / "registry").exists()


@pytest.mark.parametrize("carrier", ["", "../x", "a/b", ".a", "a b", "A\n", "x" * 65, "ubl"])
def test_an_id_must_make_a_file_name_of_its_own(onboard, tmp_path, carrier):
    with pytest.raises(ConfigError):
        onboard(OWN, carrier=carrier)
    assert not (tmp_path / "registry").exists()


@pytest.mark.parametrize("held", ["carriers/ACME.yaml", "carriers/acme.yml", "fixtures/ACME/a.xml"])
def test_nothing_is_overwritten(onboard, tmp_path, held):
    file = tmp_path / "registry" / held
    file.parent.mkdir(parents=True)
    file.write_text("mine")
    with pytest.raises(ConfigError, match="never overwritten"):
        onboard(OWN)
    assert [p.read_text() for p in (tmp_path / "registry").rglob("*.*")] == ["mine"]


def test_samples_of_one_name_and_gzipped_ones_all_become_fixtures(onboard, tmp_path):
    paths = [tmp_path / "a" / "in.xml.gz", tmp_path / "b" / "in.xml.gz", tmp_path / "c" / ".n.md"]
    for index, path in enumerate(paths):
        path.parent.mkdir()
        path.write_bytes(gzip.compress(OWN.replace("H1", f"H{index}").encode()))
    done = onboard(*paths)
    assert sorted(record["invoice_id"] for record in done.records) == ["H0", "H1", "H2"]
    assert len(files_in(done.added.fixture_folder)) == 6  # Each with its expected file.


def test_a_mapping_that_appears_meanwhile_is_not_overwritten(onboard, tmp_path, monkeypatch):
    file = tmp_path / "registry" / "carriers" / "ACME.yaml"
    monkeypatch.setattr("shutil.copytree", lambda *_: file.write_text("mine"))
    with pytest.raises(ConfigError, match="File exists"):
        onboard(OWN)
    assert file.read_text() == "mine"


def test_a_fixture_gets_a_short_and_plain_name(onboard, tmp_path):
    sample = tmp_path / f"{'x' * 240} $a\n.xml"
    sample.write_text(OWN)
    [fixture] = onboard(sample).added.fixture_folder.glob("*.xml")
    assert fixture.name == f"{'x' * 52}__a_.xml"


def test_a_sample_that_its_mapping_refuses_is_named_and_nothing_is_written(onboard, tmp_path):
    bills = [freight_bill(f"I{number}") for number in range(400)]  # More than detection reads.
    (tmp_path / "a.edi").write_text(raw_x12(*bills, ("811", ["BIG*20260301*1"])))
    with pytest.raises(Refusal, match=r"a\.edi"):
        onboard(tmp_path / "a.edi")
    assert not (tmp_path / "registry").exists()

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
    smallest = min(files or CORPUS.glob(f"more/{name}__*"), key=lambda file: file.stat().st_size)
    assert onboard(smallest).added.built_in_formats == [name]


@pytest.mark.parametrize(
    "sample", [OWN, OWN.replace("<Invoice>", "<Invoice xmlns='urn:own'>"), "<transaction a='1'/>"]
)
def test_an_element_with_a_formats_name_does_not_make_the_format(onboard, sample):
    assert onboard(sample).added.built_in_formats == []


def test_samples_in_several_built_in_formats_list_them(onboard, tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"a.edi": raw_x12(freight_bill("I1"))}))
    done = onboard(UBL, tmp_path / "a.zip")
    assert (done.text, len(done.records)) == ("scac: ACME\nformats: [ubl, x12]\n", 2)


@pytest.mark.parametrize(
    ("samples", "formats", "reason"),
    [
        ([OWN, UBL], ["ubl"], "it is in no built-in format"),
        ([UBL, OWN, OWN], [], "it is in the built-in format ubl"),
    ],
)
def test_of_samples_that_are_only_partly_in_a_built_in_format_the_fewer_are_left_out(
    onboard, samples, formats, reason
):
    added = onboard(*samples).added
    [(sample, why)] = added.left_out
    assert (added.built_in_formats, sample.name, reason in why) == (formats, "0.xml", True)


def test_a_new_format_is_recognised_from_its_yaml_file_alone(onboard, tmp_path, monkeypatch):
    (tmp_path / "waybill.yaml").write_text(
        "record: Nota\nfields: {invoice_id: A, bill_date: B, total_amount: C}\n"
    )
    monkeypatch.setattr("freightfeed.mapping.registry._FORMATS", tmp_path)
    done = onboard("<Nota><A>N1</A><B>2026-03-04</B><C>5.00</C></Nota>")
    assert done.text == "scac: ACME\nextends: waybill\n"


def test_a_record_element_that_no_mapping_can_name_is_said_to_be_one(onboard):
    with pytest.raises(ConfigError, match="characters that no path may have"):
        onboard("<e\u203f><x>1</x></e\u203f>")


def test_samples_that_their_format_skips_are_not_drafted_as_home_grown(onboard):
    payment = '<Comprobante xmlns="http://www.sat.gob.mx/cfd/4" TipoDeComprobante="P"/>'
    with pytest.raises(ConfigError, match="hold no invoice"):
        onboard(payment)


@pytest.mark.parametrize(
    ("misfit", "reason"),
    [
        (OWN[:-5], "truncated"),
        ("", "truncated"),
        ("<Invoice><a></b></Invoice>", "malformed_xml"),
        ("<Manifest><File>a</File><File>b</File></Manifest>", "no_records"),
        ("<Batch/>", "no_records"),
        ("Name,Size\na,1\nb,2\n", "unsupported_format"),
    ],
)
def test_a_sample_that_does_not_fit_is_named_and_has_no_effect_on_the_draft(
    onboard, misfit, reason
):
    done = onboard(misfit, OWN, carrier="A")
    [(sample, why)] = done.added.left_out
    assert (sample.name, why.partition(":")[0]) == ("0.xml", reason)
    assert [file.name for file in files_in(done.added.fixture_folder)] == [
        *("1.xml", "1.xml.expected.json")
    ]
    assert done.text.replace("# A:", "# B:") == onboard(OWN, carrier="B").text


def test_if_no_sample_can_be_read_each_is_named_and_nothing_is_written(onboard, tmp_path):
    with pytest.raises(Refusal, match=r"truncated: 1\.xml.*0\.xml: malformed_xml"):
        onboard("<a></b>", OWN[:-5])
    assert not (tmp_path / "registry").exists()


def test_one_record_element_under_several_roots_is_read_in_all_of_them(onboard):
    bill = OWN.replace("Invoice>", "Nota>")
    done = onboard(f"<Plain>{bill}</Plain>", f"<Signed><Plain>{bill}</Plain><Seal/></Signed>")
    assert (done.added.left_out, done.added.records) == ([], 2)


def test_an_element_that_only_one_of_many_samples_has_is_not_the_record(onboard):
    plain = "<Nota><A>N1</A><B>2026-03-04</B><C>5.00</C></Nota>"
    earlier = "<EarlierInvoice><InvoiceNo>N0</InvoiceNo></EarlierInvoice>"
    done = onboard(plain, plain, plain.replace("</Nota>", f"{earlier}</Nota>"))
    assert (done.added.left_out, "\nrecord: Nota\n" in done.text) == ([], True)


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

"""A carrier that sends several formats."""

import shutil
from itertools import islice

import pytest

from freightfeed.errors import ConfigError
from tests.formats.edi import interchange
from tests.formats.sample import sample
from tests.harness.batches import batch
from tests.harness.containers import freight_bill, raw_x12, zipped
from tests.harness.extraction import mappings_in, read, refusal
from tests.harness.programs import CHECKOUT

X12 = raw_x12(freight_bill("I1")).encode()


@pytest.fixture
def carrier(tmp_path, desk):
    """Deploys the mapping of ACME, beside that of DEMO."""
    folder = tmp_path / "registry" / "carriers"
    folder.mkdir(parents=True)
    shutil.copy(CHECKOUT / "tests/cases/registry/carriers/DEMO.yaml", folder)

    def deploy(text):
        (folder / "ACME.yaml").write_text(text)
        desk.carriers.mappings.update(mappings_in(folder.parent))
        return desk.carriers.mappings["ACME"]

    return deploy


def send(desk, content):
    name = f"{len(list(desk.inbox.iterdir()))}.xml"
    return desk.deliver(
        name, content.encode() if isinstance(content, str) else content, carrier="ACME"
    )


def learned_files(desk):
    return {name: desk.ledger.baseline(name).files for name in desk.ledger.baseline_names("ACME")}


@pytest.mark.parametrize("formats", ["DEMO, ubl, x12", "x12, ubl, DEMO"])
def test_each_document_is_read_with_its_own_format(carrier, formats):
    members = {"a.xml": batch("a"), "b.xml": sample("ubl"), "c.edi": X12}
    found = read(zipped(members), carrier(f"formats: [{formats}]"))
    alone = zip(members.values(), (carrier("extends: DEMO"), "ubl", "x12"), strict=True)
    assert found.column("total_amount") == [read(*each).only["total_amount"] for each in alone]
    assert (found.column("flags"), set(found.column("carrier"))) == ([[]] * 3, {"ACME"})


def test_the_carriers_other_keys_apply_to_each_format(carrier):
    mapping = carrier("formats: [DEMO, x12]\nfields: {account_number: {value: A7}}")
    assert read(zipped({"a": batch("a"), "b": X12}), mapping).column("account_number") == ["A7"] * 2


def test_a_file_in_none_of_them_is_refused_with_all_their_record_elements(carrier):
    refused = refusal(sample("cii"), carrier("formats: [DEMO, x12]"))
    assert (refused.reason, "no Invoice or transaction" in refused.detail) == ("no_records", True)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("formats: []", "must be a list"),
        ("formats: [ubl, ubl]", "twice"),
        ("formats: [ubl, nope]", "nope is not in this folder"),
        ("formats: [ubl, x12]\nextends: cii", "cannot be combined"),
        ("formats: [ubl, x12]\nrecord: I", "cannot be combined"),
    ],
)
def test_a_mistake_in_the_list_names_its_line(carrier, text, problem):
    with pytest.raises(ConfigError, match=f"ACME.yaml:1.*{problem}"):
        carrier(text)


@pytest.mark.parametrize("formats", ["DEMO, ubl", "ubl, x12, DEMO"])
def test_adding_a_format_keeps_the_existing_ones_baseline(desk, carrier, formats):
    carrier("extends: DEMO")
    assert {send(desk, batch(f"a{n}", 50)).outcome for n in range(12)} == {"published"}
    carrier(f"formats: [{formats}]")
    assert send(desk, sample("ubl")).outcome == "published"
    assert learned_files(desk) == {"ACME": 12, "ACME/ubl": 1}
    assert send(desk, batch("b", 50).replace(b"Weight", b"Mass")).outcome == "held"
    assert send(desk, batch("c", 50)).outcome == "published"


@pytest.mark.parametrize("last", ["formats: [DEMO]", "extends: DEMO"])
def test_a_migration_ends_with_the_new_formats_baseline(desk, carrier, last):
    carrier("extends: ubl")
    send(desk, sample("ubl"))
    carrier("formats: [ubl, DEMO]")
    assert {send(desk, batch(f"a{n}", 50)).outcome for n in range(12)} == {"published"}
    carrier(last)
    assert send(desk, batch("b", 50)).outcome == "published"
    assert send(desk, batch("c", 50).replace(b"Weight", b"Mass")).outcome == "held"


def test_a_change_in_one_format_holds_the_whole_file_and_teaches_neither(desk, carrier):
    carrier("formats: [DEMO, x12]")
    for number in range(12):
        send(desk, zipped({"a.xml": batch(f"a{number}", 50), "b.edi": X12}))
    before, published = learned_files(desk), desk.published
    changed = batch("b", 50).replace(b"<Class>", b"<Nmfc>").replace(b"</Class>", b"</Nmfc>")
    held = send(desk, zipped({"a.xml": changed, "b.edi": X12}))
    assert (held.outcome, learned_files(desk), desk.published) == ("held", before, published)
    changes = desk.ledger.entry(held.delivery_id).changes
    assert {change.format for change in changes} == {"DEMO"}

    result = desk.command("accept", held, on_purpose=("freight_class",), baseline_version=1)
    assert (result.status, desk.published) == ("done", published + 51)
    versions = {name: desk.ledger.baseline(name).version for name in before}
    assert versions == {"ACME/DEMO": 2, "ACME/x12": 1}


def test_one_baseline_serves_raw_x12_and_its_xml(desk, carrier):
    carrier("extends: x12")
    looped = (
        " ".join(freight_bill("I1", name="A")).replace("N1", "[N1").replace("LX", "] [LX") + " ]"
    )
    bills = (("210", looped.replace("I1", f"I1-{number}")) for number in range(600))
    files = (interchange(*islice(bills, 50)) for _ in range(12))
    assert {send(desk, file).outcome for file in files} == {"published"}
    assert send(desk, raw_x12(*[freight_bill("I2")] * 50)).outcome == "published"
    without_zip = [segment.removesuffix("*07102") for segment in freight_bill("I3")]
    assert send(desk, raw_x12(*[without_zip] * 50)).outcome == "held"


def test_the_delivery_names_the_members_that_were_skipped(desk, carrier):
    carrier("extends: DEMO")
    delivery = send(desk, zipped({"a.xml": batch("a"), "readme.txt": "Hello"}))
    assert (delivery.skipped_members, delivery.skipped_member_count) == (("readme.txt",), 1)

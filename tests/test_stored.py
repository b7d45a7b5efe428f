"""What each release stored still opens whole. The files in tests/stored never change."""

import base64
import io
import json
import re
from collections import Counter
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice

import fastavro
import pytest

from benchmarks.feed_variants import kilograms
from benchmarks.feeds import FEEDS, Feed, cents, no_weight, one_number
from freightfeed.avro.framing import single_object_prefix
from freightfeed.avro.schemas import SCHEMA_OF_TOPIC
from freightfeed.delivery.files.duplicates import original_of
from freightfeed.delivery.identity import delivery_id
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.backup import Backup
from freightfeed.delivery.state.entries import Entry, Result, TopicLayout, Waiting
from freightfeed.delivery.state.ledger import Ledger
from freightfeed.delivery.state.old_baselines import open_baseline, up_to_date
from freightfeed.delivery.state.receipts import RECEIPTS
from freightfeed.delivery.state.work import WORK_ITEM
from freightfeed.kafka.layout import IMPORT, ImportMark, partition_of
from freightfeed.mapping.registry import Registry
from freightfeed.record.avro_writer import encode_value
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.comparison import FileToJudge
from freightfeed.shape.judge import judge
from freightfeed.subscriber import Decoder, Payables
from freightfeed.watch import entries as watched
from freightfeed.watch.migration import OLD_KEYS
from tests.harness.extraction import mapping_of, mappings_in, read
from tests.harness.programs import CHECKOUT

VERSIONS = re.findall(r"^## (\d+\.\d+\.\d+)$", (CHECKOUT / "CHANGELOG.md").read_text(), re.M)
RELEASES = [CHECKOUT / "tests" / "stored" / version for version in VERSIONS]
FIRST = RELEASES[-1]
PLACES = {"DEMO": 444, "SAP_IDOC": 911}

each_release = pytest.mark.parametrize("release", RELEASES, ids=VERSIONS)


def messages(release, *topics):
    lines = map(json.loads, (release / "topics.jsonl").read_text().splitlines())
    found = [line for line in lines if line["topic"] in topics]
    assert {line["topic"] for line in found} == set(topics)
    return found


def assert_keeps(stored, opened):
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_keeps(value, opened[key])
    elif isinstance(stored, list) and all(isinstance(item, str) for item in stored):
        assert sorted(stored) == sorted(opened)
    elif isinstance(stored, list):
        for before, after in zip(stored, opened, strict=True):
            assert_keeps(before, after)
    else:
        assert stored == opened


def assert_migrated(stored, baseline):
    opened = json.loads(baseline.model_dump_json()) | baseline.evidence.model_dump(mode="json")
    names = ("version", "files", "records", "waived", "held", "warned")
    assert_keeps({name: stored[name] for name in names}, opened)
    assert_keeps(stored["envelope"], opened["rates"]["envelope|"])
    assert_keeps(stored["record_paths"], opened["rates"]["record|"])
    assert_keeps(stored["namespaces"], list(baseline.counts["namespace|"][""].values))
    for name, known in stored["types"].items():
        assert_keeps(known["paths"], opened["rates"][f"path|{name}"])
        assert_keeps(known["fills"], opened["rates"][f"fill|{name}"])
        for field, values in known["codes"].items():
            assert values.keys() <= baseline.counts["codes|"][field].values.keys()
        for field, by_currency in known["sizes"].items():
            for currency, (*sums, _, low, high) in by_currency.items():
                assert baseline.sizes[f"size|{name}"][f"{field}|{currency}"] == (*sums, low, high)


def assert_state_opens_whole(key, stored, ledger):
    value = json.dumps(stored).encode()
    ledger.restore(key, value)
    if key.startswith(entries.FIRST_BASELINE):
        assert_migrated(stored, ledger.get(key, Baseline))
    elif key.startswith(RECEIPTS):
        ledger.commit()
        [page] = ledger.receipts.pages_of(key.split("/")[1])
        assert_keeps(stored, json.loads(page.dump()))
        assert page.issued()
        assert ledger.receipts.first_records(page.fingerprints()).keys() == set(page.fingerprints())
    elif key.startswith(OLD_KEYS):
        pass  # tests/watch/test_migration.py opens these.
    elif key.startswith(entries.WATCHED):
        assert_keeps(stored, json.loads(watched.dump(watched.load(key, value))))
    elif model := {entries.LAYOUT: TopicLayout, IMPORT: ImportMark}.get(key):
        assert_keeps(stored, json.loads(model.model_validate_json(value).dump()))
    else:
        models = {entries.RESULT: Result, entries.WAITING: Waiting}
        opened = ledger.get(key, models.get(key.partition("/")[0] + "/", Entry))
        if isinstance(opened, Baseline) and "outdated" in stored:
            assert opened.learned_by == ("0.1.0" if stored.pop("outdated") else "0.2.0")
        assert_keeps(stored, json.loads(opened.model_dump_json()))


def test_each_release_in_the_changelog_has_its_sample_and_its_schemas():
    for folder in ("tests/stored", "schemas/released"):
        names = {path.name for path in (CHECKOUT / folder).iterdir()}
        # A name with a plus holds a schema that was deployed between two releases.
        assert {name for name in names if "+" not in name} == set(VERSIONS)


def test_the_samples_have_every_kind_of_state_key():
    keys = [message["key"] for release in RELEASES for message in messages(release, "state")]
    kinds = [v for name, v in vars(entries).items() if name.isupper() and isinstance(v, str)]
    kinds += [RECEIPTS, "watched/file-2/", "watched/root/"]
    kinds += [IMPORT, "watched/file/", "watched/scanned/", "watched/forgotten/", "baseline-2/BOTH/"]
    assert [kind for kind in kinds if not any(key.startswith(kind) for key in keys)] == []


@each_release
def test_work_items_open_whole(release):
    for message in messages(release, "work"):
        item = WORK_ITEM.validate_json(json.dumps(message["json"]))
        assert_keeps(message["json"], json.loads(item.dump()))


@each_release
def test_state_opens_whole(release):
    with closing(Ledger(None)) as ledger:
        for message in messages(release, "state"):
            assert_state_opens_whole(message["key"], message["json"], ledger)
        assert list(ledger.open_entries("DEMO", "held"))
        assert list(ledger.open_entries("DEMO", "quarantined"))


@pytest.mark.parametrize("release", RELEASES[:-1], ids=VERSIONS[:-1])  # The first had no export.
def test_an_export_opens_whole(release):
    header, *lines, _ = map(json.loads, (release / "export.jsonl").read_text().splitlines())
    with (release / "export.jsonl").open("rb") as file:
        backup = Backup(file)
        assert_keeps(header, json.loads(backup.header.dump()))
        assert_keeps(lines, [json.loads(message.dump()) for message in backup.messages()])
    assert {line["topic"] for line in lines} == {"state", "work", "arrivals"}


@each_release
def test_stored_deliveries_are_known_under_any_name(release):
    with closing(Ledger(None)) as ledger:
        stored = {}
        for message in messages(release, "state"):
            ledger.restore(message["key"], json.dumps(message["json"]).encode())
            if message["key"].startswith(entries.ENTRY):
                stored[message["key"]] = message["json"]["delivery"]
        whole = [d for d in stored.values() if d["outcome"] in ("published", "held")]
        assert {d["outcome"] for d in whole} == {"published", "held"}
        for delivery in whole:
            first = original_of(delivery["carrier"], "file:///renamed", delivery["sha256"], ledger)
            assert first.delivery_id == delivery["delivery_id"]


@each_release
@pytest.mark.parametrize("topic", SCHEMA_OF_TOPIC)
def test_published_messages_decode_whole_and_their_ids_are_still_ours(release, topic):
    schema_file = CHECKOUT / "schemas/released" / release.name / f"{SCHEMA_OF_TOPIC[topic]}.avsc"
    schema, decoder = fastavro.parse_schema(json.loads(schema_file.read_text())), Decoder()
    for message in messages(release, topic):
        value = base64.b64decode(message["base64"])
        record = decoder.decode(value, topic)
        assert_keeps(fastavro.schemaless_reader(io.BytesIO(value[10:]), schema), record)
        if record.get("sha256"):
            assert delivery_id(record["carrier"], record["uri"], record["sha256"]) == message["key"]


@each_release
@pytest.mark.parametrize("name", ["cte", "ubl", "x12"])
def test_a_baseline_holds_no_file_like_those_that_it_was_learned_from(release, name):
    """Two of these have only billed weights, which 0.1.0 took for actual ones."""
    mapping = mapping_of(f"extends: {name}\nshape: {{changes: {{new_code: {{action: hold}}}}}}")
    profile = read((release / "learned" / f"{name}.xml").read_bytes(), mapping).profile
    baseline = open_baseline((release / "learned" / f"{name}.json").read_bytes())
    baseline = up_to_date(baseline, mapping)
    file = FileToJudge(profile=profile, mapping=mapping, at=datetime(2026, 3, 5, tzinfo=UTC))
    for _ in range(1001):
        verdict = judge(file, baseline)
        assert verdict.changes == ()
        baseline = verdict.baseline
    assert judge(file, baseline).baseline == baseline


def verdicts_after_the_upgrade(feed, skipped):
    """0.1.0 learned the baseline from the first 200 files of a feed of one-invoice files."""
    mapping = Registry(FIRST).find("DEMO")
    baseline = open_baseline((FIRST / "learned" / "DEMO.json").read_bytes())
    for file in islice(feed.files(1), skipped, None):
        profile = read(file.xml().encode(), mapping).profile
        verdict = judge(FileToJudge(profile=profile, mapping=mapping, at=file.arrived_at), baseline)
        baseline = verdict.baseline
        yield bool(file.wrong), verdict.action == "hold"


@pytest.mark.parametrize(
    ("feed", "most"),
    [
        (Feed(cents, True), 2),
        (Feed(cents, True, size=50, during=3, after=3), 0),
        (Feed(kilograms, True, size=300, during=3, after=3), 0),
        (Feed(lambda bill, rng: replace(bill, total=""), True), 2),
    ],
    ids=["cents", "cents in batches", "kilograms in batches", "no totals"],
)
def test_the_first_releases_baseline_goes_on_guarding_from_the_first_file(feed, most):
    seen = Counter(verdicts_after_the_upgrade(replace(feed, before=0), 0))
    assert seen[True, False] <= most
    assert not seen[False, True]


@pytest.mark.parametrize("name", ["cents", "fuel moves to another element", "a run of small fees"])
def test_the_first_releases_baseline_learns_the_new_evidence_from_the_next_files(name):
    seen = Counter(verdicts_after_the_upgrade(FEEDS[name], 188))
    assert seen[True, False] <= FEEDS[name].published
    assert not seen[False, True]


@pytest.mark.parametrize("fault", [no_weight, one_number], ids=["zero", "overused"])
def test_the_first_releases_baseline_learns_traits_from_its_next_file(fault):
    feed = Feed(fault, True, size=100, before=1, during=2, after=2)
    assert Counter(verdicts_after_the_upgrade(feed, 0)) == {(True, True): 2, (False, False): 3}


def test_placeholders_that_an_old_baseline_took_for_values_hold_nothing():
    def with_placeholders(bill, rng):
        return replace(bill, pro="N/A", destination="00000") if rng.random() < 0.6 else bill

    feed = Feed(with_placeholders, False, size=100, before=0, during=12, after=0)
    assert not any(is_held for _, is_held in verdicts_after_the_upgrade(feed, 0))


@each_release
def test_a_baseline_on_a_built_in_format_learns_traits_and_then_guards_them(release):
    mapping, xml = mapping_of("ubl"), (release / "learned" / "ubl.xml").read_text()
    baseline = up_to_date(open_baseline((release / "learned" / "ubl.json").read_bytes()), mapping)
    number = read(xml, mapping).records[0]["invoice_id"]
    actions = []
    for text in [xml] * 10 + [xml.replace(f">{number}<", ">8.4E+11<")] * 2:
        file = FileToJudge(profile=read(text, mapping).profile, mapping=mapping, at=None)
        verdict = judge(file, baseline)
        baseline = verdict.baseline
        actions.append(verdict.action)
    assert actions[:10] == ["unchanged"] * 10
    assert ("lost_values", "hold") in {(change.kind, change.action) for change in verdict.changes}


@each_release
def test_mappings_load_and_carriers_stay_on_their_partitions(release):
    registry, names = Registry(release), {path.stem for path in (release / "carriers").iterdir()}
    assert {registry.find(name).name for name in mappings_in(registry.folder)} == names
    assert {name: partition_of(name, 1000) for name in names & PLACES.keys()} == PLACES


@each_release
def test_published_invoices_are_payable_in_their_own_schema_as_in_ours(release):
    text = (CHECKOUT / "schemas/released" / release.name / "invoice.avsc").read_text()
    schema, decoder = fastavro.parse_schema(json.loads(text)), Decoder()
    values = [base64.b64decode(message["base64"]) for message in messages(release, "invoices")]
    with Payables() as ours, Payables() as theirs:
        ours.add_all(map(decoder.decode, values))
        theirs.add_all(fastavro.schemaless_reader(io.BytesIO(v[10:]), schema) for v in values)
        assert list(ours.documents()) == list(theirs.documents())
        assert ours.totals()["DEMO", "USD"] > 0


@pytest.mark.parametrize("name", ["0.2.0", "0.2.0+repeats"])
def test_a_message_from_before_pages_is_a_whole_invoice(name):
    schema = json.loads((CHECKOUT / "schemas/released" / name / "invoice.avsc").read_text())
    source = {"record_index": 0, "delivery_id": "d", "uri": "u", "mapping_version": "v"}
    texts = dict.fromkeys(("record_id", "carrier", "audit_trace_id"), "a")
    body = encode_value(schema, texts | {"source": source, "ingested_at": 0})
    record = Decoder().decode(single_object_prefix(schema) + body)
    assert (record["record_id"], record["page_index"], record["page_count"]) == ("a", 0, 1)

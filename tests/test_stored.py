"""What each release stored still opens whole. The files in tests/stored never change."""

import base64
import json
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from freightfeed.delivery import entries
from freightfeed.delivery.identity import delivery_id
from freightfeed.delivery.ledger import Ledger
from freightfeed.delivery.work import WORK_ITEM
from freightfeed.kafka.router import partition_of
from freightfeed.mapping.registry import Registry
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.judge import judge
from freightfeed.subscriber import Decoder
from tests.harness.extraction import mapping_of, read

PLACES = {"DEMO": 444, "SAP_IDOC": 911}
pytestmark = pytest.mark.parametrize(
    "release", sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda path: path.name
)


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


def test_work_items_open_whole(release):
    for message in messages(release, "work"):
        item = WORK_ITEM.validate_json(json.dumps(message["json"]))
        assert_keeps(message["json"], json.loads(item.dump()))


def test_state_opens_whole(release):
    with closing(Ledger(None)) as ledger:
        for message in messages(release, "state"):
            key, value = message["key"], json.dumps(message["json"]).encode()
            ledger.restore(key, value)
            if key == entries.LAYOUT:
                opened = entries.Layout.model_validate_json(value)
            else:
                opened = ledger.get(
                    key, entries.Result if "status" in message["json"] else entries.Entry
                )
            assert_keeps(message["json"], json.loads(opened.model_dump_json()))
        assert {entry.delivery.outcome for entry in ledger.open_entries("DEMO")} == {
            "held",
            "quarantined",
        }


def test_published_messages_decode_and_their_ids_are_still_ours(release):
    decoder = Decoder()
    for message in messages(release, "invoices", "deliveries", "shape-changes", "quarantine"):
        record = decoder.decode(base64.b64decode(message["base64"]), message["topic"])
        assert record["audit_trace_id"]
        assert record.get("parties", []) == []
        if record.get("sha256"):
            assert delivery_id(record["carrier"], record["uri"], record["sha256"]) == message["key"]


@pytest.mark.parametrize("name", ["cte", "ubl", "x12"])
def test_a_baseline_holds_no_file_like_those_that_it_was_learned_from(release, name):
    """Two of these have only billed weights, which 0.1.0 took for actual ones."""
    mapping = mapping_of(f"extends: {name}\nshape: {{changes: {{new_code: {{action: hold}}}}}}")
    profile = read((release / "learned" / f"{name}.xml").read_bytes(), mapping).profile
    baseline = Baseline.model_validate_json((release / "learned" / f"{name}.json").read_bytes())
    for _ in range(1001):
        verdict = judge(profile, baseline, mapping, datetime(2026, 3, 5, tzinfo=UTC))
        assert verdict.changes == ()
        baseline = verdict.baseline
    assert not baseline.settling


def test_mappings_load_and_carriers_stay_on_their_partitions(release):
    assert {name: partition_of(name, 1000) for name in Registry(release).carriers()} == PLACES

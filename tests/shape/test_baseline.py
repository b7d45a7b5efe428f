from collections import Counter

import pytest

from freightfeed.extract.profile import Fill, PathCount, Profile, RecordProfile
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.judge import judge
from tests.shape.carrier import NOW

STORED = """{
  "version": 3, "learning": false, "started_at": "2026-03-04T00:00:00Z",
  "files": 10, "records": 1000,
  "types": {"Invoice": {
    "files": 10, "records": 1000,
    "paths": {"/Invoice/Note": [300, 1000, 10, 0, 0, 3.0, 90.0, 100000, 10]},
    "fills": {"total_amount": [1000, 1000, 10, 0, 0, 10.0, 1000.0, 100000, 10]},
    "sizes": {"total_amount": {"USD": [1000, 10, 2000.0, 4250.0, 4000.0, 100000]}},
    "codes": {"currency": {"USD": 1000}}}},
  "record_paths": {}, "envelope": {}, "envelope_codes": {}, "namespaces": [""],
  "evidence": {"path|Invoice|/Invoice/Note": [1.5, 0.5, 0.0, 0.0, 5.0]},
  "empty_runs": {}, "code_warnings": {}, "settling": [], "held": [], "waived": [], "warned": []
}"""


def test_the_stored_format_opens_with_its_meaning():
    baseline = Baseline.model_validate_json(STORED)
    invoices = baseline.types["Invoice"]
    assert invoices.paths["/Invoice/Note"].share == 0.3
    assert invoices.sizes["total_amount"]["USD"].total == 2000
    assert baseline.evidence["path|Invoice|/Invoice/Note"].gone == 1.5


def ever_new(file, name, types):
    def names(count):
        return [f"{name}{file}.{i}" for i in range(count)]

    def part():
        paths = {"/R": PathCount(9, 9)} | {f"/R/{n}": PathCount(5, 5) for n in names(1500 // types)}
        return RecordProfile(
            records=9,
            paths=paths,
            fills={"total_amount": Fill(9, 8, 1)},
            magnitudes={"total_amount": {n: Counter({20: 9}) for n in names(9)}},
            codes={f"/R/{n}": Counter(names(20)) for n in names(3)},
        )

    kinds = ["R", *(f"T{file}.{i}" for i in range(types - 1))]
    envelope = {f"/{n}": 1 for n in names(100)}
    return Profile(types={k: part() for k in kinds}, envelope=envelope, namespaces=set(names(50)))


@pytest.mark.parametrize(("name", "types"), [("n", 1), ("n", 30), ("\u4e00" * 400, 2)])
def test_ever_new_names_do_not_grow_a_baseline_past_four_megabytes(newcomer, name, types):
    newcomer.remap(more="shape: {changes: {removed: {action: warn}}}")
    baseline = Baseline()
    for file in range(16):
        profile = ever_new(file // 2, name, types)
        baseline = judge(profile, baseline, newcomer.mapping, NOW).baseline
        assert len(baseline.model_dump_json().encode()) < 4_000_000
    assert len(baseline.model_dump_json().encode()) > 500_000

from collections import Counter

import pytest

from freightfeed.extract.profile import Fill, PathCount, Profile, RecordProfile
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.comparison import Arrived
from freightfeed.shape.judge import judge
from tests.shape.carrier import NOW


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
        baseline = judge(
            Arrived(profile=profile, mapping=newcomer.mapping, at=NOW), baseline
        ).baseline
        assert len(baseline.model_dump_json().encode()) < 4_000_000
    assert len(baseline.model_dump_json().encode()) > 500_000

"""A profile as plain data, for people and scripts to read."""

from collections import Counter
from typing import Any

from freightfeed.extract.profile import Profile, RecordProfile
from freightfeed.shape.sizes import Size, rounded_size


def summarize(profile: Profile) -> dict[str, Any]:
    return {
        "records": profile.records,
        "skipped": profile.skipped,
        "namespaces": sorted(profile.namespaces),
        "paths": [{"path": path, "count": count} for path, count in profile.envelope.items()],
        "codes": _codes(profile.envelope_codes),
        "types": {name: _records(seen) for name, seen in profile.types.items()},
    }


def _records(seen: RecordProfile) -> dict[str, Any]:
    paths = [
        {"path": path, "count": n.count, "records": n.records, "rate": n.records / seen.records}
        for path, n in seen.paths.items()
    ]
    fields = [
        {
            "field": field,
            "records": fill.records,
            "filled": fill.filled,
            "rate": fill.filled / fill.records if fill.records else None,
            "out_of_range": fill.out_of_range,
            "typical": {
                currency: rounded_size(Size.of_file(bins, seen.records).mean)
                for currency, bins in seen.magnitudes.get(field, {}).items()
            },
        }
        for field, fill in seen.fills.items()
    ]
    return {"records": seen.records, "paths": paths, "fields": fields, "codes": _codes(seen.codes)}


def _codes(lists: dict[str, Counter[str]]) -> dict[str, dict[str, int]]:
    return {name: dict(values.most_common()) for name, values in lists.items()}

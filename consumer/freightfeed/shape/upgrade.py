"""Bringing a baseline that an earlier release learned up to today's record."""

from dataclasses import replace

from freightfeed.mapping.resolved import Mapping
from freightfeed.record.invoice import PROFILED
from freightfeed.shape.baseline import RECORD_VERSION, Baseline, signal
from freightfeed.shape.magnitudes import size_signal

# What the built-in formats read otherwise than in 0.1.0, such as a billed weight as no weight.
_READ_DIFFERENTLY = {
    *("weight_lbs", "freight_class", "line_items.category"),
    *("origin_zip", "origin_country", "dest_zip", "dest_country"),
}


def upgraded(baseline: Baseline, mapping: Mapping) -> Baseline:
    """Forget the fields that sound files now fill otherwise, so that they are learned again."""
    if baseline.record_version == RECORD_VERSION:
        return baseline
    built_in = {path.field for path in mapping.paths if path.file.startswith("formats/")}
    stale = built_in & _READ_DIFFERENTLY
    types, evidence, settling = {}, dict(baseline.evidence), set(baseline.settling)
    for name, known in baseline.types.items():
        fills = {field: rate for field, rate in known.fills.items() if field not in stale}
        sizes = {field: size for field, size in known.sizes.items() if field not in stale}
        types[name] = replace(known, fills=fills, sizes=sizes)
        for field in stale:
            evidence.pop(signal("fill", name, field), None)
            evidence.pop(size_signal(name, field, ""), None)
        afresh = (built_in & PROFILED.keys()) - fills.keys()
        settling |= {signal("codes", None, f) for f in afresh if PROFILED[f].statistic == "codes"}
    update = {"types": types, "evidence": evidence, "settling": frozenset(settling)}
    return baseline.model_copy(update={**update, "record_version": RECORD_VERSION})

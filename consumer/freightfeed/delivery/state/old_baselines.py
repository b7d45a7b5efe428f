"""Opening a baseline that an earlier release stored, and dropping what it learned differently."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from freightfeed.extract.profile.paths import parent
from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.baseline import Baseline, BaselineBuilder, short_hash
from freightfeed.shape.rates import Rate

_UNKNOWN = Rate().plus(1, 2)
"""A placeholder rate, which keeps a path known while its real rate is learned again."""
# The fields that built-in formats now read differently: a billed weight is no longer the weight.
_SINCE_0_1_0 = {
    *("weight_lbs", "freight_class", "origin_zip", "origin_country", "dest_zip", "dest_country")
}
_SINCE_0_2_0 = {
    "purpose",
    "amount_due",
    "pro_number",
    "line_items.category",
    "line_items.accessorial",
}
_SINCE_0_2_0_IN = {
    "ubl": {"withheld_amount", "tax_amount"},
    "cii": {"withheld_amount"},
    "fatturapa": {"withheld_amount"},
    "cte": {"weight_lbs", "billed_weight_lbs", "freight_terms"},
    "x12": {
        *("document_type", "mode", "weight_lbs", "billed_weight_lbs", "pieces"),
        *("account_number", "freight_terms", "shipments"),
    },
}


def _read_differently(learned_by: str, format_files: Iterable[str]) -> set[str]:
    """The fields that a baseline of that release must learn again, on these built-in formats."""
    fields = _SINCE_0_2_0 | (_SINCE_0_1_0 if learned_by == "0.1.0" else set())
    return fields.union(*(_SINCE_0_2_0_IN.get(PurePath(file).stem, ()) for file in format_files))


def open_baseline(value: str | bytes) -> Baseline:
    """A baseline of any release, from its stored JSON."""
    stored = json.loads(value)
    if "types" in stored:
        stored = _from_first_release(stored)
    elif "outdated" in stored:  # Only 0.2.0 wrote this key, and set it for 0.1.0's baselines.
        stored["learned_by"] = "0.1.0" if stored["outdated"] else "0.2.0"
    return Baseline.model_validate(stored)


def _from_first_release(old: dict[str, Any]) -> dict[str, Any]:
    files = old.get("files", 0)
    rates = {"envelope|": old.get("envelope", {}), "record|": old.get("record_paths", {})}
    sizes = {}
    codes = {name: dict(values) for name, values in old.get("envelope_codes", {}).items()}
    for name, known in old["types"].items():
        rates[f"path|{name}"], rates[f"fill|{name}"] = known["paths"], known["fills"]
        sizes[f"size|{name}"] = {
            f"{field}|{currency}": size[:7] + size[8:]  # Without the latest file's own level.
            for field, by_currency in known["sizes"].items()
            for currency, size in by_currency.items()
        }
        for field, values in known["codes"].items():
            merged = codes.setdefault(field, {})
            merged |= {value: merged.get(value, 0) + count for value, count in values.items()}
    namespaces = {"": (files, dict.fromkeys(old.get("namespaces", ()), 1))}
    lists = {name: (files, values) for name, values in codes.items()}
    kept = {name: old[name] for name in ("version", "files", "records", "waived") if name in old}
    return kept | {
        "rates": rates,
        "sizes": sizes,
        "counts": {"codes|": lists, "namespace|": namespaces},
        "learned_by": "0.1.0",
        "evidence": _evidence_of_first_release(old, sizes),
    }


def _evidence_of_first_release(old: dict[str, Any], sizes: dict[str, Any]) -> dict[str, Any]:
    held = set(old.get("held", ()))
    runs = {key: (run, 0, run) for key, run in old.get("empty_runs", {}).items()}
    for signal, (gone, fall, rise, total, trials) in old.get("evidence", {}).items():
        is_path = signal.startswith(("path|", "envelope|", "record|"))
        if score := gone if is_path else max(fall, rise):
            runs[short_hash(signal)] = (score, total, trials)
    for section, names in sizes.items():  # A jump could be held in all currencies together.
        for name in names:
            if short_hash(section, name.partition("|")[0]) in held:
                held.add(short_hash(section, name))
    return {"runs": runs, "held": held, "warned": old.get("warned", ())}


def up_to_date(baseline: Baseline, mapping: Mapping) -> Baseline:
    """The baseline without the tallies of fields that are now read differently, to relearn them."""
    if mapping.unprofiled:
        baseline = without_wrappers(baseline, mapping.unprofiled)
    if not baseline.learned_by:
        return baseline
    built_in = [path for path in mapping.paths if path.file.startswith("formats/")]
    stale = _read_differently(baseline.learned_by, {path.file for path in built_in})
    stale &= {path.field for path in built_in}
    builder = BaselineBuilder(baseline, learned_by=None)
    for table in ("rates", "sizes", "counts"):
        for section, tallies in getattr(baseline, table).items():
            builder.forget(table, section, (n for n in tallies if n.partition("|")[0] in stale))
    return builder.result()


def without_wrappers(baseline: Baseline, names: frozenset[str]) -> Baseline:
    """Remove from the baseline's paths the wrappers that profiles now omit, such as X12's loops."""
    step = _wrapper_step(names)
    changed = {
        section: _renamed(rates, step)
        for section, rates in baseline.rates.items()
        if section.startswith("path|") and step.search("".join(rates))
    }
    return baseline.model_copy(update={"rates": baseline.rates | changed}) if changed else baseline


@lru_cache(maxsize=64)
def _wrapper_step(names: frozenset[str]) -> re.Pattern[str]:
    return re.compile(rf"/(?:{'|'.join(map(re.escape, sorted(names)))})(?:\[[^/]*\])?(?=/|$)")


def _renamed(rates: dict[str, Rate], step: re.Pattern[str]) -> dict[str, Rate]:
    """Rename the paths. Rates depend on the parent, so a moved path keeps only a rate of 100%."""

    def is_wrapper(path: str) -> bool:
        return bool(step.fullmatch("/" + path.rpartition("/")[2]))

    def is_always(path: str) -> bool:
        above = parent(path)
        return rates[path].share == 1 and not (is_wrapper(above) and not is_always(above))

    merged: dict[str, list[str]] = {}
    for path in rates:
        if not (
            is_wrapper(path) or (is_wrapper(parent(path)) and "/@" in path[len(parent(path)) :])
        ):
            merged.setdefault(step.sub("", path), []).append(path)
    return {
        new: rates[old[0]] if old == [new] or all(map(is_always, old)) else _UNKNOWN
        for new, old in merged.items()
    }

"""A baseline as an earlier release stored it, in today's form."""

from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import Any

# The fields that the built-in formats now read otherwise, such as a billed weight as no weight.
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


def read_differently(learned_by: str, format_files: Iterable[str]) -> set[str]:
    """The fields that a baseline of that release must learn again, on these built-in formats."""
    fields = _SINCE_0_2_0 | (_SINCE_0_1_0 if learned_by == "0.1.0" else set())
    return fields.union(*(_SINCE_0_2_0_IN.get(PurePath(file).stem, ()) for file in format_files))


def migrated(stored: dict[str, Any], mark: Callable[..., str]) -> dict[str, Any]:
    if "types" in stored:
        return _from_first_release(stored, mark)
    if "outdated" in stored:  # Only 0.2.0 wrote this. It was true of what it had from 0.1.0.
        return stored | {"learned_by": "0.1.0" if stored["outdated"] else "0.2.0"}
    return stored


def _from_first_release(old: dict[str, Any], mark: Callable[..., str]) -> dict[str, Any]:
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

    held = set(old.get("held", ()))
    runs = {key: (run, 0, run) for key, run in old.get("empty_runs", {}).items()}
    for signal, (gone, fall, rise, total, trials) in old.get("evidence", {}).items():
        is_path = signal.startswith(("path|", "envelope|", "record|"))
        if score := gone if is_path else max(fall, rise):
            runs[mark(signal)] = (score, total, trials)
    for topic, known in sizes.items():  # A jump could be held in all currencies together.
        held |= {mark(topic, n) for n in known if mark(topic, n.partition("|")[0]) in held}
    return {
        name: old[name] for name in ("version", "files", "records", "waived") if name in old
    } | {
        "rates": rates,
        "sizes": sizes,
        "counts": {"codes|": lists, "namespace|": namespaces},
        "learned_by": "0.1.0",
        "evidence": {"runs": runs, "held": held, "warned": old.get("warned", ())},
    }

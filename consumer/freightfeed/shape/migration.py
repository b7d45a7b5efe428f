"""A baseline as 0.1.0 stored it, in today's form."""

from collections.abc import Callable
from typing import Any

READ_DIFFERENTLY = {
    *("weight_lbs", "freight_class", "line_items.category"),
    *("origin_zip", "origin_country", "dest_zip", "dest_country"),
}
"""What the built-in formats read otherwise than in 0.1.0, such as a billed weight as no weight."""


def from_first_release(old: dict[str, Any], mark: Callable[..., str]) -> dict[str, Any]:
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
        "outdated": True,
        "evidence": {"runs": runs, "held": held, "warned": old.get("warned", ())},
    }

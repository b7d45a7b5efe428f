"""The dashboard's queries of running totals, which are too long to edit in its JSON.

`python -m tests.helm.totals` writes them there, from the chart's files/growth.promql.
"""

import json
import re

from tests.helm.chart import CHART, DASHBOARD, dashboard, panels

OURS = 'namespace="$namespace", job="$job", carrier=~"$carrier"'
HOUR = {"WINDOW": "1h", "SECONDS": "3600", "GAP": "1d"}
RANGE = {"WINDOW": "$__range", "SECONDS": "$__range_s", "GAP": "1d"}
# Steps meet without overlap, so a graph's bars add up. Each looks back over GAP, so that is short.
STEP = {"WINDOW": "$__interval", "SECONDS": "$__interval_ms / 1000", "GAP": "1h"}
LABELS = {"deliveries": "outcome", "quarantined": "reason", "flags": "code"}
LABELS |= {"shape_changes": "kind"}


def growth(name, by="", only="", span=STEP):
    words = span | {
        "BY": ", ".join(filter(None, ["carrier", LABELS.get(name), "partition"])),
        "TOTAL": f"freightfeed_running_{name}_total{{{OURS}{only and ', ' + only}}}",
        "SINCE": f"freightfeed_running_since_timestamp_seconds{{{OURS}}}",
    }
    query = re.sub("(?m)^#.*", "", (CHART / "files" / "growth.promql").read_text())
    query = re.sub("|".join(words), lambda found: words[found[0]], " ".join(query.split()))
    return f"sum{by and f' by ({by}) '}({query.replace('( ', '(').replace(' )', ')')})"


def per_minute(*arguments):
    return f"{growth(*arguments)} * 60000 / $__interval_ms > 0"


def per_invoice(codes):
    flags = growth("flags", "carrier, code", f'code=~"{codes}"')
    return f"{flags} / ignoring (code) group_left {growth('invoices', 'carrier')} > 0"


def files_in_an_hour(outcomes):
    return growth("deliveries", "", f'outcome=~"{outcomes}"', HOUR)


def quarantines(only):
    return per_minute("quarantined", "carrier, reason", only)


QUERIES = {
    "Invoices, 1 h": [growth("invoices", span=HOUR)],
    "Quarantined, 1 h": [
        f"{files_in_an_hour('quarantined')}"
        f" / clamp_min({files_in_an_hour('published|held|quarantined')}, 1)"
    ],
    "Files": [per_minute("deliveries", "outcome")],
    "Invoices": [
        per_minute("invoices", "carrier"),
        per_minute("skipped_records"),
        per_minute("skipped_members"),
    ],
    "Bytes": [f"{growth('file_bytes', 'carrier')} * 1000 / $__interval_ms > 0"],
    "Files in this time range": [f"{growth('deliveries', 'carrier, outcome', span=RANGE)} > 0"],
    "Namespace misses": [per_invoice("namespace_miss")],
    "Unreadable or inexact numbers": [per_invoice("bad_number|excess_precision")],
    "Unreadable dates": [per_invoice("bad_date")],
    "Other flags": [
        per_invoice("missing|ambiguous|unknown_unit|unknown_code|implausible|out_of_range")
    ],
    "Unbalanced invoices": [per_invoice("unbalanced|miscounted")],
    "Amounts in another currency": [per_invoice("other_currency")],
    "Not payable": [per_invoice("not_payable")],
    "Repeated invoices": [per_invoice("repeat")],
    "Truncated files": [quarantines('reason="truncated"')],
    "Too large, or crashing": [quarantines('reason=~"limit_exceeded|crash_loop"')],
    "Other quarantines": [quarantines('reason!~"truncated|limit_exceeded|crash_loop"')],
    "Ignored files": [per_minute("deliveries", "carrier", 'outcome="ignored"')],
    "Changes reported": [per_minute("shape_changes", "carrier, kind")],
    "Changes in this time range": [f"{growth('shape_changes', 'carrier, kind', span=RANGE)} > 0"],
}


def with_totals(board):
    titled = {panel["title"]: panel for panel in panels(board)}
    for title, queries in QUERIES.items():
        for target, query in zip(titled[title]["targets"], queries, strict=True):
            target["expr"] = query
        if titled[title]["type"] == "timeseries":
            # A step must hold a scrape, and each costs several times as much as one of rate().
            titled[title] |= {"interval": "1m", "maxDataPoints": 200}
    return board


def as_text(value, indent="", before=0):
    """JSON in which what fits on a line stays on one."""
    line = json.dumps(value)
    if before + len(line) < 100 or not isinstance(value, dict | list):
        return line
    inner = indent + "  "
    if isinstance(value, dict):
        items = [(f"{inner}{json.dumps(key)}: ", item) for key, item in value.items()]
    else:
        items = [(inner, item) for item in value]
    lines = ",\n".join(start + as_text(item, inner, len(start)) for start, item in items)
    return f"{line[0]}\n{lines}\n{indent}{line[-1]}"


if __name__ == "__main__":
    DASHBOARD.write_text(as_text(with_totals(dashboard())) + "\n")

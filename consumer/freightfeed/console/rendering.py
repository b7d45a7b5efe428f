"""The templates' environment. All text is escaped, and its control characters are spelt out."""

import re
from collections import defaultdict
from datetime import date
from functools import cache
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from freightfeed.clock import iso_time
from freightfeed.console import marks, plots
from freightfeed.console.index import file_name, readable_uri
from freightfeed.console.pages import PERIODS
from freightfeed.console.path_tree import Branch
from freightfeed.console.queries import MarkRow
from freightfeed.delivery.explaining import advice, wording
from freightfeed.delivery.explaining.quoting import plain
from freightfeed.shape.changes import Change, Kind, percent

_ORDINARY_ID = re.compile(r"\w[\w.:-]*", re.ASCII)


def link(section: str, identity: str) -> str:
    """The URL of a carrier's or a delivery's page.

    An unusual id goes into the query string, because browsers and proxies rewrite dots and slashes
    in a URL's path.
    """
    if _ORDINARY_ID.fullmatch(identity):
        return f"/{section}/{quote(identity, safe=':')}"
    return with_query(f"/{section}/", id=identity)


def with_query(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value is not None})
    return f"{path}?{query}" if query else path


def by_symbol(rows: list[MarkRow]) -> dict[tuple[date, str], list[MarkRow]]:
    """Group the marks by day and by symbol. A plot draws one symbol for each group."""
    found = defaultdict(list)
    for row in rows:
        found[row.mark.at.date(), row.mark.symbol].append(row)
    return dict(found)


def mark_link(carrier: str, rows: list[MarkRow]) -> str:
    """A link to the one delivery that the marks are about, or else to a list of their files."""
    first = rows[0]
    if all(row.id == first.id and (row.files == 1 or row.mark.kind == "accept") for row in rows):
        return link("deliveries", first.id)
    key = first.mark.key if len(rows) == 1 else marks.key_start(first.mark.at, first.mark.symbol)
    return with_query("/search", carrier=carrier, mark=key)


def before_and_after(change: Change) -> tuple[float | str, float | str]:
    """What a change went from and to, each as words or as a share of the records."""
    before, after = change.before, change.after
    match change.kind:
        case Kind.NOTATION if isinstance(after, float):
            size = f"{max(after, 1 / after):,.0f} times {'larger' if after > 1 else 'smaller'}"
            return "the usual decimals", f"{'fewer' if after > 1 else 'more'} decimals, {size}"
        case Kind.NOTATION:
            return "the usual decimals", "other decimals"
        case Kind.DATE_ORDER:
            return "the usual order", "day and month exchanged"
        case Kind.UNREAD:
            return f"only {before}", f"also {after:,.0f} of {change.path}"
        case Kind.OUT_OF_RANGE:
            return "within min and max", f"{after:,.0f} outside"
    return "not known" if before is None else before, "not known" if after is None else after


def _as_text(value: object) -> object:
    if value is None:
        return ""
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader("freightfeed.console"),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals |= {"advice": advice, "wording": wording, "plots": plots, "periods": PERIODS}
    made.globals |= {"link": link, "with_query": with_query, "zip": zip}
    made.globals |= {"before_and_after": before_and_after, "mark_link": mark_link}
    made.filters |= {"iso_time": iso_time, "percent": percent, "thousands": "{:,}".format}
    made.filters |= {"counted": wording.counted, "duration": wording.duration}
    made.filters |= {"by_symbol": by_symbol, "matching": Branch.matching}
    made.filters |= {"file_name": file_name, "readable_uri": readable_uri}
    for name in made.list_templates():  # Compile them now, so that no request has to wait for it.
        made.get_template(name)
    return made

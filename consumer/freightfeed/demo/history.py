"""Four weeks of invented carriers' files, and what their operators decided, for the console."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from random import Random
from typing import NamedTuple

from freightfeed.demo.files import dollars
from freightfeed.demo.sandbox import Sandbox

DAYS = 28
_MAPPING = """\
record: Invoice
fields:
  invoice_id: Number
  bill_date: Date
  account_number: ../Header/Account
  pro_number: Shipment/Pro
  origin_zip: Shipment/From/Zip
  dest_zip: Shipment/To/Zip
  weight_lbs: {path: Shipment/Weight, unit: Shipment/Weight/@unit}
  freight_class: {path: Shipment/Class, optional: true}
  currency: Currency
  total_amount: Total
line_items:
  each: Charges/Charge
  code: "@code"
  amount: .
"""
_FIXED_MAPPING = _MAPPING.replace("Shipment/Pro", "[Shipment/Pro, Shipment/Tracking]")


class _Traffic(NamedTuple):
    """What one carrier sends."""

    invoices: int
    """On a working day."""
    no_weight: float = 0
    """The share of invoices with an unreadable weight."""
    unbalanced: float = 0
    """The share whose total is wrong."""
    first_day: int = DAYS
    last_day: int = 0
    """Days are counted back from today."""
    sends_extras: bool = False
    """Once a week, a duplicate and a `.done` marker."""


_CARRIERS = {
    "ALPINE": _Traffic(160),
    "BAYOU": _Traffic(120, no_weight=0.01),
    "CANYON": _Traffic(140, unbalanced=0.02),
    "DUNE": _Traffic(110, no_weight=0.004, sends_extras=True),
    "ESTUARY": _Traffic(90, no_weight=0.04, unbalanced=0.005),
    "FJORD": _Traffic(30, last_day=6),
    "GLACIER": _Traffic(40, first_day=2),
}
_UNMAPPED = "GLACIER"


def _swap(old: str, new: str) -> Callable[[str], str]:
    return lambda text: text.replace(old, new)


def _truncated(text: str) -> str:
    return text[: len(text) // 2]


def _in_cents(text: str) -> str:
    declaration, _, rest = text.partition("\n")
    return f"{declaration}\n{rest.replace('.', '')}"


# The carrier, the first and last day, and what is done to its files on those days.
_FILE_CHANGES = (
    ("ALPINE", 13, 0, _swap("</Currency>", "</Currency><Terms>NET30</Terms>")),
    ("ALPINE", 2, 0, _swap("Total>", "AmountDue>")),
    ("BAYOU", 16, 0, _swap("Pro>", "Tracking>")),
    ("CANYON", 12, 0, _swap('"RES"', '"LAD"')),
    ("CANYON", 8, 8, _swap('<Charge code="FSC">', '<Charge code="FSC">1')),
    ("DUNE", 0, 0, _in_cents),
    ("ESTUARY", 11, 11, _truncated),
    ("ESTUARY", 1, 0, _truncated),
    ("FJORD", 9, 9, _swap("</Header>", "</Heder>")),
)
# Keyed by the day of the decision. Each value has the file's carrier, the file's day, the action,
# and who decides.
_DECISIONS = {
    14: ("BAYOU", 16, "accept", "on-call"),
    8: ("FJORD", 9, "discard", "billing"),
    7: ("CANYON", 8, "release", "billing"),
}
_RESENT = ("ESTUARY", 11)


def add_mappings(sandbox: Sandbox) -> None:
    for carrier in _CARRIERS.keys() - {_UNMAPPED}:
        sandbox.write_mapping(carrier, _MAPPING)


def send(sandbox: Sandbox, now: datetime) -> None:
    """Send every file and decision through the service, each backdated to its day."""
    for day in reversed(range(DAYS)):
        date = now - timedelta(days=day)
        for number, file in enumerate(_files_of(day, date)):
            sandbox.add_file(*file, at=date - timedelta(minutes=200 - 13 * number))
        if day in _DECISIONS:
            carrier, its_day, action, by = _DECISIONS[day]
            delivery = sandbox.outcomes()[_name(carrier, now - timedelta(days=its_day))]
            if action == "accept":
                sandbox.write_mapping(carrier, _FIXED_MAPPING)
            sandbox.decide(action, delivery["delivery_id"], by, date)
        # Wait until the truncated file is read, and then overwrite it with the whole one.
        if day == _RESENT[1]:
            sandbox.outcomes()
            carrier = _RESENT[0]
            sandbox.add_file(
                carrier, _name(carrier, date), _batch(carrier, day, date).encode(), date
            )
    sandbox.outcomes()


def _name(carrier: str, date: datetime) -> str:
    return f"{carrier.lower()}-{date:%Y%m%d}.xml"


def _files_of(day: int, date: datetime) -> Iterator[tuple[str, str, bytes]]:
    for carrier, traffic in _CARRIERS.items():
        if traffic.first_day >= day >= traffic.last_day:
            name, content = _name(carrier, date), _batch(carrier, day, date)
            for own, first, last, change in _FILE_CHANGES:
                content = change(content) if own == carrier and first >= day >= last else content
            yield carrier, name, content.encode()
            if day % 7 == 3 and traffic.sends_extras:
                yield carrier, f"copy-of-{name}", content.encode()
                yield carrier, f"{name}.done", b""


def _batch(carrier: str, day: int, date: datetime) -> str:
    traffic, random = _CARRIERS[carrier], Random(f"{carrier}{day}")
    count = traffic.invoices * random.uniform(0.75, 1.25) * (0.5 if day % 7 in (4, 5) else 1)
    invoices = (_invoice(f"{day}-{n}", date, traffic, random) for n in range(round(count)))
    start = '<?xml version="1.0" encoding="UTF-8"?>\n<Batch><Header><Account>42</Account></Header>'
    return "\n".join([start, *invoices, "</Batch>\n"])


def _invoice(number: str, date: datetime, traffic: _Traffic, random: Random) -> str:
    def sometimes(share: float, text: str) -> str:
        return text if random.random() < share else ""

    charges = {"LHL": random.randint(9_000, 90_000), "FSC": random.randint(1_000, 9_000)}
    charges |= {code: random.randint(2_000, 6_000) for code in random.sample(["LFT", "RES"], 1)}
    total = sum(charges.values()) + 1500 * (random.random() < traffic.unbalanced)
    lines = (f'<Charge code="{code}">{dollars(cents)}</Charge>' for code, cents in charges.items())
    weight = sometimes(traffic.no_weight, "tbd") or random.randint(100, 2000)
    return (
        f"<Invoice><Number>{number}</Number><Date>{date:%Y-%m-%d}</Date>"
        f"<Shipment><Pro>{random.randrange(10**9):09}</Pro>"
        f"<From><Zip>{random.randrange(10**5):05}</Zip></From>"
        f"<To><Zip>{random.randrange(10**5):05}</Zip></To>"
        f'<Weight unit="lb">{weight}</Weight>{sometimes(0.8, "<Class>70</Class>")}'
        f"{sometimes(0.25, '<Note>Call ahead</Note>')}</Shipment>"
        f"<Charges>{''.join(lines)}</Charges>"
        f"<Currency>USD</Currency><Total>{dollars(total)}</Total></Invoice>"
    )

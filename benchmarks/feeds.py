"""Feeds that go wrong and feeds that only look odd, for the DEMO mapping of the tests.

`python -m benchmarks.feeds NAME FOLDER [SEED]` writes one out, each file dated by its arrival.
"""

import os
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

FIRST_DAY = datetime(2026, 3, 1, 6, tzinfo=UTC)


@dataclass(frozen=True)
class Bill:
    """One invoice, with every value as its text."""

    number: str
    day: str
    weight: str
    charges: tuple[tuple[str, str, str], ...]  # element, code, amount
    total: str
    currency: str = "USD"
    order: str | None = None
    element: str = "Invoice"

    def xml(self) -> str:
        charges = "".join(
            f"<{name}><Code>{code}</Code><Description>{code}</Description><Amount>{amount}</Amount></{name}>"
            for name, code, amount in self.charges
        )
        order = f"<PO>{self.order}</PO>" if self.order else ""
        return (
            f"<{self.element}><InvoiceID>{self.number}</InvoiceID><ProNumber>0{self.number}</ProNumber>"
            f"<BillDate>{self.day}</BillDate>{order}<Shipment><Origin><Zip>07105</Zip></Origin>"
            f'<Destination><Zip>60632</Zip></Destination><Weight unit="lb">{self.weight}</Weight>'
            f"<Class>70</Class></Shipment><Charges>{charges}</Charges>"
            f'<Total currency="{self.currency}">{self.total}</Total></{self.element}>\n'
        )


Change = Callable[[Bill, random.Random], Bill]


@dataclass(frozen=True)
class FeedFile:
    arrived_at: datetime
    bills: list[Bill]
    wrong: set[str]
    """The numbers of the invoices that the mapping would misread or miss."""

    def xml(self) -> str:
        body = "".join(bill.xml() for bill in self.bills)
        return f'<Batch xmlns="urn:example:demo-freight:v2">\n{body}</Batch>\n'


@dataclass(frozen=True)
class Feed:
    """`before` usual files, `during` changed ones, then `after` usual ones, with no operator.

    No file without a wrong invoice may be held. Of the files with one, at most `published` may be
    published, and at most `unflagged` of those may carry no flag.
    """

    change: Change
    harmful: bool
    before: int = 200
    during: int = 60
    after: int = 30
    size: int = 1
    share: float = 1
    spread: float = 1
    """The factor by which whole files' freight varies, as one standard deviation."""
    habit: Change = lambda bill, rng: bill
    """How this carrier has always written its invoices."""
    published: int = 0
    unflagged: int = 0

    def files(self, seed: int) -> Iterator[FeedFile]:
        rng = random.Random(seed)
        for index in range(self.before + self.during + self.after):
            arrived_at = FIRST_DAY + timedelta(hours=index * (1 if self.size == 1 else 24))
            changed = self.before <= index < self.before + self.during
            scale = self.spread ** rng.gauss(0, 1)
            bills, wrong = [], set()
            for position in range(self.size):
                number = f"{index:05}{position:04}"
                bill = usual = self.habit(_bill(number, arrived_at.date(), scale, rng), rng)
                if changed and rng.random() < self.share:
                    bill = self.change(usual, rng)
                if self.harmful and bill != usual:
                    wrong.add(number)
                bills.append(bill)
            yield FeedFile(arrived_at, bills, wrong)


def _bill(number: str, today: date, scale: float, rng: random.Random) -> Bill:
    pounds = round(rng.lognormvariate(6.5, 0.9) * scale) + 20
    linehaul = 4 * pounds**0.7 * rng.lognormvariate(0, 0.35)
    amounts = {"LHL": linehaul, "FSC": linehaul * rng.uniform(0.15, 0.3)}
    if rng.random() < 0.3:
        amounts[rng.choice(["LFT", "RES"])] = rng.choice([75, 90, 125])
    day = today - timedelta(rng.randint(0, 3))
    return priced(
        Bill(number, f"{day:%m/%d/%Y}", f"{pounds:,}", (), "", order=f"P{number}"), amounts
    )


def priced(bill: Bill, amounts: dict[str, float]) -> Bill:
    charges = tuple(("LineItem", code, f"{amount:.2f}") for code, amount in amounts.items())
    return replace(bill, charges=charges, total=str(sum(Decimal(c[2]) for c in charges)))


def with_amounts(spell: Callable[[Decimal], str]) -> Change:
    """The change that rewrites every charge and the total with `spell`."""

    def change(bill: Bill, rng: random.Random) -> Bill:
        charges = tuple((name, code, spell(Decimal(amount))) for name, code, amount in bill.charges)
        return replace(bill, charges=charges, total=spell(Decimal(bill.total)))

    return change


def fuel_moved(bill: Bill, rng: random.Random) -> Bill:
    moved = tuple(("Surcharge" if c[1] == "FSC" else c[0], c[1], c[2]) for c in bill.charges)
    return replace(bill, charges=moved)


def day_first(bill: Bill, rng: random.Random) -> Bill:
    month, day, year = bill.day.split("/")
    return replace(bill, day=f"{day}/{month}/{year}")


def truckload(bill: Bill, rng: random.Random) -> Bill:
    linehaul = rng.uniform(1800, 5200)
    bill = replace(bill, weight=f"{rng.randint(28_000, 44_000):,}")
    return priced(bill, {"LHL": linehaul, "FSC": linehaul * 0.22})


def in_yen(bill: Bill, rng: random.Random) -> Bill:
    charges = tuple(
        (name, code, f"{Decimal(amount) * 150:.0f}") for name, code, amount in bill.charges
    )
    return replace(
        bill, charges=charges, total=str(sum(int(c[2]) for c in charges)), currency="JPY"
    )


def long_ago(bill: Bill, rng: random.Random) -> Bill:
    return replace(bill, day=f"{FIRST_DAY - timedelta(rng.randint(30, 400)):%m/%d/%Y}")


def sometimes_miscounted(bill: Bill, rng: random.Random) -> Bill:
    return replace(bill, total=str(Decimal(bill.total) + 15)) if rng.random() < 0.03 else bill


def unchanged(bill: Bill, rng: random.Random) -> Bill:
    return bill


cents = with_amounts(lambda amount: f"{amount * 100:.0f}")
BATCHES = {"size": 300, "before": 12, "during": 5, "after": 3}

FEEDS = {
    "cents": Feed(cents, True),
    "cents after ten files": Feed(cents, True, before=10),
    "cents with a decimal mark": Feed(
        with_amounts(lambda amount: f"{amount * 100:.2f}"),
        True,
        before=25,
        published=1,
        unflagged=1,
    ),
    "divided by 100": Feed(
        with_amounts(lambda amount: f"{amount / 100:.4f}"),
        True,
        before=25,
        published=1,
        unflagged=1,
    ),
    "cents in part of each batch": Feed(cents, True, share=0.3, **BATCHES),
    "totals turn zero": Feed(lambda bill, rng: replace(bill, total="0.00"), True, published=5),
    "fuel moves to another element": Feed(fuel_moved, True, published=5),
    "some records change their name": Feed(
        lambda bill, rng: replace(bill, element="CreditNote"), True, share=0.3, **BATCHES
    ),
    "day and month change places": Feed(day_first, True, before=150, published=2, unflagged=2),
    "weights group with a point": Feed(
        lambda bill, rng: replace(bill, weight=bill.weight.replace(",", ".")),
        True,
        published=2,
        unflagged=2,
    ),
    "a run of truckloads": Feed(truckload, False, during=30, after=100),
    "a run of small fees": Feed(lambda bill, rng: priced(bill, {"FEE": 25}), False, during=30),
    "a customer without orders": Feed(lambda bill, rng: replace(bill, order=None), False),
    "the first invoices in yen": Feed(in_yen, False),
    "a backlog of old invoices": Feed(long_ago, False),
    "a carrier that sometimes miscounts": Feed(
        unchanged, False, before=600, habit=sometimes_miscounted
    ),
    "uneven batches": Feed(unchanged, False, size=300, before=40, during=0, after=0, spread=2),
}

if __name__ == "__main__":
    name, folder, *seed = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for index, file in enumerate(FEEDS[name].files(int(*seed or [1]))):
        path = Path(folder, f"{index:05}.xml")
        path.write_text(file.xml())
        os.utime(path, (file.arrived_at.timestamp(),) * 2)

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
    id: str | None = None
    """What is written for `number`, where that differs."""
    pro: str | None = None
    origin: str = "07105"
    destination: str = "60632"
    freight_class: str = "70"

    def xml(self) -> str:
        charges = "".join(
            f"<{name}><Code>{code}</Code><Description>{code}</Description><Amount>{amount}</Amount></{name}>"
            for name, code, amount in self.charges
        )
        order = f"<PO>{self.order}</PO>" if self.order else ""
        return (
            f"<{self.element}><InvoiceID>{self.id or self.number}</InvoiceID>"
            f"<ProNumber>{self.pro or '0' + self.number}</ProNumber>"
            f"<BillDate>{self.day}</BillDate>{order}<Shipment><Origin><Zip>{self.origin}</Zip></Origin>"
            f"<Destination><Zip>{self.destination}</Zip></Destination>"
            f'<Weight unit="lb">{self.weight}</Weight>'
            f"<Class>{self.freight_class}</Class></Shipment><Charges>{charges}</Charges>"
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
    published, and at most `unflagged` of those may carry no flag. With `warns`, a change of shape
    must be reported while the files are changed.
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
    warns: bool = False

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


def varied(bill: Bill, rng: random.Random) -> Bill:
    """Twelve-digit invoice numbers, scattered PROs, and many lanes and classes."""
    return replace(
        bill,
        id=f"840{bill.number}",
        pro=f"{rng.randrange(10**9):010}",
        origin=rng.choice(["07105", "60632", "02110", "30336"]),
        destination=f"{rng.randint(1000, 99_999):05}",
        freight_class=rng.choice(["50", "70", "77.5", "92.5", "125"]),
    )


def rewritten(**fields: Callable[[Bill], str]) -> Change:
    return lambda bill, rng: replace(bill, **{name: new(bill) for name, new in fields.items()})


def to_canada(bill: Bill, rng: random.Random) -> Bill:
    return replace(
        bill, destination=f"M{rng.randrange(10)}V {rng.randrange(10)}T{rng.randrange(10)}"
    )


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

SINGLE = {"habit": varied, "before": 60, "during": 20, "after": 10}
MANY = {"habit": varied, "size": 100, "before": 14, "during": 3, "after": 2}
through_a_spreadsheet = rewritten(id=lambda bill: f"{int(bill.id or 0):.5E}")
one_number = rewritten(id=lambda bill: "840000000000")
no_weight = rewritten(weight=lambda bill: "0")
epoch = rewritten(day=lambda bill: "01/01/1970")
negated = with_amounts(lambda amount: f"{-amount:.2f}")

VALUE_FEEDS = {
    "invoice numbers turn into 8.40000E+11": Feed(
        through_a_spreadsheet, True, published=4, **SINGLE
    ),
    "the same in a tenth of each batch": Feed(through_a_spreadsheet, True, share=0.1, **MANY),
    "every invoice has one number": Feed(one_number, True, published=4, unflagged=4, **SINGLE),
    "every invoice of a batch has one number": Feed(one_number, True, **MANY),
    "invoice numbers are cut short": Feed(
        rewritten(id=lambda bill: (bill.id or "")[:10]), True, **MANY
    ),
    "the PRO turns into N/A": Feed(rewritten(pro=lambda bill: "N/A"), True, **MANY),
    "postal codes lose their zeros": Feed(
        rewritten(origin=lambda bill: bill.origin.lstrip("0")), True, **MANY
    ),
    "postal codes turn into 00000": Feed(rewritten(destination=lambda bill: "00000"), True, **MANY),
    "the postal code holds the city": Feed(
        rewritten(destination=lambda bill: "Chicago"), True, **MANY
    ),
    "weights turn zero": Feed(no_weight, True, published=8, unflagged=8, **SINGLE),
    "weights turn zero in batches": Feed(no_weight, True, **MANY),
    "dates turn into 1970": Feed(epoch, True, published=4, **SINGLE),
    "dates turn into 1970 in batches": Feed(epoch, True, **MANY),
    "classes lose their point": Feed(
        rewritten(freight_class=lambda bill: bill.freight_class.replace(".", "")), True, **MANY
    ),
    "cents and euros at once": Feed(
        lambda bill, rng: replace(cents(bill, rng), currency="EUR"),
        True,
        published=2,
        unflagged=2,
        **SINGLE,
    ),
    "invoice numbers gain a prefix": Feed(
        rewritten(id=lambda bill: f"CHI-{bill.id}"), False, warns=True, **MANY
    ),
    "a whole batch of credits": Feed(negated, False, warns=True, **MANY),
    "invoice numbers gain a digit": Feed(rewritten(id=lambda bill: f"1{bill.id}"), False, **SINGLE),
    "freight starts going to Canada": Feed(to_canada, False, share=0.4, **MANY),
    "postal codes gain four digits": Feed(
        rewritten(destination=lambda bill: f"{bill.destination}-1200"), False, **MANY
    ),
    "one lane for a whole batch": Feed(
        rewritten(origin=lambda bill: "60632", destination=lambda bill: "75212"), False, **MANY
    ),
    "an occasional fee with no weight": Feed(
        lambda bill, rng: priced(no_weight(bill, rng), {"FEE": 25}), False, share=0.03, **MANY
    ),
}

if __name__ == "__main__":
    name, folder, *seed = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for index, file in enumerate((FEEDS | VALUE_FEEDS)[name].files(int(*seed or [1]))):
        path = Path(folder, f"{index:05}.xml")
        path.write_text(file.xml())
        os.utime(path, (file.arrived_at.timestamp(),) * 2)

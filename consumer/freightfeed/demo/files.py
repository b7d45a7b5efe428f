"""The demo carrier's mapping, and reproducible random files in its format."""

from random import Random

MAPPING = """\
scac: DEMO
record: Invoice
fields:
  invoice_id: InvoiceID
  bill_date: BillDate
  currency: Currency
  total_amount: price
  pro_number: Pro
  origin_zip: From
  dest_zip: To
  weight_lbs: {path: Weight, unit: Weight/@unit}
  freight_class: Class
line_items:
  each: Charge
  code: "@code"
  amount: .
  category: {path: "@code", lookup: category}
lookups:
  category: {LHL: freight, FSC: fuel}
"""
FIXED_MAPPING = MAPPING.replace("total_amount: price", "total_amount: [price, cost]")


def batch(day: int, invoices: int, total_element: str = "price") -> bytes:
    random = Random(day)
    parts = ['<?xml version="1.0" encoding="UTF-8"?>\n<Batch>\n']
    for number in range(invoices):
        haul, fuel = random.randint(9_000, 90_000), random.randint(1_000, 9_000)
        parts.append(
            f"<Invoice><InvoiceID>{day:03}{number:04}</InvoiceID>"
            f"<BillDate>2026-03-{day:02}</BillDate><Currency>USD</Currency>"
            f"<Pro>{random.randrange(10**9):010}</Pro><From>07105</From><To>60632</To>"
            f'<Weight unit="lb">{random.randint(100, 2000)}</Weight><Class>77.5</Class>'
            f'<Charge code="LHL">{dollars(haul)}</Charge>'
            f'<Charge code="FSC">{dollars(fuel)}</Charge>'
            f"<{total_element}>{dollars(haul + fuel)}</{total_element}></Invoice>\n"
        )
    return "".join([*parts, "</Batch>\n"]).encode()


def dollars(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"

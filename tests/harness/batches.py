"""Seeded files in the example carrier's format."""

from random import Random

START = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<Batch xmlns="urn:example:demo-freight:v2">\n'
    "<Header><Account>0042</Account></Header>\n"
)
END = "</Batch>\n"
_CHARGES = {
    "LHL": "Linehaul",
    "FSC": "Fuel surcharge",
    "LFT": "Liftgate at delivery",
    "RES": "Residential delivery",
    "INS": "Inside delivery",
    "NFY": "Notify consignee",
}


def _dollars(cents):
    return f"{cents // 100}.{cents % 100:02}"


def invoice(invoice_id, random, *, lines=None, extra=""):
    """About 0.8 KB, with 3 to 6 charges that sum to the total."""
    codes = list(_CHARGES)
    charges = [
        (codes[index % len(codes)], random.randint(1_000, 20_000 if index else 150_000))
        for index in range(lines or random.randint(3, 6))
    ]
    items = "".join(
        f"   <LineItem><Code>{code}</Code><Description>{_CHARGES[code]}</Description>"
        f"<Amount>{_dollars(cents)}</Amount></LineItem>\n"
        for code, cents in charges
    )
    return (
        f" <Invoice>\n  <InvoiceID>{invoice_id}</InvoiceID>\n"
        f"  <ProNumber>{random.randrange(10**10):010}</ProNumber>\n"
        f"  <BillDate>03/{random.randint(1, 28):02}/2026</BillDate>\n"
        f"  <Shipment>\n   <Origin><Zip>{random.randrange(10**5) or 1:05}</Zip></Origin>\n"
        f"   <Destination><Zip>{random.randrange(10**5) or 1:05}</Zip></Destination>\n"
        f'   <Weight unit="lb">{random.randint(100, 9000)}</Weight>\n'
        f"   <Class>{random.choice(['50', '70', '77.5', '100'])}</Class>\n  </Shipment>\n"
        f"  <Charges>\n{items}  </Charges>\n{extra}"
        f'  <Total currency="USD">{_dollars(sum(cents for _, cents in charges))}</Total>\n'
        " </Invoice>\n"
    )


def invoices(*numbers):
    """A file with these invoices. A number gives the same invoice in any file."""
    return "".join([START, *(invoice(number, Random(number)) for number in numbers), END]).encode()


def with_debits(content, *numbers):
    """The file, with these invoices as Debit elements, which the example mapping does not read."""
    for number in numbers:
        own = invoice(number, Random(number))
        content = content.replace(own.encode(), own.replace("Invoice>", "Debit>").encode())
    return content


def batch(name, count=1, **options):
    """A file whose invoices are NAME-0, NAME-1 and so on."""
    random = Random(name)
    each = (invoice(f"{name}-{index}", random, **options) for index in range(count))
    return "".join([START, *each, END]).encode()

"""Seeded files to measure with."""

import zipfile
from dataclasses import dataclass
from random import Random

from tests.harness import batches
from tests.harness.containers import raw_edifact, raw_x12

_OPTIONAL = [f"<Ref{n}>{n}</Ref{n}>" for n in range(8)]
_OPTIONAL += [f'<Note{n} lang="en"><Text>See terms</Text></Note{n}>' for n in range(4)]
_UBL = "urn:oasis:names:specification:ubl:schema:xsd:"


@dataclass(frozen=True)
class Workload:
    name: str
    mapping: str
    files: list[bytes]
    invoices: int

    def write(self, folder):
        """Returns the files' paths."""
        paths = [folder / f"{number:05}.xml" for number in range(len(self.files))]
        for path, content in zip(paths, self.files, strict=True):
            path.write_bytes(content)
        return paths


def uniform(count):
    """One batch whose records differ only in their values and their number of charges."""
    return Workload("uniform batch", "DEMO", [batches.batch("u", count)], count)


def varied(count):
    """One batch in which each record has its own choice and order of twelve more elements."""
    random = Random(1)
    invoices = (
        batches.invoice(
            f"v-{n}", random, extra="".join(random.sample(_OPTIONAL, random.randint(3, 7)))
        )
        for n in range(count)
    )
    content = "".join([batches.START, *invoices, batches.END]).encode()
    return Workload("varied batch", "DEMO", [content], count)


def small_ubl(count):
    return Workload("one-invoice UBL files", "ubl", [ubl_invoice(n) for n in range(count)], count)


def _party(role, random):
    return (
        f"<cac:{role}><cac:Party><cac:PartyName><cbc:Name>Example {role}</cbc:Name></cac:PartyName>"
        "<cac:PostalAddress><cbc:StreetName>Dock Road 1</cbc:StreetName><cbc:CityName>Port"
        f"</cbc:CityName><cbc:PostalZone>{random.randrange(10**5):05}</cbc:PostalZone><cac:Country>"
        "<cbc:IdentificationCode>DE</cbc:IdentificationCode></cac:Country></cac:PostalAddress>"
        "<cac:PartyTaxScheme><cbc:CompanyID>DE000000000</cbc:CompanyID><cac:TaxScheme><cbc:ID>VAT"
        f"</cbc:ID></cac:TaxScheme></cac:PartyTaxScheme></cac:Party></cac:{role}>\n"
    )


def ubl_invoice(number):
    random = Random(number)
    euros = [random.randint(10, 900) for _ in range(random.randint(3, 6))]
    net, tax = sum(euros), sum(euros) // 5

    def amount(name, value):
        return f'<cbc:{name} currencyID="EUR">{value}.00</cbc:{name}>'

    lines = "".join(
        f'<cac:InvoiceLine><cbc:ID>{index}</cbc:ID><cbc:InvoicedQuantity unitCode="C62">1'
        f"</cbc:InvoicedQuantity>{amount('LineExtensionAmount', value)}<cac:Item><cbc:Name>Haulage"
        "</cbc:Name><cac:SellersItemIdentification><cbc:ID>FRT</cbc:ID>"
        f"</cac:SellersItemIdentification></cac:Item><cac:Price>{amount('PriceAmount', value)}"
        "</cac:Price></cac:InvoiceLine>\n"
        for index, value in enumerate(euros, 1)
    )
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<Invoice xmlns="{_UBL}Invoice-2" '
        f'xmlns:cac="{_UBL}CommonAggregateComponents-2" '
        f'xmlns:cbc="{_UBL}CommonBasicComponents-2">\n'
        f"<cbc:ID>U-{number}</cbc:ID><cbc:IssueDate>2026-03-{random.randint(1, 28):02}"
        "</cbc:IssueDate><cbc:InvoiceTypeCode>380</cbc:InvoiceTypeCode>"
        "<cbc:DocumentCurrencyCode>EUR</cbc:DocumentCurrencyCode>\n"
        f"{_party('AccountingSupplierParty', random)}{_party('AccountingCustomerParty', random)}"
        f"<cac:TaxTotal>{amount('TaxAmount', tax)}</cac:TaxTotal>\n<cac:LegalMonetaryTotal>"
        f"{amount('LineExtensionAmount', net)}{amount('TaxExclusiveAmount', net)}"
        f"{amount('TaxInclusiveAmount', net + tax)}{amount('PayableAmount', net + tax)}"
        f"</cac:LegalMonetaryTotal>\n{lines}</Invoice>\n"
    ).encode()


def ubl_batch(count):
    """Many UBL invoices in one file, inside a wrapper."""
    invoices = (ubl_invoice(number).partition(b"\n")[2] for number in range(count))
    return Workload("UBL batch", "ubl", [b"<Invoices>%s</Invoices>" % b"".join(invoices)], count)


def x12_batch(count):
    """Ordinary 210 freight bills in one interchange, as XML."""
    return Workload("X12 batch", "x12", [_x12_as_xml(map(_freight_bill, range(count)))], count)


def consolidated(shipments):
    """One X12 210 invoice, as XML, whose shipments are flat runs of siblings."""
    segments = [f"B3**1****20260304*{1100 * shipments}****DEMO", "C3*USD"]
    for number in range(shipments):
        segments += [f"LX*{number}", f"N9*CN*1Z{number:016}", "L0*1***12*G******L"]
        segments += ["L1*1***1000****400", "L1*2***100****FUE"]
    return Workload(
        f"one X12 invoice of {shipments:,} shipments", "x12", [_x12_as_xml([segments])], 1
    )


def _x12_as_xml(invoices):
    """Each invoice is a list of raw segments."""

    def segment(text):
        name, *values = text.split("*")
        elements = (
            f'<element Id="{name}{place:02}">{value}</element>'
            for place, value in enumerate(values, 1)
            if value
        )
        return f'<segment Id="{name}">{"".join(elements)}</segment>\n'

    records = (
        f'<transaction DocType="210">{"".join(map(segment, segments))}</transaction>'
        for segments in invoices
    )
    return (
        f"<ediroot><interchange><group>{''.join(records)}</group></interchange></ediroot>".encode()
    )


def _repeating(name, mapping, start, part, end):
    return lambda count: Workload(name, mapping, [(start + part * count + end).encode()], 1)


# One invoice with many parts, each of whose paths looks at the rest of the invoice.
REACHING_UP = {
    name: _repeating(name, *recipe)
    for name, recipe in {
        "negative UBL allowance": (
            "ubl",
            "<Invoice><LegalMonetaryTotal><AllowanceTotalAmount>1</AllowanceTotalAmount>"
            "</LegalMonetaryTotal>",
            "<AllowanceCharge><ChargeIndicator>false</ChargeIndicator><Amount>-1</Amount>"
            "</AllowanceCharge>",
            "</Invoice>",
        ),
        "UBL TaxTotal": (
            "ubl",
            "<Invoice><LegalMonetaryTotal><PayableAmount currencyID='EUR'>1</PayableAmount>"
            "</LegalMonetaryTotal>",
            "<TaxTotal><TaxAmount currencyID='EUR'>1</TaxAmount><TaxSubtotal/></TaxTotal>",
            "</Invoice>",
        ),
        "UBL line with its own shipment": (
            "ubl",
            "<Invoice><Delivery/>",
            "<InvoiceLine><Delivery><Shipment/></Delivery></InvoiceLine>",
            "</Invoice>",
        ),
        "negative CII allowance": (
            "cii",
            "<CrossIndustryInvoice><SupplyChainTradeTransaction><ApplicableHeaderTradeSettlement>",
            "<SpecifiedTradeAllowanceCharge><ChargeIndicator><Indicator>false</Indicator>"
            "</ChargeIndicator><ActualAmount>-1</ActualAmount></SpecifiedTradeAllowanceCharge>",
            "</ApplicableHeaderTradeSettlement></SupplyChainTradeTransaction>"
            "</CrossIndustryInvoice>",
        ),
        "Finvoice row with only RowAmount": (
            "finvoice",
            "<Finvoice><InvoiceDetails><InvoiceTypeCode>INV01</InvoiceTypeCode>"
            "<InvoiceTotalVatAmount>0</InvoiceTotalVatAmount></InvoiceDetails>",
            "<InvoiceRow><RowAmount>1,00</RowAmount></InvoiceRow>",
            "</Finvoice>",
        ),
    }.items()
}


def write_batch(path, size):
    """A uniform batch of about `size` bytes, never held in memory. Returns its invoice count."""
    random, count = Random(size), 0
    with path.open("w") as file:
        written = file.write(batches.START)
        while written < size:
            written += file.write(batches.invoice(f"{path.stem}-{count}", random))
            count += 1
        file.write(batches.END)
    return count


def write_zip(path, count):
    """One UBL invoice in each member."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(count):
            archive.writestr(f"invoices/{number}.xml", ubl_invoice(number))
    return count


def _freight_bill(number):
    """A 210 of about 0.6 KB, with three parties and 3 to 6 charges."""
    random = Random(number)
    cents = [random.randint(1_000, 90_000) for _ in range(random.randint(3, 6))]
    weight, pro = random.randint(100, 9000), random.randrange(10**10)
    segments = [f"B3**{number}*{pro}*PP*L*20260301*{sum(cents)}****ABCD", "C3*USD"]
    segments += [f"N9*BM*{random.randrange(10**9)}", "G62*86*20260227"]
    for role in ("SH", "CN", "BT"):
        segments += [f"N1*{role}*EXAMPLE TRADING COMPANY", "N3*1200 INDUSTRIAL PARKWAY"]
        segments.append(f"N4*SPRINGFIELD*IL*{random.randrange(10**5):05}*US")
    segments += ["LX*1", "L5*1*PALLETS OF MACHINE PARTS", f"L0*1***{weight}*G***2*PLT**L"]
    codes = ("400", "FUE", "LFT", "RES", "IDL", "DTL")
    segments += [f"L1*1***{amount}****{code}" for amount, code in zip(cents, codes, strict=False)]
    return [*segments, "L7*1******70", f"L3*{weight}*G***{sum(cents)}******2*L"]


def raw_interchange(first, count):
    return raw_x12(*map(_freight_bill, range(first, first + count))).encode()


def _edifact_bill(number):
    """An INVOIC of about 0.7 KB, with three parties and 3 to 6 lines."""
    random = Random(number)
    amounts = [random.randint(10, 900) for _ in range(random.randint(3, 6))]
    segments = [f"BGM+380+{number}+9", "DTM+137:20260301:102", f"RFF+CN:{random.randrange(10**10)}"]
    for role in ("SE", "CZ", "CN"):
        address = f"KAI {random.randint(1, 99)}+HAMBURG++{random.randrange(10**4, 10**5)}+DE"
        segments.append(f"NAD+{role}+++EXAMPLE TRADING COMPANY+{address}")
    segments.append("CUX+2:EUR:4")
    for line, amount in enumerate(amounts, 1):
        segments += [f"LIN+{line}", "IMD+F++:::ROAD FREIGHT", "QTY+47:1", f"MOA+203:{amount}.00"]
    return [*segments, "UNS+S", f"MOA+77:{sum(amounts)}.00", "MOA+176:0"]


def edifact_interchange(first, count):
    return raw_edifact(*map(_edifact_bill, range(first, first + count))).encode()


def write_interchanges(path, size, interchange=raw_interchange):
    """Interchanges of 1,000 invoices, until the file has this size. Returns the count."""
    count = 0
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(interchange(count, 1000))
            count += 1000
    return count

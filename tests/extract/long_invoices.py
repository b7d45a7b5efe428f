"""Seeded invoices with many shipments, and with oddities anywhere among them."""

from tests.harness import parcels
from tests.harness.containers import raw_edifact, raw_x12

_ODD_SEGMENTS = [
    "L1*9***250****TAX",
    "L1*9***100****GST*************CAD",
    "L1*9***junk****400",
    "L1*9***125****DSC",
    "C3*CAD",
    "C3*USD",
    "ACS*300*LFT",
    "N9*11*ACCOUNT-7",
    "N9*11*ACCOUNT-8",
    "N1*BT*ANOTHER PAYER*25*P77",
    "N1*CA*THE CARRIER",
    "N7*TCNU*684973*********RR",
    "R3*ABCD***A",
    "L0*9*3*LB*12*G",
    "L7*1******600",
    "ITD*01*****20260401",
    "LX*999",
    "S5*1*UL",
    "N9*2I*TRACK-1",
    "R4*L*UN*CLSVE",
    "Y2*1***45G1",
    "N4*LEEDS**N/A*GB",
]


def _some(random, text, chance=0.15):
    return text if random.random() < chance else ""


def _amount(random):
    return random.choice([f"{random.randint(1, 9999) / 100:.2f}"] * 60 + ["-2.50", "x", ""])


def _numbers(random):
    """Tracking numbers, of which some come again and some are missing."""
    count = random.randint(25, 45)
    others = (lambda: f"T{random.randrange(count)}", lambda: "", lambda: "N/A")
    return [random.choice(others)() if random.random() < 0.2 else f"T{n}" for n in range(count)]


def _x12_segments(random):
    package = random.choice([parcels.package_210, parcels.package_110])
    segments = parcels.x12_segments(random.randint(6, 14), random.random(), package)
    for odd in random.sample(_ODD_SEGMENTS, random.randint(0, 6)):
        segments.insert(random.randint(1, len(segments)), odd)
    if random.random() < 0.3:
        segments.remove("C3*USD")
    if random.random() < 0.3:  # The discounts lose their signs.
        segments = [each.replace("***-", "***") for each in segments]
    if random.random() < 0.2:
        segments = [f"{each}**500" if each.startswith("L3") else each for each in segments]
    return segments + ["L1*9***75****400"] * (random.random() < 0.2)


def x12(random):
    return raw_x12(_x12_segments(random)), "x12"


def x12_in_loops(random):
    xml, is_open = "", False
    for segment in _x12_segments(random):
        name, *values = segment.replace(">", "").split("*")
        if name in ("LX", "L3"):
            xml += "</loop>" * is_open + '<loop Id="LX">' * (name == "LX")
            is_open = name == "LX"
        cells = (f'<element Id="{name}{n:02}">{v}</element>' for n, v in enumerate(values, 1) if v)
        xml += f'<segment Id="{name}">{"".join(cells)}</segment>'
    return (
        f'<ediroot><transaction DocType="210">{xml}{"</loop>" * is_open}</transaction></ediroot>',
        "x12",
    )


def x12_810(random):
    segments = ["BIG*20260301*1", "N1*VN*SELLER", "REF*PO*7"]
    for number in _numbers(random):
        segments += [
            f"IT1**2*EA*{_amount(random)}",
            f"REF*CN*{number}",
            "N1*ST*BUYER",
            "N4***89502",
        ]
        segments += _some(random, ["SAC*C*D270***250", "TXI*ST*1.5"])
    return raw_x12([*segments, "TDS*10000", "SAC*A*C310***100"], kind="810"), "x12"


def invoic(random):
    segments = ["BGM+380+1", "DTM+137:20260301:102", "NAD+SE+++SELLER", "CUX+2:EUR", "TDT+20++3"]
    for number in _numbers(random):
        segments += ["LIN", f"MOA+{random.choice([203, 66])}:{_amount(random)}", f"RFF+CN:{number}"]
        segments += _some(random, ["NAD+CN+++BUYER++++69001+FR", "ALC+C++++FC", "MOA+8:2.5"], 0.4)
    return raw_edifact([*segments, "UNS+S", "MOA+77:100", "TAX+7+VAT", "MOA+124:1"]), "edifact"


def iftfcc(random):
    segments = ["BGM+780+1", "DTM+137:20260301:102", "MOA+39:100", "CUX+2:EUR"]
    numbers = _numbers(random)
    for number in numbers:
        segments += ["TCC+101021", f"RFF+BM:{number}", f"MOA+23:{_amount(random)}"]
    segments += ["NAD+CA+++SELLER", "TDT+20++1", "LOC+9+CNSHA"]
    for number in numbers:
        segments += [f"CNI++{number}", "GID+1+2", "MEA+AAE+G+KGM:90"]
    return raw_edifact(segments, kind="IFTFCC"), "edifact"


def ubl(random):
    def money(name):
        currency = "USD" if random.random() < 0.02 else "EUR"
        return f'<b:{name} currencyID="{currency}">{_amount(random)}</b:{name}>'

    root = random.choice(["Invoice", "CreditNote"])
    lines = "".join(
        f"<{root}Line><b:ID>{place}</b:ID>{money('LineExtensionAmount')}"
        + _some(
            random,
            "<OrderLineReference><OrderReference><ID>PO</ID></OrderReference></OrderLineReference>",
        )
        + _some(
            random,
            f"<Delivery><TrackingID>{number}</TrackingID><Shipment><ID>{random.randint(1, 60)}</ID>"
            f'<GrossWeightMeasure unitCode="KGM">{random.randint(1, 2)}</GrossWeightMeasure>'
            "</Shipment></Delivery>",
            0.9,
        )
        + f"<Item><Name>{random.choice(['Freight', 'Fuel', 'Discount'])}</Name></Item></{root}Line>"
        for place, number in enumerate(_numbers(random), 1)
    )
    charge = f"<ChargeIndicator>true</ChargeIndicator>{money('Amount')}"
    charge, tax = f"<AllowanceCharge>{charge}</AllowanceCharge>", money("TaxAmount")
    head = (
        "<b:ID>U1</b:ID><IssueDate>2026-03-04</IssueDate>"
        + _some(random, "<DocumentCurrencyCode>EUR</DocumentCurrencyCode>", 0.8)
        + "<AccountingSupplierParty><Party><PartyTaxScheme><CompanyID>DE1</CompanyID>"
        "</PartyTaxScheme></Party></AccountingSupplierParty>"
        + _some(
            random,
            "<Delivery><DeliveryLocation><Address><PostalZone>1011</PostalZone></Address></DeliveryLocation></Delivery>",
            0.5,
        )
        + charge * random.randint(0, 3)
        + _some(random, f"<WithholdingTaxTotal>{money('TaxAmount')}</WithholdingTaxTotal>", 0.4)
        + f"<TaxTotal>{tax}<TaxSubtotal>{money('TaxAmount')}</TaxSubtotal></TaxTotal>"
        f"<LegalMonetaryTotal>{money('TaxInclusiveAmount')}{money('PayableAmount')}"
        "</LegalMonetaryTotal>"
    )
    own = "urn:oasis:names:specification:ubl:schema:xsd:"
    declared = _some(random, f' xmlns:b="{own}CommonBasicComponents-2"', 0.8)
    xml = f'<{root} xmlns="{own}{root}-2"{declared}>{head}{lines}</{root}>'
    return xml if declared else xml.replace("<b:", "<cbc:").replace("</b:", "</cbc:"), "ubl"


def cii(random):
    lines = "".join(
        "<IncludedSupplyChainTradeLineItem><SpecifiedLineTradeDelivery>"
        f"<ConsignmentNoteReferencedDocument><IssuerAssignedID>{number}</IssuerAssignedID>"
        "</ConsignmentNoteReferencedDocument></SpecifiedLineTradeDelivery>"
        "<SpecifiedLineTradeSettlement><SpecifiedTradeSettlementLineMonetarySummation>"
        f"<LineTotalAmount>{_amount(random)}</LineTotalAmount>"
        "</SpecifiedTradeSettlementLineMonetarySummation></SpecifiedLineTradeSettlement>"
        "</IncludedSupplyChainTradeLineItem>"
        for number in _numbers(random)
    )
    return (
        "<CrossIndustryInvoice><ExchangedDocument><ID>C1</ID>"
        f"<TypeCode>{random.choice([380, 381])}</TypeCode></ExchangedDocument>"
        f"<SupplyChainTradeTransaction>{lines}<ApplicableHeaderTradeDelivery><ShipToTradeParty>"
        "<PostalTradeAddress><PostcodeCode>20095</PostcodeCode></PostalTradeAddress>"
        "</ShipToTradeParty></ApplicableHeaderTradeDelivery><ApplicableHeaderTradeSettlement>"
        "<InvoiceCurrencyCode>EUR</InvoiceCurrencyCode>"
        "<SpecifiedTradeSettlementHeaderMonetarySummation>"
        f"<GrandTotalAmount>{_amount(random)}</GrandTotalAmount>"
        "</SpecifiedTradeSettlementHeaderMonetarySummation></ApplicableHeaderTradeSettlement>"
        "</SupplyChainTradeTransaction></CrossIndustryInvoice>"
    ), "cii"


def finvoice(random):
    rows = "".join(
        f"<InvoiceRow><ArticleName>Rahti</ArticleName><RowDeliveryDetails><RowWaybillIdentifier>"
        f"{number}</RowWaybillIdentifier></RowDeliveryDetails><RowVatExcludedAmount>"
        f"{_amount(random).replace('.', ',')}</RowVatExcludedAmount></InvoiceRow>"
        for number in _numbers(random) * 2
    )
    return (
        "<Finvoice><InvoiceDetails><InvoiceNumber>F1</InvoiceNumber>"
        f"<InvoiceTypeCode>{random.choice(['INV01', 'INV02'])}</InvoiceTypeCode>"
        '<InvoiceTotalVatIncludedAmount AmountCurrencyIdentifier="EUR">10,00'
        f"</InvoiceTotalVatIncludedAmount></InvoiceDetails>{rows}</Finvoice>"
    ), "finvoice"


def cfdi(random):
    numbers = _numbers(random) * 2
    concepts = "".join(
        f'<Concepto Descripcion="Flete" Importe="{_amount(random)}"/>' * 3 for _ in numbers
    )
    trips = "".join(
        f'<CartaPorte IdCCP="{number}"><Ubicaciones><Ubicacion TipoUbicacion="Origen">'
        f'<Domicilio CodigoPostal="{random.randrange(10**5):05}"/></Ubicacion></Ubicaciones>'
        "</CartaPorte>"
        for number in numbers
    )
    return (
        f'<Comprobante Folio="1" Total="10" Moneda="MXN" TipoDeComprobante="{random.choice("IE")}">'
        f"<Conceptos>{concepts}</Conceptos><Complemento>{trips}"
        '<TimbreFiscalDigital UUID="A-1"/></Complemento></Comprobante>'
    ), "cfdi"


def fatturapa(random):
    numbers = _numbers(random) * 3
    notes = "".join(f"<DatiDDT><NumeroDDT>{number}</NumeroDDT></DatiDDT>" for number in numbers)
    lines = "".join(
        f"<DettaglioLinee><PrezzoTotale>{_amount(random)}</PrezzoTotale></DettaglioLinee>"
        for _ in numbers
    )
    return (
        "<FatturaElettronica><FatturaElettronicaHeader><CedentePrestatore><DatiAnagrafici>"
        "<IdFiscaleIVA><IdPaese>IT</IdPaese><IdCodice>1</IdCodice></IdFiscaleIVA></DatiAnagrafici>"
        "</CedentePrestatore></FatturaElettronicaHeader><FatturaElettronicaBody><DatiGenerali>"
        "<DatiGeneraliDocumento><TipoDocumento>TD01</TipoDocumento><Divisa>EUR</Divisa>"
        f"<Numero>1</Numero></DatiGeneraliDocumento>{notes}</DatiGenerali><DatiBeniServizi>{lines}"
        "<DatiRiepilogo><ImponibileImporto>5</ImponibileImporto><Imposta>1</Imposta>"
        "</DatiRiepilogo></DatiBeniServizi></FatturaElettronicaBody></FatturaElettronica>"
    ), "fatturapa"


def rows(random):
    def row(number):
        cells = {
            "invoice_number": "A" if random.random() < 0.9 else "B",
            "invoice_date": _some(random, "03/14/2026", 0.5),
            "currency": "USD" if random.random() < 0.99 else "CAD",
            "invoice_total": "10.00" if random.random() < 0.99 else _amount(random),
            "tracking_number": number,
            "zone": 2 if random.random() < 0.9 else 3,
            "net_amount": _amount(random),
        }
        return "<row>" + "".join(f"<{name}>{v}</{name}>" for name, v in cells.items()) + "</row>"

    total = random.choice(["row/invoice_total", "{path: row/net_amount, pick: sum}"])
    mapping = parcels.ROWS_MAPPING.replace("row/invoice_total", total)
    return f"<list>{''.join(map(row, _numbers(random) + _numbers(random)))}</list>", mapping


def flat(random):
    """Packages and charges are runs of siblings, and the invoice states no currency."""
    signs = random.choice([["$"], ["$"] * 30 + ["€"], [""] * 30 + ["$", "€"]])
    body = "".join(
        f"<Track>{number}</Track>"
        + f"<Code>FRT</Code><Amount>{random.choice(signs)}{_amount(random)}</Amount>"
        * random.randint(1, 3)
        + _some(random, "<Subtotal>1</Subtotal><Code>FEE</Code><Amount>1</Amount>")
        for number in _numbers(random) * 2
    )
    return (
        f"<Bill><Number>1</Number>{body}<Total>5</Total></Bill>",
        """
        record: Bill
        required: [invoice_id]
        fields: {invoice_id: Number, total_amount: Total}
        shipments: {starts_at: Track, ends_before: Subtotal | Total, pro_number: Track}
        line_items: {starts_at: Code, code: Code, amount: {path: Amount, min: 0}}
        """,
    )


OWN_MAPPING = """
record: Invoice
required: [invoice_id]
shipments:
  each: Packages/Package
  pro_number: Track
  service: Service
  parties: {each: ../../Shipper, name: .}
line_items: {each: Packages/Package/Charge | Fee, amount: .}
fields:
  invoice_id: Number
  currency: ../Currency
  total_amount: {path: .//Charge, pick: sum}
"""
PATHS_FROM_THE_INVOICE = [
    "Packages/Package/Track",
    "Packages/Package[3]/Track",
    "Packages/Package[last()]/Track",
    "Packages/Package[Service = 'Air'][2]/Track",
    "(Packages/Package/Track)[5]",
    "(.//Track)[last()]",
    "/Batch/Invoice/Packages/Package[position() = 7]/Track",
    "count(Packages/Package[position() > 2])",
    "count(//Charge[. > 50])",
    "sum(Packages/Package/Weight | Fee)",
    "string(Packages/Package/Service = 'Rare')",
    "string(Packages/Package/Weight > 98)",
    "string(Packages/Package/Weight = Packages/Package/Charge)",
    "string(not(Packages[Package/Service = 'Rare']))",
    "Packages/Package[Weight * 15 > sum(../Package/Weight)][1]/Track",
    "Packages/Package[not(Weight < ../Package/Weight)]/Track",
    "Packages/Package[Service = 'Rare']/../../Number",
    "Packages/Depot[last()]/following-sibling::Package[1]/Track",
    {"path": "Packages/Depot/following-sibling::Package[1]/Track", "pick": "join"},
    {"path": "Packages/Package[Weight > 90]/(Track | ../../Number)", "pick": "join"},
    {"path": "Packages/Package/Service", "pick": "join"},
    {"path": "Packages/Package/Track", "pick": "last"},
    ["Packages/Package[Service = 'Never']/Track", "Packages/Package[Service = 'Rare']/Track"],
]
PATHS_FROM_A_PACKAGE = [
    "preceding-sibling::Depot[1]",
    "preceding-sibling::Package[1]/Track",
    "following-sibling::*[1][self::Depot]",
    "following-sibling::Package[Service = 'Rare'][1]/Track",
    "preceding-sibling::Depot",
    "preceding::Depot[1]",
    "count(../Package)",
    "count(record()/Packages/Package[Service = 'Air'])",
    "count(ancestor::Invoice//Charge)",
    "string(Weight = ../Package/Charge)",
    "string(Weight div sum(../Package/Weight))",
    "../Package[1]/Track",
    "(../Package/Track)[last()]",
    "(Service[. = 'Air'] | ../../Number)[1]",
    "../Package/Service",
]


def own_xml(random, packages=40):
    body = "".join(
        _some(random, f"<Depot>D{number}</Depot>")
        + f"<Package><Track>T{number}</Track><Weight>{random.randint(1, 99)}</Weight>"
        f"<Service>{random.choice(['Air', 'Ground'] * 8 + ['Rare'])}</Service>"
        f"<Charge>{random.randint(1, 99)}</Charge></Package>"
        for number in range(packages)
    )
    return (
        "<Batch><Currency>USD</Currency><Invoice><Number>1</Number><Shipper>S</Shipper>"
        f"<Packages>{body}</Packages><Fee>3</Fee></Invoice></Batch>"
    )


FORMS = {
    form.__name__: form
    for form in (
        x12,
        x12_in_loops,
        x12_810,
        invoic,
        iftfcc,
        ubl,
        cii,
        finvoice,
        cfdi,
        fatturapa,
        rows,
        flat,
    )
}


def random_path(random, at, depth=0):
    """A path from `at`, with steps in every direction, and the kind of node that it ends at."""
    steps = []
    for _ in range(random.randint(1, 3)):
        step, at = random.choice(_STEPS[at])
        if step[-1] not in ".)" and random.random() < 0.5 - depth / 5:
            step += f"[{_random_predicate(random, at, depth + 1)}]"
        if step[-1] not in ".)" and random.random() < 0.3:
            step += random.choice(["[1]", "[1]", "[2]", "[last()]", "[position() < 3]"])
        steps.append(step)
    return "/".join(steps), at


def _random_predicate(random, at, depth):
    if at == "Package" and random.random() < 0.6:
        return random.choice(["Service = 'Rare'", "Weight > 80", "not(Service = 'Air')"])
    path, other = (random_path(random, at, depth)[0] for _ in range(2))
    return random.choice([path, f"not({path})", f"{path} = 'Rare'", f"{path} != {other}"])


def random_source(random, at):
    """What a mapping could give as a text field's source."""
    path, end = random_path(random, at)
    path += {"Package": "/Track", "Packages": "/Depot", "Invoice": "/Number"}.get(end, "")
    other = random_path(random, at)[0]
    return random.choice(
        [
            {"path": path, "pick": random.choice(["first", "last", "join"])},
            path,
            f"count({path})",
            f"count({path} | {other})",
            f"string(({path})[2])",
            f"string(not({path}))",
            f"string({path} = 'T7')",
            [path, f"count({other})"],
        ]
    )


_SIDEWAYS = [
    (f"{axis}-sibling::{name}", name)
    for axis in ("preceding", "following")
    for name in ("Package", "Depot")
]
_STEPS = {
    "Invoice": [
        *[("Packages/Package", "Package")] * 3,
        (".//Package", "Package"),
        ("Packages", "Packages"),
        ("Packages/Depot", "Depot"),
    ],
    "Packages": [("Package", "Package"), ("Depot", "Depot"), ("..", "Invoice")],
    "Package": [
        *[("Service", "Service")] * 3,
        ("..", "Packages"),
        ("record()", "Invoice"),
        *_SIDEWAYS,
    ],
    "Depot": [("..", "Packages"), *_SIDEWAYS],
    "Service": [("..", "Package"), (".", "Service"), ("ancestor::Packages", "Packages")],
}

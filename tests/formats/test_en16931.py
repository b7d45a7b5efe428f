"""What UBL and CII senders write beyond the samples."""

import re
from datetime import date

import pytest

from tests.formats.sample import sample
from tests.harness.extraction import charges, flags, kilograms, read

UBL_TOTAL = '<cbc:TaxInclusiveAmount currencyID="EUR">1500.00</cbc:TaxInclusiveAmount>'
UBL_DUE = '<cbc:PayableAmount currencyID="EUR">1000.00</cbc:PayableAmount>'


def ubl(*changes):
    return read(sample("ubl", *changes), "ubl").only


@pytest.mark.parametrize(
    ("name", "change"),
    [("ubl", (">380<", ">381<")), ("ubl", ("Invoice", "CreditNote")), ("cii", (">380<", ">381<"))],
)
def test_a_negative_credit_note_is_flagged_until_the_carrier_keeps_its_signs(name, change):
    xml = sample(name, *change, ">1500", ">-1500")
    record = read(xml, name).only
    assert (record["total_amount"], record["amount_due"]) == (None, None)
    assert "total_amount:ambiguous" in flags(record)
    kept = read(xml, f"extends: {name}\nnegate_when: null").only
    assert (kept["document_type"], kept["total_amount"]) == ("credit_note", -1500)


@pytest.mark.parametrize("name", ["ubl", "cii"])
def test_a_negative_invoice_keeps_its_sign(name):
    record = read(sample(name, ">1500", ">-1500", ">1000", ">-1000"), name).only
    assert (record["total_amount"], flags(record)) == (-1500, ["total_amount:unbalanced"])


def test_a_national_code_for_a_credit_leaves_no_amount_to_pay():
    record = ubl(">380<", ">02<")
    assert record["total_amount"] is None
    assert "total_amount:ambiguous" in flags(record)


@pytest.mark.parametrize(
    ("name", "end"), [("ubl", "</cac:Legal"), ("cii", "</ram:SpecifiedTradeSettlementH")]
)
@pytest.mark.parametrize(("total", "amount"), [(80, -80), (-80, 80)])
def test_the_allowances_total_says_what_a_negative_allowance_means(name, end, total, amount):
    stated = f"<AllowanceTotalAmount>{total}</AllowanceTotalAmount>"
    xml = sample(name, ">80.00", ">-80.00", end, stated + end)
    record = read(xml, f"extends: {name}\nbalance: false").only
    assert (amount, "discount") in charges(record, "amount", "category")


def test_a_ubl_total_that_is_not_stated_includes_what_was_prepaid():
    record = ubl(UBL_TOTAL, "<cbc:PrepaidAmount>500.00</cbc:PrepaidAmount>")
    assert (record["total_amount"], record["amount_due"]) == (1500, 1000)


def test_ubl_tax_is_read_without_a_payable_amount():
    assert ubl(UBL_DUE, "")["tax_amount"] == 300


def test_a_ubl_amount_in_another_currency_than_the_documents_is_flagged():
    record = ubl(UBL_DUE, UBL_DUE.replace("EUR", "USD"))
    assert (record["currency"], flags(record)) == ("EUR", ["amount_due:other_currency"])


def test_a_ubl_group_line_does_not_repeat_its_details():
    group = """<InvoiceLine><LineExtensionAmount>1250</LineExtensionAmount><BillingReference>
      <InvoiceDocumentReference><DocumentStatusCode>GROUP</DocumentStatusCode>
      </InvoiceDocumentReference></BillingReference></InvoiceLine></Invoice>"""
    assert charges(ubl("</Invoice>", group), "amount") == [(1250,), (30,), (-80,)]


def test_a_ubl_lane_falls_back_on_the_delivery_party_and_the_consignments_countries():
    xml = """<FreightInvoice><Shipment><Consignment>
      <OriginalDepartureCountry><IdentificationCode>SE</IdentificationCode></OriginalDepartureCountry>
      <FinalDestinationCountry><IdentificationCode>DE</IdentificationCode></FinalDestinationCountry>
      </Consignment><Delivery><DeliveryParty><PostalAddress><PostalZone>01067</PostalZone>
      </PostalAddress></DeliveryParty></Delivery></Shipment></FreightInvoice>"""
    record = read(xml, "ubl").only
    lane = [record[field] for field in ("origin_country", "dest_zip", "dest_country")]
    assert lane == ["SE", "01067", "DE"]


CII_REFERENCE = """<AdditionalReferencedDocument><IssuerAssignedID>{1}</IssuerAssignedID>
  <ReferenceTypeCode>{0}</ReferenceTypeCode></AdditionalReferencedDocument>"""
REFERENCES = {
    "ubl": (
        "<Invoice>{}</Invoice>",
        '<AdditionalDocumentReference><ID schemeID="{}">{}</ID></AdditionalDocumentReference>',
        '<InvoiceLine><DocumentReference><ID schemeID="{}">{}</ID></DocumentReference>'
        "</InvoiceLine>",
    ),
    "cii": (
        "<CrossIndustryInvoice><SupplyChainTradeTransaction>{}</SupplyChainTradeTransaction>"
        "</CrossIndustryInvoice>",
        f"<ApplicableHeaderTradeAgreement>{CII_REFERENCE}</ApplicableHeaderTradeAgreement>",
        f"<IncludedSupplyChainTradeLineItem><SpecifiedLineTradeSettlement>{CII_REFERENCE}"
        "</SpecifiedLineTradeSettlement></IncludedSupplyChainTradeLineItem>",
    ),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_a_reference_to_a_waybill_is_a_pro_number(name):
    document, header, line = REFERENCES[name]
    for scheme, pro in ("CMR", "A"), ("MG", None):
        assert read(document.format(header.format(scheme, "A")), name).only["pro_number"] == pro
    lines = line.format("AWB", "A") + line.format("MG", "meter") + line.format("CN", "B")
    record = read(document.format(lines), name).only
    assert [shipment["pro_number"] for shipment in record["shipments"]] == ["A", "B"]
    assert charges(record, "shipment_index") == [(0,), (None,), (1,)]


@pytest.mark.parametrize(("code", "category"), [("CAB", "freight"), ("ADT", "accessorial")])
def test_a_transport_service_has_a_category(code, category):
    assert (code, category) in charges(ubl(">HD<", f">{code}<"), "code", "category")


@pytest.mark.parametrize(("sign", "allowance"), [(1, 10), (1, -10), (-1, -10), (-1, 10)])
def test_zugferd_1_is_read_however_its_allowance_is_signed(sign, allowance):
    xml = f"""<CrossIndustryDocument xmlns="urn:ferd:CrossIndustryDocument:invoice:1p0">
      <HeaderExchangedDocument><ID>Z-1</ID><TypeCode>380</TypeCode>
        <IssueDateTime><DateTimeString>20260304</DateTimeString></IssueDateTime>
      </HeaderExchangedDocument>
      <SpecifiedSupplyChainTradeTransaction>
        <ApplicableSupplyChainTradeDelivery><ShipToTradeParty><PostalTradeAddress>
          <PostcodeCode>01067</PostcodeCode>
        </PostalTradeAddress></ShipToTradeParty></ApplicableSupplyChainTradeDelivery>
        <ApplicableSupplyChainTradeSettlement>
          <InvoiceCurrencyCode>EUR</InvoiceCurrencyCode>
          <SpecifiedTradeAllowanceCharge>
            <ChargeIndicator><Indicator>false</Indicator></ChargeIndicator>
            <BasisAmount>{sign * 100}</BasisAmount><ActualAmount>{allowance}</ActualAmount>
          </SpecifiedTradeAllowanceCharge>
          <SpecifiedLogisticsServiceCharge><AppliedAmount>{sign * 5}</AppliedAmount>
          </SpecifiedLogisticsServiceCharge>
          <SpecifiedTradeSettlementMonetarySummation>
            <AllowanceTotalAmount>{sign * 10}</AllowanceTotalAmount>
            <TaxTotalAmount currencyID="EUR">{sign * 19}</TaxTotalAmount>
            <GrandTotalAmount currencyID="EUR">{sign * 114}</GrandTotalAmount>
          </SpecifiedTradeSettlementMonetarySummation>
        </ApplicableSupplyChainTradeSettlement>
        <IncludedSupplyChainTradeLineItem><AssociatedDocumentLineDocument/>
        </IncludedSupplyChainTradeLineItem>
        <IncludedSupplyChainTradeLineItem><SpecifiedSupplyChainTradeSettlement>
          <SpecifiedTradeSettlementMonetarySummation><LineTotalAmount>{sign * 100}</LineTotalAmount>
          </SpecifiedTradeSettlementMonetarySummation>
        </SpecifiedSupplyChainTradeSettlement></IncludedSupplyChainTradeLineItem>
      </SpecifiedSupplyChainTradeTransaction></CrossIndustryDocument>"""
    record = read(xml, "cii").only
    found = [record[field] for field in ("invoice_id", "bill_date", "currency", "dest_zip")]
    assert (found, record["flags"]) == (["Z-1", date(2026, 3, 4), "EUR", "01067"], [])
    assert (record["total_amount"], record["tax_amount"]) == (sign * 114, sign * 19)
    assert charges(record, "amount") == [(sign * 100,), (sign * -10,), (sign * 5,)]


def pick(members, *fields):
    return [tuple(member[field] for field in fields) for member in members]


def test_a_ubl_freight_invoice_has_its_parties_goods_and_rates():
    party = """<PartyName><Name>{}</Name></PartyName><PostalAddress><StreetName>Quay</StreetName>
      <BuildingNumber>1</BuildingNumber><PostalZone>{}</PostalZone></PostalAddress>"""
    xml = f"""<FreightInvoice><ID>7</ID><Shipment>
      <TotalTransportHandlingUnitQuantity>3</TotalTransportHandlingUnitQuantity>
      <Consignment><ChargeableWeightMeasure unitCode="KGM">300</ChargeableWeightMeasure>
        <ShippingPriorityLevelCode>1</ShippingPriorityLevelCode><CollectPaymentTerms/>
        <ConsigneeParty>{party.format("Office", 1)}</ConsigneeParty></Consignment>
      <GoodsItem><Description>Tea</Description><Quantity>2</Quantity><MeasurementDimension>
        <AttributeID>LN</AttributeID><Measure unitCode="CMT">254</Measure></MeasurementDimension>
      </GoodsItem><ShipmentStage><TransportModeCode>4</TransportModeCode></ShipmentStage>
      <Delivery><ActualDeliveryDate>2026-03-02</ActualDeliveryDate>
        <DeliveryParty>{party.format("Depot", 2)}</DeliveryParty></Delivery></Shipment>
      <AccountingSupplierParty><Party><PartyTaxScheme><CompanyID>SE1</CompanyID></PartyTaxScheme>
      </Party></AccountingSupplierParty>
      <PaymentMeans><PayeeFinancialAccount><ID>IBAN</ID></PayeeFinancialAccount></PaymentMeans>
      <WithholdingTaxTotal><TaxAmount>4</TaxAmount></WithholdingTaxTotal>
      <InvoiceLine><InvoicedQuantity unitCode="KGM">300</InvoicedQuantity><Price>
        <PriceAmount>5</PriceAmount><BaseQuantity unitCode="KGM">100</BaseQuantity></Price>
      </InvoiceLine></FreightInvoice>"""
    record = read(xml, "ubl").only
    facts = ("document_key", "dest_zip", "mode", "service", "pieces", "freight_terms")
    assert pick([record], *facts, "withheld_amount") == [
        ("SE1:7", "2", "air", "1", 3, "collect", 4)
    ]
    assert (record["weight_lbs"], record["billed_weight_lbs"]) == (None, kilograms(300))
    assert pick(record["parties"], "role", "name", "street", "bank_account") == [
        ("seller", None, None, "IBAN"),
        ("consignee", "Office", "Quay 1", None),
        ("ship_to", "Depot", "Quay 1", None),
    ]
    assert pick(record["items"], "description", "pieces", "length_in") == [("Tea", 2, 100)]
    assert charges(record, "quantity", "unit", "rate", "rate_basis") == [(300, "KGM", 5, "100 KGM")]


def test_a_cii_consignment_has_its_parties_goods_and_weights():
    party = (
        "<Name>{0}</Name><PostalTradeAddress><PostcodeCode>{0}</PostcodeCode></PostalTradeAddress>"
    )
    xml = f"""<CrossIndustryInvoice><SupplyChainTradeTransaction><ApplicableHeaderTradeDelivery>
      <RelatedSupplyChainConsignment><PackageQuantity>3</PackageQuantity>
        <ChargeableWeightMeasure unitCode="KGM">300</ChargeableWeightMeasure>
        <ConsignorTradeParty>{party.format(1)}</ConsignorTradeParty>
        <ConsigneeTradeParty>{party.format(2)}</ConsigneeTradeParty>
        <IncludedSupplyChainConsignmentItem><TypeCode>0902</TypeCode>
        </IncludedSupplyChainConsignmentItem>
        <SpecifiedLogisticsTransportMovement><ModeCode>1</ModeCode>
        </SpecifiedLogisticsTransportMovement></RelatedSupplyChainConsignment>
      <ShipToTradeParty>{party.format(3)}</ShipToTradeParty>
      </ApplicableHeaderTradeDelivery></SupplyChainTradeTransaction></CrossIndustryInvoice>"""
    record = read(xml, "cii").only
    assert pick([record], "origin_zip", "dest_zip", "mode", "pieces") == [("1", "3", "sea", 3)]
    assert record["billed_weight_lbs"] == kilograms(300)
    assert pick(record["parties"], "role") == [("shipper",), ("consignee",), ("ship_to",)]
    assert pick(record["items"], "commodity_code") == [("0902",)]


@pytest.mark.parametrize("name", ["ubl", "cii"])
@pytest.mark.parametrize(
    ("code", "purpose"),
    [(381, "original"), (325, "pro_forma"), (383, "supplement"), (384, "replacement")],
)
def test_the_type_code_gives_the_purpose(name, code, purpose):
    assert read(sample(name, ">380<", f">{code}<"), name).only["purpose"] == purpose


def test_a_ubl_copy_is_not_payable():
    record = ubl("<cbc:IssueDate>", "<cbc:CopyIndicator>true</cbc:CopyIndicator><cbc:IssueDate>")
    assert (record["purpose"], flags(record)) == ("copy", ["record:not_payable"])


@pytest.mark.parametrize("name", ["ubl", "cii"])
def test_a_tax_that_is_given_only_in_another_currency_is_flagged(name):
    record = read(sample(name, '"EUR">300.00', '"SEK">3300.00'), name).only
    assert (record["tax_amount"], flags(record)) == (None, ["tax_amount:other_currency"])


@pytest.mark.parametrize(
    ("name", "element", "end"),
    [
        ("ubl", "cac:AllowanceCharge", "</cac:Legal"),
        (
            "cii",
            "ram:Specified(TradeAllowance|LogisticsService)Charge",
            "</ram:SpecifiedTradeSettlementH",
        ),
    ],
)
@pytest.mark.parametrize(("allowances", "raised"), [(80, []), (70, ["total_amount:unbalanced"])])
def test_allowances_and_charges_may_be_given_only_as_totals(name, element, end, allowances, raised):
    totals = f"<AllowanceTotalAmount>{allowances}</AllowanceTotalAmount>"
    totals += "<ChargeTotalAmount>30</ChargeTotalAmount>"
    xml = re.sub(f"<{element}>.*</{element}>", "", sample(name, end, totals + end))
    assert flags(read(xml, name).only) == raised


@pytest.mark.parametrize(
    ("consignment", "shipment", "pro"),
    [
        ("C-9", "S-5", "C-9"),
        ("1", "S-5", "S-5"),
        ("n/a", "S-5", "S-5"),
        ("0001", "1", None),
        ("000", "-", None),
    ],
)
def test_a_ubl_id_that_only_fills_its_place_is_no_pro_number(consignment, shipment, pro):
    ids = f"<ID>{shipment}</ID><Consignment><ID>{consignment}</ID></Consignment>"
    assert (
        ubl("T-77", "NA", "<cbc:ID>1</cbc:ID><cbc:Gross", f"{ids}<cbc:Gross")["pro_number"] == pro
    )


def test_ubl_consignments_that_are_only_counted_are_shipments_without_numbers():
    consignments = "".join(f"<Consignment><ID>{n}</ID></Consignment>" for n in (1, 2, 3))
    record = ubl("</Invoice>", f"<Shipment>{consignments}</Shipment></Invoice>")
    assert (pick(record["shipments"], "pro_number"), record["flags"]) == ([(None,)] * 3, [])

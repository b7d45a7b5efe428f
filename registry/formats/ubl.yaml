# OASIS UBL 2.x, with its profiles EN 16931 and Peppol BIS Billing.
record:
  [Invoice, CreditNote, DebitNote, FreightInvoice, SelfBilledInvoice, SelfBilledCreditNote]
namespaces:
  inv: urn:oasis:names:specification:ubl:schema:xsd:Invoice-2
  cn: urn:oasis:names:specification:ubl:schema:xsd:CreditNote-2
  dn: urn:oasis:names:specification:ubl:schema:xsd:DebitNote-2
  fi: urn:oasis:names:specification:ubl:schema:xsd:FreightInvoice-2
  sbi: urn:oasis:names:specification:ubl:schema:xsd:SelfBilledInvoice-2
  sbcn: urn:oasis:names:specification:ubl:schema:xsd:SelfBilledCreditNote-2
  cac: urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2
  cbc: urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2
thousands_separator: ""

# A credit note states what it gives back as positive amounts. A negative one is a debit by the
# standard and a credit to many senders, so it is flagged. So are Malaysia's codes for credits.
negate_when:
  path: >-
    self::CreditNote or self::SelfBilledCreditNote or InvoiceTypeCode[
    . = '81' or . = '83' or . = '261' or . = '262' or . = '296' or . = '308' or . = '381' or
    . = '396' or . = '420' or . = '458' or . = '502' or . = '503' or . = '532' or
    . = '02' or . = '04' or . = '12' or . = '14']
  is: true
  otherwise: false
  ambiguous_when: >-
    (LegalMonetaryTotal/TaxInclusiveAmount | LegalMonetaryTotal/PayableAmount)[1] < 0 or
    InvoiceTypeCode < 20

lookups:
  # UNTDID 1001, and the words that UBL 2.0 used before it named a code list.
  document_type: {
    81: credit_note, 83: credit_note, 261: credit_note, 262: credit_note, 296: credit_note,
    308: credit_note, 381: credit_note, 396: credit_note, 420: credit_note, 458: credit_note,
    502: credit_note, 503: credit_note, 532: credit_note,
    384: correction, 471: correction, 472: correction, 473: correction,
    71: invoice, 80: invoice, 82: invoice, 84: invoice, 102: invoice, 130: invoice, 202: invoice,
    203: invoice, 204: invoice, 211: invoice, 218: invoice, 219: invoice, 295: invoice,
    325: invoice, 326: invoice, 331: invoice, 380: invoice, 382: invoice, 383: invoice,
    385: invoice, 386: invoice, 387: invoice, 388: invoice, 389: invoice, 390: invoice,
    393: invoice, 394: invoice, 395: invoice, 456: invoice, 457: invoice, 480: invoice,
    500: invoice, 501: invoice, 527: invoice, 553: invoice, 575: invoice, 623: invoice,
    633: invoice, 751: invoice, 780: invoice, 817: invoice, 870: invoice, 875: invoice,
    876: invoice, 877: invoice, 935: invoice,
    SalesInvoice: invoice, CommercialInvoice: invoice, FreightInvoice: invoice}
  # UNTDID 7161.
  category: {
    FC: freight, CAB: freight, TT: freight, TV: freight,
    AAT: accessorial, ABA: accessorial, ABL: accessorial, ABN: accessorial, ABR: accessorial,
    ADC: accessorial, ADE: accessorial, ADT: accessorial, AEA: accessorial, AED: accessorial,
    AEK: accessorial, CD: accessorial, DAD: accessorial, DL: accessorial, EP: accessorial,
    FAC: accessorial, HD: accessorial, HH: accessorial, ID: accessorial, LA: accessorial,
    PC: accessorial, PL: accessorial, RE: accessorial, RV: accessorial, SAA: accessorial,
    SAI: accessorial, SH: accessorial, WH: accessorial, YY: accessorial,
    "*": other}

fields:
  invoice_id: ID
  bill_date: IssueDate
  document_type:
    optional: true
    path:
      - {value: credit_note, when: self::CreditNote or self::SelfBilledCreditNote}
      - {path: InvoiceTypeCode, lookup: document_type}
  currency:
    - DocumentCurrencyCode | LegalMonetaryTotal/PayableAmount/@currencyID
    - RequestedMonetaryTotal/PayableAmount/@currencyID
  total_amount:
    - LegalMonetaryTotal/TaxInclusiveAmount
    - add: [LegalMonetaryTotal/PayableAmount, {path: LegalMonetaryTotal/PrepaidAmount, optional: true}]
    - RequestedMonetaryTotal/TaxInclusiveAmount
    - add: [RequestedMonetaryTotal/PayableAmount, {path: RequestedMonetaryTotal/PrepaidAmount, optional: true}]
  amount_due: [LegalMonetaryTotal/PayableAmount, RequestedMonetaryTotal/PayableAmount]
  # Each tax has a total with subtotals. One without them repeats the sum, in the tax currency.
  tax_amount:
    optional: true
    path:
      - path: TaxTotal[TaxSubtotal]/TaxAmount[@currencyID = ../../*/PayableAmount/@currencyID]
        pick: sum
      - TaxTotal/TaxAmount[@currencyID = ../../*/PayableAmount/@currencyID or not(@currencyID)]
      - TaxTotal/TaxAmount[@currencyID = ../../DocumentCurrencyCode]
  scac:
    optional: true
    path: AccountingSupplierParty/Party/PartyIdentification/ID[@schemeID = 'SCAC']
  account_number:
    optional: true
    path:
      - AccountingCustomerParty/SupplierAssignedAccountID
      - {path: AccountingCustomerParty/Party/PartyIdentification/ID, pick: first}

  # A freight invoice has its Shipment at the top; the other documents have it in Delivery.
  # EN 16931 has no shipment, only an invoiced object whose scheme (UNTDID 1153) may be a waybill.
  pro_number: &pro_number
    optional: true
    path:
      - (Shipment | Delivery/Shipment)/Consignment/CarrierAssignedID
      - (Delivery | Shipment/Delivery | Delivery/Shipment/Delivery)/TrackingID
      - >-
        (AdditionalDocumentReference | DocumentReference)/ID[@schemeID
        [. = 'CN' or . = 'AAM' or . = 'AAS' or . = 'CMR' or . = 'AWB' or . = 'HWB' or . = 'BM']]
      - (Shipment | Delivery/Shipment)/Consignment/ID
      - (Shipment | Delivery/Shipment)/ID
  ship_date: &ship_date
    optional: true
    path: (Delivery | Shipment/Delivery | Delivery/Shipment/Delivery)/Despatch/ActualDespatchDate
  origin_zip: &origin_zip
    optional: true
    path:
      - (Shipment | Delivery/Shipment)/OriginAddress/PostalZone
      - (Delivery | Shipment/Delivery)/Despatch/DespatchAddress/PostalZone
      - (Shipment | Delivery/Shipment)/Consignment/ConsignorParty/PostalAddress/PostalZone
  origin_country: &origin_country
    optional: true
    path:
      - (Shipment | Delivery/Shipment)/OriginAddress/Country/IdentificationCode
      - (Delivery | Shipment/Delivery)/Despatch/DespatchAddress/Country/IdentificationCode
      - (Shipment | Delivery/Shipment)/Consignment/ConsignorParty/PostalAddress/Country/IdentificationCode
      - (Shipment | Delivery/Shipment)/Consignment/OriginalDepartureCountry/IdentificationCode
  dest_zip: &dest_zip
    optional: true
    path:
      - (Delivery | Shipment/Delivery)/DeliveryLocation/Address/PostalZone
      - (Delivery | Shipment/Delivery)/DeliveryAddress/PostalZone
      - (Shipment | Delivery/Shipment)/Consignment/ConsigneeParty/PostalAddress/PostalZone
      - (Delivery | Shipment/Delivery)/DeliveryParty/PostalAddress/PostalZone
  dest_country: &dest_country
    optional: true
    path:
      - (Delivery | Shipment/Delivery)/DeliveryLocation/Address/Country/IdentificationCode
      - (Delivery | Shipment/Delivery)/DeliveryAddress/Country/IdentificationCode
      - (Shipment | Delivery/Shipment)/Consignment/ConsigneeParty/PostalAddress/Country/IdentificationCode
      - (Delivery | Shipment/Delivery)/DeliveryParty/PostalAddress/Country/IdentificationCode
      - (Shipment | Delivery/Shipment)/Consignment/FinalDestinationCountry/IdentificationCode
  weight_lbs: &weight_lbs
    optional: true
    path:
      - path: Shipment/GrossWeightMeasure
        unit: Shipment/GrossWeightMeasure/@unitCode
      - path: Shipment/Consignment/GrossWeightMeasure
        unit: Shipment/Consignment/GrossWeightMeasure/@unitCode
      - path: Delivery/Shipment/GrossWeightMeasure
        unit: Delivery/Shipment/GrossWeightMeasure/@unitCode
      - path: Delivery/Shipment/Consignment/GrossWeightMeasure
        unit: Delivery/Shipment/Consignment/GrossWeightMeasure/@unitCode

# A line's own allowances, charges and sub-lines are already in its amount. The French extension
# has GROUP lines, each the sum of its detail lines.
line_items:
  - &line
    each: InvoiceLine[not(BillingReference/*/DocumentStatusCode[. = 'GROUP' or . = 'INFORMATION'])]
    code:
      optional: true
      path: [Item/SellersItemIdentification/ID, Item/StandardItemIdentification/ID]
    description:
      optional: true
      path: [Item/Name, {path: Item/Description, pick: first}]
    amount: LineExtensionAmount
  - <<: *line
    each: CreditNoteLine[not(BillingReference/*/DocumentStatusCode[. = 'GROUP' or . = 'INFORMATION'])]
  - {<<: *line, each: DebitNoteLine}
  - each: AllowanceCharge
    optional: true
    code: {path: AllowanceChargeReasonCode, optional: true}
    description: {path: AllowanceChargeReason, pick: first, optional: true}
    amount:
      path: Amount
      negate_when:
        path: ChargeIndicator
        is: [false, 0]
        otherwise: [true, 1]
        # Allowances with minus signs are deductions if their total says so.
        unless: >-
          Amount < 0 and ChargeIndicator[. = 'false' or . = '0'] and ../*/AllowanceTotalAmount > 0 and
          sum(../AllowanceCharge[ChargeIndicator[. = 'false' or . = '0']]/Amount) < 0
    category:
      optional: true
      path:
        - {value: discount, when: ChargeIndicator = 'false' or ChargeIndicator = '0'}
        - {path: AllowanceChargeReasonCode, lookup: category}

shipments:
  - each: >-
      (InvoiceLine | CreditNoteLine | DebitNoteLine)[Delivery/TrackingID or Delivery/Shipment or
      DocumentReference/ID/@schemeID
      [. = 'CN' or . = 'AAM' or . = 'AAS' or . = 'CMR' or . = 'AWB' or . = 'HWB' or . = 'BM']]
    merge_by: pro_number
    pro_number: *pro_number
    ship_date: *ship_date
    origin_zip: *origin_zip
    origin_country: *origin_country
    dest_zip:
      optional: true
      path: [*dest_zip, ../Delivery/DeliveryLocation/Address/PostalZone]
    dest_country:
      optional: true
      path: [*dest_country, ../Delivery/DeliveryLocation/Address/Country/IdentificationCode]
    weight_lbs: *weight_lbs
  - each: Shipment/Consignment
    when: Shipment/Consignment[2]
    pro_number: [CarrierAssignedID, ID]
    origin_zip: {path: ConsignorParty/PostalAddress/PostalZone, optional: true}
    origin_country: {path: ConsignorParty/PostalAddress/Country/IdentificationCode, optional: true}
    dest_zip: {path: ConsigneeParty/PostalAddress/PostalZone, optional: true}
    dest_country: {path: ConsigneeParty/PostalAddress/Country/IdentificationCode, optional: true}
    weight_lbs: {path: GrossWeightMeasure, unit: GrossWeightMeasure/@unitCode, optional: true}
  - each: Delivery
    when: Delivery[2]
    pro_number:
      optional: true
      path: [Shipment/Consignment/CarrierAssignedID, TrackingID, Shipment/Consignment/ID, Shipment/ID]
    ship_date: {path: Despatch/ActualDespatchDate, optional: true}
    origin_zip:
      optional: true
      path: [Shipment/OriginAddress/PostalZone, Despatch/DespatchAddress/PostalZone]
    origin_country:
      optional: true
      path:
        - Shipment/OriginAddress/Country/IdentificationCode
        - Despatch/DespatchAddress/Country/IdentificationCode
    dest_zip:
      optional: true
      path: [DeliveryLocation/Address/PostalZone, DeliveryAddress/PostalZone]
    dest_country:
      optional: true
      path:
        - DeliveryLocation/Address/Country/IdentificationCode
        - DeliveryAddress/Country/IdentificationCode
    weight_lbs: *weight_lbs

shape:
  ignore: [UBLExtensions]
